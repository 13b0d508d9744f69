"""Which explainer is better over all users, and is the difference real?"""

import streamlit as st

from kgx.storage import locations
from kgx.ui import sidebar, text, url
from kgx.ui.compare import choices, details, results, run

SECTIONS = {
    "results": ("Results", results.results),
    "heat-map": ("Heat map", results.heat_map),
    "trade-off": ("Trade-off", results.trade_off),
    "reranking": ("Re-ranking", details.reranking),
    "distributions": ("Distributions", details.distributions),
    "groups": ("Groups", details.groups),
    "significance": ("Significance", details.differences),
    "attributes": ("Attributes", details.attributes),
    "users": ("Users", details.users),
    "paper": ("Against the paper", results.against_paper),
    "export": ("Export", results.export),
}

state = sidebar.choose(recommender=False, explainer=False)
st.html(locations.ASSETS / "compare.css")
header = st.container(horizontal=True, vertical_alignment="center")
with header:
    text.heading("Compare", "Which explainer is better over all users, and is the difference real?")
experiment = choices.experiment(state, header)
choices.record(experiment)

with st.container():  # always there, so that the charts below keep their place in the page when it empties
    evaluation = run.so_far(experiment)
section, container = url.tabs("section", {id_: title for id_, (title, _) in SECTIONS.items()})
with container:
    SECTIONS[section][1](evaluation)
