"""The command line's progress, on a clock that the test moves."""

import sys

import pytest

from kgx import progress
from kgx.cli import output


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
        work(0.4, "Reading", 0.5)
    assert capsys.readouterr().err == ""


def test_a_log_gets_a_line_now_and_then_with_the_time_left(work, capsys):
    with output.standard_error():
        for step in range(1, 8):
            work(1, "Training {x}", step / 10)
        for step in range(4):
            work(1, "Testing", step / 100)
    assert capsys.readouterr().err.splitlines() == [
        "Training {x}: 10%",
        "Training {x}: 40%, 00:05 left",
        "Training {x}: 70%, 00:03 left",
        "Testing: 2%, 01:38 left",
    ]


def test_a_terminal_gets_one_line_that_notes_and_the_end_erase(work, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with output.standard_error():
        work(1, "Training", 0.5)
        output.log.warning("A note.")
        work(1, "Training", 0.75)
    first, second = capsys.readouterr().err.split("\n")
    assert " 50%|" in first and first.endswith(" \rA note.")
    assert " 75%|" in second and second.endswith(" \r")
