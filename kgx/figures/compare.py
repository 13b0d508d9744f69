"""Charts of a whole experiment. Each takes its numbers, and a function from algorithms' names to titles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from kgx.figures.table import Entry, Table
from kgx.figures.theme import FONT, NEUTRAL, colour_of, plain, styled

Titles = Callable[[str], str]

# One hue, faint to strong: readable on light and dark pages alike.
BLUES = [[0, "rgba(63, 127, 214, 0.06)"], [1, "rgba(63, 127, 214, 0.85)"]]
_HEADING = {"font": {"family": FONT, "size": 15}, "pad": {"t": 10, "l": 4}}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star", "triangle-down", "pentagon")


def error_bars(rows: pd.DataFrame, centre: str = "mean", colour: str = NEUTRAL) -> dict[str, Any]:
    above, below = (rows["high"] - rows[centre]).tolist(), (rows[centre] - rows["low"]).tolist()
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.3, "width": 3}


def categories(labels: Sequence[str], **axis: Any) -> dict[str, Any]:
    """An axis with these labels at 0, 1, and so on. Unlike Plotly's categories, labels may repeat or be numbers."""
    ticks: dict[str, Any] = {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label) for label in labels],
    }
    # Labels that don't fit lean into the left margin. Plotly would drop one that leans out on the right.
    ticks |= {"autotickangles": [0, -35, -90], "ticklabeloverflow": "allow"}
    return {**ticks, "showgrid": False, "zeroline": False, "automargin": True, **axis}


def heading(text: str) -> dict[str, Any]:
    return {"text": plain(text), "x": 0, "xanchor": "left", "y": 1, "yanchor": "top", **_HEADING}


def mark(figure: go.Figure, remark: str) -> None:
    """Add a remark to the chart's heading, such as "incomplete run"."""
    if text := figure.layout.title.text:
        figure.layout.title.text = f"{text[:-1]}; {remark})" if text.endswith(")") else f"{text} ({remark})"
    else:
        figure.update_layout(title=heading(remark.capitalize()), margin_t=36)


def _note_if_empty(figure: go.Figure, values: pd.Series[float]) -> go.Figure:
    if len(values) and values.isna().all():
        figure.add_annotation(
            text="n/a", x=0.5, y=0.5, xref="paper", yref="paper", showarrow=False, font_size=20
        )
        figure.update_yaxes(visible=False)
    return figure


def bars(
    intervals: pd.DataFrame,
    recommenders: Sequence[str],
    explainers: Sequence[str],
    metric: str,
    title: Titles,
) -> go.Figure:
    """Means with their intervals. Each cell has its own place, so bars stay put as others arrive.

    A column `at_random`, the figure to beat, is drawn as a line across each bar.
    """
    grouped, traces = len(recommenders) > 1, []
    width = 0.84 / len(explainers) if grouped else 0.7
    for place, explainer in enumerate(explainers):
        rows = intervals[intervals["explainer"] == explainer]
        shift = (place - (len(explainers) - 1) / 2) * width
        names = rows["recommender"].tolist()
        traces.append(
            go.Bar(
                name=plain(title(explainer)),
                x=[recommenders.index(name) + shift if grouped else place for name in names],
                y=rows["mean"].tolist(),
                width=width * 0.92,
                marker_color=colour_of(explainer),
                error_y=error_bars(rows) | ({"width": 0} if grouped else {}),
                customdata=[
                    [plain(title(n)), *ends] for n, *ends in rows[["recommender", "low", "high"]].to_numpy()
                ],
                hovertemplate="%{customdata[0]}: %{y:.3f} (%{customdata[1]:.3f} to %{customdata[2]:.3f})",
            )
        )
        if "at_random" in rows:
            line = {
                "symbol": "line-ew",
                "size": 8 if grouped else 26,
                "line": {"width": 2, "color": "#1b2030"},
            }
            at_random = {"y": rows["at_random"].tolist(), "name": "at random", "hovertemplate": "%{y:.3f}"}
            traces.append(
                go.Scatter(x=traces[-1].x, mode="markers", marker=line, showlegend=False, **at_random)
            )
    labels = [title(name) for name in (recommenders if grouped else explainers)]
    figure = styled(
        go.Figure(traces),
        330 if grouped else 250,
        title=heading(metric),
        barmode="overlay",
        showlegend=grouped,
        legend={"yref": "container", "y": 0, "yanchor": "bottom", "font": {"size": 11}, "itemwidth": 30},
        xaxis=categories(labels, range=[-0.55, len(labels) - 0.45]),
        yaxis={"rangemode": "tozero", "automargin": True},
    )
    if not (intervals["low"].min() < 0 or intervals["high"].max() > 1):
        figure.update_yaxes(range=[0, 1.04])  # one scale for charts side by side, which sliders leave alone
    return _note_if_empty(figure, intervals["mean"])


def heat_map(table: Table, metric: str) -> go.Figure:
    """A table of means, whose first column names the rows."""
    rows, columns = table.entries(), table.columns[1:]
    figure = shaded(
        [row[1:] for row in rows],
        [row[0].value for row in rows],
        [one.heading for one in columns],
        columns[0].form,
    )
    return figure.update_layout(title=heading(metric))


def shaded(
    entries: Sequence[Sequence[Entry]], rows: Sequence[str], columns: Sequence[str], form: str
) -> go.Figure:
    """A table of numbers, shaded by size."""
    cells = [(x, y, entry) for y, row in enumerate(entries) for x, entry in enumerate(row)]
    filled = [(x, y, entry.value) for x, y, entry in cells if not pd.isna(entry.value)]
    # Bars, because Plotly draws a heat map as a bitmap, which would blur in print.
    trace = go.Bar(
        x=[x for x, _, _ in filled],
        base=[y - 0.47 for _, y, _ in filled],
        y=[0.94] * len(filled),
        width=0.98,
        marker={"color": [value for *_, value in filled], "colorscale": BLUES, "line_width": 0},
        hoverinfo="skip",
    )
    numbers = go.Scatter(
        x=[x for x, _, _ in cells],
        y=[y for _, y, _ in cells],
        text=[entry.text(form) for *_, entry in cells],
        mode="text",
        textfont={"size": 14},
        hoverinfo="skip",
    )
    return styled(
        go.Figure([trace, numbers]),
        80 + 38 * len(rows),
        barmode="overlay",
        showlegend=False,
        margin={"t": 64},
        xaxis=categories(columns, range=[-0.5, len(columns) - 0.5], side="top"),
        yaxis=categories(rows, range=[len(rows) - 0.5, -0.5]),
    )


def trade_off(
    means: pd.DataFrame,
    axes: dict[str, str],
    title: Titles,
    curve: pd.DataFrame | None = None,
    traced: str = "",
) -> go.Figure:
    """Each cell as a point on two metrics, given as `{column: title}`, and the `traced` explainer's curve."""
    (x, x_title), (y, y_title) = next(iter(axes.items())), next(reversed(axes.items()))
    symbols = {
        name: _SYMBOLS[n % len(_SYMBOLS)] for n, name in enumerate(dict.fromkeys(means["recommender"]))
    }
    place = f"{plain(x_title)} %{{x:.3f}}, {plain(y_title)} %{{y:.3f}}"
    traces = []
    if curve is not None:
        traces.append(
            go.Scatter(
                name=f"{plain(title(traced))}, as one weight moves",
                x=curve[x].tolist(),
                y=curve[y].tolist(),
                text=[f"{weight} = {value:g}" for weight, value in curve[["weight", "value"]].to_numpy()],
                mode="lines+markers",
                line={"color": colour_of(traced), "width": 1.6, "dash": "dot"},
                marker={"size": 6},
                hovertemplate=f"%{{text}}<br>{place}<extra></extra>",
            )
        )
    traces += _points(means, x, y, title, f"%{{text}}<br>{place}", symbols, size=12, opacity=0.9)
    for name, symbol in symbols.items() if len(symbols) > 1 else ():
        marker = {"color": NEUTRAL, "size": 10, "symbol": f"{symbol}-open", "line_width": 1.5}
        traces.append(go.Scatter(name=plain(title(name)), x=[None], y=[None], mode="markers", marker=marker))
    drawn = means if curve is None else pd.concat([means, curve])
    return styled(
        go.Figure(traces),
        380,
        legend={"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"},
        xaxis={"title": plain(x_title), "range": _around(drawn[x]), "showgrid": True, "automargin": True},
        yaxis={"title": plain(y_title), "range": _around(drawn[y]), "automargin": True},
    )


def _around(values: pd.Series[float]) -> list[float] | None:
    """An axis's range if it has one value only, as one recommender's accuracy does. Plotly would add ±1."""
    if values.nunique() != 1:
        return None
    margin = abs(values.max()) / 5 or 0.05
    return [values.max() - margin, values.max() + margin]


def reranking(curves: pd.DataFrame, axes: dict[str, str], weight: float, title: Titles) -> go.Figure:
    """Each explainer's curve on two metrics, given as `{column: title}`, with a ring at this weight."""
    ((x, x_title), (y, y_title)), traces = axes.items(), []
    place = f"{plain(x_title)} %{{x:.3f}}, {plain(y_title)} %{{y:.3f}}"
    for explainer, rows in curves.groupby("explainer", sort=False):
        colour, now = colour_of(str(explainer)), rows[rows["weight"] == weight]
        ring = {"color": colour, "size": 13, "symbol": "circle-open", "line_width": 2}
        traces += [
            go.Scatter(
                name=plain(title(str(explainer))),
                x=rows[x].tolist(),
                y=rows[y].tolist(),
                customdata=rows["weight"].tolist(),
                mode="lines+markers",
                line={"color": colour, "width": 1.8},
                marker={"size": 5},
                hovertemplate=f"Weight %{{customdata}}<br>{place}",
            ),
            go.Scatter(
                x=now[x].tolist(),
                y=now[y].tolist(),
                mode="markers",
                marker=ring,
                showlegend=False,
                hoverinfo="skip",
            ),
        ]
    figure = styled(
        go.Figure(traces),
        380,
        title=heading(f"{y_title} against {x_title}"),
        legend={"yref": "container", "y": 0, "yanchor": "bottom", "font": {"size": 11}, "itemwidth": 30},
        xaxis={"title": plain(x_title), "showgrid": True, "automargin": True},
        yaxis={"title": plain(y_title), "rangemode": "tozero", "automargin": True},
    )
    return _note_if_empty(figure, curves[x] + curves[y])


def agreement(beside: pd.DataFrame, metric: str, title: Titles) -> go.Figure:
    """Our means against the published ones. A point on the diagonal is the same in both."""
    top = float(beside[["mean", "published_mean"]].max().max()) * 1.08 if len(beside) else 1
    hover = "%{text}: %{y:.3f} here, %{x:.3f} in the paper"
    traces = [
        diagonal(0, top),
        *_points(beside, "published_mean", "mean", title, hover, {}, size=9, opacity=0.85),
    ]
    figure = styled(
        go.Figure(traces),
        330,
        title=heading(metric),
        legend={"y": -0.28, "yanchor": "top", "font": {"size": 11}},
        xaxis={"title": "In the paper", "range": [0, top], "automargin": True},
        yaxis={"title": "Here", "range": [0, top], "automargin": True},
    )
    return _note_if_empty(figure, beside["mean"])


def diagonal(low: float, high: float) -> go.Scatter:
    """The line on which x equals y."""
    line = {"color": NEUTRAL, "width": 1, "dash": "dot"}
    return go.Scatter(
        x=[low, high], y=[low, high], mode="lines", line=line, showlegend=False, hoverinfo="skip"
    )


def _points(
    cells: pd.DataFrame, x: str, y: str, title: Titles, hover: str, symbols: dict[str, str], **marker: float
) -> Iterator[go.Scatter]:
    """For each explainer, a point for each recommender, in that one's symbol."""
    for explainer, rows in cells.groupby("explainer", sort=False):
        shapes = [symbols.get(name, "circle") for name in rows["recommender"]]
        yield go.Scatter(
            name=plain(title(str(explainer))),
            x=rows[x].tolist(),
            y=rows[y].tolist(),
            text=[plain(title(name)) for name in rows["recommender"]],
            mode="markers",
            marker={"color": colour_of(str(explainer)), "symbol": shapes, **marker},
            hovertemplate=hover,
        )
