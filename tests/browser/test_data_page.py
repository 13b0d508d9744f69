import json
import re

import pytest
from playwright.sync_api import expect

from kgx.snapshots.browser import running_app, wait_until_drawn
from tests.browser.test_explore import choices, node_position, pick
from tests.data.samples import AWKWARD, CLEAN, GRAPH, IDS, LABELS, LIKED, zipped
from tests.data.support import kgx, pairs, read, serving, write


@pytest.fixture(scope="module")
def own_app(tmp_path_factory):
    """A server with a store of its own, whose downloads come from a loopback server that has no files."""
    home = tmp_path_factory.mktemp("home")
    with (
        serving(lambda _: (404, {}, b"")) as mirror,
        running_app(environment={"KGX_HOME": str(home), "KGX_DOWNLOAD_BASE": mirror}) as address,
    ):
        yield address, home


@pytest.fixture
def app(own_app, monkeypatch):
    monkeypatch.setenv("KGX_HOME", str(own_app[1]))
    return own_app[0]


def upload(page, files):
    payloads = [{"name": name, "mimeType": "text/csv", "buffer": files[name].encode()} for name in files]
    page.locator("input[type=file]").set_input_files(payloads)
    for name in files:
        expect(page.get_by_role("heading", name=name)).to_be_visible()
    wait_until_drawn(page)


def press(page, name):
    wait_until_drawn(page)
    page.get_by_role("button", name=re.compile(f"(^| ){name}$")).first.click()


def figure(page, name):
    return page.locator(f'.kgx-figures dt:text-is("{name}") + dd')


def test_awkward_files_from_upload_to_explanation(visit, app):
    page = visit(app, "data", {"section": "import"})
    upload(page, AWKWARD)
    press(page, "Import")
    expect(page.get_by_text("Imported as my-data")).to_be_visible()
    expected = {
        "Users": "6",
        "Users only in test": "1",
        "Items with facts": "12 (92.3%)",
        "Hierarchy links": "2",
        "Repeated interactions": "2",
        "Test interactions that are also in training": "1",
        "Zeros in a rating column of only 0 and 1": "1",
    }
    for name, value in expected.items():
        expect(figure(page, name)).to_have_text(value)
    page.get_by_text("Settings", exact=True).click()  # a redraw, as after a progress bar
    expect(page.get_by_text("Relations to leave out")).to_be_attached()
    wait_until_drawn(page)
    expect(page.get_by_text("Imported as my-data")).to_be_visible()

    page.get_by_role("tab", name="Browse").click()
    search = page.get_by_role("textbox", name="Search")
    for words, shown in [
        ("!", [f"{label}!" for label in LABELS]),
        ("hamlet", ["Hamlet (id h1)", "Hamlet (id h2)"]),
    ]:
        search.fill(words)
        search.press("Enter")
        expect(page.locator(".kgx-found span")).to_have_count(len(shown))
        assert sorted(page.locator(".kgx-found span").all_text_contents()) == sorted(shown)
    expect(page.get_by_role("heading", name="Hamlet (id h1)")).to_be_visible()
    wait_until_drawn(page)
    page.mouse.click(*node_position(page, "M*A*S*H"))
    expect(page.get_by_role("heading", name="M*A*S*H")).to_contain_text("5 items")
    assert choices(page)["node"] == "attribute:M*A*S*H"

    page = visit(app, "", {"dataset": "my-data", "user": "NA", "explainer": "balanced", "k": len(IDS) + 4})
    expect(page.locator(f'.kgx-card[data-pick="{IDS[0]}"] .kgx-history').first).to_have_text("Hamlet")
    expect(page.locator('.kgx-card[data-pick="bare"] .kgx-unexplained')).to_be_visible()


def test_guesses_are_corrected_and_an_ambiguity_is_settled(visit, app):
    page = visit(app, "data", {"section": "import"})
    upload(
        page,
        {"log.csv": "who;film;stars;date\nann;7;4,5;03/04/2021\n", "wide.csv": "id,genre\n7,war|farce\n"},
    )
    page.get_by_role("textbox", name="Name").fill("corrected")
    pick(page, "User column", "who")
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("'03/04/2021' is ambiguous")
    pick(page, "Date order", "Day first (dmy)")
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Import")
    expect(figure(page, "Triples")).to_have_text("2")
    assert pairs(read("corrected")) == {("ann", "7"): 1617408000}  # 3 April


def test_lists_are_imported_and_deleting_asks_first(visit, app, own_app, tmp_path):
    kgx("data", "import", write(tmp_path / "aaa", {"interactions.csv": CLEAN, "kg.csv": GRAPH}))
    page = visit(app, "data", {"dataset": "aaa", "section": "outside"})
    upload(page, {"theirs.csv": "user,item,rank\n2,7,1\n"})
    press(page, "Import")
    expect(page.get_by_text("Imported lists for 1 user as theirs")).to_be_visible()
    assert "NA" not in kgx("recommend", "--dataset=aaa", "--recommender=theirs")

    page.get_by_role("tab", name="Import lists or explanations").click()
    path = "[('self_loop', 'user', 1), (1, 'entity', 1), (2, 'entity', 3), (2, 'entity', 2)]"
    expect(page.get_by_text("Accuracy counts only")).to_be_visible()
    upload(page, {"walks.csv": f'user,item,score,path\n1,2,0.5,"{path}"\n'})
    tokens = {
        "user_id": ["[PAD]", "2"],
        "item_id": ["[PAD]", "007", "7"],
        "entity_id": ["[PAD]", "a", "b", "Kieślowski"],
        "relation_id": ["[PAD]", "[UI-Relation]", "director"],
    }
    id_lists = {"name": "tokens.json", "mimeType": "", "buffer": json.dumps(tokens).encode()}
    page.locator("input[type=file]").nth(1).set_input_files(id_lists)
    expect(page.get_by_text("Read as a path in each row")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_text("Paths of walks.csv that exist in the data: 1 of 1")).to_be_visible()

    press(page, "Delete…")
    expect(page.get_by_role("dialog")).to_contain_text("Delete aaa?")
    press(page, "Keep it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (own_app[1] / "datasets" / "aaa").is_dir()
    press(page, "Delete…")
    press(page, "Delete")
    expect(page.get_by_text("Deleted aaa.")).to_be_visible()
    expect(page.get_by_role("heading", name="demo", exact=True)).to_be_visible()
    assert not (own_app[1] / "datasets" / "aaa").exists()


def test_a_zip_is_imported_once_under_its_suggested_name(visit, app, own_app):
    page = visit(app, "data", {"section": "import"})
    archive = zipped({"interactions.csv": CLEAN, "kg.csv": GRAPH})
    page.locator("input[type=file]").set_input_files({"name": "zed.zip", "mimeType": "", "buffer": archive})
    expect(page.get_by_role("textbox", name="Name")).to_have_value("zed")
    press(page, "Import")
    expect(page.get_by_text("Imported as zed.")).to_be_visible()
    assert [path.name for path in (own_app[1] / "datasets").glob("zed*")] == ["zed"]


def test_the_form_keeps_its_choices(visit, app):
    page = visit(app, "data", {"section": "import"})
    upload(page, {"log.csv": CLEAN.replace("user", "who")})
    name, lowest = page.get_by_role("textbox", name="Name"), page.get_by_label("Lowest rating that counts")
    for field, typed in ((name, "kept"), (lowest, "3.5")):
        field.fill(typed)
        field.press("Enter")
        wait_until_drawn(page)
    for menu, choice in (("User column", "who"), ("Split", "By time"), ("Holds", "Not used")):
        pick(page, menu, choice)
    expect(page.get_by_role("alert")).to_contain_text("known to hold interactions")
    pick(page, "Holds", "Interactions")
    pick(page, "Encoding", "cp1252")
    upload(page, {"kg.csv": GRAPH})
    press(page, "Import")
    expect(page.get_by_text("Imported as kept.")).to_be_visible()
    data = read("kept")
    assert (pairs(data), "latest" in data.split) == (LIKED, True)
    assert "Kieślowski" in data.graph.attributes.ids


def test_deleting_the_dataset_given_at_launch_leads_to_the_demo(visit, home, tmp_path):
    kgx("data", "import", write(tmp_path / "mine", {"interactions.csv": CLEAN, "kg.csv": GRAPH}))
    with running_app(["--dataset", "mine"], environment={"KGX_HOME": str(home)}) as address:
        page = visit(address, "data", {"section": "stored"})
        press(page, "Delete…")
        press(page, "Delete")
        expect(page.get_by_text("Deleted mine.")).to_be_visible()
        page = visit(address, "data", {})
        expect(page.get_by_role("heading", name="demo", exact=True)).to_be_visible()


def test_the_sidebar_lifts_an_imported_threshold(visit, app, tmp_path):
    files = {"interactions.csv": "user,item,rating\na,7,5\na,8,1\nb,7,4\n", "kg.csv": GRAPH}
    kgx("data", "import", write(tmp_path / "rated", files), "--threshold=4")
    page = visit(app, "data", {"dataset": "rated"})
    expect(figure(page, "Interactions")).to_have_text("2")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("textbox", name="Threshold").fill("")
    page.keyboard.press("Enter")
    expect(figure(page, "Interactions")).to_have_text("3")
    page.reload()
    expect(figure(page, "Interactions")).to_have_text("3")


def test_a_failed_download_says_what_to_fetch_by_hand(visit, app):
    page = visit(app, "data", {"section": "download"})
    expect(page.get_by_text("For non-commercial use only")).to_be_visible()
    press(page, "Download")
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile(r"datasets.movielens:.*/train\.dat", re.DOTALL)
    )


def test_a_read_only_server_offers_no_changes(visit, tmp_path):
    folder = write(tmp_path / "private", {"interactions.csv": CLEAN, "kg.csv": GRAPH})
    with running_app(["--read-only", "--dataset", str(folder)]) as address:
        page = visit(address, "data", {"section": "import"})
        expect(page.get_by_role("tab")).to_have_text(["At a glance", "Browse"])
        expect(figure(page, "Interactions")).to_have_text("5")
        assert str(tmp_path) not in page.content()
