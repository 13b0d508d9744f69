"""How recent the cited items are."""

import math
from collections.abc import Callable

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
    user's newest item.
    """
    return _mean_recency(case, math.floor)
