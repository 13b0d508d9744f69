"""Downloads of a graph, and Explore's panel of everything that a view exports."""

from functools import partial

import streamlit as st

from kgx.figures.diagram import Diagram
from kgx.figures.pictures import FORMATS
from kgx.ui import widgets


def graph_downloads(diagram: Diagram, name: str, chosen: str | None = None) -> None:
    """SVG, PNG and GraphML buttons. `name` is the files' stem, and unique on the page."""
    with st.container(horizontal=True, horizontal_alignment="right", gap="small"):
        for title, write in FORMATS.items():
            widgets.download(title, partial(write, diagram, chosen), f"{name}.{title.lower()}")
