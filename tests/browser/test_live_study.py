"""A live study from end to end: made and served in the page, answered by keyboard on a phone's screen."""

import pytest
from playwright.sync_api import expect

from kgx.study import store
from kgx.study.live import results
from kgx.study.live import server as live_server
from tests.browser.test_study import BROKEN_WORDS, click, create

NAME = "served-here"


@pytest.fixture
def stopped_at_the_end():
    yield
    if NAME in store.STUDIES and (answers := store.live_answers(NAME)).exists():
        live_server.stop(store.read(NAME), answers)


def test_a_study_is_served_answered_followed_and_deleted(visit, server, stopped_at_the_end):
    plan = {"profiles": "pick", "pick": "2", "participants": "2", "compared": "pem", "control": "true"}
    page = visit(server, "study", {**plan, "rate_items": "true"})
    expect(page.get_by_text("PEM against No explanation")).to_be_visible()
    create(page)
    page.get_by_role("textbox", name="Name").fill(NAME)
    page.get_by_role("button", name="Save", exact=True).click()
    click(page, "Live", "tab")
    page.get_by_role("textbox", name="Completion address").fill(f"{server}/_stcore/health?who={{id}}")
    page.get_by_role("spinbutton", name="Port").fill("0")
    click(page, "Start serving")
    address, _, query = page.get_by_role("link", name="Open it").get_attribute("href").partition("/?")

    phone = visit(address, f"?{query}", size=(390, 800), wait=False)

    def press(*keys):
        for key in keys:
            phone.keyboard.press(key)

    def reach(step):
        expect(phone.get_by_text(f"Step {step} of 4")).to_be_visible()
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390
        assert phone.evaluate(BROKEN_WORDS) == []

    reach(1)
    press("Tab", "Space", "Enter")
    reach(2)
    press("Tab")
    for title in ("toy sto", "inception"):
        phone.keyboard.type(title)
        press("Enter")
        expect(phone.locator("#matches input").first).to_be_focused()
        press("Space", "ArrowUp")
        if title == "toy sto":
            phone.locator("#next").dispatch_event("click")
            expect(phone.get_by_role("alert")).to_have_text("Choose at least 2 to continue.")
    phone.reload()
    expect(phone.locator("#likes button")).to_have_text(["Toy Story (1995)", "Inception (2010)"])
    expect(page.get_by_text("in progress: 1")).to_be_visible()
    phone.locator("#next").press("Enter")
    reach(3)
    assert phone.get_by_role("img").evaluate("image => image.naturalWidth") > 200
    press("Tab", *["ArrowDown", "ArrowDown", "ArrowDown", "Tab"] * 10)  # "More B", which passes the check too

    phone.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")  # as when offline
    press("Enter")
    expect(phone.get_by_role("alert")).to_contain_text("We could not reach the study.")
    phone.reload()
    expect(phone.get_by_role("radio", name="More B", exact=True, checked=True)).to_have_count(10)
    phone.locator("#next").dblclick()
    reach(4)
    press("Tab", "!", "Tab", "Enter")
    phone.wait_for_url("**/health?who=pilot-1")
    phone.close()

    expect(page.get_by_text("Finished: 1, in progress: 0")).to_be_visible()
    pages = results.recruitment(store.read(NAME), answers := store.live_answers(NAME)).pages()
    assert len(pages) == 4 and (pages["seconds"] > 0).all()
    click(page, "Results", "tab")
    expect(page.get_by_text("The answers of 1 of 1 participants count.")).to_be_visible()
    expect(page.locator(".barlayer .trace")).to_have_count(5)
    expect(page.get_by_text("Comments", exact=True)).to_be_visible()
    page.get_by_role("button", name="Present").click()
    expect(page.locator(".kgx-player")).to_contain_text("1 of 2")  # the bars and the tests, and no comment
    page.keyboard.press("Escape")

    click(page, "Live", "tab")
    page.get_by_text("Participants, their ids").click()
    page.get_by_role("textbox", name="Id or participant code").fill("pilot-1")
    click(page, "Delete their data")
    page.get_by_role("dialog").get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("left or deleted: 1, free places: 2")).to_be_visible()
    click(page, "Stop serving")
    expect(page.get_by_role("button", name="Start serving")).to_be_visible()
    click(page, "Delete this study")
    expect(page.get_by_role("dialog")).to_contain_text("all the answers that it got live")
    page.get_by_role("dialog").get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("button", name="Create study")).to_be_visible()
    assert not answers.parent.exists()
