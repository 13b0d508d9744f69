"""The process behind kgx/talks/rehearsal.py. It reads a tour, draws each view's page, and prints reports."""

import runpy
import sys
from typing import TextIO

import streamlit as st
from streamlit.testing.v1 import AppTest

from kgx import progress
from kgx.errors import KgxError
from kgx.storage import locations
from kgx.talks.rehearsal import Report
from kgx.talks.tours import SavedView, Tour, pages
from kgx.ui import background, board, screen, url
from kgx.ui.tours.presenting import current_view

_SCRIPT = "from kgx.ui import rehearsal; rehearsal.draw()"
_EMPTY = "Its page has nothing to show under these choices."
_LONGEST_SECONDS = 7 * 24 * 3600


def draw() -> None:
    """Draw the page that the session's state names, and leave a report there."""
    session, out = st.session_state, st.session_state["reports"]
    url.follow(page := session["page"])
    screen.start()
    try:
        with progress.listening(lambda task, fraction: _say(out, Report(task=task, fraction=fraction))):
            runpy.run_path(str(locations.APP_ROOT / "pages" / f"{page}.py"))
        session["report"] = Report(view=current_view("panel" in url.current()))
    except KgxError as error:
        session["report"] = Report(problem=str(error))


def _say(out: TextIO, report: Report) -> None:
    print(report.model_dump_json(), file=out, flush=True)


def _rehearsed(view: SavedView, out: TextIO) -> Report:
    board.component.cache_clear()  # each run has a register of components of its own
    app = AppTest.from_string(_SCRIPT, default_timeout=_LONGEST_SECONDS)
    page = view.shown_page
    if page == "present" or page not in pages():
        return Report()  # the Tours page needs nothing, and is no slide
    state = {"page": page, "reports": out, background.UNATTENDED: True}
    for name, value in state.items():
        app.session_state[name] = value
    app.query_params.update({name: value for name, value in view.choices.items() if name != "present"})
    if app.run().exception:
        return Report(problem=f"Its page failed: {app.exception[0].message}")
    # A page stops early when it has nothing to show.
    report: Report = app.session_state["report"] if "report" in app.session_state else Report(problem=_EMPTY)
    return report


if __name__ == "__main__":
    reports, sys.stdout = sys.stdout, sys.stderr  # a plug-in may print
    for saved in Tour.from_bytes(sys.stdin.buffer.read(), "The tour").views:
        _say(reports, _rehearsed(saved, reports))
