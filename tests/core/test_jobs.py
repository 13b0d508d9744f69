import threading
import time
from types import SimpleNamespace

import pytest

import kgx
from kgx import progress
from kgx.errors import Cancelled, KgxError
from kgx.pipeline import jobs
from kgx.pipeline.jobs import Client, Job


class Work:
    """Goes on, reporting, until it is told to end."""

    def __init__(self):
        self.started, self.end, self.reports = threading.Event(), threading.Event(), threading.Semaphore(0)

    def __call__(self):
        self.started.set()
        while not self.end.wait(0.002):
            progress.report("Working", 0.5)
            self.reports.release()
        return "done"

    def goes_on(self):
        while self.reports.acquire(blocking=False):
            pass
        return all(self.reports.acquire(timeout=30) for _ in range(2))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def connect():
    """Makes browser sessions. Their work is over when the test is."""
    clients = []

    def connect():
        clients.append(Client(lambda: client.is_there))
        (client := clients[-1]).is_there = True
        return client

    yield connect
    for client in clients:
        client.is_there = False
    jobs.leave(list(jobs._jobs.values()), connect())
    while jobs._running or jobs._queued:
        time.sleep(0.005)


def is_cancelled(job):
    return isinstance(job.future.exception(30), Cancelled)


def test_work_is_shared_and_ends_only_when_nobody_waits(connect):
    ann, bob, work = connect(), connect(), Work()
    shared, abandoned = jobs.join(Job("shared", work), ann), jobs.join(Job("abandoned", Work()), ann)
    assert jobs.join(Job("shared", work), bob) is shared
    jobs.leave([shared, abandoned], ann)
    assert is_cancelled(abandoned) and work.goes_on()
    work.end.set()
    assert shared.future.result(30) == "done"
    assert jobs.join(Job("shared", work), bob) is shared
    assert jobs.join(Job("shared", work), connect()) is not shared


def test_fifteen_visitors_train_two_at_a_time_and_clicks_do_not_wait(connect, clock):
    visitors, works = [connect() for _ in range(15)], [Work() for _ in range(15)]
    started = [jobs.join(Job(n, works[n], "training", f"training {n}"), visitors[n]) for n in range(15)]
    assert works[0].goes_on() and works[1].goes_on()
    assert jobs.join(Job("click", lambda: 7), visitors[14]).future.result(30) == 7
    assert not any(work.started.is_set() for work in works[2:])
    assert started[2].status.replace("1 or training 0", "0 or training 1") == (
        "Training 2 waits for training 0 or training 1 to end"
    )
    assert started[5].status.endswith("behind 3 more in the queue")

    works[0].end.set()
    assert works[2].goes_on()
    for visitor in visitors:
        visitor.is_there = False
        assert not visitor.is_gone()
    assert works[1].goes_on()  # they may only be reloading
    clock.now += 60
    assert all(map(is_cancelled, started[1:]))
    assert not any(work.started.is_set() for work in works[3:])


def test_one_page_cannot_take_every_place(connect):
    ann, works = connect(), [Work() for _ in range(3)]
    for n, client in enumerate((ann, ann, connect())):
        jobs.join(Job(n, works[n], "training"), client)
    assert works[0].goes_on() and works[2].goes_on() and not works[1].started.is_set()
    works[0].end.set()
    assert works[1].goes_on()


def test_a_full_lane_refuses_more_but_leaves_the_others_open(connect, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_QUEUED", 1)
    ann = connect()
    for n in range(2):
        jobs.join(Job(n, work := Work(), "training"), connect())
        assert work.goes_on()
    jobs.join(Job(2, Work(), "training"), ann)
    with pytest.raises(KgxError, match="too much work"):
        jobs.join(Job(3, Work(), "training"), ann)
    assert jobs.join(Job("click", lambda: 7), ann).future.result(30) == 7


def test_work_survives_a_reload_and_can_then_be_cancelled(connect, clock):
    before, after, work = connect(), connect(), Work()
    job = jobs.join(Job("key", work), before)
    before.is_there = False
    assert work.goes_on()
    assert jobs.join(Job("key", work), after) is job
    jobs.leave([job], after)
    assert is_cancelled(job)


def test_a_page_gives_up_what_it_no_longer_asks_for(connect, clock):
    ann, works = connect(), {name: Work() for name in ("kept", "unticked", "import", "elsewhere")}
    with ann.drawing("compare"):
        elsewhere = jobs.join(Job("elsewhere", works["elsewhere"], "training"), ann)
    with ann.drawing("models"):
        jobs.join(Job("kept", works["kept"]), ann)
        jobs.join(Job("import", works["import"], stays=True), ann)
        unticked = jobs.join(Job("unticked", works["unticked"]), ann)
    clock.now += 1
    with ann.drawing("models"):
        jobs.join(Job("kept", works["kept"]), ann)
    clock.now += 60
    assert is_cancelled(unticked)
    assert all(works[name].goes_on() for name in ("kept", "import", "elsewhere"))
    assert ann.elsewhere() == [elsewhere]


def test_a_stage_brings_the_work_that_it_lacks(connect, home):
    pipeline = kgx.open().pipeline
    trained = Job.of(pipeline.quality("bpr", "explod"), "measuring")
    assert [(need.title, need.lane) for need in trained.needs] == [
        ("training BPR", "training"),
        ("ranking with BPR", "measuring"),
    ]
    job = jobs.join(Job.of(stage := pipeline.lists("ease")), connect())
    job.future.result(60)
    assert (job.key, stage.is_stored(), Job.of(stage).needs) == (stage.key, True, [])


def test_a_job_fails_with_what_it_needs(connect):
    need, work = Job("need", lambda: 1 / 0), Work()
    job = jobs.join(Job("goal", work, needs=[need]), connect())
    assert isinstance(job.future.exception(30), ZeroDivisionError) and not work.started.is_set()


def test_the_time_left_follows_the_present_works_pace(connect, clock, monkeypatch):
    monkeypatch.setattr(progress, "time", jobs.time)
    steps = [(0, "a", 0), (0.5, "a", 0.1), (10, "b", 0.2), (15, "b", 0.2), (16, "c", 0), (26, "c", 0.5)]

    def work():
        for clock.now, task, fraction in steps:
            progress.report(task, fraction)
            yield job.pace.seconds_left

    job = Job("paced", lambda: list(work()))
    assert jobs.join(job, connect()).future.result(30) == [None, None, 40, 35, None, 10]


def test_measuring_gives_way_to_a_page_but_is_never_starved(monkeypatch):
    clock, client, reports = SimpleNamespace(now=0.0), Client(lambda: True), []

    def sleep(seconds):
        clock.now += seconds

    def work():
        for _ in range(3):
            progress.report("Measuring", 0.5)
            reports.append(clock.now)

    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    with client.drawing("page"):
        jobs.join(Job("while drawn", work, "measuring"), client).future.result(30)
    assert 0.5 <= reports[0] == reports[2] < 1.1
