"""Failures, interruptions, processes and Dask. Every scheduler and worker here is started here, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import kgx
from kgx import progress
from kgx.errors import Cancelled
from kgx.experiments.experiment import Experiment
from kgx.pipeline.scheduler import Scheduler
from kgx.plugins import load_plugin
from kgx.storage import cache

GRID = ["--recommender", "lucky,ease", "--explainer", "fragile,explod"]


def test_a_failure_spoils_only_what_needs_it(evaluate, small, plugin, home):
    grid = ["--recommender", "broken,ease", "--explainer", "pem", "--out", "some.csv"]
    result = evaluate("--dataset", small, "--plugin", plugin, *grid, status=2)
    assert result.stderr.count("broken failed. ValueError: no luck (mine.py, line") == 1
    assert set(pd.read_csv("some.csv")["recommender"]) == {"ease"}
    with pytest.raises(kgx.KgxError, match="no luck"):
        kgx.open(small).evaluate(["broken", "ease"], "pem")


def test_an_interrupted_run_resumes_from_the_cache(small, plugin, fits, home, tmp_path, monkeypatch):
    load_plugin(plugin)
    experiment = Experiment(
        kgx.open(small).spec.choosing(recommenders=["lucky", "ease"], explainers=["fragile", "explod"])
    )
    first = Scheduler(experiment.goals())

    def interrupt(*_):
        if first.settled == 7:
            raise Cancelled

    with progress.listening(interrupt), pytest.raises(Cancelled):
        first.run()
    assert not first.failures
    assert fits() == ["fragile 0", "lucky 0"]
    monkeypatch.setenv("KGX_HOME", str(shutil.copytree(home, tmp_path / "later")))  # nothing is in memory
    second, told = Scheduler(experiment.goals()), []
    with progress.listening(lambda task, _: told.append(task)):
        second.run()
    assert second.is_over
    assert fits() == []
    assert told
    assert not any("lucky" in task for task in told)


def test_processes_give_the_same_and_survive_a_crash(evaluate, small, plugin, fits, tmp_path, monkeypatch):
    arguments = ["--dataset", small, "--plugin", plugin, *GRID]
    monkeypatch.setenv("KGX_HOME", str(tmp_path / "one"))
    evaluate(*arguments, "--jobs", 1, "--out", "one.csv")
    assert fits() == ["fragile 0", "lucky 0"]
    monkeypatch.setenv("KGX_HOME", str(tmp_path / "two"))
    monkeypatch.setenv("FUSE", str(tmp_path / "fuse"))
    (tmp_path / "fuse").touch()
    assert (
        "A process ended suddenly" in evaluate(*arguments, "--jobs", 2, "--out", "two.csv", status=2).stderr
    )
    assert not (tmp_path / "fuse").exists()
    assert {"fragile", "explod"} <= set(pd.read_csv("two.csv")["explainer"])
    evaluate(*arguments, "--jobs", 1, "--out", "two.csv")
    assert Path("one.csv").read_text() == Path("two.csv").read_text()


@pytest.fixture
def cluster(tmp_path, plugin):
    """A scheduler's address and its two workers, each with a working folder and a store of its own."""
    processes, listing = [], tmp_path / "scheduler.json"

    def start(name, *arguments):
        (folder := tmp_path / name).mkdir()
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = {
            "KGX_HOME": str(folder / "home"),
            "FUSE": str(tmp_path / "fuse"),
            "TMPDIR": str(folder),
        }
        with (folder / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *private]
            processes.append(subprocess.Popen(command, cwd=folder, env=os.environ | environment, stderr=log))

    try:
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(listing))
        while not (listing.exists() and listing.read_text().endswith("}")):
            assert processes[0].poll() is None, (tmp_path / "scheduler" / "log").read_text()
            time.sleep(0.05)
        address = json.loads(listing.read_text())["address"]
        for name in ("left", "right"):
            start(name, "worker", address, "--nthreads", "1", "--no-nanny")
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_equals_the_local_run_though_a_worker_is_killed(
    evaluate, small, plugin, fits, cluster, monkeypatch
):
    address, workers = cluster
    shutil.copytree(small, "data")  # relative paths, which mean nothing in the workers' folders
    kgx.open(small).explain("popular", "pem").to_frame().to_csv("theirs.csv", index=False)
    outside = ["--lists", "listed=theirs.csv", "--explanations", "told=theirs.csv"]
    arguments = [
        "--dataset",
        "data",
        "--plugin",
        plugin,
        *GRID,
        *outside,
        "--faithfulness",
        "--set",
        "ease.regularisation=9",
    ]
    monkeypatch.setenv("KGX_HOME", str(Path("local").resolve()))
    evaluate(*arguments, "--jobs", 1, "--out", "local.csv")
    assert fits() == ["fragile 0", "lucky 0"]

    monkeypatch.setenv("KGX_HOME", str(Path("client").resolve()))
    Path("fuse").touch()
    evaluate(*arguments, "--scheduler", address, "--out", "cluster.csv")
    assert Path("cluster.csv").read_text() == Path("local.csv").read_text()
    assert fits() == ["fragile 0", "lucky 0"]
    assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
    computed = {
        file.name for name in ("left", "right") for file in Path(name).glob("home/cache/quality/*.npz")
    }
    assert computed == {file.name for file in (cache.folder() / "quality").glob("*.npz")}

    # All of it came back, so the next run asks the cluster for nothing.
    for worker in workers:
        worker.kill()
    evaluate(*arguments, "--scheduler", address, "--out", "again.csv")
    assert Path("again.csv").read_text() == Path("local.csv").read_text()


def test_an_address_that_is_none(evaluate, small, home):
    result = evaluate(
        "--dataset",
        small,
        *["--recommender", "ease", "--explainer", "none"],
        "--scheduler",
        "what://",
        status=2,
    )
    assert "Could not reach a Dask scheduler at what://" in result.stderr


def test_cached_results_need_no_heavy_import(small, tmp_path):
    settings = {"bpr.epochs": 1, "transe.epochs": 1}
    kgx.open(small, settings=settings).evaluate(["ease", "bpr"], ["pem", "transe"])
    script = (
        f"import sys, kgx; kgx.open({str(small)!r}, settings={settings}).evaluate(['ease', 'bpr'], ['pem', 'transe'])"
        ".to_frame(); print({'torch', 'scipy.stats', 'plotly', 'loky', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
