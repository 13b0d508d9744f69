"""Downloads of a graph, and Explore's panel of everything that a view exports."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import streamlit as st

from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.figures.browser import find_chromium
from kgx.figures.diagram import Diagram
from kgx.figures.paths import path_diagram
from kgx.figures.pictures import FORMATS, diagram_svg_file
from kgx.io.tables.writing import csv_bytes
from kgx.talks.capture import saved_view
from kgx.talks.slides import file_stem, standalone_html
from kgx.talks.tours import Tour
from kgx.ui import sidebar, text, url, widgets
from kgx.ui.screen import recording
from kgx.views import launch
from kgx.views.view import View


def graph_downloads(
    diagram: Diagram, name: str, chosen: str | None = None, side: Literal["left", "right"] = "right"
) -> None:
    """A button for each format. `name` is the files' stem, and unique on the page."""
    with st.container(horizontal=True, horizontal_alignment=side, gap="small"):
        for title, write in FORMATS.items():
            if title == "PDF" and (obstacle := _why_no_pdf()):
                st.button(
                    title,
                    f"no-pdf:{name}",
                    obstacle,
                    icon=":material/download:",
                    type="tertiary",
                    disabled=True,
                )
            else:
                widgets.download(title, partial(write, diagram, chosen), f"{name}.{title.lower()}")


@st.cache_data(ttl=60, show_spinner=False)
def _why_no_pdf() -> str:
    if launch.current().is_shared:
        return "A PDF starts a browser on the server, which a shared one does not do. Take the SVG."
    try:
        find_chromium()
    except KgxError as error:
        return str(error)
    return ""


def graphs_menu(views: Sequence[View], diagrams: Sequence[Diagram]) -> None:
    """The downloads of several explainers' graphs, folded away."""
    with st.container(horizontal=True, horizontal_alignment="right"):
        menu = st.popover("Export the graphs", icon=":material/download:", type="tertiary")
    for place, (view, diagram) in enumerate(zip(views, diagrams, strict=True), 1):
        with menu.container(gap=None):
            text.hint(view.workspace.components.title(view.explainer))
            graph_downloads(diagram, f"{place}-{_stem(view)}", side="left")


def _stem(view: View) -> str:
    explainer = view.workspace.components.explainer(view.explainer).label
    return "-".join(
        map(file_stem, (view.recommender, explainer, view.user or "new person"))
    ) + "-reranked" * bool(view.workspace.pipeline.reranking.weight)


def panel(view: View, shown: ExplainedList, chosen: str) -> None:
    """The graph as it will be exported, beside the downloads."""
    import pandas as pd

    rank, state = shown.item_ids.index(chosen) + 1, sidebar.state_of("explore")
    extents = {"lit": f"Item {rank} highlighted", "all": "All paths alike", "one": f"Only item {rank}"}
    options, preview = st.columns([35, 65])
    with options:
        extent = url.one_of(st.radio, "The graph", "export", list(extents), format_func=extents.get)
        diagram = path_diagram(shown, chosen if extent == "one" else None)
        lit = chosen if extent == "lit" else None
        name = _stem(view)
        graph_downloads(diagram, name, lit, "left")
        text.hint("The sentences, and the view as a web page that works offline")

        def web_page() -> bytes:
            saved = saved_view(state)
            return standalone_html(Tour(name=saved.name, views=[saved]))

        with st.container(horizontal=True, gap="small"):
            widgets.download(
                "CSV", lambda: csv_bytes(pd.DataFrame(shown.rows(), columns=shown.columns())), f"{name}.csv"
            )
            widgets.download("Web page", web_page, f"{name}.html")
    preview.image(diagram_svg_file(diagram, lit).decode())
    recording().graph(diagram)
