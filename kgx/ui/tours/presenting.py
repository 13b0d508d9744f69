"""Presentation mode: a tour, or one page's view, over the whole window."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.talks import store
from kgx.talks.capture import saved_view
from kgx.talks.slides import deck
from kgx.talks.tours import MOST_VIEWS, SavedView, Tour, pages
from kgx.ui import background, sidebar, url
from kgx.views import launch
from kgx.views.parameters import changed, whole_number

TOUR = "tour"  # in the URL, `present` is this or the name of a page


@cache
def _component() -> Callable[..., Any]:
    script = "".join(
        (locations.ASSETS / name).read_text("utf-8") for name in ("player.js", "player_component.js")
    )
    html, css = (
        '<div class="kgx-root kgx-player kgx-busy"></div>',
        (locations.ASSETS / "player.css").read_text("utf-8"),
    )
    return st.components.v2.component("kgx_player", html=html, css=css, js=script, isolate_styles=False)


def offered_tours() -> tuple[dict[str, Tour], list[str]]:
    """The tours by name, and why others can't be opened. A read-only server has only those named at launch."""
    (tours, problems), started = store.stored(), launch.current()
    if not started.read_only:
        return tours, problems
    gone = [f"The tour {name!r} can't be opened." for name in started.tours if name not in tours]
    return {name: tours[name] for name in started.tours if name in tours}, gone


def present(what: str) -> None:
    """Play until Esc, which goes back to the page that started it."""
    if what == TOUR:
        tours = offered_tours()[0]
        if (name := url.get("tour", store.DEFAULT_TOUR).strip()) not in tours:
            raise KgxError(f"There is no tour named {name!r}. The tours: {', '.join(tours) or 'none yet'}.")
        tour = tours[name]
    elif what in pages() and what != "present":
        view = _current_view(what)
        tour = Tour(name=view.name, views=[view])
    else:
        raise KgxError(f"There is no page {what!r} to present.")
    if not tour.views:
        raise KgxError("This tour has no views yet.")
    start = whole_number(url.current(), "start", 1, 1, MOST_VIEWS) - 1
    played = _component()(key="player", data={**deck(tour), "start": start}, on_leave_change=lambda: None)
    if played.leave:
        page = "present" if what == TOUR else what
        url.open_page(page, changed(url.current(), {"present": None, "start": None}))


def _current_view(page: str) -> SavedView:
    state = sidebar.state_of(page)
    background.wait(background.key_of(state.workspace, "dataset"), lambda: state.workspace.dataset)
    if views := state.views():
        background.train(state.workspace, state.recommender, [view.explainer for view in views])
    key = background.key_of(state.workspace, "capture", page, state.parameters)
    return background.wait(key, lambda: saved_view(state))
