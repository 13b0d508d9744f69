"""Editing a history, to see the list and its explanations change."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
import streamlit as st

from kgx.core.vocabulary import searchable
from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.metrics.faithfulness import falls
from kgx.ui import text, url
from kgx.ui.sidebar import MULTISELECT
from kgx.views.view import View

_RANDOM_DRAWS = 10
_OFFERED = 3000  # the best-known items; a larger catalogue gets a search box for the rest


def editor(view: View, shown: ExplainedList | None, chosen: str | None) -> None:
    """The panel that adds and removes history items. `shown` and `chosen` are None while there is no list."""
    undone = dict.fromkeys(["add", "remove", "hide"])
    try:
        view.workspace.components.check_serves(view.recommender)
    except KgxError as error:
        text.notice(str(error))
        if view.is_edited:
            st.button("Back to a real user", on_click=url.update, args=({**undone, "user": view.user},))
        return
    adding, removing = st.columns(2)
    with adding:
        _additions(view)
    with removing:
        own = view.own_items()
        binding = url.bound("remove", [item for item in own if item in view.removed], _or_nothing)
        hint = "Type or pick a name" if own else "Nothing to take out"
        st.multiselect(
            "Take out of the history",
            own,
            format_func=partial(_label, view),
            placeholder=hint,
            **MULTISELECT,
            **binding,
        )
    with st.container(horizontal=True, key="what-if"):
        if shown and chosen:
            _take_out_cited(view, shown, shown.item_ids.index(chosen))
        emptied, is_empty = {**undone, "user": ""}, view.user is None and not view.added
        st.button("Start from an empty profile", on_click=url.update, args=(emptied,), disabled=is_empty)
        st.button("Undo all", on_click=url.update, args=(undone,), disabled=not (view.added or view.removed))
        if view.removed:
            binding = url.bound("hide", view.hides_removed, lambda hides: "true" if hides else None)
            st.toggle("Keep what is taken out off the list", **binding)
    if shown and shown.moves and view.user is not None:
        text.caption("The ranks below are the recommender's own, before re-ranking.")
    if shown and view.user is not None and view.is_edited:
        _movements(view)
    elif shown and chosen:
        _faithfulness(view, shown, shown.item_ids.index(chosen))


def _or_nothing(items: list[str]) -> list[str] | None:
    return items or None


def _label(view: View, item: str) -> str:
    data, index = view.workspace.dataset, view.workspace.dataset.item_index(item)
    starts = (data.graph.part_of or data.graph).facts.starts
    return searchable(data.items.labels[index] + ("" if starts[index] < starts[index + 1] else " · no facts"))


def offered_items(view: View) -> list[str]:
    """The ids for a menu of items outside the history. A large catalogue gets a search box, drawn here."""
    data, own = view.workspace.dataset, set(view.own_items())
    words = len(data.items) > _OFFERED and st.text_input("Not in the menu? Search the whole catalogue first")
    best_known = np.argsort(-data.train.item_counts, kind="stable")[:_OFFERED].tolist()
    offered = [data.items.ids[item] for item in (data.items.search(words, _OFFERED) if words else best_known)]
    return [item for item in offered if item not in own]


def _additions(view: View) -> None:
    menu = st.container()
    ids = list(dict.fromkeys([*view.added, *offered_items(view)]))
    binding = url.bound("add", list(view.added), _or_nothing)
    menu.multiselect(
        "Add to the history",
        ids,
        format_func=partial(_label, view),
        placeholder="Type or pick a name",
        **MULTISELECT,
        **binding,
    )


def taking_out(view: View, items: Collection[str]) -> dict[str, list[str] | None]:
    """The changes to the URL that take these items out of the history on show."""
    return {
        "remove": _or_nothing([*view.removed, *(item for item in view.own_items() if item in items)]),
        "add": _or_nothing([item for item in view.added if item not in items]),
    }


def _take_out_cited(view: View, shown: ExplainedList, place: int) -> None:
    cited = {node.id(shown.dataset) for node in shown.explanations[place].cited}
    edit = taking_out(view, cited)
    st.button(f"Take out what item {place + 1} cites", on_click=url.update, args=(edit,), disabled=not cited)


def _movements(view: View) -> None:
    """Where the items of the real list now stand."""
    workspace, labels = view.workspace.without_reranking(), view.workspace.dataset.items.labels
    before = workspace.recommend(view.recommender, user=view.user, k=view.k).lists.top(0, view.k)
    now = workspace.recommend(view.recommender, **replace(view, k=len(labels)).asking())
    ranks = {item: rank for rank, item in enumerate(now.lists.top(0, len(labels)).tolist(), 1)}
    moves = [
        f"{labels[item]}: {rank} → {ranks.get(item, 'in the history')}"
        for rank, item in enumerate(before.tolist(), 1)
    ]
    text.notice(f"Ranks before and after the change. {' · '.join(moves)}")


def _faithfulness(view: View, shown: ExplainedList, place: int) -> None:
    found, model = shown.explanations[place], view.workspace.recommender(view.recommender)
    for fall in falls(model, shown.history, [found], _RANDOM_DRAWS, view.workspace.spec.seed):
        moves = "stays at rank" if fall.before == fall.without_cited else f"moves from rank {fall.before} to"
        count = "one" if len(found.cited) == 1 else len(found.cited)
        text.notice(
            f"Does the explanation matter to the recommender? Without the {count} that it cites, "
            f"{shown.dataset.items.labels[found.item]} {moves} {fall.without_cited}. "
            f"Without as many at random, it is at {fmean(fall.without_random):.1f} on average."
        )
