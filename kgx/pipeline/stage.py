"""What every stage of the pipeline has: inputs, a cache key, and a result that is computed once.

A stage's inputs are its fields that are stages, and its `parameters` are all else that its result depends on.
The cache key, the order of work and what travels to a worker all follow from those two.
"""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from kgx.core.dataset import Dataset
from kgx.io.loading import load
from kgx.io.settings import DataSettings
from kgx.pipeline.components import Component
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.storage.fingerprint import fingerprint

T = TypeVar("T")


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

    def warn_once(self, note: str) -> None:
        """Log a note about this dataset, and not again for each user."""
        cache.remember("results", (self.source, note), lambda: logging.getLogger("kgx").warning(note))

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

    @property
    def progress_title(self) -> str:
        """`title` as the start of a line."""
        return self.title[0].upper() + self.title[1:]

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
