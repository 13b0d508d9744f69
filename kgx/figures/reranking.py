"""What re-ranking does to one person's list: at every weight as a chart, and at one weight as a table."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kgx.figures import theme
from kgx.figures.table import Column, Entry, Table
from kgx.metrics import describe
from kgx.reranking.reranked import Reranked
from kgx.reranking.selection import relevance
from kgx.reranking.settings import MEANS

if TYPE_CHECKING:
    import plotly.graph_objects as go

STEPS = 20  # from weight 0 to 1


def lists_by_weight(reranked: Reranked, labels: Sequence[str]) -> go.Figure:
    """A row for each item that is in the list at some weight, with its rank there."""
    import plotly.graph_objects as go

    weight, ranking = reranked.settings.weight, reranked.moves(0).own
    listed = [
        (step / STEPS, place, rank)
        for step in range(STEPS + 1)
        for rank, place in enumerate(reranked.at(step / STEPS).listed(0).tolist(), 1)
    ]
    weights, places, ranks = map(list, zip(*listed, strict=True))
    rows = sorted(set(places))
    names = [
        f"{place + 1}. {textwrap.shorten(labels[ranking[place]], 36, placeholder='…')}" for place in rows
    ]
    half = 0.5 / STEPS
    squares = go.Bar(
        base=[step - 0.94 * half for step in weights],
        x=[1.88 * half] * len(weights),
        y=list(map(rows.index, places)),
        orientation="h",
        text=ranks,
        customdata=weights,
        marker_color=[theme.NEUTRAL if place < reranked.k else theme.RECOMMENDED for place in places],
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": "#ffffff", "size": 12},
        hovertemplate="Rank %{text} at weight %{customdata}<extra></extra>",
    )
    ticks = {"tickvals": list(range(len(rows))), "ticktext": list(map(theme.plain, names))}
    figure = theme.styled(
        go.Figure(squares),
        70 + 24 * len(rows),
        barmode="overlay",
        margin={"t": 8},
        xaxis={"title": "Re-ranking weight", "range": [-0.03, 1.03], "zeroline": False, "automargin": True},
        yaxis={**ticks, "range": [len(rows) - 0.4, -0.6], "zeroline": False, "automargin": True},
    )
    return figure.add_vrect(weight - half, weight + half, line={"color": theme.HISTORY, "width": 2})


def moves_table(reranked: Reranked, labels: Sequence[str]) -> Table:
    """The items of the list, and then those that left it, with the terms that decided."""
    settings, candidates, ranking = reranked.settings, reranked.people[0], reranked.moves(0).own
    means, listed = [name for name in settings.metrics if name in MEANS], reranked.listed(0).tolist()
    relevant, rows = relevance(reranked.own.scores[0, : len(ranking)]), []
    # An item that left is shown with the explanation that it has at weight 0.
    left = np.setdiff1d(np.arange(len(listed)), listed)
    for rank, row in enumerate([*reranked.selections[0].rows, *candidates.places.searchsorted(left)], 1):
        place = int(candidates.places[row])
        values = [float(candidates.values[row, MEANS.index(name)]) for name in means]
        now = Entry(rank if rank <= len(listed) else "out")
        rows.append([labels[ranking[place]], now, place + 1, float(relevant[place]), *values])
    columns = [
        Column("Item"),
        Column("Rank", ","),
        Column("Own rank", ","),
        Column("Relevance", ".2f"),
        *(Column(describe(name).title, ".2f") for name in means),
    ]
    legend = (
        f"The list has the highest {1 - settings.weight:g} × relevance + {settings.weight:g} × the mean of "
        f"{settings.titles()}. Relevance is the recommender's score, scaled to 0..1 over its top {len(ranking)}."
    )
    return Table("reranked-list", columns, rows, legend=legend, notes=list(reranked.notes()))
