"""How popular the cited attributes are."""

from functools import lru_cache

import numpy as np

from kgx.arrays import Floats, Ints
from kgx.data.graph import KnowledgeGraph
from kgx.explainers.explanation import Explanation, Kind
from kgx.metrics.base import Case, mean, metric, smooth


class Popularity:
    """`smooth` of the attributes' item counts, in one pool for each relation and one for broader classes."""

    def __init__(self, graph: KnowledgeGraph, weight: float) -> None:
        self._graph = graph
        size = len(graph.attributes)
        keys = graph.facts.relations.astype(np.int64) * size + graph.facts.attributes
        pairs, of_fact, counts = np.unique(keys, return_inverse=True, return_counts=True)
        relations, attributes = np.divmod(pairs, size)
        pools = np.split(counts, np.flatnonzero(np.diff(relations)) + 1)
        values = np.concatenate([smooth(pool, weight) for pool in pools])
        self._fact_counts: Ints = counts[of_fact]
        self._fact_values: Floats = values[of_fact]

        # For an outside explanation that names an attribute which its item does not have here.
        self._under_largest_relation = np.zeros(size)
        largest_first = np.argsort(-counts, kind="stable")
        largest = largest_first[np.unique(attributes[largest_first], return_index=True)[1]]
        self._under_largest_relation[attributes[largest]] = values[largest]

        reached = graph.reach(1).df
        classes = np.flatnonzero((np.diff(graph.children.indptr) > 0) & (reached > 0))
        self._of_classes = np.zeros(size)
        self._of_classes[classes] = smooth(reached[classes], weight)

    def of_attribute(self, attribute: int, item: int) -> float:
        """Under the relation that joins it to `item`; of several, the one under which it has most items."""
        positions = self._graph.facts_between(item, attribute) if item >= 0 else ()
        if not positions:
            return float(self._under_largest_relation[attribute])
        return float(self._fact_values[max(positions, key=self._fact_counts.__getitem__)])

    def of_explanation(self, explanation: Explanation) -> float:
        if explanation.shared_class:
            return float(self._of_classes[explanation.shared_class.number])
        next_items = {
            node.number: after.number
            for path in explanation.paths
            for node, after in zip(path.nodes, path.nodes[1:], strict=False)
            if node.kind is Kind.ATTRIBUTE
        }
        return mean(self.of_attribute(attribute, item) for attribute, item in next_items.items())


@lru_cache(maxsize=4)
def popularity(graph: KnowledgeGraph, weight: float) -> Popularity:
    return Popularity(graph, weight)


@metric("SEP", needs_graph=True)
def sep(case: Case) -> float:
    """Shared entity popularity: how many items have the cited attribute, from 0 (the rarest under its
    relation) to 1 (the most common). An unexplained item counts 0; a path with no attribute is left out.
    """
    table = popularity(case.dataset.graph, case.settings.smoothing)
    return mean(table.of_explanation(found) if found.paths else 0 for found in case.explanations)
