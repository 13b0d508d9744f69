"""An analysis as one HTML file that needs no network."""

from markupsafe import Markup

from kgx.figures.markup import render
from kgx.figures.study import diverging_bars
from kgx.figures.table import Column, Table, styles
from kgx.figures.theme import toolbar
from kgx.study.analysis import Analysis


def report_html(analysis: Analysis) -> bytes:
    charts = []
    for number, bars in enumerate(analysis.bars()):
        figure = diverging_bars(bars).update_layout(template="plotly_white")
        html = figure.to_html(
            toolbar("answers"), include_plotlyjs=number == 0, full_html=False, div_id=f"bars-{number}"
        )
        charts.append((bars.title, Markup(html)))
    questions = [(one.id, one.text) for one in analysis.study.questionnaire.all_questions]
    tables = {
        "Tests": analysis.table(),
        "Questions": Table("questions", [Column("Question"), Column("Text")], questions),
        **analysis.side_tables(),
    }
    return render(
        "study/report.html", analysis=analysis, charts=charts, tables=tables, styles=styles()
    ).encode()
