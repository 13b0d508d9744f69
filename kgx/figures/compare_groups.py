"""Charts of a metric by groups of users. Each takes the rows of one recommender and metric."""

from __future__ import annotations

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from kgx.core.groups import heading_of
from kgx.figures.compare import Titles, categories, error_bars, heading
from kgx.figures.theme import NEUTRAL, colour_of, plain, shortened, styled
from kgx.metrics.statistics import ALPHA

_LABEL = 24


def means(rows: pd.DataFrame, metric: str, column: str, title: Titles) -> go.Figure:
    """Each group's mean with its interval."""
    points = rows.assign(value=rows["mean"], is_filled=True)
    return _by_group(points, f"{metric} by {column}", column, title, "%{y:.3f} over %{customdata[0]:,} users")


def gaps(rows: pd.DataFrame, metric: str, column: str, title: Titles) -> go.Figure:
    """Each group's gap to the others, with its interval. A hollow point is not significant."""
    points = rows.assign(
        value=rows["gap"], low=rows["gap_low"], high=rows["gap_high"], is_filled=rows["p_holm"] < ALPHA
    )
    figure = _by_group(points, f"Gap in {metric} to the other groups", column, title, "%{y:+.3f}")
    return figure.update_yaxes(rangemode="tozero", zeroline=True, zerolinecolor=NEUTRAL)


def _by_group(points: pd.DataFrame, words: str, column: str, title: Titles, hover: str) -> go.Figure:
    """Groups across, and within each a point for each explainer, or for the recommender's own lists."""
    labels, traces = list(dict.fromkeys(points["group"])), []
    series = list(
        points.groupby(
            points["explainer"].where(points["explainer"] != "", points["recommender"]), sort=False
        )
    )
    for place, (name, rows) in enumerate(series):
        shift, colour = (place - (len(series) - 1) / 2) * min(0.6 / len(series), 0.15), colour_of(str(name))
        style: dict[str, Any] = {
            "name": plain(title(str(name))),
            "mode": "markers",
            "legendgroup": str(place),
        }
        symbols = ["circle" if is_filled else "circle-open" for is_filled in rows["is_filled"]]
        traces += [
            go.Scatter(
                x=[labels.index(label) + shift for label in rows["group"]],
                y=rows["value"].tolist(),
                error_y=error_bars(rows, "value", colour) | {"width": 0},
                marker={"color": colour, "size": 8, "symbol": symbols},
                customdata=[[users, plain(label)] for users, label in rows[["users", "group"]].to_numpy()],
                hovertemplate=f"%{{customdata[1]}}: {hover}",
                showlegend=False,
                **style,
            ),
            # The legend would copy the first point, which may be hollow.
            go.Scatter(x=[None], y=[None], marker={"color": colour, "size": 8}, **style),
        ]
    short = [shortened(label, _LABEL) for label in labels]
    return styled(
        go.Figure(traces),
        340,
        title=heading(words),
        legend={"yref": "container", "y": 0, "yanchor": "bottom", "font": {"size": 11}},
        xaxis=categories(short, range=[-0.55, len(labels) - 0.45], title=plain(heading_of(column))),
        yaxis={"automargin": True},
    )
