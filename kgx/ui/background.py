"""Long work as pages use it: in the job queue, with a progress bar and a way to cancel."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from kgx import progress
from kgx.io.folders import contents, locate
from kgx.pipeline import jobs
from kgx.pipeline.jobs import Job
from kgx.pipeline.stage import Stage
from kgx.storage.fingerprint import fingerprint
from kgx.ui import text
from kgx.workspace import Workspace

T = TypeVar("T")

UNATTENDED = "background.unattended"  # in the state of a session that has no browser to redraw it
PATIENCE = 0.35  # seconds that pass before a progress bar is worth the flicker
_POLL = 0.3
_BAR = Markup(
    '<div class="kgx-busy kgx-progress" role="status"><span>{}… <small>{}</small></span>'
    '<progress value="{:.3f}"></progress></div>'
)


def client() -> jobs.Client:
    """This browser session, as the queue knows it."""
    if "background.client" not in st.session_state and (run := get_script_run_ctx()):
        is_connected = partial(runtime.get_instance().is_active_session, run.session_id)
        st.session_state["background.client"] = jobs.Client(is_connected)
    found: jobs.Client = st.session_state["background.client"]
    return found


def _cancelled() -> set[Hashable]:
    """The keys of the jobs that wait for a click before they start again."""
    keys: set[Hashable] = st.session_state.setdefault("background.cancelled", set())
    return keys


def key_of(workspace: Workspace, *what: object) -> str:
    """A key for work that is no stage: the workspace, and JSON values that say what is asked of it.

    It changes with the dataset's files, so that nobody collects what was worked out before an edit.
    """
    return fingerprint(workspace.spec.model_dump(), contents(locate(workspace.spec.dataset)), *what)


def start(job: Job[T]) -> Job[T]:
    """Start or join the job, unless it was cancelled. A page keeps a job going by asking each time it is drawn."""
    return job if job.key in _cancelled() else jobs.join(job, client())


def unfinished(started: Iterable[Job[Any]], patience: float = PATIENCE) -> list[Job[Any]]:
    """Those that are not done after a moment's wait."""
    started = list(started)
    jobs.wait([job for job in started if job.wants], patience)
    return [job for job in started if not job.future.done()]


def status(
    waiting: Sequence[Job[Any]], has_news: Callable[[], bool] = lambda: False, resumes: bool = False
) -> None:
    """Draw the jobs' progress and Cancel. The page is redrawn as each one ends, and whenever it `has_news`.

    Work that `resumes` goes on from where it was cancelled.
    """
    cancelled = {job.key for job in waiting} & _cancelled()
    if going := [job for job in waiting if job.key not in cancelled]:
        _progress(going, has_news)
        st.button("Cancel", f"cancel:{hash(going[0].key)}", on_click=_cancel, args=(going,))
    elif cancelled:
        text.notice("Cancelled." + " What was finished is kept." * resumes)
        st.button(
            "Resume" if resumes else "Start again",
            f"resume:{hash(waiting[0].key)}",
            on_click=_cancelled().difference_update,
            args=(cancelled,),
        )


def _stop_while_unfinished(started: Sequence[Job[Any]]) -> None:
    if waiting := unfinished(started):
        status(waiting)
        elsewhere()
        st.stop()


def collect(job: Job[T]) -> T:
    """A finished job's result. Asking for it again then does the work again, on the data as it is by then."""
    jobs.leave([job], client())
    return job.future.result()


def wait(key: Hashable, work: Callable[[], T], stays: bool = False, lane: jobs.Lane = "quick") -> T:
    """The result of `work`, which trains nothing and calls no Streamlit. Until then the page ends at a bar.

    Work that `stays` goes on when the page turns to something else.
    """
    _stop_while_unfinished([job := start(Job(key, work, lane, stays=stays))])
    return collect(job)


def train(workspace: Workspace, recommender: str | None, explainers: Sequence[str]) -> None:
    """End the page at a progress bar until these are fitted."""
    pipeline = workspace.pipeline
    stages = [pipeline.recommender(recommender)] if recommender else []
    stages += [pipeline.explainer(name, recommender) for name in explainers]
    started = [start(Job.of(stage)) for stage in stages if not stage.is_stored()]
    _stop_while_unfinished(started)
    for job in started:
        job.future.result()


def peek(key: Hashable, work: Callable[[], T]) -> T | None:
    """The result of `work` over all users, or None until it is ready, when the page is redrawn."""
    job = jobs.join(Job(key, work, "measuring"), client())
    return job.future.result() if _is_done(job) else None


def peek_at(stage: Stage[T]) -> T | None:
    """The same for a stage."""
    is_ready = stage.is_stored() or _is_done(jobs.join(Job.of(stage, "measuring"), client()))
    return stage.result() if is_ready else None


def _is_done(job: Job[Any]) -> bool:
    if unfinished([job], 0.02):
        _progress([job], is_shown=False)
        return False
    job.future.result()
    return True


def elsewhere() -> None:
    """In the sidebar, name the trainings that go on for this session's other pages, with a button that stops them."""
    if going := client().elsewhere():
        with st.sidebar:
            text.caption(f"Going on for another page: {', '.join(job.title for job in going)}.")
            st.button("Stop it", on_click=jobs.leave, args=(going, client()))


def watch(has_news: Callable[[], bool], seconds: float) -> None:
    """Ask every so many seconds, and draw the page again once it `has_news`."""

    @st.fragment(run_every=seconds)
    def ask() -> None:
        if _is_timed_run() and has_news():
            st.rerun()

    ask()


def _is_timed_run() -> bool:
    """Whether a fragment runs on its own timer. As a part of the page's run, it must not restart the page."""
    return bool((run := get_script_run_ctx()) and run.fragment_ids_this_run)


def _cancel(going: Sequence[Job[Any]]) -> None:
    jobs.leave(going, client())
    _cancelled().update(job.key for job in going)


@st.fragment(run_every=_POLL)
def _progress(
    going: Sequence[Job[Any]], has_news: Callable[[], bool] = lambda: False, is_shown: bool = True
) -> None:
    if st.session_state.get(UNATTENDED):
        while waiting := unfinished(going, _POLL):
            progress.report(waiting[0].step().status, waiting[0].step().fraction)
        st.rerun()
    if _is_timed_run() and (has_news() or any(job.future.done() for job in going)):
        st.rerun()
    if not is_shown:
        st.html('<div class="kgx-busy kgx-unseen"></div>')
        return
    steps = dict.fromkeys(job.step() for job in going)
    st.html(Markup().join(_BAR.format(job.status, str(job.pace), job.fraction) for job in list(steps)[:3]))
