"""A study's answers, unblinded and tested."""

import hashlib

import streamlit as st

from kgx.figures.study import diverging_bars
from kgx.io.tables.writing import csv_bytes
from kgx.storage.fingerprint import fingerprint
from kgx.study.analysis import Analysis, analyse
from kgx.study.model import Study
from kgx.study.report import report_html
from kgx.ui import text, widgets
from kgx.ui.study import parts
from kgx.ui.study import uploads as study_uploads


def show(study: Study) -> None:
    slot = f"study.answers.{study.id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = "The questionnaire's files, exports from Qualtrics or LimeSurvey, or a zip of them. None is stored."
        uploads = study_uploads.held(slot, label, several=True)
        study_uploads.removal(slot)
        encoding = study_uploads.encoding(slot)
    if not uploads:
        text.notice(
            "Upload the answers, at once or bit by bit, and they are unblinded, charted and tested here."
        )
        return
    given = list(uploads.values())

    def work() -> Analysis:
        with study_uploads.on_disk(given) as files:
            found = analyse(study, files, encoding)
        _ = found.tests  # here, so that the page does not wait for them
        return found

    # Two studies that show the same have one id, but may have different keys.
    name = fingerprint(hashlib.sha256(study.to_bytes()).hexdigest(), list(uploads), encoding)
    if analysis := parts.remembered("study.analysis", name, work):
        _results(analysis)


def _results(analysis: Analysis) -> None:
    text.caption(" ".join(analysis.notes()))
    if analysis.kept:
        _findings(analysis)
    else:
        text.notice("No answers are left to analyse.", "warning")
    for title, table in analysis.side_tables().items():
        text.heading(title)
        widgets.sortable_table(table)


def _findings(analysis: Analysis) -> None:
    text.notice("\n".join(analysis.findings()))
    for number, bars in enumerate(analysis.bars(), 1):
        text.heading(bars.title or "Answers")
        widgets.chart(diverging_bars(bars), f"answers-{number}")
    widgets.table(analysis.table(), said=analysis.notes())
    with st.container(horizontal=True):
        widgets.download("Report", lambda: report_html(analysis), "report.html", "secondary")
        widgets.download("Exact tests", lambda: csv_bytes(analysis.tests), "tests-exact.csv", "secondary")
        widgets.download("Unblinded answers", lambda: csv_bytes(analysis.scores), "scores.csv", "secondary")
