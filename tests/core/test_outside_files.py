"""Other programs' files on the command line: kept safe, named alike everywhere, and judged only fairly."""

import numpy as np
import pandas as pd
import pytest

from kgx import KgxError
from kgx.workspace import Workspace
from tests.core.test_cli import kgx


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kgx("explain", "--explainer", "pem", "--user", 1, "--out", "e.csv")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --lists e.csv --explainer none --out e.csv",
        "evaluate --lists mine=e.csv --explainer none --tests ./e.csv",
        "evaluate --explanations e.csv --latex e.csv",
        "evaluate --config c.toml",
        "evaluate --config c.toml --out o.csv --report c.toml",
        "explain --lists e.csv --out nt/../e.csv",
        "score --explanations e.csv --out e.csv",
        "recommend --dataset nt --out nt/train.csv",
        "embed --dataset nt --table nt/kg.csv",
    ],
)
def test_no_output_replaces_an_input(here, command):
    kgx("data", "export", "--out", "nt")
    (here / "c.toml").write_text('out = "e.csv"\nexplainers = []\n[lists]\nmine = "e.csv"\n')
    before = {file: file.read_bytes() for file in here.rglob("*.*")}
    assert "is an input of this command" in kgx(*command.split(), status=2).stderr
    assert {file: file.read_bytes() for file in here.rglob("*.*")} == before


def test_accuracy_needs_this_split_and_lists_that_are_deep_enough(here):
    kgx("recommend", "-k", 20, "--out", "deep.csv")
    kgx("explain", "--explainer", "explod", "--out", "five.csv")
    same = Workspace(lists={"deep": "deep.csv"}, explanations={"five": "five.csv"})
    assert same.accuracy("deep", 20).overall == same.accuracy("ease", 20).overall
    assert same.accuracy("five", 5).overall == same.accuracy("ease", 5).overall
    assert not len(same.accuracy("five", 20).users)
    other = same.changed(seed=1)
    assert not any(len(other.accuracy(name, 5).users) for name in ("deep", "five"))
    assert other.explain("deep", "explod", user=1)[0].sentences()
    evaluation = other.evaluate(["ease", "deep"], [])
    rows = evaluation.to_frame().query("recommender == 'deep'")
    assert rows["mean"].isna().all()
    assert not rows["users"].any()
    assert "another split" in evaluation.latex()
    assert "$^*$" not in evaluation.latex()


@pytest.mark.parametrize("name", ["movielens", "lastfm"])
def test_the_published_lists_keep_their_accuracy(reference, name):
    files = {f"their-{file.stem}": file for file in (reference / "published" / name / "lists").iterdir()}
    workspace = Workspace(reference / "data" / name, lists=files)
    assert [name for name in files if not len(workspace.accuracy(name, 5).users)] == []


def test_notes_reach_the_terminal_and_the_latex(here):
    options = ["--recommender", "popular", "--explainer", "explod", "--explanations", "e.csv"]
    note = "e explains only the items in its file."
    assert note in kgx("evaluate", *options, "--latex", "t.tex", "--report", "r.html").stderr
    assert f"\n% {note}" in (here / "t.tex").read_text()


def test_outside_files_are_given_alike_everywhere(here, home):
    assert kgx("recommend", "--lists", "mine=e.csv").stdout == kgx("recommend", "--lists", "e.csv").stdout
    assert "absent.csv" in kgx("app", "--lists", "mine=absent.csv", status=2).stderr
    kgx("explain", "--explanations", "x=e.csv", "--out", "again.csv")
    cited = ["item", "attributes"]
    assert pd.read_csv("again.csv")[cited].equals(pd.read_csv("e.csv")[cited])
    kgx("snapshot", "--lists", "mine=e.csv", "--no-pictures", "--out", "shots")
    assert '"mine": "../e.csv"' in (here / "shots" / "snapshot.json").read_text()
    kgx("snapshot", "--check", "shots")
    assert "lir" in kgx("score", "--explanations", "x=e.csv").stdout
    assert "Saved" in kgx("tour", "add", "t", "v", "--explanations", "x=e.csv", "--explainer", "pem").stdout
    assert (
        "Ready"
        in kgx("prepare", "--explanations", "x=e.csv", "--recommender=popular", "--explainer=none").stdout
    )


def test_a_study_flags_links_that_the_graph_lacks(here):
    table = pd.read_csv("e.csv")
    table.loc[1, "attributes"] = "made up"
    table.to_csv("e.csv", index=False)
    options = [
        "--explanations",
        "theirs=e.csv",
        "--explainer",
        "explod",
        "--participants",
        4,
        "--no-pictures",
    ]
    said = kgx("study", "create", *options, "--out", "s").stdout
    assert "1 of 10 sentences are unverified" in said
    assert "Only one user can be a persona" in said
    flags = pd.read_csv("s/flags.csv").query("flag == 'unverified'")
    assert flags[["rank", "explainers"]].to_numpy().tolist() == [[2, "theirs"]]


def test_a_history_takes_labels_and_suggests_them():
    data = Workspace().dataset
    item = data.item_index("inception")
    label = data.items.labels[item]
    assert np.array_equal(data.history_with(None, [label, "inception"]).items, [item])
    for typed in (label.upper(), label.replace("ce", "se")):
        with pytest.raises(KgxError, match=r"Did you mean 'Inception"):
            data.item_index(typed)


def test_asking_for_an_accuracy_metric_says_where_it_is():
    assert "--explainer none" in kgx("evaluate", "--metrics", "lir,ndcg@5", status=2).stderr
