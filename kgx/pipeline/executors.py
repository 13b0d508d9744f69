"""Where tasks run on this machine. A finished task's result is in the cache."""

from __future__ import annotations

import logging
import os
import signal
from collections.abc import Callable
from typing import Any, Protocol

from kgx.experiments.recipe import Recipe
from kgx.pipeline.stages import Task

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
    """Loky's processes, because the standard library's would run an unguarded script's top level again.

    Each has an executor of its own, so that a crash fails only the task that caused it.
    """

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._all: list[Any] = []
        self._idle: list[Any] = []

    def start(self, task: Task) -> tuple[Pending, Callable[[], str | None]]:
        executor = self._idle.pop() if self._idle else self._another()
        future = executor.submit(Recipe.of(task).follow)

        def finish() -> str | None:
            if future.exception():  # a task returns its own failures, so this is the process's
                return "A process ended suddenly, perhaps for lack of memory. Try again, or with --jobs 1."
            self._idle.append(executor)
            return future.result()  # type: ignore[no-any-return]

        return future, finish

    def close(self) -> None:
        for executor in self._all:
            executor.shutdown(kill_workers=True)

    def _another(self) -> Any:
        import loky

        threads = str(max(loky.cpu_count() // self.slots, 1))
        limits = {name: os.environ.get(name, threads) for name in _THREAD_LIMITS}
        limits["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"  # it would take importing torch for a leak, and restart
        self._all.append(loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env=limits, initializer=_quieten))
        return self._all[-1]


def _quieten() -> None:
    logging.disable(logging.WARNING)  # the parent repeats each note as it reads the result
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # and it is the one to answer Ctrl-C
