"""How do the explainers differ on the same list?"""

import streamlit as st

from kgx.figures.cards import cards
from kgx.figures.markup import render
from kgx.figures.network import content_of
from kgx.figures.paths import path_diagram
from kgx.figures.person import tile
from kgx.figures.theme import colour_of
from kgx.ui import person, sidebar, text
from kgx.ui.board import board
from kgx.ui.explore import export

state = sidebar.choose(explainer=False)
workspace = state.workspace

header = person.header()
with header:
    view = person.choose_user(state)
if not sidebar.algorithms(state, state.explainers(), "Explainers", label_visibility="collapsed"):
    text.notice("Choose the explainers to set side by side.")
    st.stop()

views = state.views()
lists = [person.explained(one) for one in views]
with header:
    person.summary(view, lists[0])
if not lists[0].explanations:
    text.notice("There is nothing left to recommend: this history has every item.")
    st.stop()

plugged_in = [name for name, one in state.components.metrics.items() if not one.is_built_in]
metrics, columns = [*view.main_metrics, "specificity", *plugged_in], []
for one, shown in zip(views, lists, strict=True):
    values = one.metrics(shown)
    tiles = [tile(name, values, alone=True, describe=workspace.components.describe) for name in metrics]
    title, colour = workspace.components.title(one.explainer), colour_of(one.explainer)
    columns.append({"title": title, "colour": colour, "tiles": tiles, "cards": cards(shown)})
chosen = person.chosen_item(lists[0])
html = render("side_by_side.html", columns=columns, user=lists[0].user)
diagrams = [path_diagram(shown, chosen) for shown in lists]
board("side-by-side", content_of(html, diagrams, chosen), person.pick_item)
export.graphs_menu(views, diagrams)
