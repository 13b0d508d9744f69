import json
import re

import pytest

import kgx
from kgx.core.explanation import INTERACTED, Edge, Explanation, Kind, Node, Path
from kgx.errors import KgxError
from kgx.explainers.base import Explainer, ExplainerSettings
from kgx.talks.site import Site
from tests.folders import random_tables, write_csv, write_folder
from tests.talks.conftest import run_kgx


class ThroughPeople(Explainer[ExplainerSettings]):
    """Reaches each item through one other user, whom the path singles out as attention does."""

    def candidates(self, history, items, limit):
        start, person = Node(Kind.HISTORY, int(history.items[0])), Node(Kind.USER, (history.user + 1) % 12)
        edges = (Edge(INTERACTED, weights=(0.5, 0.5)),) * 2
        return [
            [Explanation(i, (Path((start, person, Node(Kind.ITEM, i)), edges),), 1)] for i in items.tolist()
        ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    tables = random_tables(0)
    for part in ("train", "test"):
        tables[part] = [(f"person{user:02}", *rest) for user, *rest in tables[part]]
    return write_folder(tmp_path_factory.mktemp("site") / "small", **tables)


def own_text(site):
    return "".join(file.read_text("utf-8") for file in site.rglob("*.*") if file.name != "plotly.js")


def data(site, name):
    return json.loads((site / "data" / f"{name}.js").read_text().removeprefix("kgxReceive(")[:-2])


def test_a_site_names_only_its_own_users_and_replaces_only_its_own_files(folder, tmp_path):
    workspace, out = kgx.open(folder, plugins=[ThroughPeople]), tmp_path / "site"
    [through] = [name for name in workspace.components.explainers() if "people" in name]
    site = Site.of(workspace, recommenders=["popular"], explainers=["pem", through], k=2, credit="Ann & Bo")
    site.write(out)
    assert len(site.users) == 6 and "6 of the 12 users" in site.disclosure()
    assert set(re.findall(r"person\d\d", own_text(out))) == set(site.users)
    assert str(folder.parent) not in own_text(out) and "Ann &amp; Bo" in own_text(out)
    boards = data(out, "user-2")["popular"]["boards"]
    assert [
        node["title"] for node in boards[through]["whole"]["nodes"] if node["look"]["role"] == "user"
    ] == ["someone"]
    for sentence in workspace.explain("popular", "pem", user=site.users[1], k=2)[0].sentences():
        assert sentence in re.sub("<.*?>", "", boards["pem"]["html"]).replace("&#39;", "'")
    # The bars are of all twelve users.
    mean = workspace.quality("popular", "pem", 2).summary()["etd"].mean
    assert data(out, "compare")[0]["frames"][""]["charts"][-1]["data"][0]["y"] == [pytest.approx(mean)]

    # The notes on an outside file give examples, which here would name person01 and person99.
    item = workspace.recommend("popular", user="person01").to_frame()["item"][0]
    rows = [(user, 1, item, item, "a1") for user in ("person01", "person02", "person99")]
    file = write_csv(tmp_path / "theirs.csv", ("user", "rank", "item", "history_items", "attributes"), rows)
    (out / "CNAME").write_text("example.org")
    options = ["--explanations", file, "--explainer", "pem", "--user", "person02", "-k", 1]
    assert "credits nobody" in run_kgx("publish", "--dataset", folder, "--out", out, *options)
    assert set(re.findall(r"person\d\d", own_text(out))) == {"person02"}
    assert (out / "CNAME").read_text() == "example.org"
    # By default a file gets the explainers that apply to it, and its own explanations.
    run_kgx("publish", "--dataset", folder, "--out", out, "--explanations", file, "--dry-run")
    planned = Site.of(kgx.open(folder, explanations={"theirs": file}), recommenders=["theirs"])
    assert planned.experiment.explainers == ["explod", "explod2", "pem", "balanced", "theirs"]


def test_a_sample_is_published_unless_all_are_asked_for(folder, tmp_path):
    def said(*options):
        return run_kgx("publish", "--out", tmp_path / "site", "--dry-run", *options)

    assert "20 of the 400 users of demo" in said() and said() == said() != said("--seed", 1)
    assert "3 of the 12 users" in said("--dataset", folder, "--users", 3)
    assert "all 12 users" in said("--dataset", folder, "--users", "all")
    assert "\nUsers: 7, 30\n" in said("--user", "30,7")
    assert not (tmp_path / "site").exists()


def test_the_published_users_are_among_those_measured():
    workspace = kgx.open(settings={"metrics.sample": 30}, seed=5)
    measured = workspace.accuracy("popular", 5).users.tolist()
    assert set(map(workspace.dataset.user_index, Site.of(workspace).users)) < set(measured)


def test_the_papers_data_is_credited(reference):
    site = Site.of(kgx.open(reference / "data" / "lastfm"), recommenders=["popular"], explainers=["pem"])
    assert "HetRec 2011" in site.credit and "non-commercial" in site.credit


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--users", "0"], "neither a number"),
        (["--users", "2", "--user", "1"], "either"),
        (["--user", "nobody"], "nobody"),
        (["--explainer", "attention"], "attention"),
        (["-k", "500"], "at most"),
    ],
)
def test_mistakes(tmp_path, options, message):
    assert message in run_kgx("publish", "--out", tmp_path / "site", *options, status=2)
    assert not (tmp_path / "site").exists()


def test_a_folder_of_someone_else_is_left_alone(tmp_path):
    (out := tmp_path / "site").mkdir()
    (out / "index.html").write_text("mine")
    assert "left alone" in run_kgx("publish", "--out", out, status=2)
    listed = {"format": "kgx-site", "version": 1, "files": ["../elsewhere.txt"]}
    (out / "kgx-site.json").write_text(json.dumps(listed))
    with pytest.raises(KgxError, match="damaged"):
        Site.of(kgx.open()).write(out)
    assert (out / "index.html").read_text() == "mine"
