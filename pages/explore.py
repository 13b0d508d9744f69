"""Why does this user get these five items?"""

import streamlit as st

from kgx.figures.cards import board_content
from kgx.figures.person import tile
from kgx.metrics import PAPER_METRICS
from kgx.ui import background, explore_panels, export_panel, person, sidebar, text, url, what_if
from kgx.ui.board import board

selection = sidebar.choose()
header = person.header()
with header:
    view = person.choose_user(selection)

if view.is_edited and not (view.items() and view.workspace.serves_new_histories(view.recommender)):
    text.heading("What if?", "Name a few favourites, and see the list and its reasons.")
    what_if.editor(view, None, None)
    st.stop()

shown = person.explained(view)
if not shown.explanations:
    text.notice("There is nothing left to recommend: this history has every item.")
    st.stop()

chosen = person.chosen_item(shown)
board("explore-board", board_content(shown, chosen), person.pick_item)

titles = {"why": "Why this path?", "history": "History", "what-if": "What if?", "export": "Export"}
panels = {
    "why": explore_panels.why,
    "history": explore_panels.history,
    "what-if": what_if.editor,
    "export": export_panel.panel,
}
panel, container = url.tabs("panel", titles)
with container:
    panels[panel](view, shown, chosen)

# Last, and without waiting: everyone's metrics take far longer than one user's.
key = background.key_of(view.workspace, "population", view.recommender, view.explainer, view.k)
population, own = background.peek("population", key, view.population), view.metrics(shown)
with header:
    person.summary(view, shown, [tile(name, own, population) for name in PAPER_METRICS])
with st.sidebar:
    for note in view.workspace.lists(view.recommender, view.k).notes if not view.is_edited else ():
        text.caption(note)
