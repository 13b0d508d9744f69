"""The files that participants, or the tools that show them the study, receive."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import quote

import pandas as pd

from kgx import progress
from kgx.figures.diagram import Diagram
from kgx.figures.markup import render
from kgx.figures.pictures import diagram_png, diagram_svg_file
from kgx.io.tables.writing import csv_bytes
from kgx.study import limesurvey, qualtrics
from kgx.study.forms import LONGEST_COMMENT, Form, LiveStep, Survey
from kgx.study.model import text_of

_PIXELS_PER_UNIT = 2  # sharp on dense screens
_COLUMNS = ("participant", "page", "side", "rank", "item", "sentence", "picture", "history")


def files(survey: Survey, forms: Sequence[Form]) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content, in the order of codes, pages and sides, which tells nothing."""
    yield (
        "stimuli.csv",
        csv_bytes(pd.DataFrame([row for one in forms for row in _rows(one)], columns=_COLUMNS)),
    )
    if any(side.picture for form in forms for side in form.pages[0]):
        yield "pictures/index.html", b"<!doctype html>\n"  # or a web server may list everyone's pictures
    draw = lru_cache(maxsize=128)(diagram_png)  # those who share a persona share its pictures
    for done, form in enumerate(forms):
        progress.report("Writing the participants' files", done / len(forms))
        yield f"questionnaire/{form.name}.html", questionnaire_html(survey, form).encode()
        for side in (side for page in form.pages for side in page if side.picture):
            yield f"pictures/{side.picture_name}", draw(side.picture, scale=_PIXELS_PER_UNIT)
    for folder, tool in (("qualtrics", qualtrics.files), ("limesurvey", limesurvey.files)):
        for name, content in tool(survey, forms):
            yield f"{folder}/{name}", content


def _rows(form: Form) -> Iterator[tuple[object, ...]]:
    history = " | ".join(form.history)
    for page, sides in enumerate(form.pages, 1):
        for side in sides:
            picture = side.picture_name and f"pictures/{side.picture_name}"
            for rank, (item, sentence) in enumerate(zip(form.items, side.sentences, strict=True), 1):
                yield form.code, page, side.letter, rank, item, text_of(sentence), picture, history


def questionnaire_html(
    survey: Survey, form: Form | None, preview: bool = False, live: LiveStep | None = None
) -> str:
    """The questionnaire as one HTML file, which works offline and saves its answers to a file.

    A `preview` opens at the stimuli, needs no answers to turn the page, and keeps nothing.
    With `live`, it is that one step, which sends its answers to the server.
    """
    shown = {"survey": survey, "form": form, "preview": preview, "live": live}
    return str(render("study/questionnaire.html", **shown, source=_source, longest_comment=LONGEST_COMMENT))


def _source(picture: Diagram) -> str:
    return "data:image/svg+xml," + quote(diagram_svg_file(picture), safe=" =:/,")
