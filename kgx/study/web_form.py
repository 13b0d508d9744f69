"""The questionnaire as one HTML file, which works offline and saves its answers to a file."""

from urllib.parse import quote

from kgx.figures.diagram import Diagram
from kgx.figures.markup import render
from kgx.figures.pictures import diagram_svg_file
from kgx.study.forms import Form, Survey


def questionnaire_html(survey: Survey, form: Form, preview: bool = False) -> str:
    """A `preview` opens at the stimuli, lets one page on without answering, and keeps nothing."""
    return str(render("study/questionnaire.html", survey=survey, form=form, preview=preview, source=_source))


def _source(picture: Diagram) -> str:
    return "data:image/svg+xml," + quote(diagram_svg_file(picture), safe=" =:/,")
