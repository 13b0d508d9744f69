import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kgx
from kgx import KgxError
from kgx.cli import main
from kgx.experiments.embeddings import Search
from kgx.figures.embeddings import path_map
from tests.embeddings.conftest import save_vectors
from tests.folders import random_tables, write_folder


def embed(*arguments):
    return CliRunner().invoke(main, ["embed", *map(str, arguments)])


def test_written_vectors_explain_the_same_when_brought_back(tmp_path):
    result = embed("--model", "rotate", "--out", tmp_path / "rotate.npz")
    assert result.exit_code == 0
    with np.load(tmp_path / "rotate.npz") as file:
        assert f"{json.loads(str(file['test_metrics']))['hits@10']:.4f}" in result.stdout
        for kind in ("item", "attribute", "relation"):
            assert file[f"{kind}s"].dtype.kind == "U"
            assert file[f"{kind}_vectors"].shape == (len(file[f"{kind}s"]), 128)
    brought = kgx.open(settings={"transe.vectors": str(tmp_path / "rotate.npz")})
    pd.testing.assert_frame_equal(
        brought.explain("ease", "transe", user="7").to_frame(),
        kgx.open().explain("ease", "rotate", user="7").to_frame(),
    )
    assert "come from a file" in brought.explainer("transe").link_prediction()["note"]
    assert brought.components.names_a_file("transe.vectors")


def test_items_that_are_attributes_too_go_through_a_file(tmp_path):
    (folder := tmp_path / "kgat").mkdir()
    (folder / "train.txt").write_text("0 0 1\n1 1 2\n2 2 3\n")
    (folder / "test.txt").write_text("0 2\n")
    (folder / "kg_final.txt").write_text("0 0 4\n4 1 2\n1 0 5\n3 0 5\n0 2 1\n3 2 1\n2 2 2\n")
    assert embed("--dataset", folder, "--model", "complex", "--out", tmp_path / "v.npz").exit_code == 0
    trained, brought = (
        kgx.open(folder, settings=s) for s in ({}, {"complex.vectors": str(tmp_path / "v.npz")})
    )
    assert np.array_equal(
        trained.explainer("complex").vectors.table, brought.explainer("complex").vectors.table
    )
    assert trained.explain("popular", "complex", user="0").to_frame().attributes.all()


def test_brought_vectors_are_keyed_by_content_and_may_be_complex(small, tmp_path):
    tables, workspace = random_tables(0), small.changed({"transe.vectors": str(tmp_path / "v.npz")})
    save_vectors(tmp_path / "v.npz", tables)
    before = workspace.explainer("transe").vectors.relations
    save_vectors(tmp_path / "v.npz", tables, relation_vectors=np.full((4, 3), 1 + 2j))
    assert (
        workspace.explainer("transe").vectors.relations.tolist()
        == [[1, 1, 1, 2, 2, 2]] * 4
        != before.tolist()
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"relations": None}, "has no array 'relations'"),
        (
            {"relations": np.array(["p", "q", "r", "other"])},
            "no vector for 1 of the graph's relations.*'language'",
        ),
        ({"relations": np.array(["p", "p", "q", "r"])}, "distinct strings"),
        ({"relations": np.array(["language", "p", "q", "r"], object)}, "not as Python objects"),
        ({"relation_vectors": np.ones((3, 6))}, "a row of numbers for each"),
        ({"relation_vectors": np.ones((4, 5))}, "all need one length"),
        ({"relation_vectors": np.full((4, 6), np.nan)}, "NaN"),
        ({"format": np.array(2)}, "newer kgx"),
    ],
)
def test_a_faulty_file_is_refused_with_the_reason(small, tmp_path, changes, message):
    save_vectors(tmp_path / "v.npz", random_tables(0), **changes)
    with pytest.raises(KgxError, match=message):
        small.changed({"transe.vectors": str(tmp_path / "v.npz")}).explainer("transe")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model explod", "no embedding model 'explod'"),
        ("--model distmult,hole", "one of PyKEEN's models at a time"),
        ("--out v.npz", "take one --model"),
        ("--model transe --out v.csv", "written as .npz"),
        ("--model transe --try size", "not OPTION=A,B"),
        ("--model transe --try size=", "at least one value"),
        ("--model transe --try size=8,big", "transe.size can't be 'big'"),
        ("--model transe --set transe.vectors=missing.npz", "Could not read"),
        (f"--model transe --set transe.vectors={__file__}", "not a .npz file"),
    ],
)
def test_mistakes_end_with_a_message(arguments, message):
    result = embed(*arguments.split(maxsplit=3))
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_search_covers_the_papers_four_settings(small, tmp_path):
    arguments = ("--search", "--set", "transe.epochs=1", "--table", tmp_path / "trials.csv")
    result = embed("--dataset", small.spec.dataset, "--model", "transe", *arguments)
    trials = pd.read_csv(tmp_path / "trials.csv")
    assert len(trials[["size", "learning_rate", "batch_size", "negatives"]].drop_duplicates()) == 16
    assert trials.mrr.is_monotonic_decreasing
    assert f"--set transe.size={trials['size'][0]} " in result.stdout


def test_the_search_judges_by_validation_and_outlives_divergence():
    fixed = {"complex.size": 8, "complex.epochs": 3, "complex.batch_size": 128, "complex.negatives": 32}
    search = Search.of(kgx.open(settings=fixed), "complex", {"learning_rate": [1e4, 1e-5, 0.1]})
    assert [trial["learning_rate"] for trial in search.trials] == [0.1, 1e-5, 1e4]
    assert search.trials[-1]["stopped"] == "diverged"
    best = search.best.explainer("complex")
    assert search.trials[0]["mrr"] == pytest.approx(
        max(point["mrr"] for point in best.learnt["curve"]), abs=1e-4
    )


def test_neighbours_are_the_highest_cosines():
    vectors = kgx.open().explainer("rotate").vectors
    items = vectors.graph.item_entities
    units = vectors.entities[items] / np.linalg.norm(vectors.entities[items], axis=1, keepdims=True)
    nearest, cosines = vectors.nearest(items[5], items, 3)
    assert nearest.tolist() == np.argsort(-(units @ units[5]))[1:4].tolist()
    assert cosines == pytest.approx(units[nearest] @ units[5], abs=1e-6)


def test_the_map_puts_each_path_at_its_cosine_and_keeps_labels_as_text(tmp_path):
    tables = random_tables(0) | {"items": [(str(n), f"<b>{n}</b>") for n in range(1, 31)]}
    workspace = kgx.open(write_folder(tmp_path, **tables))
    explainer, shown = workspace.explainer("transe"), workspace.explain("popular", "transe", user="1")[0]
    items = np.array([found.item for found in shown.explanations])
    candidates = max(explainer.candidates(shown.history, items, 9), key=len)
    figure = path_map(explainer.vectors, shown, candidates, "red")
    across = {trace.name: list(trace.x) for trace in figure.data}
    assert across["Chosen path"] + across["Candidate paths"] == pytest.approx(
        [c.score for c in candidates], abs=1e-5
    )
    texts = [note.text for note in figure.layout.annotations] + [
        t for trace in figure.data for t in trace.hovertext
    ]
    assert not any("<b>" in text for text in texts)
