"""Presentation mode: a tour, or the page that is open, over the whole window."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from kgx.errors import KgxError
from kgx.storage import cache as memory
from kgx.talks import rehearsal, store
from kgx.talks.capture import saved_view
from kgx.talks.slides import deck
from kgx.talks.tours import MOST_VIEWS, SavedView, Tour, pages
from kgx.talks.web_page import PLAYER_STYLES, joined
from kgx.ui import background, screen, sidebar, url
from kgx.views import launch
from kgx.views.parameters import LIST_PAGES, whole_number

TOUR = "tour"  # in the URL, `present` is this or the name of a page


@cache
def _component() -> Callable[..., Any]:
    html = '<div class="kgx-root kgx-player kgx-busy"></div>'
    script, css = joined("stage.js", "player.js", "player_component.js"), joined(*PLAYER_STYLES)
    return st.components.v2.component("kgx_player", html=html, css=css, js=script, isolate_styles=False)


def offered_tours() -> tuple[dict[str, Tour], list[str]]:
    """The tours by name, and why others can't be opened. A read-only server has only those named at launch."""
    (tours, problems), started = store.stored(), launch.current()
    if not started.read_only:
        return tours, problems
    gone = [f"The tour {name!r} can't be opened." for name in started.tours if name not in tours]
    return {name: tours[name] for name in started.tours if name in tours}, gone


def completed(tour: Tour) -> Tour:
    """The tour with its blank views filled in. Unless the server is read-only, they are stored so."""
    started = launch.current()
    if not any(rehearsal.fillable(view, started) for view in tour.views):
        return tour
    key = (tour.to_bytes(), *started.sources())
    whole = memory.remember("large", key, lambda: rehearsal.completed(tour, started))
    if not started.read_only:
        store.fill_in(whole)
    return whole


def present(what: str) -> None:
    """On the Tours page, play the chosen tour until Esc, or go to the page that is to be presented."""
    if what != TOUR:
        if what not in pages() or what == "present":
            raise KgxError(f"There is no page {what!r} to present.")
        url.visit(what, url.current(), redirects=True)
        return
    tours = offered_tours()[0]
    if (name := url.get("tour", store.DEFAULT_TOUR).strip()) not in tours:
        raise KgxError(f"There is no tour named {name!r}. The tours: {', '.join(tours) or 'none yet'}.")
    if not (tour := tours[name]).views:
        raise KgxError("This tour has no views yet.")
    if any(view.is_blank for view in tour.views):
        tour = background.wait(("complete", name), lambda: completed(tours[name]))
    _play(tour, whole_number(url.current(), "start", 1, 1, MOST_VIEWS) - 1)


def present_page() -> None:
    """Play the page that has just been drawn, over itself."""
    view = current_view("panel" in url.current())
    _play(Tour(name=view.name, views=[view]), 0)


def current_view(with_panel: bool) -> SavedView:
    """What is on screen. On Explore that is the list, and `with_panel` the open tab too."""
    page, recording = url.page(), screen.last()
    if page in LIST_PAGES and not (page == "explore" and with_panel):
        return saved_view(sidebar.state_of(page))
    return saved_view(sidebar.state_of(page), recording.screen(), recording.tab)


def _play(tour: Tour, start: int) -> None:
    def leave() -> None:
        url.update({"present": None, "start": None})

    _component()(key="player", data={**deck(tour), "start": start}, on_leave_change=leave)
