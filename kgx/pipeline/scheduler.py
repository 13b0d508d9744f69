"""Working through an experiment's tasks: each once, in an order that fills the table early."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

from kgx import progress
from kgx.errors import Cancelled, KgxError
from kgx.experiments.recipe import travels
from kgx.pipeline.executors import Pending, Pool, Processes, default_processes
from kgx.pipeline.stages import Action, Task, failure_text

_POLL_SECONDS = 0.03
# With less to do than this, starting processes costs more time than it saves.
_FEW_TASKS, _FEW_USER_TASKS = 8, 4000


class Run:
    """The results so far, by task key. Another thread may read them while `work` goes on."""

    def __init__(self, goals: Iterable[Task]) -> None:
        self.goals = {task.key: task for task in goals}
        self.results: dict[str, Any] = {}
        self.failures: dict[str, str] = {}

    @property
    def settled(self) -> int:
        return sum(key in self.results or key in self.failures for key in self.goals)

    @property
    def is_over(self) -> bool:
        return self.settled == len(self.goals)

    def work(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        """Do what is left. A task that fails takes with it only those that need it."""
        if jobs is not None and jobs < 1:
            raise KgxError(f"The number of jobs must be at least 1; it is {jobs}.")
        for task in self.goals.values():
            if task.key not in self.results and task.is_stored():
                self._do_here(task)
        queue = _Queue(self)
        if not queue.waiting:
            return
        if pool := _pool_for(list(queue.waiting.values()), jobs, scheduler):
            with closing(pool):
                self._work_in(pool, queue)
        while ready := queue.take(trains_first=False):
            self._do_here(ready, queue.progress)

    def _work_in(self, pool: Pool, queue: _Queue) -> None:
        running: dict[Task, tuple[Pending, Callable[[], str | None]]] = {}
        while queue.waiting or running:
            for task in [task for task, (pending, _) in running.items() if pending.done()]:
                if failure := running.pop(task)[1]():
                    self.failures[task.key] = failure
                elif task.key in self.goals:
                    self._do_here(task)  # now only a read of the cache
                else:
                    self.results[task.key] = None
            slots = pool.slots
            while len(running) < slots:
                # Half the slots start the long trainings, while the others fill in cells.
                training = sum(task.step.action is Action.FIT for task in running)
                if not (ready := queue.take(trains_first=2 * training + 1 < slots)):
                    break
                running[ready] = pool.start(ready)
            titles = [task.title for task in running] or ["waiting for a worker"]
            queue.progress(", ".join(titles[:2]) + (f" and {len(titles) - 2} more" if titles[2:] else ""), 0)
            time.sleep(_POLL_SECONDS)

    def _do_here(self, task: Task, tell: progress.Listener = lambda *_: None) -> None:
        tell(task.title, 0)
        try:
            with progress.relayed(lambda _, fraction: tell(task.title, fraction)):
                self.results[task.key] = task.step.perform(task.workspace)
        except Cancelled:
            raise
        except Exception as error:
            self.failures[task.key] = failure_text(error)


class _Queue:
    """The tasks still to start: a run's goals, and whatever they need that the cache lacks."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.waiting: dict[str, Task] = {}
        self._needs: dict[str, list[str]] = {}
        for task in run.goals.values():
            self._add(task)

    def _add(self, task: Task) -> None:
        if task.key in self._needs or task.key in self._run.results or task.key in self._run.failures:
            return
        needs = [need for need in task.needs() if not need.is_stored()]
        for need in needs:
            self._add(need)
        self.waiting[task.key], self._needs[task.key] = task, [need.key for need in needs]

    def take(self, trains_first: bool) -> Task | None:
        """The next task that can start. Those whose needs failed are given up, for the same reason."""
        results, failures, ready = self._run.results, self._run.failures, []
        for key, task in list(self.waiting.items()):
            if reasons := [failures[need] for need in self._needs[key] if need in failures]:
                failures[key] = reasons[0]
                del self.waiting[key]
            elif all(need in results for need in self._needs[key]):
                ready.append(task)
        if not ready:
            return None
        return self.waiting.pop(
            min(ready, key=lambda task: (task.step.action is Action.FIT) != trains_first).key
        )

    def progress(self, doing: str, fraction: float) -> None:
        done = sum(key in self._run.results or key in self._run.failures for key in self._needs)
        progress.report(f"{done} of {len(self._needs)} done; {doing}", (done + fraction) / len(self._needs))


def _pool_for(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Pool | None:
    """None if the tasks are to run in this thread."""
    if scheduler:
        from kgx.pipeline.cluster import Cluster

        return Cluster(scheduler)
    if not travels(name for task in tasks for name in (task.step.recommender, task.step.explainer)):
        return None
    if jobs is None:
        users = len(tasks[0].workspace.dataset.users)
        jobs = 1 if len(tasks) <= _FEW_TASKS or len(tasks) * users < _FEW_USER_TASKS else default_processes()
    return Processes(jobs) if jobs > 1 else None
