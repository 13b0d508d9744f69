"""An experiment that runs in the background while the page shows the cells that are done."""

import time

import streamlit as st

from kgx.experiments.evaluation import Evaluation
from kgx.experiments.experiment import Experiment
from kgx.pipeline import jobs
from kgx.pipeline.jobs import Job
from kgx.pipeline.measuring import Faithfulness
from kgx.pipeline.scheduler import Scheduler
from kgx.storage import cache
from kgx.storage.fingerprint import fingerprint
from kgx.ui import background, text

_LAST_CELL_PATIENCE = 1.2  # seconds; a moved slider changes one cell, and a gap there would only flicker


def so_far(experiment: Experiment) -> Evaluation:
    """Start or join the work, draw its progress and failures, and return what is finished."""
    goals = experiment.goals()
    key = fingerprint("compare", [stage.key for stage in goals])
    run = cache.remember("large", key, lambda: Scheduler(goals))
    waiting = [] if run.is_over else _follow(key, run)
    drawn = run.settled  # read first: a cell that lands in between then causes one more redraw, not none
    evaluation = Evaluation(experiment, run)
    if waiting:
        with st.container(horizontal=True, vertical_alignment="center", key="compare-status"):
            background.status(waiting, lambda: run.settled != drawn, resumes=True)
    for note in evaluation.failure_notes():
        text.notice(note, "warning")
    if evaluation.failures and not waiting:
        st.button("Try again", on_click=run.failures.clear)
    return evaluation


def _follow(key: str, run: Scheduler) -> list[Job[Scheduler]]:
    """The run's job, while it is unfinished. It is one job, since the scheduler has processes of its own."""
    trains = any(stage.is_slow for stage in run.missing())
    job = background.start(asked := Job(key, run.run, "training" if trains else "measuring", "a comparison"))
    started = time.monotonic()
    # The page waits a moment for the cells, but never for necessity, which is far slower.
    while (
        job is asked and job.wants and background.unfinished([job], 0.01) and (lacking := _lacking_cells(run))
    ):
        if time.monotonic() - started > (_LAST_CELL_PATIENCE if lacking == 1 else background.PATIENCE):
            break
    if trains and job.is_queued:  # the cells that need no training do not wait for its turn
        early = Scheduler(
            goal for goal in run.goals.values() if not any(one.is_slow for one in goal.missing())
        )
        early.results, early.failures = run.results, run.failures
        jobs.join(Job((key, "early"), early.run, "measuring"), background.client())
    if not job.future.done():
        return [job]
    background.collect(job)  # a fault in the run itself is raised here
    if not run.is_over:  # it was the job from before “Try again”
        st.rerun()
    return []


def _lacking_cells(run: Scheduler) -> int:
    goals = run.goals.items()
    return sum(not isinstance(goal, Faithfulness) and key not in run.results for key, goal in goals)
