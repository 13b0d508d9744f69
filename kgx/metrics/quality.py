"""The metrics of one explained list. Each docstring is the definition that is shown beside the number."""

import math
from collections.abc import Callable

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.explanation import Explanation, Kind
from kgx.core.graph import KnowledgeGraph
from kgx.explainers.qualities import Popularity, popularity
from kgx.metrics.base import OWN, ZANON, Case, mean, metric

_THEIR_CODE = "Zanon et al.'s code"


def _mean_recency(case: Case, rounding: Callable[[float], float]) -> float:
    if not (recency := case.recency):
        return math.nan
    return mean(
        mean(rounding(recency[node.number]) for node in found.cited if node.number in recency)
        if found.paths
        else 0
        for found in case.explanations
    )


@metric("LIR", source=ZANON)
def lir(case: Case) -> float:
    """Linking interaction recency: how recent the cited items are, from 0 (the user's oldest) to 1 (newest).
    An unexplained item counts 0. Without timestamps it is n/a.
    """
    return _mean_recency(case, float)


@metric("LIR (as published)", source=_THEIR_CODE)
def lir_published(case: Case) -> float:
    """LIR with each recency rounded down, as in the paper's tables: the share of citations that are the
    user's newest item. Where times come from tags, as on Last.fm, a cited item counts only if the user tagged
    it exactly once, and an explanation without such an item counts 0.
    """
    tags, user = case.dataset.tags, case.history.user
    if tags is None or user is None:
        return _mean_recency(case, math.floor)
    newest = _newest_by_tags(*tags.of(user))
    counted = ([newest[n.number] for n in found.cited if n.number in newest] for found in case.explanations)
    return mean(mean(values) if values else 0 for values in counted)


def _newest_by_tags(items: Ints, times: Floats) -> dict[int, float]:
    """For each item with exactly one of a user's tags: 1 if that tag is of their last day but not their first."""
    distinct, first, counts = np.unique(items, return_index=True, return_counts=True)
    once = times[first[counts == 1]]
    is_newest = (once == times.max(initial=-np.inf)) & (once > times.min(initial=np.inf))
    return dict(zip(distinct[counts == 1].tolist(), is_newest.astype(float).tolist(), strict=True))


@metric("SEP", needs_graph=True, source=ZANON)
def sep(case: Case) -> float:
    """Shared entity popularity: how many items have the cited attribute, from 0 (the rarest under its
    relation) to 1 (the most common). An unexplained item counts 0; a path with no attribute is left out.
    """
    table = popularity(case.dataset.graph, case.settings.smoothing)
    return mean(_popularity(table, found) if found.paths else 0 for found in case.explanations)


def _popularity(table: Popularity, found: Explanation) -> float:
    """The mean over its classes, and over its other attributes, each under the relation to the next item."""
    links = {
        (after.number if after.kind is not Kind.ATTRIBUTE else -1, node.number)
        for path in found.paths
        if not path.shared_class
        for node, after in zip(path.nodes, path.nodes[1:], strict=False)
        if node.kind is Kind.ATTRIBUTE and node not in found.classes
    }
    classes = [float(table.of_class[node.number]) for node in found.classes]
    return mean(sorted([*classes, *(table.beside(*link) for link in links)]))


@metric("Specificity", needs_graph=True, source=OWN)
def specificity(case: Case) -> float:
    """How rare the key attribute is, as IDF / ln(items): near 0 for "in English", near 1 for one item's own.
    An unexplained item counts 0; a path with no key attribute is left out.
    """
    return mean(_specificity(case.dataset.graph, found) for found in case.explanations)


def _specificity(graph: KnowledgeGraph, found: Explanation) -> float:
    if found.key is None:
        return math.nan if found.paths else 0
    return float(graph.reach(1 if found.key in found.classes else 0).specificity[found.key.number])


@metric("ETD", source=ZANON)
def etd(case: Case) -> float:
    """Explanation type diversity: distinct key attributes / list length. 1 means that every item has a
    reason of its own.
    """
    return len({found.key for found in case.explanations if found.key}) / len(case.explanations)


@metric("ETD (as published)", source=_THEIR_CODE)
def etd_published(case: Case) -> float:
    """Distinct attributes anywhere on the paths / list length, as in the paper's tables. It can exceed 1."""
    return len({node for found in case.explanations for node in found.attributes}) / len(case.explanations)


@metric("PTD", needs_graph=True, source=OWN)
def ptd(case: Case) -> float:
    """Path type diversity: distinct relations at the recommended items / list length."""
    relations = {found.paths[-1].edges[-1].relation for found in case.explanations if found.paths}
    return len(relations) / len(case.explanations)


@metric("LID", source=OWN)
def lid(case: Case) -> float:
    """Linking interaction diversity: distinct cited items / citations. With no citations it is n/a."""
    citations = [node for found in case.explanations for node in found.cited]
    return len(set(citations)) / len(citations) if citations else math.nan


@metric("Coverage", source=OWN)
def coverage(case: Case) -> float:
    """Explained items / list length."""
    return sum(bool(found.paths) for found in case.explanations) / len(case.explanations)


@metric("Real paths", source=OWN)
def verified(case: Case) -> float:
    """The share of the list's paths that really exist: the user has the first item, and the data has every link.
    Only another program's paths can fail.
    """
    return mean(path.is_verified for found in case.given or case.explanations for path in found.paths)
