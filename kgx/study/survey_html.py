"""The stimuli as the HTML that survey tools take: one line, with nothing that they would evaluate."""

import re
from collections.abc import Mapping, Sequence

from markupsafe import Markup, escape

from kgx.figures.markup import render
from kgx.study.forms import Form, Side, Survey
from kgx.text.phrasebook import Part

Filling = Mapping[str, Sequence[str]]  # the pieces of each text that the template names

# Qualtrics acts on [[tags]] and ${fields}, and LimeSurvey on backslashes and {expressions}. LimeSurvey's
# filter turns entities back into characters, so braces become ornaments that look like them.
BRACES = str.maketrans("{}", "❴❵")
_INERT = {ord(one): f"&#{ord(one)};" for one in "[]$\\"} | BRACES
# LimeSurvey's theme sets a question's whole text large and semibold, in which nothing can stand out.
_BODY_TYPE = "font-size:16px;font-weight:400;line-height:1.45"
_COLOURS = {"history": ";color:#2463b8", "attribute": ";background-color:#fdecb8"}
_LONGEST_PIECE = 1024  # what a field of Qualtrics holds
_WIDEST_PICTURE = 1200  # LimeSurvey's filter allows no more


def inert(text: str) -> Markup:
    """Text that shows as typed."""
    return Markup(re.sub(r"\s+", " ", str(escape(text))).translate(_INERT))


def paragraphs(text: str) -> Markup:
    return Markup().join(Markup("<p>{}</p>").format(inert(one)) for one in text.split("\n\n") if one.strip())


def body_text(html: str) -> Markup:
    """HTML in the type of running text, whatever the tool does to a question's."""
    return Markup('<div style="{}">{}</div>').format(_BODY_TYPE, html)


def pieces(survey: Survey, form: Form) -> dict[str, list[Markup]]:
    """All that differs between participants, by the template's names, each in pieces that fit a field."""
    more = survey.text.words.more.replace("{count}", str(form.unseen_history))
    found = {"history": _spans([Part(" · ".join([*form.history, *[more] * bool(form.unseen_history)]))])}
    found |= {f"item{rank}": _spans([Part(label)]) for rank, label in enumerate(form.items, 1)}
    for page, sides in enumerate(form.pages, 1):
        for side in sides:
            for rank, sentence in enumerate(side.sentences, 1):
                found[f"text{page}{side.letter}{rank}"] = _spans(sentence)
            if survey.picture_address:
                found[f"picture{page}{side.letter}"] = [_picture(survey, side)]
    return found


def _spans(parts: Sequence[Part]) -> list[Markup]:
    """The text as HTML, halved until each half fits. Inside a tag, =1+1 is no formula to a spreadsheet."""
    html = Markup("<span>{}</span>").format(Markup().join(map(_emphasised, parts)))
    if len(html.encode()) <= _LONGEST_PIECE:
        return [html]
    if len(parts) == 1:
        text, role = parts[0]
        parts = [Part(text[: len(text) // 2], role), Part(text[len(text) // 2 :], role)]
    return _spans(parts[: len(parts) // 2]) + _spans(parts[len(parts) // 2 :])


def _emphasised(part: Part) -> Markup:
    if part.role == "text":
        return inert(part.text)
    return Markup('<b style="font-weight:700{}">{}</b>').format(_COLOURS.get(part.role, ""), inert(part.text))


def _picture(survey: Survey, side: Side) -> Markup:
    """LimeSurvey's filter removes a width in percent, but keeps the class by which its themes fit a picture."""
    if not side.picture:
        return Markup()
    return Markup(
        '<img src="{}/{}" alt="{}" width="{}" class="img-fluid img-responsive" style="max-width:100%">'
    ).format(
        survey.picture_address,
        side.picture_name,
        inert(survey.text.words.picture),
        min(round(side.picture.width), _WIDEST_PICTURE),
    )


def stimulus(survey: Survey, form: Form, page: int, filling: Filling) -> str:
    """One page in the shape of `form`, filled with its `pieces` or with what stands for them."""
    html = render(
        "study/stimulus.html",
        survey=survey,
        page=page,
        letters=[side.letter for side in form.pages[page - 1]],
        ranks=range(1, len(form.items) + 1),
        filling={name: Markup().join(parts) for name, parts in filling.items()},
        inert=inert,
        paragraphs=paragraphs,
    )
    return " ".join(body_text(html).split())
