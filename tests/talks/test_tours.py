import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kgx.errors import KgxError
from kgx.figures.network import network_data
from kgx.figures.paths import path_diagram
from kgx.storage import cache
from kgx.talks import store
from kgx.talks.capture import capture, saved_view, state_of
from kgx.talks.slides import deck, standalone_html
from kgx.talks.tours import SavedView, Tour
from kgx.views.state import PageState
from kgx.views.view import View
from kgx.workspace import Workspace
from tests.folders import random_tables, write_folder
from tests.talks.conftest import run_kgx

FORMAT_1 = Path(__file__).with_name("tour-format-1.json")


def sentences(panel):
    return ["".join(part.text for part in item.parts) for item in panel.items]


def names(tour="Talk"):
    return [view.name for view in store.load(tour).views]


def test_a_tour_of_the_first_format_opens_whole():
    stored, tour = json.loads(FORMAT_1.read_bytes()), store.read(FORMAT_1)
    assert (stored["version"], tour.version) == (1, 2)
    assert tour.model_dump(mode="json", exclude_unset=True) == stored | {"version": 2}
    assert Tour.from_bytes(tour.to_bytes(), "again").views == tour.views
    one, two, blank = deck(tour)["slides"]
    assert [frame["chosen"] for frame in one["frames"]] == ["batman-begins", "the-departed"]
    assert (one["start"], one["note"]) == (1, "Made from the demo.")
    assert "Warner Bros" in one["frames"][0]["html"]
    assert two["frames"][0]["graphs"] == [0, 1]
    assert "saved without its content" in blank["frames"][0]["html"]


def test_a_blank_view_whose_dataset_is_gone_keeps_its_name_and_note(no_tours, tmp_path):
    blank = SavedView(name="Sizes", note="Say this.", page="data", choices={"dataset": "gone"})
    store.add_view("Talk", blank)
    assert "can't be drawn here: Sizes" in run_kgx("tour", "export", "Talk", "--out", tmp_path / "talk.html")
    assert "Say this." in (tmp_path / "talk.html").read_text("utf-8")
    assert store.load("Talk").views[0].is_blank


@pytest.mark.parametrize("seed", range(3))
def test_a_view_read_back_is_what_the_page_showed(tmp_path, seed):
    workspace = Workspace(write_folder(tmp_path / "small", **random_tables(seed)))
    methods = ["explod", "explod2", "pem", "balanced"]
    view = capture(workspace, "side_by_side", {"user": "3", "explainers": "|".join(methods), "k": "7"})
    [back] = Tour.from_bytes(Tour(name="x", views=[view]).to_bytes(), "x").views
    for method, panel in zip(methods, back.content.panels, strict=True):
        shown = View(workspace, "ease", method, 7, "3").explain()
        assert sentences(panel) == shown.sentences()
        assert network_data(panel.graph.diagram()) == network_data(path_diagram(shown))
        assert [network_data(item.graph.diagram()) for item in panel.items] == [
            network_data(path_diagram(shown, item)) for item in shown.item_ids
        ]
    assert len(deck(Tour(name="x", views=[back]))["slides"][0]["frames"]) == 7 * 2  # two explainers a screen


def test_a_tour_outlives_the_cache_and_its_dataset(home, tmp_path):
    folder = write_folder(tmp_path / "small", **random_tables(0))
    run_kgx("tour", "add", "Talk", "First", "--dataset", folder, "--user", 2)
    before = standalone_html(store.load("Talk"))
    cache.clear()
    shutil.rmtree(folder)
    run_kgx("tour", "export", "Talk", "--out", tmp_path / "talk.html")
    assert (tmp_path / "talk.html").read_bytes() == before
    assert str(tmp_path).encode() not in before + store.load("Talk").to_bytes()


def test_choices_are_spelt_out_and_never_name_a_file(tmp_path):
    (words := tmp_path / "words.toml").write_text("")
    started = Workspace(settings={"ease.regularisation": 7, "sentences.file": str(words)}, seed=3)
    view = capture(started, "explore", {"tour": "Talk", "present": "explore"})
    assert {"dataset", "recommender", "explainer", "user"} < set(view.choices)
    assert not {"tour", "present", "sentences.file"} & set(view.choices)
    again = state_of(view, Workspace().spec)
    assert (again.spec.seed, again.components.settings_of("ease").regularisation) == (3, 7)
    with pytest.raises(KgxError, match="Give its folder with dataset="):
        state_of(SavedView(name="x", choices={"dataset": str(tmp_path)}), Workspace().spec)


def test_a_folder_is_not_taken_for_the_dataset_of_its_name(tmp_path):
    mine = Workspace(write_folder(tmp_path / "demo", **random_tables(0)))
    view = saved_view(PageState(mine.spec, "data", {}))
    assert state_of(view, mine.spec).spec.dataset == mine.spec.dataset
    with pytest.raises(KgxError, match="Give its folder with dataset="):
        state_of(view, Workspace().spec)


def test_a_new_person_can_be_saved():
    view = capture(Workspace(), "explore", {"user": "", "add": "memento|inception", "explainer": "explod"})
    shown = Workspace().explain("ease", "explod", history=["memento", "inception"])[0]
    assert view.content.person.startswith("A new person · 2 films")
    assert sentences(view.content.panels[0]) == shown.sentences()


def test_ordering_renaming_and_deleting(no_tours):
    for name in "abc":
        tour = store.add_view("Talk", SavedView(name=name))
    a, b, c = (view.id for view in tour.views)
    store.move_view("Talk", c, -1)
    store.move_view("Talk", a, -1)
    assert names() == ["a", "c", "b"]
    store.relabel_view("Talk", b, " last ", "a note")
    store.remove_view("Talk", a)
    with pytest.raises(KgxError, match="no longer"):
        store.move_view("Talk", a, 1)
    with pytest.raises(KgxError, match="name"):
        store.relabel_view("Talk", b, " ", "")
    store.add_view("Other", SavedView(name="d"))
    with pytest.raises(KgxError, match="already"):
        store.rename_tour("Talk", "Other")
    store.rename_tour("Talk", "../a/b: c?")
    assert (list(store.stored()[0]), names("../a/b: c?")) == (["../a/b: c?", "Other"], ["c", "last"])


def test_saving_at_once_loses_nothing(no_tours):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: store.add_view("Talk", SavedView(name=str(n))), range(18)))
    assert sorted(map(int, names())) == list(range(18))


def test_export_import_and_remove(no_tours, tmp_path):
    assert "Imported as Format 1." in run_kgx("tour", "import", FORMAT_1)
    store.remove_view("Format 1", store.load("Format 1").views[-1].id)  # blank, and so slow to export
    run_kgx("tour", "export", "Format 1", "--out", tmp_path / "again.json")
    assert "Imported as Format 1 (2)." in run_kgx("tour", "import", tmp_path / "again.json")
    assert deck(store.load("Format 1 (2)"))["slides"] == deck(store.read(FORMAT_1))["slides"][:-1]
    run_kgx("tour", "remove", "Format 1", input="n\n", status=1)
    assert len(store.stored()[0]) == 2
    run_kgx("tour", "remove", "Format 1", input="y\n")
    assert list(store.stored()[0]) == ["Format 1 (2)"]


def test_a_damaged_tour_hides_no_other_and_is_not_overwritten(no_tours):
    store.add_view("Hurt", SavedView(name="a"))
    [file] = store.TOURS.folder().glob("*.json")
    file.write_text("{")
    store.add_view("Talk", SavedView(name="a"))
    tours, problems = store.stored()
    assert (list(tours), len(problems)) == (["Talk"], 1)
    with pytest.raises(KgxError):
        store.add_view("Hurt", SavedView(name="b"))
    assert file.read_text() == "{"


@pytest.mark.parametrize("by_file", [False, True])
def test_a_damaged_tour_can_be_removed(no_tours, by_file):
    for name in ("Hurt", "Talk"):
        store.add_view(name, SavedView(name="a"))
    (file := store.TOURS.path("Hurt")).write_text("{")
    assert f"kgx tour remove {file.name}" in run_kgx("tour")
    run_kgx("tour", "remove", file.name if by_file else "Hurt", "--yes")
    assert not file.exists()
    run_kgx("tour", "remove", store.TOURS.path("Talk").name, "--yes", status=2)
    assert names() == ["a"]


PANEL = ("views", 0, "content", "panels", 0)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("format",), "other", "not a tour"),
        (("version",), 3, "newer kgx"),
        (("views", 0, "content", "person"), "\ud800", "views.1.content.person"),
        (("views", 0, "page"), "../app", "the pages are"),
        (("views", 0, "html"), "<b>", "views.1.html"),
        ((*PANEL, "items"), [], "items"),
        ((*PANEL, "items", 0, "parts", 0, 1), 'x" onclick="y', "parts"),
        ((*PANEL, "graph", "links", 0, "target"), "nowhere", "both their nodes"),
        ((*PANEL, "graph", "links", 0, "weight"), float("nan"), "weight"),
        (("views", 1, "content", "panels", 0, "items", 0, "id"), "another", "same items"),
    ],
)
def test_a_bad_file_gets_one_message(no_tours, tmp_path, place, value, message):
    content = holder = json.loads(FORMAT_1.read_bytes())
    for step in place[:-1]:
        holder = holder[step]
    holder[place[-1]] = value
    (tmp_path / "bad.json").write_text(json.dumps(content))
    assert message in run_kgx("tour", "import", tmp_path / "bad.json", status=2)
    assert not store.stored()[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["export", "Nothing", "--out", "x.html"], "no tour named"),
        (["export", FORMAT_1, "--out", "x.pdf"], ".json or .html"),
        (["add", "Talk", "A", "--item", "no-such-film"], "not in this list"),
        (["add", "Talk", "A", "--explainer", "pem,nothing"], "nothing"),
        (["add", "", "A"], "Give the tour a name"),
    ],
)
def test_mistakes(no_tours, arguments, message):
    assert message in run_kgx("tour", *arguments, status=2)
