"""The stimuli as the HTML that survey tools take: one line, with nothing that they would evaluate."""

from collections.abc import Mapping

from markupsafe import Markup, escape

from kgx.figures.markup import render
from kgx.study.forms import Form, Survey

# Qualtrics acts on [[tags]] and ${fields}, and LimeSurvey on {expressions} and backslashes.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "[]{}$\\"}


def inert(text: str) -> Markup:
    """Text, or HTML that is marked as such, that shows as typed."""
    return Markup(" ".join(str(escape(text)).translate(_ENTITIES).split()))


def paragraphs(text: str) -> Markup:
    return Markup().join(Markup("<p>{}</p>").format(inert(one)) for one in text.split("\n\n") if one.strip())


def pieces(survey: Survey, form: Form) -> dict[str, Markup]:
    """All that differs between participants, by the names that the template uses."""
    more = survey.text.words.more.replace("{count}", str(form.unseen_history))
    found: dict[str, str] = {"history": " · ".join([*form.history, *[more] * bool(form.unseen_history)])}
    found |= {f"item{rank}": label for rank, label in enumerate(form.items, 1)}
    for page, sides in enumerate(form.pages, 1):
        for side in sides:
            for rank, sentence in enumerate(side.sentences, 1):
                parts = (part.text if part.role == "text" else _bold(part.text) for part in sentence)
                found[f"text{page}{side.letter}{rank}"] = Markup().join(parts)
            if survey.picture_address:
                found[f"picture{page}{side.letter}"] = Markup(
                    '<img src="{}/{}" alt="{}" width="100%">'
                ).format(survey.picture_address, side.picture_name, survey.text.words.picture)
    # Inside a tag, a label such as =1+1 is no formula to a spreadsheet either.
    return {name: Markup("<span>{}</span>").format(inert(piece)) for name, piece in found.items()}


def stimulus(survey: Survey, form: Form, page: int, filling: Mapping[str, str]) -> str:
    """One page in the shape of `form`, filled with its `pieces` or with what stands for them."""
    html = render(
        "study/stimulus.html",
        survey=survey,
        page=page,
        letters=[side.letter for side in form.pages[page - 1]],
        ranks=range(1, len(form.items) + 1),
        filling=filling,
        inert=inert,
        paragraphs=paragraphs,
    )
    return " ".join(html.split())


def _bold(text: str) -> Markup:
    return Markup("<b>{}</b>").format(text)
