"""Tests, effect sizes and intervals, for pairs and for groups. SciPy is imported only when one is asked for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats
from kgx.core.measurements import summarise

CONFIDENCE = 0.95
ALPHA = 0.05
RESAMPLES = 2000
SMALLEST_GROUP = 10  # with fewer users a bootstrap interval is far too narrow

_DECIMALS = 12  # 0.6 - 0.4 and 0.4 - 0.2 must tie, which in floating point they don't
_BATCH_VALUES = 2_000_000  # resampled values held in memory at once
_ENUMERATED = 13  # up to this many pairs SciPy's test is exact even with ties, but tries the signs one by one


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Wilcoxon(NamedTuple):
    pairs: int  # those in which both values are defined
    statistic: float  # the smaller of the two rank sums
    p: float
    effect: float  # rank-biserial correlation: 1 if the first always wins, -1 if the second does


def bootstrap_interval(
    values: Floats | Sequence[float], seed: int = 0, confidence: float = CONFIDENCE
) -> Interval:
    """The mean of one value per user, with its percentile bootstrap interval.

    NaN values are left out. With fewer than two users the bounds are NaN.
    """
    sample = np.asarray(values, float)
    sample = np.sort(sample[~np.isnan(sample)])  # so that the users' order changes nothing
    if len(sample) < 2:
        return Interval(float(sample[0]) if len(sample) else math.nan, math.nan, math.nan)
    return Interval(float(sample.mean()), *_bounds(_resampled_means(sample, seed), confidence))


def _resampled_means(sample: Floats, seed: int) -> Floats:
    """The bootstrap distribution of the mean of a sorted sample."""
    if sample[0] == sample[-1]:
        return np.full(RESAMPLES, sample.mean())
    from scipy import stats

    result = stats.bootstrap(
        (sample,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=max(_BATCH_VALUES // len(sample), 1),
        method="percentile",
        rng=np.random.default_rng(seed),
    )
    return np.asarray(result.bootstrap_distribution)


def _bounds(distribution: Floats, confidence: float = CONFIDENCE) -> tuple[float, float]:
    low, high = np.quantile(distribution, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    return low, high


def wilcoxon(first: Floats | Sequence[float], second: Floats | Sequence[float] | float = 0.0) -> Wilcoxon:
    """The two-sided signed-rank test of `first - second`, one pair per user.

    Pairs with a NaN are left out, and equal pairs are not ranked. If all pairs are equal, p is 1.
    """
    differences = np.round(np.asarray(first, float) - np.asarray(second, float), _DECIMALS)
    differences = differences[~np.isnan(differences)]
    unequal = differences[differences != 0]
    if not len(differences):
        return Wilcoxon(0, math.nan, math.nan, math.nan)
    if not len(unequal):
        return Wilcoxon(len(differences), 0.0, 1.0, 0.0)
    from scipy import stats

    ranks = stats.rankdata(np.abs(unequal))
    lead, total = float(ranks @ np.sign(unequal)), float(ranks.sum())
    p = _exact_p(ranks, lead) if len(ranks) <= _ENUMERATED else float(stats.wilcoxon(unequal).pvalue)
    return Wilcoxon(len(differences), (total - abs(lead)) / 2, p, lead / total)


def _exact_p(ranks: Floats, lead: float) -> float:
    """The share of all choices of signs whose sum of signed ranks is at least as far from 0 as `lead`."""
    sums = np.zeros(1)
    for rank in ranks:  # ranks are halves at worst, so the sums are exact
        sums = np.concatenate([sums - rank, sums + rank])
    return float(np.mean(np.abs(sums) >= abs(lead)))


def holm(p_values: Floats | Sequence[float]) -> Floats:
    """Holm's adjusted p-values of one family of tests. A NaN stays NaN and is not counted as a test."""
    adjusted = np.array(p_values, float)
    tested = np.flatnonzero(~np.isnan(adjusted))
    rising = tested[np.argsort(adjusted[tested], kind="stable")]
    adjusted[rising] = np.minimum(np.maximum.accumulate(adjusted[rising] * np.arange(len(rising), 0, -1)), 1)
    return adjusted


class MannWhitney(NamedTuple):
    statistic: float  # U of the first group
    p: float
    effect: float  # rank-biserial correlation: 1 if the first is always higher, -1 if the second is


def mann_whitney(first: Floats, second: Floats) -> MannWhitney:
    """The two-sided test of two independent groups, corrected for ties. If all values are equal, p is 1."""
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


class Gap(NamedTuple):
    """One group's mean, and how far that is above the mean of everyone in the other groups."""

    mean: float
    std: float = math.nan
    users: int = 0
    low: float = math.nan
    high: float = math.nan
    gap: float = math.nan
    gap_low: float = math.nan
    gap_high: float = math.nan
    effect: float = math.nan
    p: float = math.nan


def gaps(groups: Sequence[Floats]) -> list[Gap]:
    """Each of several independent groups against the rest. NaN values are left out.

    Each group is resampled once, within itself, and those draws serve all the intervals. A group that is too
    small, or leaves too few outside it, has no interval or test.
    """
    samples = [np.sort(values[~np.isnan(values)]) for values in groups]
    draws = [
        _resampled_means(one, seed) if len(one) else np.zeros(RESAMPLES) for seed, one in enumerate(samples)
    ]
    totals, found = sum(len(one) * drawn for one, drawn in zip(samples, draws, strict=True)), []
    for place, (own, drawn) in enumerate(zip(samples, draws, strict=True)):
        rest, gap = np.concatenate([own[:0], *samples[:place], *samples[place + 1 :]]), Gap(*summarise(own))
        if len(own) and len(rest):
            gap = gap._replace(gap=gap.mean - float(rest.mean()))
        if len(own) >= SMALLEST_GROUP:
            low, high = _bounds(drawn)
            gap = gap._replace(low=low, high=high)
        if min(len(own), len(rest)) >= SMALLEST_GROUP:
            low, high = _bounds(drawn - (totals - len(own) * drawn) / len(rest))
            test = mann_whitney(own.round(_DECIMALS), rest.round(_DECIMALS))
            gap = gap._replace(gap_low=low, gap_high=high, effect=test.effect, p=test.p)
        found.append(gap)
    return found
