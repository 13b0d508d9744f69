"""The interface of an executor, which runs stages elsewhere, and the executor for this machine's cores."""

from __future__ import annotations

import logging
import os
import pickle
import signal
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from kgx.errors import KgxError, Message, Remedy, failure_text
from kgx.pipeline.stage import Stage

_MOST_PROCESSES = 4  # each holds its own copy of the data and of torch
_IDLE_SECONDS = 60  # after which a process ends, so that none outlives a killed parent for long
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ONE_JOB = Remedy("argument", "jobs", 1)


class Running(NamedTuple):
    """A stage that was submitted."""

    future: Any
    finish: Callable[[], str | None]  # once the future is done: puts the result in the cache, or says why not


class Executor(Protocol):
    @property
    def slots(self) -> int:
        """How many stages it can run at once, just now."""

    def submit(self, stage: Stage[Any]) -> Running: ...

    def close(self) -> None:
        """Stop whatever still runs."""


def packed(stage: Stage[Any]) -> bytes:
    """The stage for another process. Classes from a notebook or a plug-in file travel with their code."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(stage))
    except (TypeError, pickle.PicklingError) as error:
        raise KgxError(
            f"A plug-in can't be sent to another process ({error}). Run with ", _ONE_JOB, "."
        ) from None


def run_packed(
    content: bytes, prepare: Callable[[Stage[Any]], Stage[Any]] = lambda stage: stage
) -> str | None:
    """In a worker: run the stage, which leaves its result in the cache. Returns what went wrong, if anything."""
    try:
        prepare(pickle.loads(content)).result()
    except Exception as error:
        return failure_text(error)
    return None


def default_processes() -> int:
    import loky

    return int(min(loky.cpu_count(), _MOST_PROCESSES))


class Processes:
    """Loky's processes, because the standard library's would run an unguarded script's top level again.

    Each is a pool of its own, so that a crash fails only the stage that caused it.
    """

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._all: list[Any] = []
        self._idle: list[Any] = []

    def submit(self, stage: Stage[Any]) -> Running:
        pool = self._idle.pop() if self._idle else self._another()
        future = pool.submit(run_packed, packed(stage))

        def finish() -> str | None:
            if future.exception():  # a stage returns its own failures, so this is the process's
                return Message(
                    "A process ended suddenly, perhaps for lack of memory. Try again, or with ", _ONE_JOB, "."
                )
            self._idle.append(pool)
            return future.result()  # type: ignore[no-any-return]

        return Running(future, finish)

    def close(self) -> None:
        for pool in self._all:
            pool.shutdown(kill_workers=True)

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
