"""Choosing a user, and the line that describes them."""

import random
from collections.abc import Sequence

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.figures.markup import render
from kgx.figures.person import Tile, likes
from kgx.ui import background, text, url
from kgx.views.state import PageState
from kgx.views.view import View, browsed_users

_LISTED = 2000  # a longer menu would slow every click; any other id can be typed


def header() -> DeltaGenerator:
    return st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall", key="person")


def choose_user(state: PageState) -> View:
    """The user picker, with previous, next and random. Call it inside the `header`."""
    view, data = state.view(), state.workspace.dataset
    users = browsed_users(state.workspace, state.recommender)
    known = None if view.user is None else data.users.find(view.user)
    place = 0 if known is None else min(int(np.searchsorted(users, known)), len(users) - 1)
    first = place // _LISTED * _LISTED
    listed = [data.users.ids[user] for user in users[first : first + _LISTED].tolist()]

    def go(to: int) -> None:
        url.update({"user": data.users.ids[users[to % len(users)]]})

    st.selectbox(
        "User",
        listed if (view.user or "") in listed else [view.user or "", *listed],
        format_func=lambda user: f"User {user}" if user else "New person",
        accept_new_options=len(users) > _LISTED,
        filter_mode="contains",
        label_visibility="collapsed",
        width=140,
        **url.bound("user", view.user or "", lambda typed: typed.removeprefix("User ")),
    )
    steps = (
        ("previous", "chevron_left", lambda: go(place - 1)),
        ("next", "chevron_right", lambda: go(place + 1)),
        ("random", "casino", lambda: go(random.SystemRandom().randrange(len(users)))),
    )
    for name, icon, step in steps:
        st.button(f"{name.capitalize()} user", key=f"user-{name}", icon=f":material/{icon}:", on_click=step)
    with st.sidebar:
        for note in view.ignored:
            text.notice(note, "warning")
    return view


def explained(view: View) -> ExplainedList:
    """The view's list, computed in the background if that takes a while."""
    if not view.items() and view.is_edited:
        raise KgxError("This history is empty. Add an item under “What if?” in Explore.")
    background.train(view.workspace, view.recommender, [view.explainer])
    what = (view.recommender, view.explainer, view.k, view.user, view.added, view.removed, view.hides_removed)
    return background.wait(background.key_of(view.workspace, "explain", *what), view.explain)


def chosen_item(shown: ExplainedList) -> str:
    return shown.chosen(url.get("item"))


def pick_item(item: str) -> None:
    url.update({"item": item})


def summary(view: View, shown: ExplainedList, tiles: Sequence[Tile] = ()) -> None:
    words, size = shown.wording.kind(shown.dataset), len(shown.history)
    count = f"{size:,} {words.noun if size == 1 else words.plural}"
    edits = (len(view.added), len(view.removed)) if view.user is not None and view.is_edited else None
    st.html(render("person.html", size=count, edits=edits, likes=likes(shown), tiles=tiles))
