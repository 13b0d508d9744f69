"""LimeSurvey's tab-separated survey structure. The code that a participant enters picks their stimuli."""

from collections.abc import Iterator, Sequence

from kgx.study.forms import Form, Survey
from kgx.study.survey_html import inert, paragraphs, pieces, stimulus

COLUMNS = (
    *("id", "class", "type/scale", "name", "relevance", "text", "help", "language", "validation"),
    *("mandatory", "other", "default", "same_default", "hidden"),
)
_STIMULI_PER_SURVEY = 300  # each takes a column of the response table, and databases allow about a thousand
_AGREED = 'consent == "A1"'

Row = dict[str, str]


def files(survey: Survey, forms: Sequence[Form]) -> Iterator[tuple[str, bytes]]:
    size = _STIMULI_PER_SURVEY // len(survey.prompts)
    for start in range(0, len(forms), size):
        some = forms[start : start + size]
        rows = [{"language": survey.text.language} | row for row in _rows(survey, some)]
        lines = ["\t".join(COLUMNS), *("\t".join(row.get(name, "") for name in COLUMNS) for row in rows)]
        name = "survey.txt" if len(forms) <= size else f"survey-{some[0].code}-{some[-1].code}.txt"
        yield name, ("\n".join(lines) + "\n").encode()


def _rows(survey: Survey, forms: Sequence[Form]) -> Iterator[Row]:
    text, words = survey.text, survey.text.words
    for name, value in {"language": text.language, "format": "G", "showgroupinfo": "X"}.items():
        yield {"class": "S", "name": name, "text": value, "language": ""}
    yield {"class": "SL", "name": "surveyls_title", "text": inert(text.title)}
    yield {"class": "SL", "name": "surveyls_endtext", "text": paragraphs(words.thanks)}

    yield _group(1, "Consent", "1")
    yield _question("*", "study", survey.id, hidden="1")  # an equation, which stores its own text
    yield _question("X", "welcome", paragraphs(text.consent))
    codes = f"/^({'|'.join(form.code for form in forms)})$/"
    yield _question("S", "code", paragraphs(words.code), mandatory="Y", validation=codes)
    yield from _choice("consent", words.consent, [words.agree, words.decline])

    filled = [pieces(survey, form) for form in forms]
    for page, prompts in enumerate(survey.prompts, 1):
        yield _group(page + 1, f"Page {page}", _AGREED)
        for form, own in zip(forms, filled, strict=True):
            shown = stimulus(survey, form, page, own)
            yield _question("X", f"show{page}{form.code}", shown, relevance=f'code == "{form.code}"')
        for prompt in prompts:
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
