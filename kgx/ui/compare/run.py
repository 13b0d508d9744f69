"""An experiment that runs in the background while the page shows the cells that are done."""

import concurrent.futures
from typing import Any

import streamlit as st

from kgx.experiments.evaluation import Evaluation
from kgx.experiments.experiment import Experiment
from kgx.pipeline import jobs
from kgx.pipeline.scheduler import Scheduler
from kgx.storage import cache
from kgx.storage.fingerprint import fingerprint
from kgx.ui import background, text

_PATIENCE = 0.35  # seconds to wait before drawing a table with gaps
_LAST_CELL_PATIENCE = 0.8  # a moved slider changes one cell, and a gap there would only flicker
_POLL = 0.4


def so_far(experiment: Experiment) -> Evaluation:
    """Start or join the work, draw its progress and failures, and return what is finished."""
    goals = experiment.goals()
    key = fingerprint("compare", [stage.key for stage in goals])
    run = cache.remember("large", key, lambda: Scheduler(goals))
    job = _follow(key, run)
    drawn = run.settled  # read first: a cell that lands in between then causes one more redraw, not none
    evaluation = Evaluation(experiment, run)
    if job or drawn < len(run.goals):
        with st.container(horizontal=True, vertical_alignment="center", key="compare-status"):
            if job:
                _progress(job, run, drawn)
                st.button("Cancel", on_click=st.session_state.update, args=({"compare.cancelled": key},))
            else:
                text.caption("Cancelled. What was finished is kept.")
                st.button("Resume", on_click=st.session_state.pop, args=("compare.cancelled", None))
    for note in evaluation.failure_notes():
        text.notice(note, "warning")
    if evaluation.failures and not job:
        st.button("Try again", on_click=run.failures.clear)
    return evaluation


def _follow(key: str, run: Scheduler) -> jobs.Job[Scheduler] | None:
    """The job while it runs. The visitor's earlier one stops, unless somebody else waits for it."""
    visitor, before = background.visitor(), st.session_state.pop("compare.job", None)
    if st.session_state.get("compare.cancelled") != key:
        st.session_state.pop("compare.cancelled", None)
    wanted = not run.is_over and "compare.cancelled" not in st.session_state
    if before and not (wanted and before.key == key):
        jobs.leave(before, visitor)
    if not wanted:
        return None
    job = jobs.join(key, run.run, visitor)
    st.session_state["compare.job"] = job
    if job is not before:
        concurrent.futures.wait([job.future], _PATIENCE)
        if run.settled == len(run.goals) - 1:
            concurrent.futures.wait([job.future], _LAST_CELL_PATIENCE)
    if job.future.done():
        jobs.leave(st.session_state.pop("compare.job"), visitor)
        job.future.result()  # a fault in the run itself is raised here
        return None
    return job


@st.fragment(run_every=_POLL)
def _progress(job: jobs.Job[Any], run: Scheduler, drawn: int) -> None:
    # Only on its own timer: as a part of the page's run, it would restart the page before anything is drawn.
    timed = st.session_state.get("compare.drawn") == (job, drawn)
    st.session_state["compare.drawn"] = (job, drawn)
    if timed and (job.future.done() or run.settled != drawn):
        st.rerun()
    background.bar(job)
