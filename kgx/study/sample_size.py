"""The power of a study's rank tests, and how many participants it needs.

A rank test on n people has about the power of a t-test on n · 3/π, if the answers come from a normal
distribution. 3/π is its asymptotic relative efficiency.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import TYPE_CHECKING

from kgx.errors import KgxError
from kgx.figures.study import power_curves
from kgx.metrics.statistics import ALPHA
from kgx.study.questionnaire import Design

if TYPE_CHECKING:
    import plotly.graph_objects as go

EFFECT, POWER = 0.5, 0.9

_EFFICIENCY = 3 / math.pi
_FEWEST, _MOST = 3, 1_000_000
_CURVE_POINTS = 60


def power(
    participants: int,
    design: Design = "within",
    explainers: int = 2,
    effect: float = EFFECT,
    alpha: float = ALPHA,
) -> float:
    """The chance that one two-sided test finds a true difference of Cohen's d = `effect`."""
    from scipy import special

    if not (0 < effect <= 5 and 0 < alpha < 1):
        raise KgxError("The effect size must be above 0 and at most 5, and alpha between 0 and 1.")
    size = participants // _groups(design, explainers)
    if size < _FEWEST:
        return 0.0
    n = size * _EFFICIENCY
    freedom, shift = (n - 1, effect * n**0.5) if design == "within" else (2 * n - 2, effect * (n / 2) ** 0.5)
    # The square of t follows an F distribution, which covers both tails at once.
    missed = float(special.ncfdtr(1, freedom, shift**2, special.stdtrit(freedom, alpha / 2) ** 2))
    return 1.0 if math.isnan(missed) else 1 - missed  # too small to compute


def participants_needed(
    design: Design = "within",
    explainers: int = 2,
    effect: float = EFFECT,
    alpha: float = ALPHA,
    wanted: float = POWER,
) -> int:
    """The fewest participants, in all, with whom one test has the `wanted` power."""
    if not 0 < wanted < 1:
        raise KgxError("The power must be between 0 and 1.")
    groups, sizes = _groups(design, explainers), range(_FEWEST, _MOST)
    at = bisect_left(sizes, wanted, key=lambda size: power(size * groups, design, explainers, effect, alpha))
    if at == len(sizes):
        raise KgxError(f"An effect of {effect:g} would need more than {_MOST:,} participants.")
    return sizes[at] * groups


def power_sentence(
    participants: int,
    design: Design,
    explainers: int,
    effect: float = EFFECT,
    alpha: float = ALPHA,
    wanted: float = POWER,
) -> str:
    chance = power(participants, design, explainers, effect, alpha)
    needed = participants_needed(design, explainers, effect, alpha, wanted)
    return f"Power to find d = {effect:g} in one test: {chance:.0%}; {wanted:.0%} takes {needed:,} people."


def levels(alpha: float, tests: int) -> dict[str, float]:
    """The significance level of one test, and the strictest that Holm's correction uses, by their names."""
    return {"one test": alpha} | (
        {f"{tests} tests with Holm's correction": alpha / tests} if tests > 1 else {}
    )


def power_chart(
    design: Design = "within",
    explainers: int = 2,
    effect: float = EFFECT,
    alpha: float = ALPHA,
    wanted: float = POWER,
    tests: int = 1,
    planned: int | None = None,
) -> go.Figure:
    """Power against the number of participants, with a line at the number `planned`."""
    block, needed = (
        _groups(design, explainers),
        participants_needed(design, explainers, effect, alpha / tests, wanted),
    )
    most = round(1.25 * max(needed, planned or 0))
    sizes = range(_FEWEST * block, most + block, block * max(most // block // _CURVE_POINTS, 1))
    curves = {
        name: [power(n, design, explainers, effect, at) for n in sizes]
        for name, at in levels(alpha, tests).items()
    }
    return power_curves(sizes, curves, wanted, planned)


def _groups(design: Design, explainers: int) -> int:
    return 1 if design == "within" else explainers
