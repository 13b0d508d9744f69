"""How do I put these explanations in front of people?"""

import streamlit as st

from kgx.ui import text, url
from kgx.ui.study import design, opened

with st.container(horizontal=True, vertical_alignment="center", gap="small"):
    text.heading("Study", "How do I put these explanations in front of people?")
    name = opened.choose()

if url.get("study", name) != name:
    text.notice("The study that this address names is not here, so this is a new one.", "warning")

if name == opened.NEW:
    design.show()
else:
    opened.show(name)
