"""Answers on a rating scale as diverging bars, centred on the middle of the scale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgx.core.arrays import Floats
from kgx.figures import theme

if TYPE_CHECKING:
    import plotly.graph_objects as go

# From the outer end inwards. Orange against blue stays apart for colour-blind readers.
_LOW, _MIDDLE, _HIGH = ("#b4500f", "#f3bd8a"), "#cfd3dc", ("#24559e", "#9cc2ee")
_LABELLED_SHARE = 0.07
_TEXT_WIDTH = 20  # characters for all the answers of one bar


class Bar(NamedTuple):
    question: str
    group: str  # the explainer that was rated, if the chart has several
    counts: Sequence[int]  # for each point of the scale


class Bars(NamedTuple):
    title: str
    scale: Sequence[str]
    rows: Sequence[Bar]
    ends: tuple[str, str] | None = None  # what an answer to the left, and to the right, prefers


def _edges(bars: Bars) -> Floats:
    """Where each point's share starts and the last one's ends, with the middle of the scale at 0."""
    counts = np.array([row.counts for row in bars.rows], float)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    edges = np.hstack([np.zeros((len(shares), 1)), shares.cumsum(axis=1)])
    points = len(bars.scale)
    return np.asarray(edges - (edges[:, [points // 2]] + edges[:, [(points + 1) // 2]]) / 2)


def _colours(points: int) -> list[str]:
    from plotly.colors import sample_colorscale

    steps = np.linspace(0, 1, points // 2).tolist()
    low, high = (sample_colorscale(list(ends), steps) for ends in (_LOW, _HIGH))
    return [*low, *[_MIDDLE] * (points % 2), *high[::-1]]


def diverging_bars(bars: Bars) -> go.Figure:
    import plotly.graph_objects as go

    edges, points, figure = _edges(bars), len(bars.scale), go.Figure()
    questions = [theme.plain(row.question) for row in bars.rows]
    groups = [theme.plain(row.group) for row in bars.rows]
    names = [
        f"{question} · {group}" if group else question
        for question, group in zip(questions, groups, strict=True)
    ]
    # A gap sets each question's group of bars apart.
    places = [at + 0.5 * any(groups) * len(set(questions[: at + 1])) for at in range(len(names))]
    for point, (label, colour) in enumerate(zip(bars.scale, _colours(points), strict=True)):
        shares = edges[:, point + 1] - edges[:, point]
        counts = [row.counts[point] for row in bars.rows]
        figure.add_bar(
            name=theme.plain(label),
            orientation="h",
            y=places,
            x=shares,
            base=edges[:, point],
            width=0.76,
            marker={"color": colour, "line": {"width": 0}},
            text=[
                str(n) if share >= _LABELLED_SHARE else "" for n, share in zip(counts, shares, strict=True)
            ],
            textposition="inside",
            textangle=0,
            insidetextanchor="middle",
            textfont={"color": "#fff" if point in (0, points - 1) else "#1b2030"},
            hovertext=[f"{n:,} ({share:.0%})" for n, share in zip(counts, shares, strict=True)],
            hoverinfo="name+text",
        )
    reach, ticks = max(float(np.abs(edges).max()), 0.5) + 0.02, np.arange(-4, 5) / 4
    ends = (
        bars.ends
        and f"← {theme.plain(bars.ends[0])} (A)      share of answers      {theme.plain(bars.ends[1])} (B) →"
    )
    return theme.styled(
        figure,
        round(110 + (26 if any(groups) else 40) * (places[-1] - places[0] + 1)),
        barmode="overlay",
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        xaxis={
            "range": [-reach, reach],
            "tickvals": ticks,
            "ticktext": [f"{abs(tick):.0%}" for tick in ticks],
            "zeroline": True,
            "zerolinecolor": theme.NEUTRAL,
            "title": ends or "share of answers",
            "automargin": True,
        },
        yaxis={"tickvals": places, "ticktext": names, "autorange": "reversed", "showgrid": False}
        | {"zeroline": False, "automargin": True},
    )


def text_bars(bars: Bars) -> str:
    """The same chart for a terminal, with each point's count beside it."""
    points = len(bars.scale)
    half = "█▓▒░"[: points // 2] if points > 5 else "█▒"[: points // 2]
    glyphs = half + "·" * (points % 2) + half[::-1]
    names = [f"{row.question}  {row.group}".strip() for row in bars.rows]
    lines = [
        bars.title,
        "   ".join(f"{glyph} {label}" for glyph, label in zip(glyphs, bars.scale, strict=True)),
    ]
    for name, row, edges in zip(
        names, bars.rows, np.rint(_edges(bars) * _TEXT_WIDTH).astype(int), strict=True
    ):
        drawn = " " * (_TEXT_WIDTH + edges[0]) + "".join(map(str.__mul__, glyphs, np.diff(edges).tolist()))
        halves = f"{drawn[:_TEXT_WIDTH]:<{_TEXT_WIDTH}}│{drawn[_TEXT_WIDTH:]:<{_TEXT_WIDTH}}"
        lines.append(f"{name:<{max(map(len, names))}} {halves} {''.join(f'{n:>4}' for n in row.counts)}")
    return "\n".join(filter(None, lines))


def recruitment_chart(times: Mapping[str, Sequence[datetime]], places: int) -> go.Figure:
    """How many people had reached each stage by each time, below the number of places."""
    import plotly.graph_objects as go

    figure, latest = go.Figure(), max(time for moments in times.values() for time in moments)
    for (name, moments), colour in zip(times.items(), (theme.NEUTRAL, theme.HISTORY), strict=False):
        counts = [0, *range(1, len(moments) + 1), len(moments)] if moments else []
        line = {"color": colour, "shape": "hv"}
        figure.add_scatter(x=[*moments[:1], *moments, latest], y=counts, name=name, mode="lines", line=line)
    guide = {"color": theme.NEUTRAL, "width": 1, "dash": "dot"}
    figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=places, y1=places, line=guide)
    figure.add_annotation(xref="paper", x=0, y=places, text="places", yanchor="top", showarrow=False)
    most = max(places, *map(len, times.values()))
    people = {"title": "people", "range": [0, 1.05 * most], "tickformat": ",d", "nticks": min(most + 1, 6)}
    return theme.styled(figure, 260, xaxis={"title": "time (UTC)"}, yaxis=people, showlegend=True)


def power_curves(
    sizes: Sequence[int], curves: Mapping[str, Sequence[float]], wanted: float, planned: int | None
) -> go.Figure:
    """Power against the number of participants, with the power wanted and the number planned."""
    import plotly.graph_objects as go

    figure, guide = go.Figure(), {"color": theme.NEUTRAL, "width": 1, "dash": "dot"}
    for (name, values), colour in zip(curves.items(), (theme.HISTORY, "#d8602a"), strict=False):
        figure.add_scatter(x=list(sizes), y=values, name=name, mode="lines", line={"color": colour})
    figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=wanted, y1=wanted, line=guide)
    if planned:
        figure.add_shape(type="line", x0=planned, x1=planned, y0=0, y1=1, line=guide)
        figure.add_annotation(x=planned, y=0.04, text=" this study", xanchor="left", showarrow=False)
    power = {"title": "power", "range": [0, 1.02], "tickformat": ".0%"}
    return theme.styled(figure, 400, xaxis={"title": "participants"}, yaxis=power, hovermode="x unified")
