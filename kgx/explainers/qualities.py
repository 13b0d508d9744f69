"""Recency and popularity: what the metrics measure, and what `balanced` seeks."""

from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History

SMOOTHING = 0.3


def smooth(values: Floats | Ints, weight: float) -> Floats:
    """A moving average over the sorted distinct values, scaled to 0..1; all 1 if the values are equal."""
    distinct, which = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        return np.ones(len(values))
    rising = (distinct - distinct[0]).tolist()  # from zero, so that large timestamps lose no precision
    averages = np.array(
        list(accumulate(rising, lambda before, value: (1 - weight) * before + weight * value))
    )
    return np.asarray((averages / averages[-1])[which])


@lru_cache(maxsize=8)  # `balanced` and then LIR ask about the same history
def history_recency(history: History, weight: float) -> Floats:
    """Each history item's recency; NaN without a time, and everywhere if no two times differ."""
    recency = np.full(len(history), np.nan)
    timed = ~np.isnan(history.times)
    if timed.any() and np.ptp(history.times[timed]) > 0:
        recency[timed] = smooth(history.times[timed], weight)
    recency.flags.writeable = False
    return recency


class Popularity:
    """`smooth` of the attributes' item counts, in one pool for each relation and one for broader classes."""

    def __init__(self, graph: KnowledgeGraph, weight: float) -> None:
        self._graph, self._weight = graph, weight
        facts, size = graph.facts, len(graph.attributes)
        keys = facts.relations.astype(np.int64) * size + facts.attributes
        pairs, of_fact, counts = np.unique(keys, return_inverse=True, return_counts=True)
        relations, attributes = np.divmod(pairs, size)
        pools = np.split(counts, np.flatnonzero(np.diff(relations)) + 1)
        values = np.concatenate([smooth(pool, weight) for pool in pools])

        # Of several relations, the one under which the attribute has most items counts.
        self._links: Ints = facts.items.astype(np.int64) * size + facts.attributes  # rising, as the facts are
        link_of_fact = np.cumsum(np.diff(self._links, prepend=-1) > 0) - 1
        self._of_fact: Floats = values[of_fact[_largest_of_each(link_of_fact, counts[of_fact])]][link_of_fact]
        self.of_attribute = np.zeros(size)  # with no item to say which relation is meant
        largest = _largest_of_each(attributes, counts)
        self.of_attribute[attributes[largest]] = values[largest]

    @cached_property
    def of_class(self) -> Floats:
        reached, values = self._graph.reach(1).df, np.zeros(len(self.of_attribute))
        classes = np.flatnonzero((np.diff(self._graph.children.indptr) > 0) & (reached > 0))
        values[classes] = smooth(reached[classes], self._weight)
        return values

    def of_links(self, items: Ints, attributes: Ints) -> Floats:
        """Under the relation that joins each attribute to its item."""
        links = items.astype(np.int64) * len(self.of_attribute) + attributes
        return self._of_fact[self._links.searchsorted(links)]

    def beside(self, item: int, attribute: int) -> float:
        """The same for one pair, which in an outside explanation may not be joined at all."""
        positions = self._graph.facts_between(item, attribute) if item >= 0 else range(0)
        return float(self._of_fact[positions[0]] if positions else self.of_attribute[attribute])


def _largest_of_each(groups: Ints, sizes: Ints) -> Ints:
    """For each group in rising order, the position of its largest member; of equals, the first."""
    order = np.argsort(groups.astype(np.int64) * (sizes.max(initial=0) + 1) - sizes, kind="stable")
    return order[np.diff(groups[order], prepend=-1) > 0]


@lru_cache(maxsize=4)
def popularity(graph: KnowledgeGraph, weight: float) -> Popularity:
    return Popularity(graph, weight)
