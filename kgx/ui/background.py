"""Long work off the page's thread, with progress and a way to cancel."""

import concurrent.futures
import uuid
from collections.abc import Callable, Hashable, Sequence, Set
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup

from kgx.pipeline import jobs
from kgx.recommenders import DEFAULT_RECOMMENDER
from kgx.storage.fingerprint import fingerprint
from kgx.ui import text
from kgx.workspace import Workspace

T = TypeVar("T")

_PATIENCE = 0.35  # seconds that pass before a progress bar is worth the flicker
_POLL = 0.25
_BAR = Markup(
    '<div class="kgx-busy kgx-progress" role="status"><span>{}… <small>{}</small></span>'
    '<progress value="{:.3f}"></progress></div>'
)


def visitor() -> str:
    return str(st.session_state.setdefault("background.visitor", uuid.uuid4().hex))


def key_of(workspace: Workspace, *what: object) -> str:
    """Names a piece of work: the workspace, and JSON values that say what is asked of it."""
    return fingerprint(workspace.spec.model_dump(), *what)


def wait(key: Hashable, work: Callable[[], T]) -> T:
    """The result of `work`, which makes no Streamlit calls. While it runs, the page ends at a progress bar.

    It goes on if the visitor turns to another page, and all who ask with the same key share it.
    """
    if st.session_state.get("background.cancelled") == key:
        text.notice("Cancelled.")
        st.button("Start again", on_click=st.session_state.pop, args=("background.cancelled", None))
        st.stop()
    job = jobs.join(key, work, visitor())
    if not concurrent.futures.wait([job.future], _PATIENCE).done:
        _progress(job)
        st.button("Cancel", on_click=_cancel, args=(job,))
        st.stop()
    jobs.leave(job, visitor())
    return job.future.result()


def peek(slot: str, key: Hashable, work: Callable[[], T]) -> T | None:
    """The result of `work`, or None until it is ready, when the page redraws. The page does not wait.

    Asking the same slot for something else gives up what it asked before.
    """
    want_only(slot, {key})
    job = jobs.join(key, work, visitor())
    if concurrent.futures.wait([job.future], 0.02).done:
        jobs.leave(job, visitor())
        return job.future.result()
    _redraw_when_done(job)
    return None


def want_only(slot: str, keys: Set[Hashable]) -> None:
    """Give up the work that this visitor last wanted under `slot`, unless it is among `keys`."""
    for key in st.session_state.get(f"background.{slot}", set()) - keys:
        jobs.give_up(key, visitor())
    st.session_state[f"background.{slot}"] = keys


def train(workspace: Workspace, recommender: str | None, explainers: Sequence[str]) -> None:
    """Wait until these are fitted. Each is one job on all pages, which stops if its settings are changed."""
    pipeline = workspace.pipeline
    stages = [pipeline.recommender(recommender)] if recommender else []
    for stage in [
        *stages,
        *(pipeline.explainer(name, recommender or DEFAULT_RECOMMENDER) for name in explainers),
    ]:
        want_only(f"training:{workspace.spec.dataset}:{stage.component.name}", {stage.key})
        if stage.is_stored():
            jobs.give_up(stage.key, visitor())  # or the finished job would keep the model in memory
        else:
            wait(stage.key, stage.result)


def _cancel(job: jobs.Job[Any]) -> None:
    jobs.leave(job, visitor())
    st.session_state["background.cancelled"] = job.key


@st.fragment(run_every=_POLL)
def _progress(job: jobs.Job[Any]) -> None:
    if job.future.done():
        st.rerun()
    bar(job, _time_left(job.seconds_left))


def bar(job: jobs.Job[Any], aside: str = "") -> None:
    st.html(_BAR.format(job.task or "Working", aside, job.fraction))


def _time_left(seconds: float | None) -> str:
    if seconds is None or seconds < 5:
        return ""
    return f"about {5 * round(seconds / 5)} s left" if seconds < 90 else f"about {seconds / 60:,.0f} min left"


@st.fragment(run_every=_POLL)
def _redraw_when_done(job: jobs.Job[Any]) -> None:
    if job.future.done():
        st.rerun()
    st.html('<div class="kgx-busy kgx-unseen"></div>')
