"""Long work in the background, shared by all who ask for the same thing."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

from kgx import progress
from kgx.errors import Cancelled

T = TypeVar("T")

_KEPT_SECONDS = 600  # how long a result waits for a visitor who went elsewhere
_PACE_SECONDS = 3


class Job(Generic[T]):
    def __init__(self, key: Hashable, work: Callable[[], T]) -> None:
        self.key = key
        self.future: Future[T] = Future()
        self.task, self.fraction = "", 0.0
        self.visitors: set[str] = set()
        self.ended = float("inf")
        self._work = work
        self._begun = (time.monotonic(), 0.0)  # when this task was first heard of, and its fraction then

    def run(self) -> None:
        try:
            with progress.listening(self._note):
                self.future.set_result(self._work())
        except BaseException as error:  # whoever collects the result meets it
            self.future.set_exception(error)
        self.ended = time.monotonic()

    @property
    def seconds_left(self) -> float | None:
        """Of the present task, at its pace so far; None until that is known."""
        seconds, gained = time.monotonic() - self._begun[0], self.fraction - self._begun[1]
        return seconds * (1 - self.fraction) / gained if seconds > _PACE_SECONDS and gained > 0 else None

    def _note(self, task: str, fraction: float) -> None:
        if not self.visitors:
            raise Cancelled
        if task != self.task or fraction < self.fraction:
            self._begun = (time.monotonic(), fraction)
        self.task, self.fraction = task, fraction


_jobs: dict[Hashable, Job[Any]] = {}
_lock = threading.Lock()


def join(key: Hashable, work: Callable[[], T], visitor: str) -> Job[T]:
    """The job for `key`, started now unless it is already there."""
    with _lock:
        for forgotten in [job for job in _jobs.values() if time.monotonic() - job.ended > _KEPT_SECONDS]:
            del _jobs[forgotten.key]
        job = _jobs.get(key)
        # A finished job's result is only for those who waited for it: the data may have changed since.
        if job is None or (job.future.done() and visitor not in job.visitors):
            job = _jobs[key] = Job(key, work)
            job.visitors.add(visitor)
            threading.Thread(target=job.run, daemon=True).start()
        job.visitors.add(visitor)
        return job


def give_up(key: Hashable, visitor: str) -> None:
    """`leave`, for one who kept only the key."""
    if job := _jobs.get(key):
        leave(job, visitor)


def leave(job: Job[Any], visitor: str) -> None:
    """Stop waiting. Work that nobody waits for is cancelled at its next report."""
    with _lock:
        job.visitors.discard(visitor)
        if not job.visitors and _jobs.get(job.key) is job:
            del _jobs[job.key]
