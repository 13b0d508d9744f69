"""Running many stages: each task once, after those that it needs, here or on an executor."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from kgx import progress
from kgx.errors import Cancelled, KgxError, failure_text
from kgx.pipeline.executors import Executor, Processes, Running, default_processes
from kgx.pipeline.stage import Stage

_POLL_SECONDS = 0.03
# With less to do than this, starting processes costs more time than it saves.
_FEW_TASKS, _FEW_USER_TASKS = 8, 4000


class Scheduler:
    """The goals' results and failures so far, by key. Another thread may read them while `run` goes on."""

    def __init__(self, goals: Iterable[Stage[Any]]) -> None:
        self.goals = {stage.key: stage for stage in goals}
        self.results: dict[str, Any] = {}
        self.failures: dict[str, str] = {}

    @property
    def settled(self) -> int:
        """How many goals have finished or failed."""
        return sum(key in self.results or key in self.failures for key in self.goals)

    @property
    def is_over(self) -> bool:
        return self.settled == len(self.goals)

    def missing(self) -> list[Stage[Any]]:
        """What is still to run, with each stage after those that it needs."""
        goals = [goal for key, goal in self.goals.items() if key not in self.results]
        stages = {
            stage.key: stage for goal in goals if not goal.is_stored() for stage in (*goal.missing(), goal)
        }
        return [stage for key, stage in stages.items() if key not in self.failures]

    def run(self, jobs: int | None = None, cluster: str | None = None) -> Scheduler:
        """Do what is left, in up to `jobs` processes or on the Dask cluster at this address.

        A stage that fails takes with it only those that need it.
        """
        if jobs is not None and jobs < 1:
            raise KgxError(f"The number of jobs must be at least 1; it is {jobs}.")
        queue = _Queue(self)
        for key, goal in self.goals.items():
            if key not in queue.waiting and key not in self.results and key not in self.failures:
                self._run_here(goal)  # only a read of the cache
        if executor := _executor_for(
            [stage for stage in queue.waiting.values() if stage.is_task], jobs, cluster
        ):
            with closing(executor):
                self._run_on(executor, queue)
        while ready := queue.take(slow_first=False):
            self._run_here(ready, queue.report)
        return self

    def check(self) -> Scheduler:
        """Itself, unless something failed."""
        if self.failures:
            raise KgxError(next(iter(self.failures.values())))
        return self

    def _run_on(self, executor: Executor, queue: _Queue) -> None:
        running: dict[Stage[Any], Running] = {}
        while queue.waiting or running:
            for stage in [stage for stage, task in running.items() if task.future.done()]:
                if failure := running.pop(stage).finish():
                    self.failures[stage.key] = failure
                elif stage.key in self.goals:
                    self._run_here(stage)  # only a read of the cache
                else:
                    self.results[stage.key] = None
            slots = executor.slots
            while len(running) < slots:
                # Half the slots start the long trainings, while the others fill in cells.
                if not (ready := queue.take(slow_first=2 * sum(one.is_slow for one in running) + 1 < slots)):
                    break
                if ready.is_task:
                    running[ready] = executor.submit(ready)
                else:
                    self._run_here(ready)
            titles = [stage.title for stage in running] or ["waiting for a worker"]
            queue.report(", ".join(titles[:2]) + (f" and {len(titles) - 2} more" if titles[2:] else ""), 0)
            time.sleep(_POLL_SECONDS)

    def _run_here(self, stage: Stage[Any], report: progress.Listener = lambda *_: None) -> None:
        report(stage.title, 0)
        try:
            with progress.relayed(lambda _, fraction: report(stage.title, fraction)):
                result = stage.result()
            self.results[stage.key] = result if stage.key in self.goals else None  # a model may leave memory
        except Cancelled:
            raise
        except Exception as error:
            self.failures[stage.key] = failure_text(error)


class _Queue:
    """The stages that are still to start."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._results, self._failures = scheduler.results, scheduler.failures
        self.waiting = {stage.key: stage for stage in scheduler.missing()}
        self._needs = {
            key: [
                need.key for need in stage.needs() if need.key in self.waiting or need.key in self._failures
            ]
            for key, stage in self.waiting.items()
        }

    def take(self, slow_first: bool) -> Stage[Any] | None:
        """The next stage that can start. Those whose needs failed are given up, for the same reason."""
        ready = []
        for key, stage in list(self.waiting.items()):
            if reasons := [self._failures[need] for need in self._needs[key] if need in self._failures]:
                self._failures[key] = reasons[0]
                del self.waiting[key]
            elif all(need in self._results for need in self._needs[key]):
                ready.append(stage)
        return (
            self.waiting.pop(min(ready, key=lambda stage: stage.is_slow != slow_first).key) if ready else None
        )

    def report(self, doing: str, fraction: float) -> None:
        done, total = (
            sum(key in self._results or key in self._failures for key in self._needs),
            len(self._needs),
        )
        progress.report(f"{done} of {total} done; {doing}", (done + fraction) / total)


def _executor_for(tasks: list[Stage[Any]], jobs: int | None, cluster: str | None) -> Executor | None:
    """None if the tasks are to run in this thread."""
    if not tasks:
        return None
    if cluster:
        from kgx.pipeline.cluster import Cluster

        return Cluster(cluster)
    if jobs is None:
        user_tasks = len(tasks) * len(tasks[0].data.dataset.users)
        jobs = 1 if len(tasks) <= _FEW_TASKS or user_tasks < _FEW_USER_TASKS else default_processes()
    return Processes(jobs) if jobs > 1 else None
