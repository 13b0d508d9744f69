"""Cleaning a hierarchy that was matched to the graph by name, as the first paper's were.

Such a hierarchy gives an attribute the classes of everything that has its name: the city of Long Beach becomes
a kind of windsurf, and the Polish language a kind of chicken. Names alone can't say which is meant, so a
class is kept only where something speaks for it. Losing a true class states nothing false.
"""

import re
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Bools
from kgx.core.graph import KnowledgeGraph


@lru_cache(maxsize=4)
def without_namesakes(graph: KnowledgeGraph) -> KnowledgeGraph:
    """The graph with only the hierarchy's rows that can be trusted.

    A common noun keeps its only class. Of several, it keeps those that repeat one of its words ("war film",
    "war fiction") or that another attribute under the same relation supports. A proper name needs both, since a
    city or a band is no kind of anything, while "Grammy Award for Best Album" is a kind of award.
    """
    labels, rows = graph.attributes.labels, graph.hierarchy.tolist()
    repeats_word = np.array([_repeats_word(labels[narrow], labels[broad]) for narrow, broad in rows], bool)
    is_proper = np.array([not labels[narrow][:1].islower() for narrow, _ in rows], bool)
    is_only = np.diff(graph.parents.indptr)[graph.hierarchy[:, 0]] == 1
    supported = _supported(graph)
    trusted = np.where(is_proper, repeats_word & supported, is_only | repeats_word | supported)
    return graph.keeping(hierarchy=trusted)


def _repeats_word(narrow: str, broad: str) -> bool:
    narrow_words, broad_words = (set(re.findall(r"\w{3,}", name.lower())) for name in (narrow, broad))
    return bool(narrow_words & broad_words - {"the", "and", "for", "with"})


def _supported(graph: KnowledgeGraph) -> Bools:
    """For each row, whether a relation of the attribute also leads to the class, or to another child of it."""
    facts, shape = graph.facts, (len(graph.attributes), len(graph.relations))
    under = csr_array((np.ones(len(facts.items)), (facts.attributes, facts.relations)), shape).sign()
    reaching = graph.children @ under + under  # classes by relations: how many attributes lead there
    narrow, broad = graph.hierarchy.T
    return np.asarray((under[narrow].multiply(reaching[broad]) > 1).sum(axis=1) > 0)
