"""The stages of the pipeline:

    dataset → Fit → Recommend → Explain → Measure
                        ↳ Accuracy    ↳ Faithfulness

Re-ranking adds two between Recommend and Explain: see `reranking.py`.

A stage's inputs are its fields that are stages, and its `parameters` are all else that its result depends on.
The cache key, the order of work and what travels to a worker all follow from those two.
"""

from __future__ import annotations

import logging
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from kgx import progress
from kgx.core.algorithm import Algorithm
from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.core.explanation import Explanation, decode, encode
from kgx.core.lists import Lists
from kgx.core.measurements import Measurements
from kgx.io.loading import load
from kgx.io.settings import DataSettings
from kgx.metrics.base import Case, Metric, MetricSettings, Row, as_measurements, measure_list
from kgx.metrics.faithfulness import FAITHFULNESS, measure_faithfulness
from kgx.pipeline.components import Component
from kgx.recommenders.accuracy import accuracy
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.storage.files import content_digest, unchanged
from kgx.storage.fingerprint import fingerprint

T = TypeVar("T")

UNTIMED = "KGX_UNTIMED"  # snapshots set this environment variable, since no two fits take the same time

_log = logging.getLogger("kgx")


@dataclass(eq=False)
class Data:
    """A dataset that is read when first asked for. A worker is sent this, and reads its own copy."""

    source: str
    settings: DataSettings
    seed: int
    _dataset: Dataset | None = field(default=None, init=False, repr=False)

    @property
    def dataset(self) -> Dataset:
        # Not a cached_property, whose one lock on Python 3.11 would make every visitor wait for one reading.
        if self._dataset is None:
            self._dataset = load(self.source, self.settings, self.seed)
        return self._dataset

    def __reduce__(self) -> tuple[object, ...]:
        return Data, (self.source, self.settings, self.seed)


@dataclass(frozen=True, eq=False)
class Stage(ABC, Generic[T]):
    """One step of the work. Its result is computed once, and then read from memory or from the disk."""

    folder: ClassVar[str]  # of its results in the cache
    version: ClassVar[int] = 1  # raise it when results change, so that cached ones are not reused

    data: Data

    @property
    @abstractmethod
    def title(self) -> str:
        """What it does, such as "training BPR"."""

    @abstractmethod
    def parameters(self) -> tuple[object, ...]:
        """All that the result depends on, besides the inputs."""

    @abstractmethod
    def compute(self) -> Record:
        """Do the work, and return what the cache is to hold."""

    @abstractmethod
    def load(self, record: Record) -> T:
        """The result, from what `compute` returned now or earlier."""

    @property
    def is_task(self) -> bool:
        """Whether it is scheduled by itself. If not, it runs as part of whatever reads it."""
        return True

    @property
    def is_slow(self) -> bool:
        """Whether it trains a model for seconds or longer."""
        return False

    def inputs(self) -> list[Stage[Any]]:
        return [value for one in fields(self) if isinstance(value := getattr(self, one.name), Stage)]

    @property
    def key(self) -> str:
        """Names the result in the cache. Stages with equal keys are the same work."""
        if "_key" not in vars(self):  # by hand, as `Data.dataset` is
            keys = [stage.key for stage in self.inputs()]
            vars(self)["_key"] = fingerprint(type(self).__name__, self.version, keys, *self.parameters())
        return str(vars(self)["_key"])

    def needs(self) -> list[Stage[Any]]:
        """The tasks whose results it reads."""
        return [need for stage in self.inputs() for need in ([stage] if stage.is_task else stage.needs())]

    def is_stored(self) -> bool:
        """Whether the result can be had without running a task."""
        return cache.contains(self.folder, self.key) if self.is_task else not self.missing()

    def missing(self) -> list[Stage[Any]]:
        """The tasks that must run before it, in an order in which they can."""
        unstored = (need for need in self.needs() if not need.is_stored())
        return list({task.key: task for need in unstored for task in (*need.missing(), need)}.values())

    def result(self) -> T:
        return cache.remember("results", self.key, lambda: self.load(self.record()))

    def record(self) -> Record:
        return cache.stored(self.folder, self.key, self.compute) if self.is_task else self.compute()

    def moved(self, data: Data, move: Callable[[Path], Path]) -> Self:
        """The same work on another copy of the data, with every other file where `move` puts it."""
        changes: dict[str, Any] = {"data": data}
        for one in fields(self):
            if isinstance(value := getattr(self, one.name), Stage):
                changes[one.name] = value.moved(data, move)
            elif isinstance(value, Component):
                changes[one.name] = value.with_paths(move)
        return replace(self, **changes)


@dataclass(frozen=True, eq=False)
class Fit(Stage[Any]):
    """A recommender or an explainer, with what it learnt."""

    folder = "models"

    component: Component
    recommender: Fit | None = None  # for an explainer that asks it

    @property
    def title(self) -> str:
        return f"{'reading' if self.component.is_file else 'training'} {self.component.title}"

    @property
    def is_task(self) -> bool:
        return self.component.kind.learns()

    @property
    def is_slow(self) -> bool:
        return self.is_task and self.component.kind.is_slow

    def unfitted(self) -> Algorithm[Any]:
        return self.component.kind(self.data.dataset, self.component.settings, self.data.seed)

    def parameters(self) -> tuple[object, ...]:
        component, asked = self.component, self.recommender and self.recommender.component.settings
        return (component.code, component.kind.version, asked, self._digests, *self.unfitted().fit_inputs())

    @cached_property
    def _digests(self) -> list[str]:
        return list(map(content_digest, self.component.files()))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Fail if one of its files changes during the block: the cache would keep a wrong result."""
        with ExitStack() as stack:
            for file, digest in zip(self.component.files(), self._digests, strict=True):
                stack.enter_context(unchanged(file, digest))
            yield

    def compute(self) -> Record:
        if not self.is_task:
            return {"fit_seconds": 0.0}
        model = self._connected()
        progress.report(f"Fitting {self.component.title}", 0)
        started = time.perf_counter()
        with self.reading():
            learnt = cache.storable(model.fit(), f"{type(model).__name__}.fit")
        return learnt if os.environ.get(UNTIMED) else {"fit_seconds": time.perf_counter() - started, **learnt}

    def load(self, record: Record) -> Algorithm[Any]:
        model = self._connected()
        model.learnt = record
        return model

    def result(self) -> Any:
        # Models that differ only in settings that the fit ignores share its arrays. Equal data under other
        # labels is another dataset object, and so gets another model.
        model: Any = (self.key, repr(self.component.settings), self.data.dataset, self.component.kind)
        return cache.remember(
            "models", model, lambda: self.load(cache.remember("models", self.key, self.record))
        )

    def _connected(self) -> Algorithm[Any]:
        model: Any = self.unfitted()
        if self.recommender:
            model.recommender = self.recommender.result()
        return model  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Recommend(Stage[Lists]):
    """The ranked lists of all users, or of some."""

    folder = "lists"

    model: Fit
    depth: int
    users: Ints | None = None

    @property
    def title(self) -> str:
        return f"ranking with {self.model.component.title}"

    def parameters(self) -> tuple[object, ...]:
        return (
            self.data.dataset.interactions_fingerprint,
            self.model.component.settings,
            self.depth,
            self.users,
        )

    def compute(self) -> Record:
        if self.users is not None and (everyone := replace(self, users=None)).is_stored():
            return vars(everyone.result().part(users=self.users))
        task = f"Ranking with {self.model.component.title}"
        with self.model.reading():
            return dict(vars(self.model.result().recommend(self.users, self.depth, task)))

    def load(self, record: Record) -> Lists:
        for note in record["notes"]:  # each once, and not again for each user
            cache.remember("results", (self.data.source, note), partial(_log.warning, note))
        return Lists(**record)


@dataclass(frozen=True, eq=False)
class Accuracy(Stage[Measurements]):
    """Accuracy at `k`. It covers no user if the lists are shorter than that, or were made for another split."""

    lists: Recommend
    k: int

    @property
    def title(self) -> str:
        return f"judging {self.lists.model.component.title}"

    @property
    def is_task(self) -> bool:
        return False

    def parameters(self) -> tuple[object, ...]:
        return (self.k,)

    def compute(self) -> Record:
        return self.among(None).to_record()

    def among(self, users: Ints | None) -> Measurements:
        """The accuracy of these users' lists, or of all."""
        lists, dataset = self.lists.result().part(users=users), self.data.dataset
        if lists.deepest_cutoff is not None and self.k > lists.deepest_cutoff:
            lists = lists.part(users=lists.users[:0])
        # A file of explanations keeps its validation items, to be shown as it was made.
        lists = lists.without(dataset.validation)
        return accuracy(lists, dataset.train, dataset.test, self.k)

    def load(self, record: Record) -> Measurements:
        return Measurements.from_record(record)


@dataclass(frozen=True, eq=False)
class Explain(Stage[list[list[Explanation]]]):
    """The explanations of the top `k` of each list."""

    folder = "explanations"
    version = 2

    lists: Recommend
    explainer: Fit
    k: int

    @property
    def title(self) -> str:
        return f"explaining {self.lists.model.component.title} with {self.explainer.component.title}"

    @property
    def is_task(self) -> bool:
        return False  # it is cached as it is read

    def parameters(self) -> tuple[object, ...]:
        return (self.data.dataset.fingerprint, self.explainer.component.settings, self.k)

    def __iter__(self) -> Iterator[list[Explanation]]:
        """One list's explanations at a time, so that any number of users fits in memory."""
        lists, task = self.lists.result(), self.title[0].upper() + self.title[1:]
        if record := cache.read(self.folder, self.key):
            for row, line in enumerate(record["lines"].tobytes().splitlines()):
                progress.report(task, row / len(lists.users))
                yield decode(line)
            return
        explainer, train, lines = self.explainer.result(), self.data.dataset.train, []
        with self.explainer.reading():
            for row, user in enumerate(lists.users.tolist()):
                progress.report(task, row / len(lists.users))
                found = explainer.explain(train.history(user), lists.top(row, self.k))
                if not explainer.is_quick:
                    lines.append(encode(found))
                yield found
        if lines:
            cache.write(self.folder, self.key, {"lines": np.frombuffer(b"\n".join(lines), np.uint8)})

    def compute(self) -> Record:
        return {"lists": list(self)}

    def load(self, record: Record) -> list[list[Explanation]]:
        return list(record["lists"])


@lru_cache(maxsize=8192)
def _row_of(*_key: Hashable) -> list[Row]:
    """Where a user's values are kept. A moved slider changes few users' paths, and only those are measured."""
    return []


@dataclass(frozen=True, eq=False)
class _UserByUser(Stage[Measurements]):
    """Metrics of each explained list."""

    folder = "quality"

    explanations: Explain
    settings: MetricSettings

    def parameters(self) -> tuple[object, ...]:
        # The lists already say who is measured, so a sample of everyone is the same as none.
        return (self.settings.model_dump(exclude={"sample"}),)

    def measure(
        self, names: Iterable[str], values: Callable[[Case], Mapping[str, float]], *inputs: object
    ) -> Measurements:
        """`values` for each user. `inputs` are all that these depend on, besides the parameters and the paths."""
        dataset, users, k = self.data.dataset, self.explanations.lists.result().users, self.explanations.k
        judged = np.isin(users, self.explanations.explainer.result().users()).tolist()
        kind, rows = fingerprint(type(self).__name__, dataset.fingerprint, k, *self.parameters(), *inputs), []
        for user, is_judged, found in zip(users.tolist(), judged, self.explanations, strict=True):
            if is_judged:
                if not (kept := _row_of(kind, user, *[(one.item, one.paths) for one in found])):
                    case = Case.of(dataset, self.settings, dataset.train.history(user), found)
                    kept.append(Row.of(case, values(case), k))
                rows.append(kept[0])
        return as_measurements(rows, k, names)

    def load(self, record: Record) -> Measurements:
        if record["note"]:
            _log.warning(record["note"])
        return Measurements.from_record(record)


@dataclass(frozen=True, eq=False)
class Measure(_UserByUser):
    """Every explanation metric, for each user."""

    metrics: dict[str, Metric]
    code: str  # the fingerprint of the metrics' functions

    @property
    def title(self) -> str:
        return self.explanations.title

    def parameters(self) -> tuple[object, ...]:
        stored = self.data.dataset.graph.as_stored if self.settings.follows_hopwise else ()
        return (*super().parameters(), self.code, *stored)

    def compute(self) -> Record:
        unknown = self.explanations.explainer.result().unknown_attributes()
        measure = partial(measure_list, self.metrics, graph_applies=not unknown)
        # A user's own metric may read an explanation's score too.
        reads_paths_only = all(one.compute.__module__.startswith("kgx.") for one in self.metrics.values())
        found = self.measure(self.metrics, measure, bool(unknown), reads_paths_only or self.key)
        if unknown:
            needing = ", ".join(name for name, metric in self.metrics.items() if metric.needs_graph)
            lacking = f"Attributes of these explanations that are not in the graph: {len(unknown):,}"
            found = replace(found, note=f"{lacking}, such as {unknown[0]!r}. So {needing} are n/a.")
        return found.to_record()


@dataclass(frozen=True, eq=False)
class Faithfulness(_UserByUser):
    """What happens to each item without the history that its explanation cites. The model is asked again."""

    version = 2

    model: Fit

    @property
    def title(self) -> str:
        return self.explanations.title.replace("explaining", "probing", 1)

    def parameters(self) -> tuple[object, ...]:
        return (*super().parameters(), self.data.seed)

    def compute(self) -> Record:
        probe = partial(measure_faithfulness, self.model.result(), seed=self.data.seed)
        return self.measure(FAITHFULNESS, probe, self.model.key, self.model.component.settings).to_record()
