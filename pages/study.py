"""How do I put these explanations in front of people?"""

import streamlit as st

from kgx.ui import study_design, study_open, text, url

with st.container(horizontal=True, vertical_alignment="center", gap="small"):
    text.heading("Study", "How do I put these explanations in front of people?")
    name = study_open.choose()

if url.get("study", name) != name:
    text.notice("The study that this address names is not here, so this is a new one.", "warning")

if name == study_open.NEW:
    study_design.show()
else:
    study_open.show(name)
