"""Charts that look inside one recommender's row: users, differences and favourite attributes."""

from __future__ import annotations

import textwrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from kgx.figures.compare import Titles, categories, error_bars, heading, shaded
from kgx.figures.theme import NEUTRAL, colour_of, plain, styled
from kgx.metrics.statistics import ALPHA

MOST_POINTS = 700  # for each explainer; more would only slow the page

_RELATIONS = 12
_USER = "User %{customdata[1]}"


def _sample(users: pd.DataFrame) -> pd.DataFrame:
    return users.sample(MOST_POINTS, random_state=0) if len(users) > MOST_POINTS else users


def _tags(users: pd.Index[str], explainer: str) -> list[list[str]]:
    """What a click on a point reports: the user's id first, and the explainer last."""
    return [[user, plain(user), explainer] for user in users]


def distributions(users: pd.DataFrame, metric: str, title: Titles) -> go.Figure:
    """For each column, a box over all users beside a point for each."""
    shown, traces = _sample(users), []
    spread = np.random.default_rng(0).uniform(-0.17, 0.17, len(shown)).round(3)
    for place, explainer in enumerate(users.columns):
        values, colour = users[explainer].dropna(), colour_of(explainer)
        if not len(values):
            continue
        low, q1, median, q3, high = ([value] for value in np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95]))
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
                x=(place + 0.1 + spread).tolist(),
                y=shown[explainer].round(4).tolist(),
                customdata=_tags(shown.index, explainer),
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
    shown = _sample(users.dropna(subset=[first, second]))
    both = shown[[first, second]].to_numpy()
    ends = [float(both.min(initial=0)), float(both.max(initial=1))]
    diagonal = go.Scatter(
        x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "width": 1, "dash": "dot"}, hoverinfo="skip"
    )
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
    figure = go.Figure([diagonal, points])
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


def favourites(attributes: pd.DataFrame, explainer: str, title: Titles) -> go.Figure:
    """One explainer's most used attributes, on a scale that all explainers in the table share."""
    rows = attributes[attributes["explainer"] == explainer]
    labels = [
        textwrap.shorten(label, 30, placeholder="…") if " " in label[:28] else label[:30]
        for label in rows["attribute"]
    ]
    trace = go.Bar(
        x=rows["share"].tolist(),
        y=list(range(len(rows))),
        orientation="h",
        marker_color=colour_of(explainer),
        customdata=[plain(label) for label in rows["attribute"]],
        texttemplate="%{x:.1%}",
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{customdata}: %{x:.1%}<extra></extra>",
    )
    return styled(
        go.Figure([trace]),
        240,
        title=heading(f"{title(explainer)}: {rows['attributes_used'].iloc[0]:,} attributes in use"),
        margin={"l": 180},
        xaxis={"visible": False, "range": [0, float(attributes["share"].max()) * 1.25]},
        yaxis=categories(labels, range=[max(len(labels), 8) - 0.5, -0.5]),
    )


def relations(shares: pd.DataFrame, title: Titles) -> go.Figure:
    """The most used relations by explainers."""
    table = shares.pivot_table("share", "relation", "explainer", aggfunc="sum", fill_value=0, sort=False)
    table = table.loc[table.max(axis=1).nlargest(_RELATIONS).index]
    figure = shaded(table.to_numpy(float), list(table.index), [title(name) for name in table.columns], ".0%")
    return figure.update_layout(title=heading("Relations at the recommended item"))
