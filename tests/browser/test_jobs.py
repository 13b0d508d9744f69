"""Trainings that last until the test lets them end, and what the pages do meanwhile."""

import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect

from kgx.snapshots.browser import running_app, wait_until_drawn
from tests.browser.test_compare import download
from tests.browser.test_recommender_models import rows_of

# While it trains, a file named by its seed and process lies beside the plug-in.
PLUGIN = """
import os, pathlib, time
from kgx import progress
from kgx.metrics import metric
from kgx.recommenders.popular import Popular

class Endless(Popular):
    title = "Endless"

    def fit(self):
        sign = pathlib.Path(__file__).with_name(f"training-{self.seed}-{os.getpid()}")
        try:
            sign.touch()
            while True:
                progress.report("Training without end", 0.5)
                time.sleep(0.02)
        finally:
            sign.unlink()

class BadFit(Popular):
    title = "BadFit"

    def fit(self):
        raise ValueError("no fit")

class BadScores(Popular):
    title = "BadScores"

    def scores(self, *arguments):
        raise ValueError("no scores")

class BadStart(Popular):
    title = "BadStart"

    def __init__(self, *arguments):
        raise ValueError("no start")

@metric("Answer")
def answer(case):
    "A constant."
    return 0.42
"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    (plugin := tmp_path_factory.mktemp("plugin") / "mine.py").write_text(PLUGIN)
    with running_app(["--plugin", str(plugin)]) as address:
        yield address, plugin


@pytest.fixture
def expect_training(app):
    """Waits until the trainings under way are those of these seeds."""

    def expect_training(page, *seeds):
        for _ in range(600):
            signs = [file.name.split("-") for file in app[1].parent.glob("training-*")]
            # A worker process is stopped outright, and so leaves its file.
            if (found := {int(seed) for _, seed, pid in signs if psutil.pid_exists(int(pid))}) == set(seeds):
                return
            page.wait_for_timeout(100)
        assert found == set(seeds)

    return expect_training


@pytest.mark.parametrize(("path", "parameter"), [("", "recommender"), ("compare", "recommenders")])
def test_cancel_after_a_reload_stops_the_work(visit, app, expect_training, path, parameter):
    page = visit(app[0], path, {parameter: "endless"}, wait=False)
    expect_training(page, 0)
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    expect_training(page)


def test_trainings_queue_and_stop_when_nobody_wants_them(visit, app, expect_training):
    first = visit(app[0], "models", {"shown": "popular|endless", "seed": 1}, wait=False)
    second = visit(app[0], "", {"recommender": "endless", "seed": 2}, wait=False)
    expect_training(first, 1, 2)
    third = visit(app[0], "", {"recommender": "endless", "seed": 3}, wait=False)
    expect(third.get_by_role("status")).to_contain_text("Training Endless waits for training Endless or")
    asked = {"recommenders": "ease|endless", "explainers": "explod", "seed": 4}
    fourth = visit(app[0], "compare", asked, wait=False)
    expect(fourth.locator(".kgx-results").first).to_contain_text("±")  # EASE's cell does not wait
    fourth.get_by_role("button", name="Cancel").click()

    first.get_by_role("combobox", name="Recommenders").press("Backspace")
    expect_training(first, 2, 3)
    second.close()
    third.get_by_role("link", name="Tours").click()
    expect(third.get_by_text("Going on for another page: training Endless.")).to_be_visible()
    expect_training(first, 3)
    third.get_by_role("button", name="Stop it").click()
    expect_training(first)


def test_a_download_arrives_while_a_job_runs(visit, app, expect_training):
    training = visit(app[0], "", {"recommender": "endless"}, wait=False)
    expect_training(training, 0)
    page = visit(
        app[0], "", {"panel": "export"}, delay=1000
    )  # the other's bar is redrawn thrice in that time
    assert Image.open(download(page, "PNG")).width > 2000
    training.get_by_role("button", name="Cancel").click()
    expect_training(training)


def test_a_plugin_that_raises_costs_only_its_own_row(visit, app):
    page = visit(app[0], "models", {"shown": "badstart|badfit|popular|badscores"})
    expect(rows_of(page)).to_have_count(1)
    for message in (
        "BadStart: ValueError: no start",
        "BadFit: ValueError: no fit",
        "BadScores: ValueError: no scores",
    ):
        expect(page.get_by_role("alert").filter(has_text=message)).to_have_count(1)


def test_a_plugins_metric_is_shown_and_follows_an_edit(visit, app):
    page = visit(app[0], "compare", {"explainers": "explod", "metrics": "answer"})
    table = page.locator(".kgx-results").first
    expect(table).to_contain_text("Answer")
    expect(table).to_contain_text("0.420")
    app[1].write_text(PLUGIN.replace("0.42", "0.43"))
    page.reload()
    wait_until_drawn(page)
    expect(table).to_contain_text("0.430")
    page.get_by_role("link", name="Side by side").click()
    expect(page.locator(".kgx-tile").filter(has_text="Answer")).to_contain_text("0.43")
