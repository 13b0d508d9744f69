"""What only a large dataset, or a long training, brings out."""

import pytest
from playwright.sync_api import expect

from benchmarks import synthetic
from kgx.snapshots.browser import running_app, wait_until_drawn

# It leaves a file when a training begins, and another when that is stopped.
PLUGIN = """
import pathlib, time
from pydantic import Field
from kgx import progress
from kgx.recommenders.popular import Popular
from kgx.settings import Settings

class SlowSettings(Settings):
    endless: bool = Field(True, description="Never finish.", json_schema_extra={"prominent": True})

class Slow(Popular):
    title = "Slow"
    settings_type = SlowSettings

    def fit(self):
        log = pathlib.Path(__file__).with_name("log").open("a", buffering=1)
        print("began", file=log)
        try:
            while self.settings.endless:
                progress.report("Training slowly", 0)
                time.sleep(0.02)
        finally:
            print("ended", file=log)
        return {}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("large")


@pytest.fixture(scope="module")
def address(folder):
    (folder / "slow.py").write_text(PLUGIN)
    books = synthetic.amazon_book(folder / "books", scale=0.03)
    with running_app([f"--dataset={books}", f"--plugin={folder / 'slow.py'}"]) as address:
        yield address


def saved(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path().read_text()


def test_pages_measure_a_sample_until_asked_for_all(visit, address):
    grid = {"recommenders": "popular", "explainers": "explod"}
    page = visit(address, "compare", grid)
    row = page.locator(".kgx-results tbody tr").filter(has_text="ETD")
    expect(row).to_contain_text("2,000")
    expect(page.get_by_text("Measured on 2,000 of the 2,120 users").last).to_be_visible()
    page.get_by_text("All 2,120").click()
    expect(row).to_contain_text("2,120")
    wait_until_drawn(page)
    expect(page.get_by_text("drawn at random")).to_have_count(0)

    page = visit(address, "compare", {**grid, "section": "export"})
    expect(page.get_by_text("--set metrics.sample=2000")).to_be_visible()
    heat_map = visit(address, "compare", {**grid, "section": "heat-map"})
    assert all("Measured on 2,000" in saved(heat_map, label) for label in ("LaTeX", "CSV"))
    page = visit(address, "models", {"shown": "popular"})
    expect(page.get_by_text("Measured on 2,000 of the 2,120 users")).to_be_visible()


def test_a_training_outlives_a_change_of_user_but_not_of_its_settings(visit, address, folder):
    page = visit(address, choices={"recommender": "slow"}, wait=False)
    expect(page.get_by_text("Training slowly")).to_be_visible()
    page.get_by_role("button", name="Next user").click()
    page.wait_for_url("**/*user=1*")
    expect(page.get_by_text("Training slowly")).to_be_visible()
    assert (folder / "log").read_text().split() == ["began"]
    page.get_by_text("Endless").click()
    expect(page.locator(".kgx-card")).to_have_count(5)
    wait_until_drawn(page)
    assert sorted((folder / "log").read_text().split()) == ["began", "began", "ended", "ended"]
