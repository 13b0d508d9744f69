"""The path metrics of hopwise 0.9.1. Each docstring is the definition that is shown beside the number.

They see one path for each explained item, whose linking item is its first node, and whose shared node is the one
before the recommended item. `metrics.preset=hopwise` turns to the `exact_` ones, which equal hopwise's evaluator.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from math import nan
from weakref import WeakKeyDictionary

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.dataset import Dataset
from kgx.core.explanation import ITEM_KINDS, Edge, Kind, Node
from kgx.core.interactions import History, Interactions
from kgx.metrics.base import HOPWISE, Case, Metric, mean, metric

_ITS_FORMULA = "hopwise's formula"  # on kgx's graph, where a relation stored both ways is one
_MOST_PATTERNS = 7  # hopwise divides by the number of tokens in a path of three hops

_known_popularities = WeakKeyDictionary[Dataset, tuple[Floats, Floats]]()


def _variety(values: Sequence[Hashable], most: int | None = None) -> float:
    """Distinct values / their number, or / `most` if that is less."""
    return min(len(set(values)) / min(len(values), most or len(values)), 1) if values else nan


def _relation(case: Case, edge: Edge) -> str | None:
    """None for an interaction. To hopwise, the two names of a relation that is stored both ways differ."""
    graph = case.dataset.graph
    if edge.relation >= 0 and not case.settings.follows_hopwise:
        return graph.relations.ids[edge.relation]
    return edge.name(graph)


def _last_relations(case: Case) -> list[str | None]:
    return [_relation(case, path.edges[-1]) for path in case.one_path_each]


def _kind(case: Case, node: Node) -> Kind:
    if node.kind in ITEM_KINDS:  # to hopwise's PGPR and CAFE, an item is an entity like any other
        return Kind.ATTRIBUTE if case.settings.follows_hopwise else Kind.ITEM
    return node.kind


def _number(dataset: Dataset, node: Node) -> int:
    """A user's index, or else that of the node's entity; -1 if the dataset lacks it."""
    is_item = node.kind in ITEM_KINDS and node.number >= 0
    return int(dataset.graph.item_entities[node.number]) if is_item else node.number


@metric("PTC", needs_graph=True, source=_ITS_FORMULA)
def ptc(case: Case) -> float:
    """Path type concentration: the chance that two of the list's paths end in different relations. Despite its
    name, it is 0 if all end alike.
    """
    counts = Counter(_last_relations(case))
    if (n := counts.total()) < 2:
        return 0 if n else nan
    return 1 - sum(count * (count - 1) for count in counts.values()) / (n * (n - 1))


@metric("PPT", needs_graph=True, source=_ITS_FORMULA)
def ppt(case: Case) -> float:
    """Path pattern types: distinct sequences of relations / the number of paths, or / 7 if there are more.
    It is at most 1.
    """
    patterns = [tuple([_relation(case, edge) for edge in path.edges]) for path in case.one_path_each]
    return _variety(patterns, _MOST_PATTERNS)


@metric("LITD", source=_ITS_FORMULA)
def litd(case: Case) -> float:
    """Linking interaction type diversity: distinct kinds of node that the paths start at / paths. Every path
    that kgx shows starts at an item, so it is 1 / paths.
    """
    return _variety([_kind(case, path.nodes[0]) for path in case.one_path_each])


@metric("SETD", source=_ITS_FORMULA)
def setd(case: Case) -> float:
    """Shared entity type diversity: distinct kinds of node before the recommended items, such as user and
    attribute / paths.
    """
    return _variety([_kind(case, path.nodes[-2]) for path in case.one_path_each])


@metric("SED", source=_ITS_FORMULA)
def sed(case: Case) -> float:
    """Shared entity diversity: distinct nodes before the recommended items / paths. Unlike ETD, it counts
    other users too.
    """
    nodes = (path.nodes[-2] for path in case.one_path_each)
    return _variety([(n.kind is Kind.USER, _number(case.dataset, n), n.foreign_id) for n in nodes])


def rank_average(values: Floats | Ints) -> Floats:
    """A moving average over the sorted values, with their number as its span, scaled to 0..1.

    hopwise leaves equal values in the order of its own numbering. Here they share the mean of their results.
    """
    if (n := len(values)) < 2:
        return np.zeros(n)
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    rising = (distinct - distinct[0]).repeat(counts) if len(distinct) > 1 else np.arange(n)
    weights = ((n + 1) / (n - 1)) ** np.arange(n)  # never above e²
    averages = np.cumsum(weights * rising) / np.cumsum(weights)
    return np.asarray((np.add.reduceat(averages / averages[-1], counts.cumsum() - counts) / counts)[which])


def _popularities(dataset: Dataset) -> tuple[Floats, Floats]:
    """Of each user and of each entity: `rank_average` of its links, among those that have any."""
    if dataset in _known_popularities:
        return _known_popularities[dataset]
    train, graph = dataset.train.without(dataset.validation), dataset.graph  # hopwise never trains on those
    entities = np.bincount(graph.item_entities, train.item_counts, graph.n_entities).astype(float)
    entities[: len(graph.as_stored.degrees)] += graph.as_stored.degrees
    users = train.user_counts.astype(float)
    for degrees in (users, entities):
        degrees[degrees > 0] = rank_average(degrees[degrees > 0])
    return _known_popularities.setdefault(dataset, (users, entities))


@lru_cache(maxsize=2)  # re-ranking asks about one history for each of its candidates
def _recencies(validation: Interactions, history: History) -> dict[int, float]:
    """By item, `rank_average` of the times of a history's training rows."""
    if history.user is not None:
        history = history.without(validation.history(history.user).items)
    timed = ~np.isnan(history.times)
    return dict(zip(history.items[timed].tolist(), rank_average(history.times[timed]).tolist(), strict=True))


@metric("LIR (hopwise)", source=HOPWISE)
def exact_lir(case: Case) -> float:
    """Linking interaction recency: a moving average over the user's sorted training times, scaled to 0..1, at
    the item that each path starts at. Unexplained items are left out. Without timestamps it is n/a.
    """
    if not (recency := _recencies(case.dataset.validation, case.history)):
        return nan
    return mean(recency.get(path.nodes[0].number, 0) for path in case.one_path_each)


@metric("SEP (hopwise)", needs_graph=True, source=HOPWISE)
def exact_sep(case: Case) -> float:
    """Shared entity popularity: a moving average over the sorted link counts of all entities, or of all users,
    scaled to 0..1, at the node before each recommended item. Unexplained items are left out.
    """
    users, entities = _popularities(case.dataset)
    nodes = [path.nodes[-2] for path in case.one_path_each if path.nodes[-2].number >= 0]
    return mean(float((users if n.kind is Kind.USER else entities)[_number(case.dataset, n)]) for n in nodes)


@metric("LID (hopwise)", source=HOPWISE)
def exact_lid(case: Case) -> float:
    """Linking interaction diversity: distinct items that the paths start at / paths."""
    return _variety([path.nodes[0] for path in case.one_path_each])


@metric("PTD (hopwise)", needs_graph=True, source=HOPWISE)
def exact_ptd(case: Case) -> float:
    """Path type diversity: distinct last relations / paths, or / the number of relations if that is less."""
    graph = case.dataset.graph
    # hopwise counts its padding and the interaction among the relations.
    return _variety(_last_relations(case), len({*graph.relations.ids, *graph.as_stored.inverses}) + 2)


def _exact(formula: Metric) -> Metric:
    """The same function, which under the preset sees relations and kinds as hopwise does."""
    return replace(formula, title=f"{formula.title} (hopwise)", source=HOPWISE)


exact_ptc, exact_ppt, exact_litd, exact_setd, exact_sed = map(_exact, (ptc, ppt, litd, setd, sed))
