"""How much an explanation's attribute narrows the catalogue."""

import math

from kgx.core.explanation import Explanation
from kgx.core.graph import KnowledgeGraph
from kgx.metrics.base import Case, mean, metric


def _of_explanation(graph: KnowledgeGraph, found: Explanation) -> float:
    if found.key is None:
        return math.nan if found.paths else 0
    return float(graph.reach(1 if found.shared_class else 0).specificity[found.key.number])


@metric("Specificity", needs_graph=True)
def specificity(case: Case) -> float:
    """How rare the key attribute is, as IDF / ln(items): near 0 for "in English", near 1 for one item's own.
    An unexplained item counts 0; a path with no key attribute is left out.
    """
    return mean(_of_explanation(case.dataset.graph, found) for found in case.explanations)
