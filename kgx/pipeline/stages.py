"""The stages that lead from a dataset to explanations: Fit → Recommend → Explain.

`reranking.py` puts two more between the last two, and `measuring.py` has those that measure the results.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kgx import progress
from kgx.core.algorithm import Algorithm
from kgx.core.arrays import Ints
from kgx.core.explanation import Explanation, decode, encode
from kgx.core.lists import Lists
from kgx.pipeline.components import Component
from kgx.pipeline.stage import Stage
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.storage.files import content_digest, unchanged

UNTIMED = "KGX_UNTIMED"  # snapshots set this environment variable, since no two fits take the same time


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
        model.load_libraries()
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
        for note in record["notes"]:
            self.data.warn_once(note)
        return Lists(**record)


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
        lists, task = self.lists.result(), self.progress_title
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
