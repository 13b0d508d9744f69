"""How popular the cited attributes are."""

from kgx.core.explanation import Explanation, Kind
from kgx.explainers.qualities import Popularity, popularity
from kgx.metrics.base import Case, mean, metric


def _of_explanation(table: Popularity, found: Explanation) -> float:
    if found.shared_class:
        return float(table.of_class[found.shared_class.number])
    next_items = {
        node.number: after.number
        for path in found.paths
        for node, after in zip(path.nodes, path.nodes[1:], strict=False)
        if node.kind is Kind.ATTRIBUTE
    }
    return mean(table.beside(item, attribute) for attribute, item in next_items.items())


@metric("SEP", needs_graph=True)
def sep(case: Case) -> float:
    """Shared entity popularity: how many items have the cited attribute, from 0 (the rarest under its
    relation) to 1 (the most common). An unexplained item counts 0; a path with no attribute is left out.
    """
    table = popularity(case.dataset.graph, case.settings.smoothing)
    return mean(_of_explanation(table, found) if found.paths else 0 for found in case.explanations)
