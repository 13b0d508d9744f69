"""The app's one queue of background work. A job is shared by all who ask for its key, and stops once none does."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from kgx import progress
from kgx.errors import Cancelled, KgxError
from kgx.pipeline.stage import Stage

T = TypeVar("T")

# A job waits only for those of its own lane, so a click never waits for a training or for all users' metrics.
Lane = Literal["training", "measuring", "quick"]
AT_ONCE: dict[Lane, int] = {"training": 2, "measuring": 4, "quick": 8}
MOST_QUEUED = 100  # in each lane

_RELOAD_SECONDS = 8  # how long work outlives a browser session's connection
_REDRAW_SECONDS = 2  # how long it outlives a page that was cut short before it could ask again
_POLL_SECONDS = 0.2
_YIELD_SECONDS = 0.5  # how long a job may stand still for pages, beyond half of its time

_jobs: dict[Hashable, Job[Any]] = {}  # those that can be joined
_queued: list[Job[Any]] = []  # in order of arrival
_running: list[Job[Any]] = []
_drawing: set[int] = set()  # the threads that are drawing a page, and not waiting for a job
_changed = threading.Condition()


@dataclass(eq=False)
class Client:
    """A browser session. It wants the jobs that each page asked for when it was last drawn."""

    is_connected: Callable[[], bool]
    page: str = ""
    _lost: float = math.inf  # when it was first found disconnected

    def is_gone(self) -> bool:
        self._lost = math.inf if self.is_connected() else min(self._lost, time.monotonic())
        return time.monotonic() - self._lost > _RELOAD_SECONDS

    @contextmanager
    def drawing(self, page: str) -> Iterator[None]:
        """Give up the page's jobs that are not joined again in this block."""
        self.page, started, grace = page, time.monotonic(), _REDRAW_SECONDS
        _drawing.add(threading.get_ident())
        try:
            yield
            grace = 0
        finally:
            _drawing.discard(threading.get_ident())
            with _changed:
                for want in filter(None, (job.wants.get((self, page)) for job in _jobs.values())):
                    if want.asked < started:
                        want.until = min(want.until, time.monotonic() + grace)

    def elsewhere(self) -> list[Job[Any]]:
        """The unfinished trainings that only its other pages want."""
        with _changed:
            return [
                job
                for job in (*_running, *_queued)
                if job.lane == "training"
                and (self, self.page) not in job.wants
                and any(client is self and want.until == math.inf for (client, _), want in job.wants.items())
            ]


@dataclass
class _Want:
    asked: float
    until: float = math.inf


@dataclass(eq=False)
class Job(Generic[T]):
    """A piece of work, which starts when it is joined."""

    key: Hashable
    work: Callable[[], T]
    lane: Lane = "quick"
    title: str = ""  # such as "training BPR"
    needs: list[Job[Any]] = field(default_factory=list)  # it starts after these, and fails with them
    stays: bool = False  # whether it goes on although its page has stopped asking, as an import must

    def __post_init__(self) -> None:
        self.future: Future[T] = Future()
        self.wants: dict[tuple[Client, str], _Want] = {}  # by client and page
        self.task, self.fraction, self.pace = "", 0.0, progress.Pace()
        self._asked, self._yielded = time.monotonic(), 0.0

    @staticmethod
    def of(stage: Stage[Any], lane: Lane = "quick") -> Job[None]:
        """The job that puts a stage's result in the cache, after the tasks that it lacks."""

        def work() -> None:
            stage.result()  # not returned, since a finished job would keep a model in memory

        needs = [Job.of(task, lane) for task in stage.missing()]
        return Job(stage.key, work, "training" if stage.is_slow else lane, stage.title, needs)

    @property
    def is_queued(self) -> bool:
        return self in _queued

    @property
    def status(self) -> str:
        """What it is doing, or what it waits for."""
        with _changed:
            if not self.is_queued:
                return self.task or "Working"
            ahead = [job.title or "other work" for job in _running if job.lane == self.lane]
            place = sum(job.lane == self.lane and job.step() is job for job in _queued[: _queued.index(self)])
            title = self.title[:1].upper() + self.title[1:] or "This"
            behind = f", behind {place} more in the queue" * bool(place)
            return f"{title} waits for {' or '.join(ahead)} to end{behind}" if ahead else title

    def step(self) -> Job[Any]:
        """The first of its needs that is not done, or else itself."""
        return next((need for need in self.needs if not need.future.done()), self)

    def is_wanted(self) -> bool:
        """Whether anybody wants it. If not, it can never be joined again."""
        with _changed:
            for (client, page), want in list(self.wants.items()):
                if time.monotonic() > want.until or client.is_gone():
                    del self.wants[client, page]
            if not self.wants and _jobs.get(self.key) is self:
                del _jobs[self.key]
            return bool(self.wants)

    def _run(self) -> None:
        try:
            self._take_turn()
            self.pace.note(0)
            with progress.listening(self._note):
                self.future.set_result(self.work())
        except BaseException as error:  # whoever collects the result meets it
            if isinstance(error, Cancelled):
                self.wants = {}
                self.is_wanted()
            self.future.set_exception(error)
        with _changed:
            (_running if self in _running else _queued).remove(self)
            _changed.notify_all()

    def _take_turn(self) -> None:
        with _changed:
            while self.is_wanted():
                for need in (need for need in self.needs if need.future.done()):
                    need.future.result()
                if self in _next_in(self.lane):
                    _queued.remove(self)
                    _running.append(self)
                    return
                _changed.wait(_POLL_SECONDS)
        raise Cancelled

    def _note(self, task: str, fraction: float) -> None:
        if not self.is_wanted():
            raise Cancelled
        self.pace.note(fraction)
        self.task, self.fraction = task, fraction
        # Python runs one thread at a time, so measuring all users would halve the speed of every page.
        while self.lane == "measuring" and _drawing:
            now = time.monotonic()
            if self._yielded > _YIELD_SECONDS + (now - self._asked) / 2:
                break
            time.sleep(0.005)
            self._yielded += time.monotonic() - now


def _next_in(lane: Lane) -> list[Job[Any]]:
    """The queued jobs that may start now.

    Each page trains one model at a time: it leaves room for others, and its training times stay comparable.
    """
    going = [job for job in _running if job.lane == lane]
    for job in (job for job in _queued if job.lane == lane and job.step() is job):
        busy = {page for other in going for page, want in other.wants.items() if want.until == math.inf}
        if len(going) < AT_ONCE[lane] and not (lane == "training" and job.wants.keys() <= busy):
            going.append(job)
    return [job for job in going if job.is_queued]


def join(asked: Job[T], client: Client) -> Job[T]:
    """The job with this one's key: itself, queued now, unless there is one already."""
    with _changed:
        for finished in [job for job in _jobs.values() if job.future.done()]:
            finished.is_wanted()
        needs, job = [join(need, client) for need in asked.needs], _jobs.get(asked.key)
        # A finished job's result is only for those who waited for it: the data may have changed since.
        if job is None or (job.future.done() and all(one is not client for one, _ in job.wants)):
            if sum(job.lane == asked.lane for job in _queued) >= MOST_QUEUED:
                raise KgxError("This server has too much work waiting. Try again in a while.")
            job = _jobs[asked.key] = asked
            job.needs = needs
            _queued.append(job)
            threading.Thread(target=job._run, daemon=True).start()
        job.wants[client, client.page] = _Want(math.inf if job.stays else time.monotonic())
        return job


def wait(wanted: Iterable[Job[Any]], seconds: float) -> None:
    """Wait until these jobs are done, or for so long. A page that waits holds no job back."""
    was_drawing = _drawing & {threading.get_ident()}
    _drawing.difference_update(was_drawing)
    try:
        futures.wait([job.future for job in wanted], seconds)
    finally:
        _drawing.update(was_drawing)


def leave(left: Iterable[Job[Any]], client: Client) -> None:
    """Give up these jobs and their needs now. They stop at their next report, unless others are waiting."""
    with _changed:
        for job in (job for one in left for job in (one, *one.needs)):
            # The session before a reload is among the disconnected, and must not keep the work going.
            job.wants = {
                (other, page): want
                for (other, page), want in job.wants.items()
                if other is not client and other.is_connected()
            }
            job.is_wanted()
