"""The fallback for an item that shares nothing with the history: h – a – m – b – item."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats, Ints, expand
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History, Interactions


class Bridge(NamedTuple):
    first: int  # a, an attribute of the history
    middle: int  # m, any item of the catalogue
    second: int  # b, an attribute of the recommended item
    first_score: float
    second_score: float


def best_bridges(
    graph: KnowledgeGraph,
    train: Interactions,
    history: History,
    item: int,
    score: Callable[[Ints], Floats],
    commonplace_df: float,
    limit: int,
) -> list[Bridge]:
    """The bridges with the highest mean attribute score, one for each pair of attributes.

    The two halves are independent given m, so the best bridge through m joins its best a and its best b.
    """
    reach = graph.reach()
    if not len(reach.attributes_of(item)):
        return []
    of_history = reach.links(history.items)[1]
    for highest_df in (commonplace_df, np.inf):
        seconds = reach.attributes_of(item)
        seconds = seconds[reach.df[seconds] <= highest_df]
        owners, positions = expand(reach.by_attribute.indptr, seconds)
        holders = reach.by_attribute.indices[positions]
        middles, seconds, second_scores = _best_per_item(holders, seconds[owners], score)

        usable = np.zeros(len(reach.df), bool)
        usable[of_history[reach.df[of_history] <= highest_df]] = True
        links = reach.matrix[middles]
        positions = np.flatnonzero(usable.take(links.indices))
        owners = links.indptr.searchsorted(positions, side="right") - 1
        rows, firsts, first_scores = _best_per_item(owners, links.indices[positions], score)
        if len(rows):
            break
    middles, seconds, second_scores = middles[rows], seconds[rows], second_scores[rows]
    # Of equally good bridges, the one through the best-known item is the easiest to follow.
    order = np.lexsort((-train.item_counts[middles], -(first_scores + second_scores)))
    pairs = firsts[order].astype(np.int64) * len(reach.df) + seconds[order]
    best = order[np.sort(np.unique(pairs, return_index=True)[1])[:limit]]
    columns = (firsts, middles, seconds, first_scores, second_scores)
    return [Bridge(*values) for values in zip(*(column[best].tolist() for column in columns), strict=True)]


def _best_per_item(
    items: Ints, attributes: Ints, score: Callable[[Ints], Floats]
) -> tuple[Ints, Ints, Floats]:
    distinct, which = np.unique(attributes, return_inverse=True)
    scores = score(distinct)[which]
    order = np.lexsort((attributes, -scores, items))
    best = order[np.diff(items[order], prepend=-1) > 0]
    return items[best], attributes[best], scores[best]
