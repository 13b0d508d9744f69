"""Charts of how accurate recommenders are, and of how they learnt."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from kgx.figures.compare import Titles, categories
from kgx.figures.theme import colour_of, plain, styled
from kgx.metrics.statistics import Interval
from kgx.storage.cache import Record

_ROW_HEIGHT = 26


def accuracy_chart(intervals: Mapping[str, Interval], axis_title: str, title: Titles) -> go.Figure:
    """Each recommender's mean and interval, in the order given."""
    figure = go.Figure()
    for row, (name, (mean, low, high)) in enumerate(intervals.items()):
        bounds = f" ({low:.3f} to {high:.3f})" if low <= high else ""
        line = {"color": colour_of(name), "width": 0, "thickness": 2.5}
        figure.add_scatter(
            x=[mean],
            y=[row],
            mode="markers",
            marker={"color": colour_of(name), "size": 11},
            error_x={"array": [high - mean], "arrayminus": [mean - low], **line},
            hovertemplate=f"{plain(title(name))}: {mean:.3f}{bounds}<extra></extra>",
        )
        if math.isnan(mean):
            figure.add_annotation(text="n/a", x=0, y=row, xref="paper", xanchor="left", showarrow=False)
    figure = _by_recommender(figure, list(map(title, intervals)), axis_title)
    is_empty = all(math.isnan(interval.mean) for interval in intervals.values())
    return figure.update_xaxes(range=[0, 1]) if is_empty else figure


def time_chart(seconds: Mapping[str, float | None], title: Titles) -> go.Figure:
    """Each recommender's seconds to fit, in the same rows as `accuracy_chart`."""
    values = list(seconds.values())
    bars = go.Bar(
        x=[value or 0 for value in values],
        y=list(range(len(values))),
        orientation="h",
        width=0.5,
        marker_color=list(map(colour_of, seconds)),
        text=[
            "unknown" if value is None else f"{value:,.1f} s" if value else "none needed" for value in values
        ],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = _by_recommender(go.Figure(bars), list(map(title, seconds)), "Training time, in seconds")
    return figure.update_xaxes(range=[0, 1.2 * max([1, *filter(None, values)])])


def _by_recommender(figure: go.Figure, titles: Sequence[str], axis_title: str) -> go.Figure:
    return styled(
        figure,
        100 + _ROW_HEIGHT * len(titles),
        showlegend=False,
        margin_t=8,
        xaxis={"title": axis_title, "rangemode": "tozero", "showgrid": True},
        yaxis=categories(titles, range=[len(titles) - 0.5, -0.5]),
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
