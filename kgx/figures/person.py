"""One person at a glance: their tastes, their metrics against everyone's, and their history over time."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgx.explainers.explained import ExplainedList
from kgx.explainers.explanation import Kind, Node
from kgx.explainers.qualities import history_recency
from kgx.figures import theme
from kgx.metrics import METRICS
from kgx.metrics.quality import Quality

if TYPE_CHECKING:
    import plotly.graph_objects as go

_BARS = 10


class Tile(NamedTuple):
    title: str
    about: str
    value: float
    bars: Sequence[int] | None = None  # the population's histogram, in per cent of its tallest bar
    population: float = math.nan
    own_bar: int = -1


def tile(name: str, values: Mapping[str, float], population: Quality | None) -> Tile:
    metric, value = METRICS[name], values[name]
    others = population.values[name][~np.isnan(population.values[name])] if population else np.empty(0)
    if not len(others):
        return Tile(metric.title, metric.definition, value, [])
    counts = np.bincount([_bar(other) for other in others.tolist()], minlength=_BARS)
    about = f"{metric.definition}\n\nThe mean of {len(others):,} users is {others.mean():.2f}."
    if not math.isnan(value):
        about += f" This list is above {(others < value).mean():.0%} of them."
    bars = (100 * counts // counts.max()).tolist()
    return Tile(
        metric.title, about, value, bars, float(others.mean()), -1 if math.isnan(value) else _bar(value)
    )


def _bar(value: float) -> int:
    return min(max(int(value * _BARS + 1e-9), 0), _BARS - 1)


def likes(explained: ExplainedList, limit: int = 3) -> list[str]:
    """The attributes that set this history apart most: n · ln(its share here / its share overall)."""
    graph, history = explained.dataset.graph, explained.history
    counts = graph.reach().count(history.items)
    repeated = np.flatnonzero(counts > 1)
    lift = counts[repeated] / len(history) * graph.n_described / graph.reach().df[repeated]
    weight = counts[repeated] * (np.log(lift) - 1)  # less one, so that mere frequency counts for nothing
    by_relation: dict[int, Node] = {}  # one for each relation, or three awards would say one thing thrice
    for attribute in repeated[np.argsort(-weight, kind="stable")[: min((weight > 0).sum(), 30)]].tolist():
        holder = int(graph.reach().items_with(attribute)[0])
        relation = int(graph.facts.relations[graph.facts_between(holder, attribute)].max())
        by_relation.setdefault(relation, Node(Kind.ATTRIBUTE, attribute))
    return [explained.wording.label(explained.dataset, node) for node in by_relation.values()][:limit]


def timeline(explained: ExplainedList, chosen: str, smoothing: float) -> go.Figure | None:
    """Each history item's recency against its time, the cited ones marked. None if there are no times."""
    import plotly.graph_objects as go

    history, labels = explained.history, explained.dataset.items.labels
    recency = history_recency(history, smoothing)
    timed = ~np.isnan(recency)
    if not timed.any():
        return None
    seconds = np.nan_to_num(history.times)
    are_dates = bool(((np.abs(seconds[timed]) > 1e7) & (np.abs(seconds[timed]) < 1e10)).all())
    moments = seconds.astype("datetime64[s]") if are_dates else seconds
    ranks: dict[int, list[int]] = {}
    for rank, found in enumerate(explained.explanations, 1):
        for node in found.cited:
            ranks.setdefault(node.number, []).append(rank)
    chosen_rank = explained.item_ids.index(chosen) + 1
    group = np.array(
        [
            0 if item not in ranks else 2 if chosen_rank in ranks[item] else 1
            for item in history.items.tolist()
        ]
    )
    looks = (
        ("not cited", {"color": theme.NEUTRAL, "size": 6, "opacity": 0.55}),
        ("cited", {"color": theme.HISTORY, "size": 11}),
        (f"cited for item {chosen_rank}", {"color": theme.RECOMMENDED, "size": 13, "symbol": "diamond"}),
    )
    figure = go.Figure()
    for number, (name, marker) in enumerate(looks):
        rows = timed & (group == number)
        hover = [
            theme.plain(labels[item])
            + (f"<br>cited for {', '.join(map(str, ranks[item]))}" if item in ranks else "")
            for item in history.items[rows].tolist()
        ]
        figure.add_scatter(
            x=moments[rows],
            y=recency[rows],
            name=name,
            mode="markers",
            marker=marker,
            hovertext=hover,
            hoverinfo="text+x",
        )
    return theme.styled(figure, 300, yaxis={"title": "recency, as LIR counts it", "range": [-0.08, 1.08]})
