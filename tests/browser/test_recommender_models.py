import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import wait_until_drawn


def rows_of(page):
    return page.locator('[class*="st-key-chart-accuracy"] .ytick text')


def table_of(page):
    with page.expect_download() as started:
        page.locator('[class*="st-key-download-recommenders-csv"] button').first.click()
    return pd.read_csv(started.value.path()).set_index("Recommender")


def test_only_what_is_asked_for_is_trained(server, visit):
    brief = {f"{name}.{option}": 1 for name in ("kgat", "bganr") for option in ("epochs", "warm_start")}
    workspace = kgx.open(settings=brief)
    page = visit(server, "models", brief, size=(1280, 720))
    expect(rows_of(page).filter(has_text=workspace.components.title("popular"))).to_have_count(1)
    assert not workspace.pipeline.recommender("bganr").is_stored()

    for title in ("BGANR", "KGAT"):
        page.get_by_role("combobox", name="Recommenders").fill(title)
        page.get_by_role("option", name=title).click()
        page.keyboard.press("Escape")
        expect(rows_of(page).filter(has_text=title)).to_have_count(1)
    expect(page.get_by_text("Ning et al. report")).to_be_visible()
    for chart in ("recall-by-epoch", "ndcg-by-epoch"):
        expect(page.locator(f'[class*="st-key-chart-{chart}"] .legend')).to_contain_text("BGANR")
    wait_until_drawn(page)
    accuracy, training = page.locator(".kgx-results-frame").all()
    for table in (accuracy, training):
        assert table.evaluate("(frame) => frame.scrollWidth <= frame.clientWidth")
    expect(training).to_contain_text("last epoch")
    mean, low, high = table_of(page).loc["BGANR", ["Recall@20", "Recall@20, low", "Recall@20, high"]]
    assert low < mean < high
    assert mean == pytest.approx(workspace.accuracy("bganr", 20).values["recall@20"].mean())

    expect(rows_of(visit(server, "models", brief)).filter(has_text="BGANR")).to_have_count(1)


def test_changing_a_setting_trains_the_model_again(server, visit):
    kgx.open(settings={"bpr.epochs": 1}).recommender("bpr")
    page = visit(server, "models", {"bpr.epochs": 1, "tune": "bpr"})
    page.get_by_role("button", name="Training settings").click()
    page.get_by_role("spinbutton", name="Epochs", exact=True).fill("2")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"bpr\.epochs=2"))
    wait_until_drawn(page)
    expect(rows_of(page).filter(has_text="BPR")).to_have_count(1)
    assert kgx.open(settings={"bpr.epochs": 2}).pipeline.recommender("bpr").is_stored()


def test_a_failure_and_a_cancelled_training_leave_the_rest_on_show(server, visit):
    endless = {"ncf.epochs": 10_000, "ncf.patience": 10_000}
    choices = {"shown": "popular|bpr|ncf", "bpr.learning_rate": 1000, **endless}
    page = visit(server, "models", choices, wait=False)
    expect(page.get_by_role("alert")).to_contain_text("diverged")
    expect(page.get_by_text("Training NCF")).to_be_visible()
    expect(rows_of(page)).to_have_count(1)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Start again")).to_be_visible()
    expect(rows_of(page)).to_have_count(1)
    assert not kgx.open(settings=endless).pipeline.recommender("ncf").is_stored()
