"""Tables and charts as every page shows them: each with its downloads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import streamlit as st

from kgx.experiments.departures import departures_html
from kgx.figures.theme import toolbar
from kgx.io.tables.writing import csv_bytes, latex_text

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

_ALGORITHMS = ("recommender", "explainer")


def table(
    frame: pd.DataFrame, name: str, sample: str = "", notes: Sequence[str] = (), **arguments: Any
) -> Any:
    """A table, with CSV and LaTeX downloads. `name` is the files' stem, and unique on the page."""
    # Streamlit's own download button is hidden in the styles: it would let a label run as a formula.
    shown = st.dataframe(frame, hide_index=True, key=f"table:{name}", placeholder="n/a", **arguments)
    downloads(frame, name, sample=sample, notes=notes)
    return shown


def downloads(
    frame: pd.DataFrame,
    name: str,
    latex: str | None = None,
    sample: str = "",
    title: Callable[[str], str] = str,
    notes: Sequence[str] = (),
) -> None:
    """`sample` is the note on figures that are not of all users.

    The LaTeX carries it and the `notes`, since it leaves the page.
    """
    name += "-sample" * bool(sample)

    def printed() -> str:
        named = {column: frame[column].map(title) for column in _ALGORITHMS if column in frame}
        return latex or latex_text(frame.assign(**named), list(dict.fromkeys([sample, *notes])))

    with st.container(horizontal=True, horizontal_alignment="right", gap="small"):
        download("CSV", lambda: csv_bytes(frame), f"{name}.csv")
        download("LaTeX", printed, f"{name}.tex")


def departures(found: Sequence[str]) -> None:
    """Where the figures above depart from the papers."""
    if found:
        st.html(departures_html(found))


def download(label: str, content: Any, file_name: str, kind: Any = "tertiary") -> None:
    """`content` is a function, so that the file is made only when someone asks."""
    icon, key = ":material/download:", f"download:{file_name}"
    st.download_button(label, content, file_name, key=key, icon=icon, type=kind, on_click="ignore")


def chart(figure: go.Figure, name: str, **arguments: Any) -> Any:
    """A chart whose camera button saves SVG. `name` is the file's stem, and unique on the page."""
    return st.plotly_chart(figure, key=f"chart:{name}", config=toolbar(name), **arguments)
