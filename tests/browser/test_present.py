import json
import re
import shutil

from playwright.sync_api import expect

from kgx import study
from kgx.snapshots.browser import wait_until_drawn
from kgx.study import store as study_store
from kgx.talks import store
from kgx.talks.capture import capture
from kgx.talks.slides import deck, standalone_html
from kgx.talks.tours import SavedView, Tour
from kgx.workspace import Workspace
from tests.folders import random_tables, write_folder
from tests.study import people
from tests.talks.test_tours import FORMAT_1

PROJECTOR = (1280, 720)
MARKUP = "</script><img src=x onerror=alert(1)> *a*"


def button(page, name):
    return page.get_by_role("button", name=name).filter(visible=True)


def in_dialog(page, name):
    page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def place(page):
    """The view's name, and the item that its graph lights."""
    return page.locator(".kgx-player h1").inner_text(), page.locator(
        ".kgx-player .kgx-graph"
    ).first.get_attribute("data-drawn")


def test_presenting_saving_ordering_playing_and_deleting(visit, server):
    shown = Workspace().explain("ease", "pem", user=2)[0]
    choices = {"user": "2", "explainer": "pem", "item": shown.item_ids[1], "tour": "In order"}
    page = visit(server, "", choices, size=PROJECTOR)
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
        assert page.locator(".kgx-player .kgx-graph").evaluate("({ graph }) => graph.zoom * 14.5") >= 16
        expect(sentence).to_be_in_viewport(ratio=1)

    page.reload()
    expect(sentence).to_have_text(shown.sentences()[3])
    page.keyboard.press("Escape")
    expect(page.locator(".kgx-board .kgx-sentence")).to_have_text(shown.sentences())
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
    assert "present" not in page.url

    store.add_view(
        "In order", capture(Workspace(), "explore", {"k": "1"}).model_copy(update={"name": "First"})
    )
    page.get_by_role("link", name="Side by side").click()
    expect(page.locator(".kgx-matrix")).to_be_visible()
    wait_until_drawn(page)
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
    expect(page.locator(".kgx-matrix")).to_have_attribute("data-user", "2")
    page.go_back()  # one step, here and after a redirect
    expect(names).to_have_text(["M*A*S*H"])
    button(page, "Present the current list").click()
    expect(page.locator(".kgx-player .kgx-card").first).to_be_visible()
    page.go_back()
    expect(names).to_have_text(["M*A*S*H"])


def test_an_old_tour_is_imported_and_completed_and_a_damaged_one_deleted_on_a_phone(visit, server):
    store.add_view("Hurt", SavedView(name="a"))
    store.TOURS.path("Hurt").write_text("{")
    page = visit(server, "present", size=PROJECTOR)
    button(page, "Import a tour").click()
    file = page.locator("input[type=file]")
    file.set_input_files({"name": "other.json", "mimeType": "application/json", "buffer": b"{}"})
    expect(page.get_by_role("dialog")).to_contain_text("other.json is not a tour")
    old = json.loads(FORMAT_1.read_bytes())
    old["views"].append({"name": "Elsewhere", "page": "models", "choices": {"dataset": "gone"}})
    file.set_input_files(
        {"name": "old.json", "mimeType": "application/json", "buffer": json.dumps(old).encode()}
    )
    expect(page.locator(".kgx-saved").nth(3)).to_contain_text("its dataset is not here")

    button(page, "Play from here").nth(2).click()
    expect(page.locator(".kgx-player tr", has_text="Users").first).to_have_text(re.compile(r"Users\s+400"))
    assert [view.is_blank for view in store.load("Format 1").views] == [False, False, False, True]
    page.keyboard.press("End")
    expect(page.locator(".kgx-stage")).to_contain_text("needs the data of “gone”")
    expect(page.locator(".kgx-error")).to_have_count(0)
    page.keyboard.press("Escape")

    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("Present the current list", "Delete view"):
        box = button(page, name).first.bounding_box()
        assert box["x"] + box["width"] <= 390
    button(page, "Delete it").dispatch_event("click")
    page.get_by_role("dialog").get_by_role("button", name="Delete", exact=True).dispatch_event("click")
    expect(button(page, "Delete it")).to_have_count(0)
    assert "Hurt" not in store.TOURS


# The smallest type on the stage in pixels, the text that reaches beyond its frame, and the colours in use.
LOOK = """(stage) => {
  const walker = document.createTreeWalker(stage, NodeFilter.SHOW_TEXT), look = { smallest: 99, cut: [], inks: [] };
  while (walker.nextNode()) {
    const { data, parentElement: element } = walker.currentNode, style = getComputedStyle(element);
    if (!data.trim() || !element.checkVisibility() || element.closest("details")) continue;
    const plot = element.closest(".js-plotly-plot");
    const zoom = plot ? new DOMMatrix(getComputedStyle(plot).transform).a : 1;
    const own = element.getBoundingClientRect();
    const frame = (element.closest(".kgx-chart, .kgx-fitted") ?? stage).getBoundingClientRect();
    look.smallest = Math.min(look.smallest, parseFloat(style.fontSize) * zoom);
    if (own.left < frame.left - 3 || own.right > frame.right + 3 || own.bottom > frame.bottom + 3) look.cut.push(data);
    if (element.closest("h1, td, .xtick")) look.inks.push(plot ? style.fill : style.color);
  }
  return look;
}"""


def play_through(page, frames):
    """Step through so many frames of a dark slide, check that each can be read, and return all their text."""
    stage, text = page.locator(".kgx-stage"), ""
    for _ in range(frames):
        expect(page.locator(".kgx-chart:not([data-drawn])")).to_have_count(0)
        look, text = stage.evaluate(LOOK), text + stage.inner_text()
        assert look["smallest"] >= 16 and not look["cut"], stage.inner_text()
        assert all(max(map(int, re.findall(r"\d+", ink))) > 150 for ink in look["inks"])
        page.keyboard.press("ArrowRight")
    return text


def save(page, name):
    wait_until_drawn(page)
    button(page, "Save view").click()
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("textbox", name="Or in a new tour").fill("Every page")
    in_dialog(page, "Save")


def test_every_page_is_saved_with_its_content_and_plays_without_its_dataset(
    visit, server, open_offline, shared_home, tmp_path
):
    folder = write_folder(shared_home / "datasets" / "for-a-talk", **random_tables(1))
    workspace, title = (
        Workspace("for-a-talk"),
        "A title of eighty characters, which a slide must show whole, from start to end.",
    )
    made = study.create(workspace, ["explod", "pem"], 4, pictures=False)
    study_store.save(made, "for-a-talk")
    answers = people.questionnaire_files(made, people.answers(made, "pem"), tmp_path / "answers")
    (tmp_path / "likes.csv").write_text("participant,item\nann,1\nann,2\nbob,3\n")
    choices = {"dataset": "for-a-talk", "explainers": "explod|pem", "shown": "ease", "faithfulness": "false"}

    page = visit(server, "study", choices | {"profiles": "likes"}, size=PROJECTOR, theme="dark")
    page.locator("input[type=file]").set_input_files(tmp_path / "likes.csv")
    expect(page.get_by_text("Only you see this line")).to_be_visible()
    save(page, title)
    button(page, "Present").click()
    expect(page.locator(".kgx-stage")).to_contain_text("You told us that you like")
    page.mouse.click(640, 400)  # the keys go on working after a click
    page.keyboard.press("ArrowRight")
    expect(page.locator(".kgx-stage")).to_contain_text("Explanation B")
    page.keyboard.press("Escape")

    page.get_by_role("combobox", name="Study").fill("for-a-talk")
    page.get_by_role("option", name="for-a-talk").click()
    page.get_by_role("tab", name="Results").click()
    wait_until_drawn(page)
    page.locator("input[type=file]").set_input_files(sorted(answers.iterdir()))
    expect(page.get_by_text("4 of 4 participants count")).to_be_visible()
    save(page, "Answers")
    for name in ("Models", "Data", "Compare"):
        page.get_by_role("link", name=name).click()
        expect(page).to_have_title(f"{name} · kgx")
        save(page, name)
    figures = page.locator(".kgx-results").first.inner_text().split()
    button(page, "Present").click()
    expect(page.locator(".kgx-player .kgx-chart[data-drawn]")).to_have_count(2)
    play_through(page, 1)

    shutil.rmtree(folder)
    study_store.STUDIES.delete("for-a-talk")
    (tmp_path / "tour.html").write_bytes(standalone_html(tour := store.load("Every page")))
    page = open_offline(tmp_path / "tour.html")
    page.keyboard.press("t")
    assert page.locator("h1").evaluate("(title) => title.scrollWidth <= title.clientWidth")
    texts = [play_through(page, len(slide["frames"])) for slide in deck(tour)["slides"]]
    wanted = [
        [title],
        ["4 of 4 participants count", "share of answers"],
        ["Recall@20"],
        ["History length"],
        figures,
    ]
    assert [
        [words for words in some if words not in text] for some, text in zip(wanted, texts, strict=True)
    ] == [[]] * 5


def test_an_imported_tour_plays_offline_and_its_text_stays_text(open_offline, tmp_path):
    texts = {"name", "note", "person", "recommender", "notice", "title", "label", "tooltip", "caption"}
    texts |= {"text", "about", "spread", "sign", "hovertemplate"}

    def marked(fields):
        parts = {"parts": [[MARKUP, "attribute"]]} if "parts" in fields else {}
        return fields | parts | {key: MARKUP for key in texts & set(fields) if isinstance(fields[key], str)}

    stored, words = json.loads(FORMAT_1.read_bytes()), dict.fromkeys(["title", "caption"], "")
    chart = {"data": [{"type": "bar", "y": [1], "name": "", "text": ""}], "layout": {"title": {"text": ""}}}
    exhibits = [
        {"kind": "text", "parts": [], **words},
        {
            "kind": "table",
            "columns": [{"text": ""}],
            "rows": [[{"parts": [], "spread": "", "sign": ""}]],
            **words,
        },
        {"kind": "chart", "figure": chart, **words},
    ]
    screen = {"about": "", "notice": "", "warnings": [MARKUP], "notes": [MARKUP], "exhibits": exhibits}
    stored["views"].append({"name": "", "page": "models", "screen": screen})
    tour = Tour.from_bytes(json.dumps(json.loads(json.dumps(stored), object_hook=marked)).encode(), "tour")
    (tmp_path / "tour.html").write_bytes(standalone_html(tour))
    page = open_offline(tmp_path / "tour.html")
    assert (page.title(), place(page)) == (MARKUP, (MARKUP, "the-departed"))
    x, y = page.locator(".kgx-graph").evaluate(
        """({ graph }) => {
          const node = graph.nodes.find((node) => node.look.mark === "1");
          const frame = graph.element.getBoundingClientRect();
          return [frame.left + node.x * graph.zoom, frame.top + node.y * graph.zoom];
        }"""
    )
    page.mouse.click(x, y)
    assert place(page)[1] == "batman-begins"
    expect(page.locator(".kgx-sentence")).to_have_text(MARKUP)
    for _ in range(sum(len(slide["frames"]) for slide in deck(tour)["slides"])):
        expect(page.locator("h1")).to_have_text(MARKUP)
        assert page.locator(".kgx-stage :is(img, a, script)").count() == 0
        page.keyboard.press("ArrowRight")
    expect(page.locator(".kgx-chart .gtitle")).to_have_text(MARKUP)
    assert page.locator(".kgx-stage :is(img, a, script)").count() == 0
