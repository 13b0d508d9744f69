"""Every page, and many visitors at once."""

import pytest
from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import wait_until_drawn
from kgx.storage.locations import APP_ROOT

PAGES = sorted(page.stem for page in (APP_ROOT / "pages").glob("*.py"))


@pytest.mark.parametrize("name", PAGES)
def test_every_page_opens(visit, server, name):
    page = visit(server, "" if name == "explore" else name)
    assert len(page.locator('[data-testid="stMain"]').inner_text()) > 80
    expect(page.locator('.kgx-error, [data-testid="stException"]')).to_have_count(0)


def test_ten_visitors_see_only_their_own_choices(visit, server):
    recommenders, explainers = ["ease", "userknn", "pagerank"], ["explod", "explod2", "pem", "balanced"]
    choices = [
        {
            "recommender": recommenders[n % 3],
            "explainer": explainers[n % 4],
            "user": str(10 * n + 1),
            "seed": n % 2,
        }
        for n in range(10)
    ]
    pages = [visit(server, "", own, wait=False) for own in choices]
    for page in pages:
        wait_until_drawn(page)
    for page in pages:
        page.locator(".st-key-user-next button").first.dispatch_event("click")
    for page, own in zip(pages, choices, strict=True):
        workspace = kgx.open(seed=own["seed"])
        expected = workspace.explain(own["recommender"], own["explainer"], user=int(own["user"]) + 1)[0]
        expect(page.locator(".kgx-board .kgx-sentence")).to_have_text(expected.sentences())
        expect(page.locator(".kgx-error")).to_have_count(0)
