"""The Data page's numbers and distributions."""

from dataclasses import astuple

import plotly.graph_objects as go
import streamlit as st

from kgx.core.dataset import Dataset
from kgx.figures.dataset import distributions, files_table
from kgx.figures.markup import render
from kgx.figures.table import Column, Table
from kgx.io.dataset_statistics import Statistics, statistics
from kgx.storage import cache
from kgx.ui import background, text, widgets
from kgx.ui.screen import recording
from kgx.views import launch
from kgx.workspace import Workspace


def show(workspace: Workspace) -> None:
    dataset = workspace.dataset
    key = background.key_of(workspace, "statistics")
    summary, charts = background.wait(
        key, lambda: cache.remember("large", dataset, lambda: _summarise(workspace))
    )
    left_out = [(reason[0].upper() + reason[1:], f"{count:,}") for reason, count in dataset.dropped.items()]
    unread = {
        "Files and sheets not read": sum(not account.role for account in dataset.accounts),
        "Columns not read": sum(len(account.unread) for account in dataset.accounts),
    }
    left_out += [(what, f"{count:,}") for what, count in unread.items() if count]
    source = (
        "The table of files below says which, and why."
        if any(unread.values())
        else "Nothing." * (not left_out)
    )
    groups = [
        ("Interactions", summary.interaction_rows(), f"Test data: {dataset.split}."),
        ("Knowledge graph", summary.graph_rows(), "Only items with facts can be explained."),
        ("Left out on reading", left_out, source),
    ]
    st.html(render("data_figures.html", groups=groups))
    for place, (title, figures, note) in enumerate(group for group in groups if group[1]):
        recording().table(
            Table(title, [Column(title), Column("", ",")], figures, legend=note), beside=place > 0
        )
    rows = [row for _, group, _ in groups for row in group]
    notes = [f"{title}: {note}" for title, _, note in groups if note]
    widgets.downloads(Table("dataset", [Column("Figure"), Column("Value")], rows, notes=notes))

    for column, (title, (median, chart)) in zip(st.columns(len(charts)), charts.items(), strict=False):
        with column:
            text.subheading(title, f"median {median:,.0f}")
            widgets.chart(chart, title.lower().replace(" ", "-"))
    _files(dataset)
    if summary.relations:
        text.subheading("Relations")
        text.hint("Settings, in the sidebar, can leave any of them out.")
        _relations(summary)


def _files(dataset: Dataset) -> None:
    text.subheading("Files", f"Read in the {dataset.layout} layout.")
    # A read-only server does not name the other files in its owner's folder.
    shown = [account for account in dataset.accounts if account.role or not launch.current().read_only]
    widgets.table(files_table(shown))
    if hidden := len(dataset.accounts) - len(shown):
        text.caption(f"{hidden:,} more not read, whose names a read-only server keeps to itself.")


def _summarise(workspace: Workspace) -> tuple[Statistics, dict[str, tuple[float, go.Figure]]]:
    summary, things = statistics(workspace.dataset), workspace.pipeline.wording.kind(workspace.dataset).plural
    return summary, distributions(summary, things)


def _relations(summary: Statistics) -> None:
    triples = Column("Triples", ",", bar=summary.relations[0].triples)
    counts = [triples, Column("Items", ","), Column("Attributes", ",")]
    rows = list(map(astuple, summary.relations))
    table = Table("relations", [Column("Relation"), *counts, Column("Commonest attribute")], rows)
    widgets.sortable_table(table, height="content" if len(rows) < 45 else "auto")
