import itertools
import math
import time

import numpy as np
import pytest
from scipy import stats

from kgx.metrics.statistics import bootstrap_interval, holm, wilcoxon


def test_wilcoxon_gives_fishers_answer_on_darwins_plants():
    heights = [6, 8, 14, 16, 23, 24, 28, 29, 41, -48, 49, 56, 60, -67, 75]
    result = wilcoxon(heights)
    assert (result.pairs, result.statistic) == (15, 24)
    assert result.p == pytest.approx(0.04126, abs=1e-5)
    assert result.effect == pytest.approx((96 - 24) / 120)


@pytest.mark.parametrize("seed", range(4))
def test_wilcoxon_equals_counting_every_choice_of_signs(seed):
    first, second = np.random.default_rng(seed).random((2, 9))
    ranks = np.abs(first - second).argsort().argsort() + 1
    observed = abs(ranks @ np.sign(first - second))
    extreme = [abs(ranks @ signs) >= observed for signs in itertools.product((-1, 1), repeat=9)]
    assert wilcoxon(first, second).p == pytest.approx(np.mean(extreme))
    assert wilcoxon(second, first).effect == -wilcoxon(first, second).effect


@pytest.mark.parametrize("size", [2, 3, 5, 8, 12, 13, 14, 30])
def test_wilcoxon_of_tied_ratings_is_scipys(size):
    ratings = np.random.default_rng(size).choice([-2.0, -1, 1, 2], size, p=[0.1, 0.2, 0.4, 0.3])
    # SciPy's own permutation test, given all choices of signs at once.
    ranked = stats.rankdata(np.abs(ratings)) * np.sign(ratings)
    exact = size <= 13 and stats.permutation_test((ranked,), np.sum, permutation_type="samples").pvalue
    result = wilcoxon(ratings)
    assert result.p == pytest.approx(exact or stats.wilcoxon(ratings).pvalue, rel=1e-12)
    assert result.statistic == stats.wilcoxon(ratings, method="asymptotic").statistic


def test_the_tests_of_a_small_study_are_quick():
    started = time.process_time()
    for ratings in np.random.default_rng(0).choice([-2.0, -1, 1, 2], (18, 12)):
        wilcoxon(ratings)
    assert time.process_time() - started < 0.5


def test_rounding_noise_breaks_no_tie():
    assert wilcoxon([0.6, 0.2] * 10, [0.4, 0.4] * 10).effect == 0


def test_wilcoxon_without_differences_or_pairs():
    assert wilcoxon([1, 2, math.nan], [1, 2, 3]) == (2, 0, 1, 0)
    assert math.isnan(wilcoxon([math.nan], [1]).p)


def test_holm_on_a_worked_example():
    adjusted = holm([0.01, 0.04, math.nan, 0.03, 0.005, 0.6])
    np.testing.assert_allclose(adjusted, [0.04, 0.09, math.nan, 0.09, 0.025, 0.6])
    assert holm([0.7, 0.8]).tolist() == [1, 1]


def test_the_bootstrap_agrees_with_normal_theory_and_repeats():
    values = np.random.default_rng(0).normal(3, 2, 500)
    mean, low, high = bootstrap_interval(values)
    margin = 1.96 * values.std() / math.sqrt(500)
    assert (low, high) == pytest.approx((mean - margin, mean + margin), abs=0.1 * margin)
    assert bootstrap_interval([*values[::-1], math.nan]) == (mean, low, high)
    assert bootstrap_interval(values, seed=1) != (mean, low, high)


def test_the_bootstrap_of_too_little():
    assert bootstrap_interval([1, 1, 1]) == (1, 1, 1)
    np.testing.assert_equal(tuple(bootstrap_interval([2, math.nan])), (2, math.nan, math.nan))
    assert np.isnan(bootstrap_interval([])).all()
