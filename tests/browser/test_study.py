"""Studies from end to end: made in the page, answered in the questionnaire, analysed in the page."""

import json
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

import kgx
from kgx import study
from kgx.snapshots.browser import running_app, wait_until_drawn
from kgx.study import drafts, store
from tests.study import people
from tests.study.conftest import handouts
from tests.study.survey_tools import LIMESURVEY_THEME, LimeSurvey

AWKWARD = "M*A*S*H </script> ![x](http://x.test/u)"
BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@pytest.fixture
def offline(browser):
    """A page with no network, which fails on any request that is not for a file."""
    context, problems = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    yield page
    context.close()
    assert not problems


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def download(page, name, folder):
    with page.expect_download() as started:
        click(page, name)
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def create(page):
    wait_until_drawn(page)
    click(page, "Create study")


def test_a_planted_effect_survives_the_round_trip(visit, server, offline, tmp_path):
    page = visit(server, "study", {"participants": "14", "pictures": "false", "step": "wording"})
    page.get_by_role("textbox", name="Questions").fill(
        f"clear: Which is clearer? {AWKWARD}\nleft: Which is nicer?"
    )
    click(page, "Preview", "tab")
    expect(page.frame_locator("iframe").get_by_text(AWKWARD)).to_be_visible()
    create(page)
    page.get_by_role("textbox", name="Name").fill("round-trip")
    page.get_by_role("button", name="Save", exact=True).click()
    for name in ("Participants' files", "The key"):
        zipfile.ZipFile(download(page, name, tmp_path)).extractall(tmp_path / "study")
    personas = pd.read_csv(tmp_path / "study" / "key.csv", dtype=str).set_index("participant")["persona"]

    # Simulated people find PEM clearer, going only by what is on the screen, and the left side nicer.
    demo = kgx.open()
    for code, persona in personas.items():
        liked = demo.explain("ease", "pem", user=persona)[0].sentences()
        offline.goto((tmp_path / "study" / "participants" / "questionnaire" / f"{code}.html").as_uri())
        offline.get_by_label("I agree to take part").dispatch_event("click")
        offline.locator("#next").dispatch_event("click")
        sides = [side for side in "AB" if offline.locator(f"td[data-side={side}]").all_inner_texts() == liked]
        answers = {
            "clearer": f"Much more {sides[0]}" if len(sides) == 1 else "About the same",
            "nicer": "More A",
            "you are reading": "More A" if code == "P014" else "More B",
        }
        for question, answer in answers.items():
            offline.locator("fieldset", has_text=question).get_by_label(answer, exact=True).dispatch_event(
                "click"
            )
        offline.locator("#next").dispatch_event("click")
        download(offline, "Save my answers", tmp_path / "answers")

    click(page, "Results", "tab")
    page.locator("input[type=file]").set_input_files(sorted((tmp_path / "answers").iterdir()))
    expect(page.get_by_text("Participants preferred PEM to ExpLOD v2 on: clear.", exact=True)).to_be_visible()
    expect(
        page.get_by_text("13 of 14 participants count. Excluded: 1 × failed an attention check.")
    ).to_be_visible()
    expect(page.locator(".barlayer .trace")).to_have_count(5)
    assert list(study.analyse(study.read(tmp_path / "study"), tmp_path / "answers").tests["favours"]) == [
        "pem",
        "",
    ]
    offline.goto(download(page, "Report", tmp_path).as_uri())
    expect(offline.locator(".barlayer .trace")).to_have_count(5)

    click(page, "Delete this study")
    expect(page.get_by_role("dialog")).to_contain_text("round-trip")
    assert "round-trip" in store.STUDIES.names()
    page.get_by_role("dialog").get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_role("button", name="Create study")).to_be_visible()
    assert "round-trip" not in store.STUDIES.names()


def test_the_questionnaire_works_by_keyboard_and_keeps_answers_over_a_reload(offline, tmp_path):
    made = study.create(kgx.open(), ["explod", "pem"], 2, design="between")
    study.write(made, tmp_path / "study")
    offline.set_viewport_size({"width": 360, "height": 640})
    offline.goto((tmp_path / "study" / "participants" / "questionnaire" / "P001.html").as_uri())
    for key in ("Tab", "Space", "Enter"):
        offline.keyboard.press(key)
    expect(offline.get_by_role("table")).to_be_visible()
    picture = offline.get_by_role("img")
    assert picture.evaluate("image => image.naturalWidth") > 200
    assert offline.evaluate("document.documentElement.scrollWidth") <= 360

    click(offline, "Continue")
    expect(offline.get_by_text("Choose an answer to continue.")).to_have_count(7)
    for _ in range(7):  # from the first unanswered question, which has the focus
        for key in ("ArrowDown", "Tab"):
            offline.keyboard.press(key)
    offline.reload()
    expect(offline.get_by_role("radio", name="Disagree", exact=True, checked=True)).to_have_count(7)
    click(offline, "Continue")
    offline.get_by_role("textbox").fill("Żółć\n=1+1")
    offline.reload()
    found = study.analyse(made, download(offline, "Save my answers", tmp_path))
    assert list(found.scores["score"]) == [-1] * 6 and found.kept["P001"].comment == "Żółć\n=1+1"

    click(offline, "Back")
    click(offline, "Back")
    offline.get_by_label("I do not agree").check()
    click(offline, "Continue")
    refusal = download(offline, "Save my answers", tmp_path / "later")
    assert json.loads(refusal.read_bytes())[0].keys() == {
        "study",
        "code",
        "status",
        "started",
        "saved",
        "consent",
    }
    reasons = study.analyse(made, [refusal, tmp_path / "answers-P001.json"]).excluded()["reason"]
    assert list(reasons) == ["consent withdrawn", "no consent"]


def test_the_questionnaire_breaks_no_word_at_any_width(offline):
    scale = [
        f"{words} {side}" for side in "AB" for words in ("Overwhelmingly", "Considerably", "Unquestionably")
    ]
    made = study.create(kgx.open(), ["explod", "pem"], 1, k=10, wording={"scale": scale})
    offline.set_content(handouts(made)["questionnaire/P001.html"].decode())
    offline.get_by_label("I agree to take part").check()
    click(offline, "Continue")
    expect(offline.get_by_role("table")).to_be_visible()
    for width in (320, 390, 560, 740, 900):
        offline.set_viewport_size({"width": width, "height": 800})
        assert offline.evaluate(BROKEN_WORDS) == []
        assert offline.evaluate("document.documentElement.scrollWidth") <= width


def test_limesurvey_shows_a_readable_question_under_an_ordinary_account(browser):
    made = study.create(kgx.open(), ["explod2", "pem"], 1, picture_address="https://pictures.test")
    files = handouts(made)
    with browser.new_context() as context:
        context.route(
            "**", lambda route: route.fulfill(body=files[f"pictures/{route.request.url.split('/')[-1]}"])
        )
        page = context.new_page()
        page.set_content(
            LIMESURVEY_THEME + LimeSurvey(files["limesurvey/P001.txt"]).source({"consent": "A1"})
        )
        assert page.evaluate("[...document.images].every(picture => picture.naturalWidth)")
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            a, b = (picture.bounding_box() for picture in page.locator("img").all())
            assert a["y"] + a["height"] <= b["y"] and a["width"] == b["width"] >= min(width - 24, 500)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(BROKEN_WORDS) == []
        for text, weight in (("#welcome p", "400"), ("#show1 td", "400"), ("#show1 td b", "700")):
            expect(page.locator(text).first).to_have_css("font-size", "16px")
            expect(page.locator(text).first).to_have_css("font-weight", weight)


def test_uploaded_answers_outlast_tabs_pages_and_a_bad_file(visit, server, tmp_path):
    made = study.create(kgx.open(), ["explod", "pem"], 12, pictures=False)
    store.save(made, "bit-by-bit")
    files = sorted(
        people.questionnaire_files(made, people.answers(made, "pem"), tmp_path / "answers").iterdir()
    )
    (tmp_path / "notes.csv").write_text("to do\nask P012 again\n")
    page = visit(server, "study", {"study": "bit-by-bit", "step": "results"})

    def upload(given, then):
        wait_until_drawn(page)
        page.locator("input[type=file]").set_input_files(given)
        expect(page.get_by_text(then)).to_be_visible()

    upload(files[:10], "10 of 12 participants count")
    click(page, "Preview", "tab")
    expect(page.get_by_text("Only you see this line")).to_be_visible()
    click(page, "Results", "tab")
    expect(page.get_by_text("10 of 12 participants count")).to_be_visible()
    upload(files[9:11], "11 of 12 participants count. No response")  # the same file again is no repeat
    upload(tmp_path / "notes.csv", "notes.csv does not hold answers")
    click(page, "12 files")
    page.get_by_role("combobox", name="Remove one").fill("notes")
    page.get_by_role("option", name="notes.csv").click()
    expect(page.get_by_text("11 of 12 participants count")).to_be_visible()
    click(page, "Tours", "link")
    wait_until_drawn(page)
    click(page, "Study", "link")
    expect(page.get_by_text("11 of 12 participants count")).to_be_visible()
    store.STUDIES.delete("bit-by-bit")


def test_a_read_only_server_builds_from_likes_and_neither_shows_nor_stores_studies(visit, tmp_path):
    store.save(study.create(kgx.open(), ["explod", "pem"], 2, pictures=False), "private")
    before, draft = store.STUDIES.names(), drafts.new_id()
    drafts.find(draft).typed["study.text.all.title"] = "Unpublished"
    drafts.save(draft)
    (tmp_path / "likes.csv").write_text("participant,item\nann,Inception\nann,Zardoz!\nbob,Toy Story\n")
    with running_app(["--read-only"]) as address:
        page = visit(address, "study", {"study": "private", "profiles": "likes", "pictures": "false"})
        expect(page.get_by_text("Upload the participants' likes")).to_be_visible()
        page.get_by_role("combobox", name="Study").click()
        expect(page.get_by_role("option")).to_have_text(["New study"])
        page.keyboard.press("Escape")
        page.locator("input[type=file]").set_input_files(tmp_path / "likes.csv")
        expect(page.get_by_role("alert")).to_contain_text("line 3: 'Zardoz!' is not in the dataset")
        click(page, "More")
        page.get_by_text("Skip likes").click()
        page.keyboard.press("Escape")
        expect(page.frame_locator("iframe").get_by_text("You told us that you like")).to_be_visible()
        create(page)
        key = download(page, "The key", tmp_path)
        expect(page.get_by_role("button", name="Delete")).to_have_count(0)

        page.goto(f"{address}/study?participants=5000&pictures=false&personas=1&step=wording&draft={draft}")
        expect(page.get_by_role("textbox", name="Title")).to_have_value("Why these {items}?")
        expect(page.get_by_text("300 participants, 1 persona")).to_be_visible()
        wait_until_drawn(page)
        click(page, "Open a file")
        page.get_by_role("dialog").locator("input[type=file]").set_input_files(key)
        expect(page.get_by_text("2 participants, their own likes")).to_be_visible()
    assert store.STUDIES.names() == before
    store.STUDIES.delete("private")


def test_edited_wording_survives_the_theme_link_and_a_reload(visit, server, tmp_path):
    page = visit(server, "study", {"participants": "2", "pictures": "false", "step": "wording"})
    consent = page.get_by_role("textbox", name="Consent text")
    consent.fill("We are the Example Lab.")
    with page.expect_event("load"):
        page.get_by_role("link", name="dark", exact=True).click(delay=100)
    expect(consent).to_have_value("We are the Example Lab.")
    page.reload()
    expect(consent).to_have_value("We are the Example Lab.")
    click(page, "Preview", "tab")
    expect(page.frame_locator("iframe").get_by_text("We are the Example Lab.")).to_be_attached()

    (tmp_path / "mine.toml").write_text('consent = "From a file."')
    click(page, "Questions and consent", "tab")
    page.get_by_text("Every other word").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.toml")
    expect(consent).to_have_value("From a file.")
