"""A study's answers, unblinded and tested."""

import streamlit as st

from kgx import cache
from kgx.export import csv_bytes
from kgx.figures.study import diverging_bars
from kgx.study.analysis import Analysis, analyse
from kgx.study.model import Study
from kgx.study.report import report_html
from kgx.ui import data_parts, study_parts, text, widgets

_SLOT = "study.analysis"


def show(study: Study) -> None:
    with st.container(horizontal=True):
        uploads = st.file_uploader(
            "The questionnaire's files, or a CSV export from Qualtrics or LimeSurvey. They are not kept.",
            accept_multiple_files=True,
            key=f"study.answers.{study.id}",
            max_upload_size=study_parts.UPLOAD_MEGABYTES,
            on_change=st.session_state.pop,
            args=(_SLOT, None),
        )
        encoding = data_parts.encoding_choice()

    def work() -> Analysis:
        with study_parts.on_disk(uploads) as files:
            found = analyse(study, files, encoding)
        _ = found.tests  # here, so that the page does not wait for them
        return found

    if uploads:
        name = cache.fingerprint(study.id, [upload.file_id for upload in uploads], encoding)
        analysis = study_parts.remembered(_SLOT, name, work)
    else:  # the uploader empties when its tab closes, but the results stay
        analysis = st.session_state.get(_SLOT, (None, None))[1]
    if analysis and analysis.study.id == study.id:
        _results(analysis)
    elif not uploads:
        text.notice("Upload the answers, and they are unblinded, charted and tested here.")


def _results(analysis: Analysis) -> None:
    text.caption(" ".join(analysis.notes()))
    if analysis.kept:
        _findings(analysis)
    else:
        text.notice("No answers are left to analyse.", "warning")
    for title, table in (("Excluded", analysis.excluded()), ("Comments", analysis.comments())):
        if not table.empty:
            text.heading(title)
            widgets.table(table, title.lower())


def _findings(analysis: Analysis) -> None:
    text.notice("\n".join(analysis.findings()))
    for number, bars in enumerate(analysis.bars(), 1):
        text.heading(bars.title or "Answers")
        widgets.chart(diverging_bars(bars), f"answers-{number}")
    widgets.table(analysis.readable(), "tests")
    text.caption(analysis.method())
    with st.container(horizontal=True):
        widgets.download("Report", lambda: report_html(analysis), "report.html", "secondary")
        widgets.download("Exact tests", lambda: csv_bytes(analysis.tests), "tests-exact.csv", "secondary")
        widgets.download("Unblinded answers", lambda: csv_bytes(analysis.scores), "scores.csv", "secondary")
