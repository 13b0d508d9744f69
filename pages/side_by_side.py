"""How do the explainers differ on the same list?"""

from dataclasses import replace

import streamlit as st

from kgx.explainers import DEFAULT_EXPLAINER
from kgx.figures.cards import cards
from kgx.figures.markup import render
from kgx.figures.network import content_of
from kgx.figures.paths import path_diagram
from kgx.figures.person import Tile
from kgx.figures.theme import colour_of
from kgx.metrics import METRICS, PAPER_METRICS
from kgx.talks.capture import first_compared
from kgx.ui import person, sidebar, text, url
from kgx.ui.board import board
from kgx.ui.explore import export

first_seen = first_compared(url.get("explainer", DEFAULT_EXPLAINER))
selection = sidebar.choose(explainer=False, tuned=url.get_list("explainers") or first_seen)
workspace = selection.workspace

header = person.header()
with header:
    view = person.choose_user(selection)
offered = workspace.components.explainers(selection.recommender)
names = url.some_of(
    st.multiselect,
    "Explainers",
    "explainers",
    offered,
    first_seen,
    format_func=workspace.components.title,
    placeholder="Explainers",
    label_visibility="collapsed",
)
if not names:
    text.notice("Choose the explainers to set side by side.")
    st.stop()

views = [replace(view, explainer=name) for name in names]
lists = [person.explained(one) for one in views]
with header:
    person.summary(view, lists[0])
if not lists[0].explanations:
    text.notice("There is nothing left to recommend: this history has every item.")
    st.stop()

columns = []
for one, shown in zip(views, lists, strict=True):
    values = one.metrics(shown)
    tiles = [
        Tile(METRICS[m].title, METRICS[m].definition, values[m]) for m in (*PAPER_METRICS, "specificity")
    ]
    title, colour = workspace.components.title(one.explainer), colour_of(one.explainer)
    columns.append({"title": title, "colour": colour, "tiles": tiles, "cards": cards(shown)})
chosen = person.chosen_item(lists[0])
html = render("side_by_side.html", columns=columns, user=lists[0].user)
diagrams = [path_diagram(shown, chosen) for shown in lists]
board("side-by-side", content_of(html, diagrams, chosen), person.pick_item)
export.graphs_menu(views, diagrams)
