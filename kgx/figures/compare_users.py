"""Charts of the explainers on one recommender's lists: users, differences and most used attributes."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from kgx.figures.compare import Titles, categories, diagonal, error_bars, heading, shaded
from kgx.figures.table import Entry
from kgx.figures.theme import NEUTRAL, colour_of, plain, shortened, styled
from kgx.metrics.statistics import ALPHA

MOST_POINTS = 1200  # in one chart; more would slow the page and show nothing new

_RELATIONS = 12
_LETTERS = 132  # that fit across a printed page, and so across a laptop's screen
_USER = "User %{customdata[1]}"


def _spread_over(values: pd.Series[float], most: int) -> pd.Index[str]:
    """Up to `most` users, evenly spaced by rank, which keeps the distribution's shape and its extremes."""
    ranked = values.dropna().sort_values(kind="stable").index
    return ranked[np.linspace(0, len(ranked) - 1, min(len(ranked), most)).round().astype(int)]


def _tags(users: pd.Index[str], explainer: str) -> list[list[str]]:
    """What a click on a point reports: the user's id first, and the explainer last."""
    return [[user, plain(user), explainer] for user in users]


def distributions(users: pd.DataFrame, metric: str, title: Titles) -> go.Figure:
    """For each column, a box over all users beside points that are users."""
    random, traces = np.random.default_rng(0), []
    for place, explainer in enumerate(users.columns):
        values, colour = users[explainer].dropna(), colour_of(explainer)
        if not len(values):
            continue
        low, q1, median, q3, high = ([value] for value in np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95]))
        shown = _spread_over(values, MOST_POINTS // len(users.columns))
        quartiles = {"lowerfence": low, "q1": q1, "median": median, "q3": q3, "upperfence": high}
        traces += [
            go.Box(
                x=[place - 0.22],
                width=0.16,
                marker_color=colour,
                line_width=1.5,
                hoverinfo="skip",
                **quartiles,
            ),
            go.Scatter(
                name=plain(title(explainer)),
                x=(place + random.uniform(-0.07, 0.27, len(shown))).round(3).tolist(),
                y=values[shown].round(4).tolist(),
                customdata=_tags(shown, explainer),
                mode="markers",
                marker={"color": colour, "size": 5, "opacity": 0.45},
                hovertemplate=f"{_USER}: %{{y:.3f}}",
            ),
        ]
    labels = [title(name) for name in users.columns]
    axis = categories(labels, range=[-0.55, len(labels) - 0.45])
    layout = {"showlegend": False, "hovermode": "closest", "xaxis": axis, "yaxis": {"automargin": True}}
    return styled(go.Figure(traces), 400, title=heading(f"{metric} of each user"), **layout)


def one_against_another(
    users: pd.DataFrame, first: str, second: str, metric: str, title: Titles
) -> go.Figure:
    """A point for each user. Below the diagonal, the first explainer is ahead."""
    shown = users.loc[_spread_over(users[first] - users[second], MOST_POINTS)]
    both = shown[[first, second]].to_numpy()
    points = go.Scatter(
        x=shown[first].round(4).tolist(),
        y=shown[second].round(4).tolist(),
        customdata=_tags(shown.index, first),
        mode="markers",
        marker={
            "color": [colour_of(first if a >= b else second) for a, b in both],
            "size": 6,
            "opacity": 0.55,
        },
        hovertemplate=f"{_USER}: %{{x:.3f}} and %{{y:.3f}}<extra></extra>",
    )
    axes = {
        f"{axis}axis": {"title": plain(title(n)), "automargin": True}
        for axis, n in (("x", first), ("y", second))
    }
    figure = go.Figure([diagonal(both.min(initial=0), both.max(initial=1)), points])
    return styled(
        figure, 420, title=heading(f"{metric} of each user"), showlegend=False, hovermode="closest", **axes
    )


def by_history_length(groups: pd.DataFrame, metric: str, title: Titles) -> go.Figure:
    labels, traces = list(dict.fromkeys(groups["history"])), []
    for explainer in dict.fromkeys(groups["explainer"]):
        rows, colour = groups[groups["explainer"] == explainer], colour_of(explainer)
        traces.append(
            go.Scatter(
                name=plain(title(explainer)),
                x=list(range(len(rows))),
                y=rows["mean"].tolist(),
                error_y=error_bars(rows, colour=colour),
                customdata=rows["users"].tolist(),
                mode="lines+markers",
                line={"color": colour, "width": 2},
                hovertemplate="%{y:.3f} over %{customdata:,} users",
            )
        )
    return styled(
        go.Figure(traces),
        400,
        title=heading(f"{metric} by length of history"),
        legend={"y": -0.18, "yanchor": "top"},
        xaxis=categories(labels, title="Items in the history"),
        yaxis={"automargin": True},
    )


def differences(tests: pd.DataFrame, metric: str, title: Titles) -> go.Figure:
    """Each pair's mean difference with its interval. A hollow point is not significant."""
    significant = (tests["p_holm"] < ALPHA).tolist()
    points = go.Scatter(
        x=tests["difference"].tolist(),
        y=list(range(len(tests))),
        error_x=error_bars(tests, "difference"),
        customdata=tests["p_holm"].tolist(),
        mode="markers",
        marker={
            "color": [colour_of(name) for name in tests["first"]],
            "symbol": ["circle" if real else "circle-open" for real in significant],
            "size": 9,
        },
        hovertemplate="%{x:+.3f}, Holm's p = %{customdata:.2g}<extra></extra>",
    )
    labels = [f"{title(first)} − {title(second)}" for first, second in tests[["first", "second"]].to_numpy()]
    return styled(
        go.Figure([points]),
        90 + 27 * len(tests),
        title=heading(f"Difference in {metric}"),
        xaxis={
            "rangemode": "tozero",
            "showgrid": True,
            "zeroline": True,
            "zerolinecolor": NEUTRAL,
            "automargin": True,
        },
        yaxis=categories(labels, range=[len(labels) - 0.4, -0.6]),
    )


def favourites(attributes: pd.DataFrame, title: Titles) -> go.Figure:
    """Each explainer's most used attributes, in panels on one scale."""
    explainers, traces, headings = list(dict.fromkeys(attributes["explainer"])), [], []
    across = 2 if len(explainers) in (1, 2, 4) else 3
    depth = int(attributes.groupby("explainer").size().max()) + 2  # the bars, a heading and a gap
    longest = float(attributes["share"].max()) / 0.3  # which leaves the rest of a panel to the label
    for place, explainer in enumerate(explainers):
        rows, (down, left) = attributes[attributes["explainer"] == explainer], divmod(place, across)
        labels = [
            shortened(
                f"{share:.{int(share < 0.01)}%} {label}", int((1 - share / longest) * _LETTERS / across)
            )
            for label, share in rows[["attribute", "share"]].to_numpy()
        ]
        traces.append(
            go.Bar(
                base=left,
                x=(rows["share"] / longest).tolist(),
                y=[down * depth + 1 + rank for rank in range(len(rows))],
                orientation="h",
                marker_color=colour_of(explainer),
                text=list(map(plain, labels)),
                textposition="outside",
                constraintext="none",
                customdata=[
                    [plain(label), share] for label, share in rows[["attribute", "share"]].to_numpy()
                ],
                hovertemplate="%{customdata[0]}: %{customdata[1]:.1%}<extra></extra>",
            )
        )
        used = rows["attributes_used"].iloc[0]
        text = f"<b>{plain(title(explainer))}</b> uses {used:,} attribute{'' if used == 1 else 's'}"
        headings.append(
            {"text": text, "x": left, "y": down * depth - 0.1, "xanchor": "left", "showarrow": False}
        )
    lines = math.ceil(len(explainers) / across) * depth
    return styled(
        go.Figure(traces),
        21 * lines + 10,
        annotations=[found | {"font": {"size": 14}} for found in headings],
        barmode="overlay",
        showlegend=False,
        margin={"t": 8},
        xaxis={"visible": False, "range": [0, across]},
        yaxis={"visible": False, "range": [lines - 1.3, -0.8]},
    )


def relations(shares: pd.DataFrame, title: Titles) -> go.Figure:
    """The most used relations by explainers."""
    table = shares.pivot_table("share", "relation", "explainer", aggfunc="sum", fill_value=0, sort=False)
    table = table.loc[table.max(axis=1).nlargest(_RELATIONS).index]
    entries = [list(map(Entry, row)) for row in table.to_numpy(float).tolist()]
    figure = shaded(entries, list(table.index), [title(name) for name in table.columns], ".0%")
    return figure.update_layout(title=heading("Relations at the recommended item"))
