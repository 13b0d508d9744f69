"""The panel that says what would take the chosen item out of the list, and what would bring any other in."""

from functools import partial

import streamlit as st

from kgx.core.vocabulary import searchable
from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.explainers.why import Why
from kgx.figures.cards import cards
from kgx.figures.paths import path_diagram
from kgx.reranking.settings import WEIGHT
from kgx.ui import background, board, text, url
from kgx.ui.explore.what_if import offered_items, taking_out
from kgx.views.view import View


def panel(view: View, shown: ExplainedList, chosen: str) -> None:
    try:
        view.workspace.components.check_serves(view.recommender)
    except KgxError as error:
        text.notice(str(error))
        return
    items = shown.dataset.items
    listed, searched = st.columns(2, gap="large")
    with listed:
        text.subheading(f"Why {items.labels[shown.dataset.item_index(chosen)]}?")
        _answer(view, chosen, "chosen")
    with searched:
        text.subheading("Why not…?")
        asked = url.get("why") if items.find(url.get("why")) is not None else None
        with st.container(horizontal=True, vertical_alignment="bottom"):
            menu, offered = st.container(), offered_items(view)
        menu.selectbox(
            "Any item",
            list(dict.fromkeys([*filter(None, [asked]), *offered])),
            format_func=lambda item: searchable(items.labels[shown.dataset.item_index(item)]),
            placeholder="Type or pick a name",
            index=None,
            filter_mode="contains",
            **url.bound("why", asked, lambda item: item),
        )
        if asked:
            _paths(_answer(view, asked, "searched"))


def _answer(view: View, item: str, name: str) -> Why:
    """Draw the answer, and the button that tries it."""
    key = background.key_of(view.workspace, "why", view.recommender, view.explainer, view.asking(), item)
    answer = background.wait(key, partial(view.why, item))
    text.sentence(answer.parts())
    # The answer is about the recommender's own list, so that is where it can be tried.
    label, own = (
        ("Try it", {}) if answer.reranked_list is None else ("Try it, without re-ranking", {WEIGHT: "0"})
    )
    if answer.remove:
        changes = {**taking_out(view, answer.remove), "hide": "true", **own}
        st.button(label, f"try:{name}", type="primary", on_click=url.update, args=(changes,))
    elif answer.add:
        kept = [one for one in view.removed if one not in answer.add]
        changes = {"add": [*view.added, *answer.add], "remove": kept or None, "item": item, **own}
        st.button(label, f"try:{name}", type="primary", on_click=url.update, args=(changes,))
    if view.user is not None and view.is_edited and name == "chosen":
        undone = dict.fromkeys(["add", "remove", "hide"])
        st.button("Back to the real history", on_click=url.update, args=(undone,))
    return answer


def _paths(answer: Why) -> None:
    for card in cards(answer.explained) if not answer.is_shown else ():
        text.sentence(card.parts, card.explained)
        if card.explained:
            board.graph(
                "why-not-paths", path_diagram(answer.explained, card.id, first_rank=answer.rank or 1), 170
            )
