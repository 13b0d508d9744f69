"""One person at a glance: their tastes, their metrics against everyone's, and their history over time."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgx.core.arrays import Bools, Floats, Ints, expand
from kgx.core.explanation import Edge, Kind, Node
from kgx.core.measurements import Measurements
from kgx.explainers.explained import ExplainedList
from kgx.explainers.qualities import history_recency
from kgx.explainers.sensitive import sensitive
from kgx.figures import theme
from kgx.metrics import Description, describe
from kgx.text.lexicon import is_id

if TYPE_CHECKING:
    import plotly.graph_objects as go

_BARS = 10
# People like a kind of work, or its makers. Awards, places and biography set a history apart just as well,
# so no statistic can tell them from tastes. These are relations' keys in sentences.toml, which knows their ids.
_KINDS = ("genre", "category", "part of the series")
_MAKERS = (
    "director",
    "cast member",
    "starring",
    "author",
    "creator",
    "composer",
    "production company",
    "record label",
)
_LIKES_OF_ONE_RELATION = 2


class Tile(NamedTuple):
    title: str
    about: str
    value: float
    bars: Sequence[int] | None = None  # the population's histogram, in per cent of its tallest bar
    population: float = math.nan
    own_bar: int = -1
    at_random: float | None = None  # the value to beat


def tile(
    name: str,
    values: Mapping[str, float],
    population: Measurements | None = None,
    alone: bool = False,
    describe: Callable[[str], Description] = describe,
) -> Tile:
    """One metric of one list, with a histogram of the `population`'s, or room for one unless it stands `alone`."""
    (title, about), value, at_random = describe(name), values[name], values.get(f"{name}_random", math.nan)
    found = Tile(
        title, about, value, None if alone else [], at_random=None if math.isnan(at_random) else at_random
    )
    others = population.values[name][~np.isnan(population.values[name])] if population else np.empty(0)
    if not population or not len(others):
        return found
    counts = np.bincount([_bar(other) for other in others.tolist()], minlength=_BARS)
    about += f"\n\nThe mean of {len(others):,} users is {others.mean():.2f}"
    if found.at_random is not None:
        about += (
            f", against {np.nanmean(population.values[f'{name}_random']):.2f} for items taken out at random"
        )
    about += "." if math.isnan(value) else f". This list is above {(others < value).mean():.0%} of them."
    bars, own_bar = (100 * counts // counts.max()).tolist(), -1 if math.isnan(value) else _bar(value)
    return found._replace(about=about, bars=bars, population=float(others.mean()), own_bar=own_bar)


def _bar(value: float) -> int:
    return min(max(int(value * _BARS + 1e-9), 0), _BARS - 1)


def likes(explained: ExplainedList, limit: int = 3) -> list[str]:
    """The kinds of work, and the makers, that this history has more of than other people's histories have."""
    dataset, facts = explained.dataset, explained.dataset.graph.facts
    own = expand(facts.starts, explained.history.items)[1]
    barred = sensitive(dataset.graph)
    relations = _about_taste(explained) & ~barred.relations
    own = own[relations[facts.relations[own]] & ~barred.attributes[facts.attributes[own]]]
    attributes, first = np.unique(facts.attributes[own], return_index=True)
    surprise = _surprise(explained, attributes)
    names: dict[str, str] = {}
    taken: Counter[int] = Counter()
    for place in np.argsort(-surprise, kind="stable")[: np.count_nonzero(surprise)]:
        name = explained.wording.label(dataset, Node(Kind.ATTRIBUTE, int(attributes[place])))
        relation = int(facts.relations[own[first[place]]])
        # A year is no taste, and an id such as m.0372kf tells the reader none.
        if taken[relation] < _LIKES_OF_ONE_RELATION and any(map(str.isalpha, name)) and not is_id(name):
            taken[relation] += 1
            names.setdefault(name.casefold(), name)
        if len(names) == limit:
            break
    return list(names.values())


def _about_taste(explained: ExplainedList) -> Bools:
    """For each relation, whether it names a kind or a maker. In a graph with none of those, any may."""
    dataset = explained.dataset
    labels = [explained.wording.relation(dataset, Edge(n)) for n in range(len(dataset.graph.relations))]
    known = np.array([label in _KINDS + _MAKERS for label in labels], dtype=bool)
    return known if known.any() else ~known


def _surprise(explained: ExplainedList, attributes: Ints) -> Floats:
    """Poisson's log likelihood ratio of each attribute's count against the usual one; 0 unless it is higher."""
    graph, items = explained.dataset.graph, explained.history.items
    described = np.diff(graph.facts.starts) > 0
    uses = explained.dataset.train.item_counts * described
    shares = graph.reach().by_attribute[attributes] @ uses / max(uses.sum(), 1)
    # The added half keeps two films with one obscure actor from coming first.
    found, usual = graph.reach().count(items)[attributes], shares * described[items].sum() + 0.5
    return np.where(found > np.maximum(usual, 1), found * np.log(found / usual) - (found - usual), 0)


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


def pushes(explained: ExplainedList, place: int, limit: int = 6) -> go.Figure | None:
    """The history items that push one recommendation up most, and down most. None if none does either."""
    import plotly.graph_objects as go

    shares = explained.influence.shares(place) if explained.influence else np.empty(0)
    order = np.argsort(-shares, kind="stable")
    shown = [*order[shares[order] > 0][:limit], *order[shares[order] < 0][-(limit // 2) :]]
    if not shown:
        return None
    cited = {node.number for node in explained.explanations[place].cited}
    items = explained.history.items[shown].tolist()
    names = [explained.wording.label(explained.dataset, Node(Kind.HISTORY, item)) for item in items]
    bars = go.Bar(
        x=shares[shown],
        y=list(range(len(shown))),
        orientation="h",
        marker_color=[theme.HISTORY if share > 0 else theme.NEUTRAL for share in shares[shown]],
        text=["cited" * (item in cited) for item in items],
        customdata=list(map(theme.plain, names)),
        hovertemplate="%{customdata}: %{x:+.0%}<extra></extra>",
    )
    labels = [theme.plain(textwrap.shorten(name, 36, placeholder="…")) for name in names]
    return theme.styled(
        go.Figure(bars),
        300,
        xaxis={
            "title": "against ← push, as a share of the strongest → for",
            "tickformat": ".0%",
            "zeroline": True,
        },
        yaxis={"tickvals": list(range(len(shown))), "ticktext": labels, "autorange": "reversed"},
    )
