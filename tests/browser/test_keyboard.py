"""The pages with the keyboard alone."""

from playwright.sync_api import expect

import kgx
from kgx.snapshots.browser import wait_until_drawn
from kgx.talks import store
from kgx.talks.capture import capture
from tests.browser.test_explore import choices


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_graph_is_walked_and_chooses_an_item(visit, server):
    shown = kgx.open().explain(user="1")[0]
    page = visit(server)
    page.locator(".kgx-card").last.focus()
    press(page, "Tab", "ArrowRight", "ArrowRight", *["ArrowDown"] * 5)
    tooltip = page.locator(".kgx-cursor span")
    expect(tooltip).to_be_visible()
    expect(tooltip).to_contain_text("Once Upon a Time in Hollywood")
    press(page, "Enter")
    expect(page.locator(".kgx-table .kgx-chosen .kgx-sentence")).to_have_text(shown.sentences()[4])
    press(page, "Tab")
    expect(page.get_by_role("tab", name="Why this path?")).to_be_focused()
    expect(page.get_by_role("tab", name="Why this path?")).to_have_css("outline-style", "solid")


def test_a_redrawn_graph_keeps_the_focus(visit, server):
    page = visit(server, "data", {"section": "browse"})
    page.locator(".kgx-found button").last.focus()
    press(page, "Tab", "ArrowRight")
    name = page.locator(".kgx-cursor span").inner_text().splitlines()[0]
    press(page, "Enter")
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    wait_until_drawn(page)
    expect(page.locator(".kgx-canvas")).to_be_focused()


def test_a_tour_is_ordered_and_played_without_losing_the_focus(visit, server):
    for name in "ABC":
        store.add_view("By keys", capture(kgx.open(), "explore", {}).model_copy(update={"name": name}))
    page = visit(server, "present", {"tour": "By keys"})
    page.get_by_role("button", name="Move down").first.focus()
    for order in ("BAC", "BCA"):
        press(page, "Enter")
        expect(page.locator(".kgx-saved b")).to_have_text(list(order))
        wait_until_drawn(page)
    page.get_by_role("button", name="Play the tour").press("Enter")
    page.locator(".kgx-card").nth(2).press("Enter")
    expect(page.locator(".kgx-card").nth(2)).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".kgx-card").nth(2)).to_be_focused()
    store.remove_tour("By keys")


def test_a_setting_that_breaks_the_data_is_undone_and_the_other_choices_stay(visit, server):
    page = visit(server, "", {"user": "5"})
    page.locator("summary", has_text="Settings").first.press("Enter")
    page.get_by_role("textbox", name="Threshold").fill("99")
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("threshold")
    expect(page.get_by_role("button", name="Present")).to_have_count(0)
    page.get_by_role("button", name="Undo the last change").press("Enter")
    expect(page.locator(".kgx-board")).to_have_attribute("data-user", "5")
    assert choices(page) == {"user": "5"}
