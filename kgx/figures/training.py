"""Charts of how accurate recommenders are, and of how they learnt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import plotly.graph_objects as go

from kgx.figures.theme import colour_of, plain, styled
from kgx.metrics.statistics import Interval
from kgx.storage.cache import Record

_ROW_HEIGHT = 26


@dataclass(frozen=True)
class Standing:
    """One recommender's accuracy on test data, and how it was trained."""

    name: str
    title: str
    users: int
    accuracy: Mapping[str, Interval]  # without bounds where a metric is not a mean over users
    training: Record  # what there is of `fit_seconds`, `curve`, `best_epoch` and `stopped`


def accuracy_chart(standings: Sequence[Standing], metric: str, title: str) -> go.Figure:
    """Each recommender's mean and interval, in the order given."""
    figure = go.Figure()
    for row, standing in enumerate(standings):
        (mean, low, high), colour = standing.accuracy[metric], colour_of(standing.name)
        bounds = f" ({low:.3f} to {high:.3f})" if low <= high else ""
        figure.add_scatter(
            x=[mean],
            y=[row],
            mode="markers",
            marker={"color": colour, "size": 11},
            error_x={
                "array": [high - mean],
                "arrayminus": [mean - low],
                "color": colour,
                "width": 0,
                "thickness": 2.5,
            },
            hovertemplate=f"{plain(standing.title)}: {mean:.3f}{bounds}<extra></extra>",
        )
    figure = _by_recommender(figure, standings, title)
    return figure if any(one.users for one in standings) else figure.update_xaxes(range=[0, 1])


def time_chart(standings: Sequence[Standing]) -> go.Figure:
    """Seconds to fit, in the same rows as `accuracy_chart`."""
    seconds = [standing.training.get("fit_seconds") for standing in standings]
    bars = go.Bar(
        x=[value or 0 for value in seconds],
        y=list(range(len(standings))),
        orientation="h",
        width=0.5,
        marker_color=[colour_of(standing.name) for standing in standings],
        text=[
            "unknown" if value is None else f"{value:,.1f} s" if value else "none needed" for value in seconds
        ],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = _by_recommender(go.Figure(bars), standings, "Training time, in seconds")
    return figure.update_xaxes(range=[0, 1.2 * max([1, *filter(None, seconds)])])


def _by_recommender(figure: go.Figure, standings: Sequence[Standing], title: str) -> go.Figure:
    rows = {"tickvals": list(range(len(standings))), "ticktext": [plain(one.title) for one in standings]}
    return styled(
        figure,
        100 + _ROW_HEIGHT * len(standings),
        showlegend=False,
        margin_t=8,
        xaxis={"title": title, "rangemode": "tozero", "showgrid": True},
        yaxis={**rows, "range": [len(standings) - 0.5, -0.5], "showgrid": False, "zeroline": False},
    )


def curve_chart(runs: Sequence[tuple[str, str, Record]], measure: str, y_title: str) -> go.Figure:
    """A measure against epochs, for each (title, colour, learnt). A ring marks the epoch that was kept."""
    figure = go.Figure()
    for title, colour, learnt in runs:
        epochs = [point["epoch"] for point in learnt["curve"]]
        rings = [11 * (epoch == learnt.get("best_epoch")) for epoch in epochs]
        figure.add_scatter(
            x=epochs,
            y=[point[measure] for point in learnt["curve"]],
            name=plain(title),
            mode="lines+markers",
            line={"color": colour, "width": 2},
            marker={"symbol": "circle-open", "size": rings, "opacity": 1, "line_width": 2},
            hovertemplate="epoch %{x}: %{y:.4f}",
        )
    return styled(
        figure, 320, showlegend=True, xaxis={"title": "Epoch", "rangemode": "tozero"}, yaxis_title=y_title
    )
