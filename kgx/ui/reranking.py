"""The sidebar's controls of re-ranking."""

import streamlit as st

from kgx.figures.reranking import STEPS
from kgx.metrics import describe
from kgx.reranking.settings import DIVERSITIES, QUALITIES, WEIGHT
from kgx.settings import as_text
from kgx.ui import text, url
from kgx.views.parameters import RERANKING_PAGES
from kgx.views.state import PageState


def controls(state: PageState) -> None:
    """The weight, and once it is above 0 or a tab is about it, the qualities to seek."""
    if state.ignores_reranking and state.page == "side_by_side":
        text.notice("These are the recommender's own lists. Re-ranking would give each explainer another.")
    if state.page not in RERANKING_PAGES:
        return
    settings = state.workspace.pipeline.reranking
    hint = "Trade relevance for better explanations, among the recommender's best items. 0 changes nothing."
    st.slider(
        "Re-ranking weight",
        0.0,
        1.0,
        step=1 / STEPS,
        help=hint,
        **url.bound(WEIGHT, float(settings.weight), as_text),
    )
    if not settings.weight and url.get("panel" if state.page == "explore" else "section") != "reranking":
        return

    def write(chosen: list[str]) -> list[str] | None:
        # One diversity is sought at a time, so a new one takes the other's place.
        is_new = bool(DIVERSITIES.keys() & set(chosen) - set(settings.metrics))
        return [
            name for name in chosen if not (is_new and name in DIVERSITIES and name in settings.metrics)
        ] or None

    st.pills(
        "Qualities to seek",
        QUALITIES,
        selection_mode="multi",
        format_func=lambda name: describe(name).title,
        label_visibility="collapsed",
        wrap=True,
        **url.bound("rerank.metrics", list(settings.metrics), write),
    )
