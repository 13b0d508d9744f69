"""Why does this user get these five items?"""

from collections.abc import Callable

import streamlit as st

from kgx.explainers.explained import ExplainedList
from kgx.figures.cards import board_content
from kgx.figures.person import tile
from kgx.metrics import PAPER_METRICS
from kgx.ui import background, person, sidebar, text, url
from kgx.ui.board import board
from kgx.ui.explore import export, panels, what_if, why_not
from kgx.views.view import View

PANELS: dict[str, tuple[str, Callable[[View, ExplainedList, str], None]]] = {
    "why": ("Why this path?", panels.why),
    "why-not": ("Why, and why not?", why_not.panel),
    "history": ("History", panels.history),
    "what-if": ("What if?", what_if.editor),
    "reranking": ("Re-ranking", panels.reranking),
    "export": ("Export", export.panel),
}

state = sidebar.choose()
header = person.header()
with header:
    view = person.choose_user(state)

shown = person.explained(view) if view.has_list else None
if shown and not shown.explanations:
    text.notice("There is nothing left to recommend: this history has every item.")
    st.stop()

if shown:
    chosen = person.chosen_item(shown)
    board("explore-board", board_content(shown, chosen), person.pick_item)
else:  # the editor keeps its place on the page, and so the keyboard's focus
    text.heading("What if?", "Name a few favourites, and see the list and its reasons.")
    url.update({"panel": "what-if"})

panel, container = url.tabs("panel", {id_: title for id_, (title, _) in PANELS.items()})
with container:
    if not shown:
        what_if.editor(view, None, None)
        st.stop()
    PANELS[panel][1](view, shown, chosen)

# Last, and without waiting: everyone's metrics take far longer than one user's.
population, own = background.peek_at(view.population()), view.metrics(shown)
tiles = [tile(name, own, population, describe=state.components.describe) for name in PAPER_METRICS]
if view.can_ask:
    probed = background.peek_at(view.population_faithfulness()) if population else None
    tiles.insert(0, tile("necessity", own, probed))
with header:
    person.summary(view, shown, tiles)
with st.sidebar:
    for note in view.notes():
        text.caption(note)
    if shown.moves and view.can_ask:
        text.caption(f"Necessity counts only the items that are in the recommender's own top {view.k}.")
