"""Why, and why not, in Explore."""

import re

from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import wait_until_drawn


def listed(page):
    wait_until_drawn(page)
    return page.locator(".kgx-card").evaluate_all("cards => cards.map(card => card.dataset.pick)")


def test_one_click_takes_the_item_out_and_brings_in_the_one_that_was_named(visit, server):
    workspace = kgx.open()
    item = workspace.recommend(user="1").to_frame()["item"][1]
    answer = workspace.why(user="1", item=item)
    page = visit(server, "", {"user": "1", "item": item, "panel": "why-not"})
    expect(page.locator(".kgx-answer").first).to_have_text(str(answer))
    page.get_by_role("button", name="Try it").click()
    expect(page.locator(".kgx-person mark")).to_contain_text(f"{len(answer.remove)} taken out")
    assert item not in listed(page) and answer.to_dict()["instead"] in listed(page)
    assert not set(answer.remove) & set(listed(page))
    page.get_by_role("button", name="Back to the real history").click()
    expect(page.locator(".kgx-person mark")).to_have_count(0)
    assert item in listed(page)


def test_any_item_can_be_searched_and_brought_in(visit, server):
    wanted = kgx.open().recommend(user="1", k=9).to_frame().iloc[8]
    page = visit(server, "", {"user": "1", "panel": "why-not"}, size=(1440, 1400))
    page.get_by_role("combobox", name="Any item").fill("amelie")
    expect(page.get_by_role("option", name="Amélie")).to_be_visible()
    page.get_by_role("combobox", name="Any item").fill(wanted["label"])
    page.get_by_role("option", name=wanted["label"]).first.click()
    expect(page.locator(".kgx-answer").nth(1)).to_contain_text("is at rank 9, outside the top 5")
    expect(page.locator(".kgx-graph[data-drawn]")).to_have_count(2)
    page.get_by_role("button", name="Try it").nth(1).click()
    expect(page.locator(".kgx-person mark")).to_contain_text("added")
    assert wanted["item"] in listed(page)


def test_necessity_stands_against_its_baseline_on_three_pages(visit, server):
    for path in ("", "side_by_side"):
        expect(visit(server, path).locator(".kgx-tile").first).to_contain_text(
            re.compile("Necessity.*random", re.S)
        )
    expect(visit(server, "compare").get_by_role("rowheader", name="Necessity at random")).to_be_visible()
