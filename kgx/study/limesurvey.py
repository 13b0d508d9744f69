"""LimeSurvey's tab-separated survey structure.

Each participant has a survey of their own. LimeSurvey sends the questions that it hides to the browser too,
and anyone can type another's code, so one survey for all would show everyone's stimuli to everyone.
"""

from collections.abc import Iterator, Sequence

from kgx.study.forms import Form, Survey
from kgx.study.model import asked_of
from kgx.study.survey_html import body_text, inert, paragraphs, pieces, stimulus

COLUMNS = (
    *("id", "class", "type/scale", "name", "relevance", "text", "help", "language", "validation"),
    *("mandatory", "other", "default", "same_default", "hidden"),
)
_SETTINGS = {
    "format": "G",  # a group on each page
    "showgroupinfo": "X",
    "datestamp": "Y",  # or every answer is dated 1980
    "listpublic": "N",  # or the site's front page could link to everyone's survey
}
_AGREED = 'consent == "A1"'

Row = dict[str, str]


def files(survey: Survey, forms: Sequence[Form]) -> Iterator[tuple[str, bytes]]:
    for form in forms:
        rows = [{"language": survey.text.language} | row for row in _rows(survey, form)]
        lines = ["\t".join(COLUMNS), *("\t".join(row.get(name, "") for name in COLUMNS) for row in rows)]
        yield f"{form.name}.txt", ("\n".join(lines) + "\n").encode()


def _rows(survey: Survey, form: Form) -> Iterator[Row]:
    text, words = survey.text, survey.text.words
    for name, value in {"language": text.language, **_SETTINGS}.items():
        yield {"class": "S", "name": name, "text": value, "language": ""}
    yield {"class": "SL", "name": "surveyls_title", "text": inert(f"{text.title} ({form.name})")}
    yield {"class": "SL", "name": "surveyls_endtext", "text": paragraphs(words.thanks)}

    yield _group(1, "Consent", "1")
    yield _question("*", "study", survey.id, hidden="1")  # an equation, which stores its own text
    yield _question("X", "welcome", body_text(paragraphs(text.consent)))
    own_code = {"default": form.code, "validation": f"/^{form.code}$/"}
    yield _question("S", "code", paragraphs(words.code), mandatory="Y", **own_code)
    yield from _choice("consent", words.consent, [words.agree, words.decline])

    filling = pieces(survey, form)
    for page, prompts in enumerate(survey.prompts, 1):
        yield _group(page + 1, f"Page {page}", _AGREED)
        yield _question("X", f"show{page}", stimulus(survey, form, page, filling))
        for prompt in asked_of(prompts, form.items):
            yield from _choice(prompt.name, prompt.text, text.scale)
    if text.comment:
        yield _group(len(survey.prompts) + 2, "Comment", _AGREED)
        yield _question("T", "comment", paragraphs(text.comment))


def _group(number: int, name: str, relevance: str) -> Row:
    return {"class": "G", "type/scale": str(number), "name": name, "relevance": relevance}


def _question(kind: str, name: str, html: str, **others: str) -> Row:
    usual = {"relevance": "1", "mandatory": "N", "other": "N", "same_default": "0"}
    return {"class": "Q", "type/scale": kind, "name": name, "text": html, **usual, **others}


def _choice(name: str, text: str, labels: Sequence[str]) -> Iterator[Row]:
    yield _question("L", name, paragraphs(text), mandatory="Y")
    for point, label in enumerate(labels, 1):
        yield {"class": "A", "type/scale": "0", "name": f"A{point}", "text": inert(label)}
