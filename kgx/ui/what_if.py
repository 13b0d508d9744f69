"""Editing a history, to see the list and its explanations change."""

import numpy as np
import streamlit as st

from kgx.explainers.explained import ExplainedList
from kgx.ui import text, url
from kgx.views import View

_OFFERED = 3000  # the best-known items; a larger catalogue gets a search box for the rest


def editor(view: View, shown: ExplainedList | None, chosen: str | None) -> None:
    workspace, data = view.workspace, view.workspace.dataset
    if not workspace.serves_new_histories(view.recommender):
        able = ", ".join(
            workspace.title(name) for name in workspace.recommenders() if workspace.serves_new_histories(name)
        )
        text.notice(
            f"{workspace.title(view.recommender)} can't serve a history it was not trained on. These can: {able}."
        )
        return

    def label(item: str) -> str:
        return data.items.labels[data.item_index(item)]

    own = view.own_items()
    adding, removing = st.columns(2)
    with adding:
        offered = np.argsort(-data.train.item_counts, kind="stable")[:_OFFERED].tolist()
        menu = st.container()
        if len(data.items) > _OFFERED and (
            words := st.text_input("Not in the menu? Search the whole catalogue first")
        ):
            offered = data.items.search(words, _OFFERED)
        had = set(own)
        ids = [*view.added, *(data.items.ids[item] for item in offered if data.items.ids[item] not in had)]
        binding = url.bound("add", list(view.added), lambda items: items or None)
        menu.multiselect("Add to the history", list(dict.fromkeys(ids)), format_func=label, **binding)
    with removing:
        binding = url.bound(
            "remove", [item for item in view.removed if item in had], lambda items: items or None
        )
        st.multiselect("Take out of the history", own, format_func=label, **binding)
    with st.container(horizontal=True):
        if shown and chosen:
            place = shown.item_ids.index(chosen)
            cited = {node.id(data) for node in shown.explanations[place].cited}
            edit = {
                "remove": [*view.removed, *(item for item in own if item in cited)] or None,
                "add": [item for item in view.added if item not in cited] or None,
            }
            st.button(
                f"Take out what item {place + 1} cites", on_click=url.update, args=(edit,), disabled=not cited
            )
        undone = dict.fromkeys(["add", "remove"])
        st.button("Start from an empty profile", on_click=url.update, args=({**undone, "user": ""},))
        st.button("Undo all", on_click=url.update, args=(undone,), disabled=not (view.added or view.removed))
    if shown and view.user is not None and view.is_edited:
        _movements(view)


def _movements(view: View) -> None:
    """Where the items of the real list now stand."""
    workspace, labels = view.workspace, view.workspace.dataset.items.labels
    before = workspace.recommend(view.recommender, user=view.user, k=view.k).lists.top(0, view.k)
    now = workspace.recommend(view.recommender, user=view.user, history=view.items(), k=len(labels))
    ranks = {item: rank for rank, item in enumerate(now.lists.top(0, len(labels)).tolist(), 1)}
    moves = [
        f"{labels[item]}: {rank} → {ranks.get(item, 'in the history')}"
        for rank, item in enumerate(before.tolist(), 1)
    ]
    text.notice("Ranks before and after the change\n" + "\n".join(moves))
