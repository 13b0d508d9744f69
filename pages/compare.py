"""Which explainer is better over all users, and is the difference real?"""

import streamlit as st

from kgx import paths
from kgx.ui import compare_choices, compare_details, compare_results, compare_run, sidebar, text, url

SECTIONS = {
    "results": ("Results", compare_results.results),
    "heat-map": ("Heat map", compare_results.heat_map),
    "trade-off": ("Trade-off", compare_results.trade_off),
    "distributions": ("Distributions", compare_details.distributions),
    "significance": ("Significance", compare_details.differences),
    "attributes": ("Attributes", compare_details.attributes),
    "users": ("Users", compare_details.users),
    "paper": ("Against the paper", compare_results.against_paper),
    "export": ("Export", compare_results.export),
}

selection = sidebar.choose(recommender=False, explainer=False, tuned=compare_choices.named())
st.html(paths.ASSETS / "compare.css")
header = st.container(horizontal=True, vertical_alignment="center", key="off-stage-header")
with header:
    text.heading("Compare", "Which explainer is better over all users, and is the difference real?")
experiment = compare_choices.experiment(selection, header)
compare_choices.on_stage(experiment)

with st.container():  # always there, so that the charts below keep their place in the page when it empties
    evaluation = compare_run.so_far(experiment)
section, container = url.tabs("section", {id_: title for id_, (title, _) in SECTIONS.items()})
with container:
    SECTIONS[section][1](evaluation)
