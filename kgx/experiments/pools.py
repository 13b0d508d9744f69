"""Where tasks run on this machine. A finished task's result is in the cache."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from typing import Protocol

from kgx.experiments.recipe import Recipe
from kgx.experiments.tasks import Task, failure_text

_MOST_PROCESSES = 4  # each holds its own copy of the data and of torch
_IDLE_SECONDS = 60  # after which a process ends, so that none outlives a killed parent for long
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Pending(Protocol):
    def done(self) -> bool: ...


class Pool(Protocol):
    @property
    def slots(self) -> int:
        """How many tasks it can run at once, just now."""

    def start(self, task: Task) -> tuple[Pending, Callable[[], str | None]]:
        """Begin a task. Once that is done, the function brings its result into the cache or says why not."""

    def close(self) -> None:
        """Stop whatever still runs."""


def default_processes() -> int:
    import loky

    return int(min(loky.cpu_count(), _MOST_PROCESSES))


class Processes:
    """Loky's processes, because the standard library's would run an unguarded script's top level again."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._open()

    def _open(self) -> None:
        import loky

        threads = str(max(loky.cpu_count() // self.slots, 1))
        self._executor = loky.ProcessPoolExecutor(
            self.slots,
            timeout=_IDLE_SECONDS,
            env={name: os.environ.get(name, threads) for name in _THREAD_LIMITS},
            initializer=logging.disable,  # the parent repeats each note as it reads the result
            initargs=(logging.WARNING,),
        )

    def start(self, task: Task) -> tuple[Pending, Callable[[], str | None]]:
        import loky

        try:
            future = self._executor.submit(Recipe.of(task).follow)
        except loky.BrokenProcessPool:  # an earlier task took its process down
            self.close()
            self._open()
            return self.start(task)

        def finish() -> str | None:
            error = future.exception()
            if isinstance(error, loky.BrokenProcessPool):
                return "A process ended suddenly, perhaps for lack of memory. Try again, or with --jobs 1."
            return failure_text(error) if error else future.result()

        return future, finish

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
