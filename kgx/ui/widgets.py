"""Tables and charts as every page shows them: each with its downloads, and recorded for saved views."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import streamlit as st

from kgx.figures.table import Column, Table, notes_html
from kgx.figures.theme import toolbar
from kgx.ui.screen import recording

if TYPE_CHECKING:
    import plotly.graph_objects as go


def table(shown: Table, said: Collection[str] = ()) -> None:
    """A table as print would rule it, with its downloads and notes."""
    bare_table(shown)
    downloads(shown)
    notes(shown, said=said)


def bare_table(shown: Table) -> None:
    """The same without its downloads and notes."""
    st.html(shown.html())
    recording().table(shown)


def sortable_table(shown: Table, **arguments: Any) -> None:
    """A long table of plain values, which scrolls and can be sorted and searched."""
    import pandas as pd

    frame = pd.DataFrame(shown.rows, columns=[column.heading for column in shown.columns])
    formats = {column.heading: _column_format(column) for column in shown.columns}
    # Streamlit's own download button is hidden in the styles: it would let a label run as a formula.
    st.dataframe(
        frame,
        hide_index=True,
        key=f"table:{shown.name}",
        placeholder="n/a",
        column_config=formats,
        **arguments,
    )
    recording().table(shown, scrolls=True)
    downloads(shown)
    notes(shown)


def _column_format(column: Column) -> Any:
    if not column.form:
        return st.column_config.TextColumn()
    form = "localized" if column.form == "," else f"%{column.form}"
    if column.bar:
        return st.column_config.ProgressColumn(format=form, max_value=column.bar, color="blue")
    return st.column_config.NumberColumn(format=form)


def downloads(shown: Table) -> None:
    """A table's CSV and LaTeX buttons. Its name must be unique on the page."""
    with st.container(horizontal=True, horizontal_alignment="right", gap="small"):
        download("CSV", shown.csv, f"{shown.name}.csv")
        download("LaTeX", shown.latex, f"{shown.name}.tex")


def notes(*tables: Table, said: Collection[str] = ()) -> None:
    """These tables' warnings, notes, definitions and departures, less what the page has already `said`."""
    if (html := notes_html(tables, said)).strip():
        st.html(html)
        recording().remarks(tables, said)


def download(label: str, content: Any, file_name: str, kind: Any = "tertiary") -> None:
    """`content` is a function, so that the file is made only when someone asks."""
    icon, key = ":material/download:", f"download:{file_name}"
    st.download_button(label, content, file_name, key=key, icon=icon, type=kind, on_click="ignore")


def chart(figure: go.Figure, name: str, **arguments: Any) -> Any:
    """A chart whose camera button saves SVG. `name` is the file's stem, and unique on the page."""
    recording().chart(figure)
    return st.plotly_chart(figure, key=f"chart:{name}", config=toolbar(name), **arguments)
