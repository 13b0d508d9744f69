"""How recent the cited items are."""

import math
from collections.abc import Callable

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.metrics.base import Case, mean, metric


def _mean_recency(case: Case, rounding: Callable[[float], float]) -> float:
    if not (recency := case.recency):
        return math.nan
    return mean(
        mean(rounding(recency[node.number]) for node in found.cited if node.number in recency)
        if found.paths
        else 0
        for found in case.explanations
    )


@metric("LIR")
def lir(case: Case) -> float:
    """Linking interaction recency: how recent the cited items are, from 0 (the user's oldest) to 1 (newest).
    An unexplained item counts 0. Without timestamps it is n/a.
    """
    return _mean_recency(case, float)


@metric("LIR (as published)")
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
