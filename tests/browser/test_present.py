import json

import pytest
from playwright.sync_api import expect

from kgx.snapshots.browser import running_app, wait_until_drawn
from kgx.talks import store
from kgx.talks.capture import capture
from kgx.talks.slides import standalone_html
from kgx.talks.tours import SavedView, Tour
from kgx.workspace import Workspace
from tests.talks.test_tours import FORMAT_1

PROJECTOR = (1280, 720)
MARKUP = "</script><img src=http://127.0.0.1:9/x onerror=alert(1)> *a*"


def button(page, name):
    return page.get_by_role("button", name=name).filter(visible=True)


def in_dialog(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def place(page):
    """The view's name, and the item that its graph lights."""
    return page.locator(".kgx-player h1").inner_text(), page.locator(".kgx-graph").first.get_attribute(
        "data-drawn"
    )


def test_presenting_the_current_view(visit, server):
    shown = Workspace().explain("ease", "pem", user=2)[0]
    page = visit(server, "", {"user": "2", "explainer": "pem", "item": shown.item_ids[1]}, size=PROJECTOR)
    button(page, "Present").click()
    sentence = page.locator(".kgx-player .kgx-sentence")
    expect(sentence).to_have_text(shown.sentences()[1])
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    expect(page.get_by_test_id("stHeader")).to_be_hidden()
    wait_until_drawn(page)

    # No waiting between a key and its result: every step happens in the browser.
    for key, rank in [("ArrowRight", 3), ("PageDown", 4), ("ArrowDown", 5), (" ", 5), ("PageUp", 4)]:
        page.keyboard.press(key)
        assert sentence.inner_text() == shown.sentences()[rank - 1]
        assert place(page)[1] == shown.item_ids[rank - 1]
        assert sentence.evaluate("(text) => parseFloat(getComputedStyle(text).fontSize)") >= 24
        assert page.locator(".kgx-graph").evaluate("({ graph }) => graph.zoom * 14.5") >= 16
        expect(sentence).to_be_in_viewport(ratio=1)

    page.reload()
    expect(sentence).to_have_text(shown.sentences()[3])
    page.keyboard.press("Escape")
    expect(page.locator(".kgx-board .kgx-sentence")).to_have_text(shown.sentences())
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
    assert "present" not in page.url


def test_saving_ordering_playing_and_deleting(visit, server):
    store.add_view(
        "In order", capture(Workspace(), "explore", {"k": "1"}).model_copy(update={"name": "First"})
    )
    page = visit(server, "side_by_side", {"user": "3", "tour": "In order"})
    button(page, "Save view").click()
    page.get_by_role("textbox", name="Name").fill("M*A*S*H")
    page.get_by_role("textbox", name="Note").fill(MARKUP)
    in_dialog(page, "Save")

    page.get_by_role("link", name="Tours").click()
    names = page.locator(".kgx-saved b")
    expect(names).to_have_text(["First", "M*A*S*H"])
    button(page, "Move up").last.click()
    expect(names).to_have_text(["M*A*S*H", "First"])
    button(page, "Play the tour").click()
    expect(page.locator(".kgx-note")).to_have_text(MARKUP)
    expect(page.locator(".kgx-rows .kgx-graph[data-drawn]")).to_have_count(3)
    page.keyboard.press("Shift+ArrowRight")
    assert place(page)[0] == "First"
    page.keyboard.press("Escape")

    button(page, "Delete view").last.click()
    in_dialog(page, "Keep it")
    assert len(store.load("In order").views) == 2
    button(page, "Delete view").last.click()
    in_dialog(page, "Delete")
    expect(names).to_have_text(["M*A*S*H"])
    button(page, "Open in the app").click()
    expect(page.locator(".kgx-matrix")).to_have_attribute("data-user", "3")


def test_importing_a_tour_with_a_live_view(visit, server):
    page = visit(server, "present", size=PROJECTOR)
    button(page, "Import a tour").click()
    file = page.locator("input[type=file]")
    file.set_input_files({"name": "other.json", "mimeType": "application/json", "buffer": b"{}"})
    expect(page.get_by_role("dialog")).to_contain_text("other.json is not a tour")
    file.set_input_files(FORMAT_1)
    expect(page.locator(".kgx-saved")).to_have_count(3)
    button(page, "Play from here").last.click()
    inside = page.frame_locator(".kgx-live iframe")
    expect(inside.get_by_test_id("stMain")).to_contain_text("demo")
    expect(inside.get_by_test_id("stSidebar")).to_be_hidden()
    inside.locator("h2").first.click()
    page.keyboard.press("PageUp")
    expect(page.locator(".kgx-player h1")).to_have_text("Two explainers")


def test_a_read_only_server_plays_and_exports_but_changes_nothing(visit):
    store.add_view("Kept", capture(Workspace(), "explore", {}))
    with running_app(["--read-only", "--tour", "Kept"]) as address:
        page = visit(address)
        expect(button(page, "Present")).to_have_count(1)
        expect(button(page, "Save view")).to_have_count(0)
        page.goto(f"{address}/present?tour=Kept")
        wait_until_drawn(page)
        for name in ("Delete", "Rename", "Import", "Move", "Edit"):
            expect(button(page, name)).to_have_count(0)
        with page.expect_download() as download:
            button(page, "Tour file").click()
        assert store.read(download.value.path()) == store.load("Kept")


@pytest.fixture
def open_offline(browser, tmp_path):
    context, problems = browser.new_context(offline=True, viewport={"width": 1280, "height": 720}), []

    def open_offline(tour):
        (file := tmp_path / "tour.html").write_bytes(standalone_html(tour))
        page = context.new_page()
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(file.as_uri())
        page.wait_for_selector("[data-drawn]")
        return page

    yield open_offline
    context.close()
    assert not problems


def test_the_exported_page_plays_offline(open_offline):
    page = open_offline(store.read(FORMAT_1))
    assert place(page) == ("Why these films?", "the-departed")
    x, y = page.locator(".kgx-graph").evaluate(
        """({ graph }) => {
          const node = graph.nodes.find((node) => node.look.mark === "1");
          const frame = graph.element.getBoundingClientRect();
          return [frame.left + node.x * graph.zoom, frame.top + node.y * graph.zoom];
        }"""
    )
    page.mouse.click(x, y)
    assert place(page) == ("Why these films?", "batman-begins")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert place(page) == ("Two explainers", "barry-lyndon")
    page.keyboard.press("End")
    expect(page.locator(".kgx-stage")).to_contain_text("only the running app")


def test_every_text_of_an_imported_tour_stays_text(open_offline):
    texts = {
        "name",
        "note",
        "person",
        "recommender",
        "notice",
        "title",
        "label",
        "tooltip",
        "caption",
        "mark",
    }

    def marked(fields):
        parts = {"parts": [[MARKUP, "attribute"]]} if "parts" in fields else {}
        words = {key: MARKUP for key in texts & set(fields) if isinstance(fields[key], str)}
        return fields | words | parts

    tour = Tour.from_bytes(json.dumps(json.loads(FORMAT_1.read_bytes(), object_hook=marked)).encode(), "tour")
    page = open_offline(Tour(name=tour.name, views=[*tour.views, SavedView(name=MARKUP, page="models")]))
    assert page.title() == MARKUP
    expect(page.locator(".kgx-sentence")).to_have_text(MARKUP)
    for _ in range(4):
        expect(page.locator("h1")).to_have_text(MARKUP)
        assert page.locator("img").count() == 0
        page.keyboard.press("ArrowRight")
