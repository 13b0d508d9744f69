"""The command line's progress, on a clock that the test moves."""

import sys
from types import SimpleNamespace

import pytest

import kgx
from kgx import progress
from kgx.cli import output
from kgx.pipeline import stages
from kgx.recommenders.ease import Ease


@pytest.fixture
def work(monkeypatch):
    """`work(seconds, task, fraction)` lets that time pass, and reports."""
    clock = [1000.0]
    for name in ("tqdm.std.time", "time.time", "time.monotonic"):
        monkeypatch.setattr(name, lambda: clock[0])

    def work(seconds, task, fraction):
        clock[0] += seconds
        progress.report(task, fraction)

    return work


def test_quick_work_is_quiet(work, capsys):
    with output.standard_error():
        work(5, "Reading", 0)  # after a slow start-up
        work(2, "Reading", 0.5)
        work(2, "Ranking", 0)
    assert capsys.readouterr().err == ""


def test_a_log_gets_a_line_now_and_then_with_the_time_left(work, capsys):
    with output.standard_error():
        for step in range(8):
            work(1, "Training {x}", step / 10)
        for step in range(4):
            work(1, "Testing", step / 100)
    assert capsys.readouterr().err.splitlines() == [
        "Training {x}: 30%, about 7 s left",
        "Training {x}: 60%, about 4 s left",
        "Testing: 1%, about 2 min left",
    ]


def test_a_terminal_gets_one_line_that_notes_and_the_end_erase(work, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with output.standard_error():
        work(1, "Training", 0)
        work(1, "Training", 0.5)
        output.log.warning("A note.")
        work(1, "Training", 0.75)
    first, second = capsys.readouterr().err.split("\n")
    assert " 50%|" in first and first.endswith(" \rA note.")
    assert " 75%|" in second and "Training, about 1 s left" in second and second.endswith(" \r")


def test_a_first_reading_reports_as_one_task_that_never_goes_back(home):
    reports = []
    with progress.listening(lambda *report: reports.append(report)):
        assert len(kgx.open().dataset.train)
    tasks, fractions = zip(*reports, strict=True)
    assert set(tasks) == {"Reading the dataset"}
    assert list(fractions) == sorted(fractions) and len(set(fractions)) > 5


def test_the_training_time_leaves_out_loading_a_library(monkeypatch, home):
    clock = [0.0]
    monkeypatch.setattr(stages, "time", SimpleNamespace(perf_counter=lambda: clock[-1]))
    monkeypatch.setattr(Ease, "load_libraries", lambda _: clock.append(clock[-1] + 100))
    monkeypatch.setattr(Ease, "fit", lambda _: clock.append(clock[-1] + 3) or {})
    assert (
        kgx.open("demo", settings={"ease.regularisation": 77.7}).recommender("ease").learnt["fit_seconds"]
        == 3
    )
