"""What an explanation metric is, what it is given, and measuring many users with it."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from kgx.core.dataset import Dataset
from kgx.core.explanation import Explanation, Path
from kgx.core.interactions import History
from kgx.core.measurements import NONE, Measurements
from kgx.explainers.qualities import SMOOTHING, history_recency
from kgx.settings import Presets, Settings
from kgx.storage.fingerprint import note_definition

# Whose definition a metric follows.
OWN, ZANON, HOPWISE = "kgx", "Zanon et al.", "hopwise 0.9.1"


class MetricSettings(Settings):
    presets: ClassVar[Presets] = {"hopwise": {"definitions": "hopwise"}}

    definitions: Literal["kgx", "hopwise"] = Field(
        "kgx", description="With hopwise, LIR, SEP and the other path metrics are those of its evaluator."
    )
    smoothing: float = Field(
        SMOOTHING, gt=0, le=1, description="The weight of each new value in LIR's and SEP's average."
    )
    random_draws: int = Field(
        1, ge=1, le=100, description="Random removals that faithfulness averages for each item."
    )
    sample: int = Field(0, ge=0, description="Measure only this many users, drawn at random; 0 takes all.")

    @property
    def follows_hopwise(self) -> bool:
        return self.definitions == "hopwise"

    def further_inputs(self, dataset: Dataset) -> tuple[object, ...]:
        """What these definitions read that the dataset's fingerprint does not cover, for cache keys."""
        return dataset.graph.as_stored if self.follows_hopwise else ()


def mean(values: Iterable[float]) -> float:
    """The mean of the values that are defined, or NaN."""
    defined = [value for value in values if not math.isnan(value)]
    return sum(defined) / len(defined) if defined else math.nan


@dataclass(frozen=True, eq=False)
class Case:
    """One user's explained list, which is never empty."""

    dataset: Dataset  #: The `Dataset` that the list was made on.
    settings: MetricSettings
    history: History  #: The user's `History`.
    explanations: Sequence[Explanation]  #: An `Explanation` for each item, best item first.
    given: Sequence[Explanation] = ()  # the same, with any paths that cite an item which the user never had

    @classmethod
    def of(
        cls, dataset: Dataset, settings: MetricSettings, history: History, found: Sequence[Explanation]
    ) -> "Case":
        return cls(
            dataset,
            settings,
            history,
            [explanation.as_measured(dataset.graph) for explanation in found],
            found,
        )

    @cached_property
    def recency(self) -> dict[int, float]:
        """By history item; empty if recency is undefined for this user."""
        values = history_recency(self.history, self.settings.smoothing)
        defined = ~np.isnan(values)
        return dict(zip(self.history.items[defined].tolist(), values[defined].tolist(), strict=True))

    @cached_property
    def one_path_each(self) -> list[Path]:
        """For each explained item, the path through its key attribute from the latest history item.

        As in hopwise, a path that starts outside the history counts if the item has no other.
        """
        pairs = zip(self.explanations, self.given or self.explanations, strict=True)
        return [self._main_path(paths) for one, given in pairs if (paths := one.paths or given.paths)]

    def _main_path(self, paths: Sequence[Path]) -> Path:
        if len(paths) == 1:
            return paths[0]
        key, relation, recency = paths[-1].key, paths[-1].edges[-1].relation, self.recency
        return max(
            (path for path in paths if path.edges[-1].relation == relation and path.key == key),
            key=lambda path: (recency.get(path.nodes[0].number, -1), path.nodes, path.edges[0].relation),
        )


@dataclass(frozen=True)
class Metric:
    title: str
    definition: str
    compute: Callable[[Case], float]  # NaN where it is undefined
    needs_graph: bool
    source: str = ""  # whose definition it follows, such as "kgx"

    @property
    def is_built_in(self) -> bool:
        return self.compute.__module__.startswith("kgx.")


def metric(
    title: str, *, needs_graph: bool = False, source: str = ""
) -> Callable[[Callable[[Case], float]], Metric]:
    """A decorator that makes a metric of a function, which takes a `Case` and returns a number or NaN.

    The function's docstring is the definition that pages show, and `source` says whose definition that is.
    With `needs_graph`, the metric is n/a for a file that names attributes which the graph lacks.
    """

    def decorate(compute: Callable[[Case], float]) -> Metric:
        note_definition(compute)
        return Metric(title, " ".join((inspect.getdoc(compute) or "").split()), compute, needs_graph, source)

    return decorate


def measure_list(metrics: Mapping[str, Metric], case: Case, graph_applies: bool = True) -> dict[str, float]:
    """One user's value of every metric. Unless `graph_applies`, those that need the graph are NaN."""
    return {
        name: one.compute(case) if case.explanations and (graph_applies or not one.needs_graph) else math.nan
        for name, one in metrics.items()
    }


class Row(NamedTuple):
    """One user's values, and the key attribute and last relation of each of their items."""

    user: int | None
    values: Mapping[str, float]
    keys: list[int]
    relations: list[int]

    @classmethod
    def of(cls, case: Case, values: Mapping[str, float], k: int) -> "Row":
        found, padding = case.explanations, [NONE] * (k - len(case.explanations))
        keys = [one.key.number if one.key else NONE for one in found]
        relations = [one.paths[-1].edges[-1].relation if one.paths else NONE for one in found]
        return cls(case.history.user, values, keys + padding, relations + padding)


def as_measurements(rows: Sequence[Row], k: int, names: Iterable[str]) -> Measurements:
    values = {name: np.array([row.values[name] for row in rows], float) for name in names}
    keys = np.array([row.keys for row in rows], np.int32).reshape(-1, k)
    relations = np.array([row.relations for row in rows], np.int32).reshape(-1, k)
    return Measurements(
        np.array([row.user for row in rows], np.int32), values, keys=keys, relations=relations
    )
