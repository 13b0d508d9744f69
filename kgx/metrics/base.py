"""What an explanation metric is, and what it is given."""

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from kgx.core.dataset import Dataset
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.explainers.qualities import SMOOTHING, history_recency
from kgx.settings import Settings


class MetricSettings(Settings):
    smoothing: float = Field(
        SMOOTHING, gt=0, le=1, description="The weight of each new value in LIR's and SEP's average."
    )
    random_draws: int = Field(
        1, ge=1, le=100, description="Random removals that faithfulness averages for each item."
    )
    sample: int = Field(0, ge=0, description="Measure only this many users, drawn at random; 0 takes all.")


def mean(values: Iterable[float]) -> float:
    """The mean of the values that are defined, or NaN."""
    defined = [value for value in values if not math.isnan(value)]
    return sum(defined) / len(defined) if defined else math.nan


@dataclass(frozen=True, eq=False)
class Case:
    """One user's explained list, which is never empty."""

    dataset: Dataset
    settings: MetricSettings
    history: History
    explanations: Sequence[Explanation]

    @cached_property
    def recency(self) -> dict[int, float]:
        """By history item; empty if recency is undefined for this user."""
        values = history_recency(self.history, self.settings.smoothing)
        defined = ~np.isnan(values)
        return dict(zip(self.history.items[defined].tolist(), values[defined].tolist(), strict=True))


@dataclass(frozen=True)
class Metric:
    title: str
    definition: str  # shown beside the number, since other tools give these names other meanings
    compute: Callable[[Case], float]  # NaN where it is undefined
    needs_graph: bool


def metric(title: str, *, needs_graph: bool = False) -> Callable[[Callable[[Case], float]], Metric]:
    """Make a metric of a function. Its docstring is the definition."""
    return lambda compute: Metric(
        title, " ".join((inspect.getdoc(compute) or "").split()), compute, needs_graph
    )
