"""The test of a between-subject study: two independent groups of ratings."""

import math
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats
from kgx.metrics.statistics import CONFIDENCE, RESAMPLES, Interval


class MannWhitney(NamedTuple):
    statistic: float  # U of the first group
    p: float
    effect: float  # rank-biserial correlation: 1 if the first is always higher, -1 if the second is


def mann_whitney(first: Floats, second: Floats) -> MannWhitney:
    """Two-sided, with the correction for ties. If all ratings are equal, p is 1."""
    if not len(first) or not len(second):
        return MannWhitney(math.nan, math.nan, math.nan)
    meetings = len(first) * len(second)
    if np.ptp(np.concatenate([first, second])) == 0:
        return MannWhitney(meetings / 2, 1.0, 0.0)
    from scipy import stats

    result = stats.mannwhitneyu(first, second)
    return MannWhitney(
        float(result.statistic), float(result.pvalue), 2 * float(result.statistic) / meetings - 1
    )


def difference_interval(first: Floats, second: Floats) -> Interval:
    """The difference of the means, with its percentile bootstrap interval if both groups have two people."""
    difference = float(first.mean() - second.mean()) if len(first) and len(second) else math.nan
    if min(len(first), len(second)) < 2:
        return Interval(difference, math.nan, math.nan)
    from scipy import stats

    low, high = stats.bootstrap(
        (np.sort(first), np.sort(second)),  # so that the participants' order changes nothing
        lambda one, other, axis: one.mean(axis) - other.mean(axis),
        n_resamples=RESAMPLES,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Interval(difference, float(low), float(high))
