"""What another program's file says, held against the dataset: its padding, its split and its citations."""

import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgx import KgxError
from kgx.figures.paths import path_diagram
from kgx.io import store
from kgx.workspace import Workspace
from tests.core.test_cli import kgx
from tests.folders import write_csv, write_folder

TITLES = ["Red Harbour", "Blue Mesa", "Żółta łódź", "Grey Vault", "Gold Chorus", "Pink Parade"]
HEADER = "user,rank,item,history_items,attributes\n"
STEP = "self_loop user 1 watched movie"


@pytest.fixture
def data(tmp_path):
    """User 1 has items 1 and 2. Ada directed the odd items, and Ben the even ones."""
    return write_folder(
        tmp_path / "data",
        train=[(1, 1), (1, 2), (2, 1), (2, 3), (3, 4), (3, 5), (3, 6)],
        test=[(1, 4), (2, 5)],
        kg=[(item, "director", "Ada" if item % 2 else "Ben") for item in range(1, 7)],
        items=list(enumerate(TITLES, 1)),
    )


def opened(data, content, kind="lists"):
    (data.parent / "f.csv").write_text(content)
    return Workspace(data, **{kind: {"f": data.parent / "f.csv"}})


def notes(workspace):
    return " ".join(workspace.pipeline.lists("f").result().notes)


@pytest.mark.parametrize("filler", ["-1", "[PAD]", "<pad>", "nan", "None", "0"])
def test_padding_is_left_out_and_named(data, filler):
    workspace = opened(data, f"user\trecs\n1\t[4, 3.0, {filler}, {filler}]\n2\t[5, 2, 4, 6]\n")
    assert workspace.recommend("f").to_frame()["item"].tolist() == list("435246")
    assert f"padding ({filler}) was left out: 1." in notes(workspace)


def test_an_id_is_padding_only_if_the_dataset_lacks_it(data, tmp_path):
    odd = write_folder(tmp_path / "odd", train=[(1, "a"), (2, "-1"), (2, "nan"), (2, "0")], test=[(1, "0")])
    assert opened(odd, "1 nan -1 0\n").recommend("f").to_frame()["item"].tolist() == ["nan", "-1", "0"]
    with pytest.raises(KgxError, match="such as 0"):
        opened(data, "1 4 0 3\n").recommend("f")


def test_one_training_item_shows_another_split(tmp_path):
    rows = Workspace().recommend("ease", k=20).to_frame()
    data = Workspace().dataset
    rows.loc[0, "item"] = data.items.ids[data.train.history(data.users.find(rows.loc[0, "user"])).items[0]]
    rows.to_csv(tmp_path / "f.csv", index=False)
    workspace = Workspace(lists={"f": tmp_path / "f.csv"})
    assert not len(workspace.accuracy("f", 5).users)
    assert f"1 of its {len(rows):,} rows" in notes(workspace)


def test_lists_that_mask_the_test_items_too_get_no_accuracy(tmp_path):
    data, rows = Workspace().dataset, Workspace().recommend("ease", k=20).to_frame()
    hits = data.test.matrix[data.users.indices(rows["user"]), data.items.indices(rows["item"])] > 0
    rows[~hits].to_csv(tmp_path / "f.csv", index=False)
    workspace = Workspace(lists={"f": tmp_path / "f.csv"})
    assert not len(workspace.accuracy("f", 5).users)
    assert "no test item at all" in notes(workspace)


def test_seen_items_after_all_the_unseen_are_no_sign_of_another_split(data):
    assert opened(data, "1 4 3 5 6 1 2\n").accuracy("f", 5).values["recall@5"].tolist() == [1]


@pytest.mark.parametrize("validation", ["train", "apart"])
def test_validation_items_are_masked_and_no_sign_of_another_split(data, validation):
    write_csv(data / "valid.csv", ("user", "item"), [(1, 3)])
    workspace = opened(data, "1 3 4 5 6\n").changed({"data.validation": validation})
    assert workspace.accuracy("f", 1).values["precision@1"].tolist() == [1]
    assert "validation data: 1." in notes(workspace)


def test_items_that_the_user_never_had_are_counted_and_marked(data):
    workspace = opened(data, HEADER + "1,1,4,2|6,Ben\n1,2,5,nosuch,Ada\n1,3,3,1,Ada\n", "explanations")
    assert "2 of 4" in kgx("score", "--dataset", data, "--explanations", data.parent / "f.csv").stderr
    assert "not in the user's history: 2 of 4, such as 6 for user 1. Of these, ids that" in notes(workspace)
    shown = workspace.explain("f", "f")[0]
    assert shown.sentences()[:2] == [
        "Like Blue Mesa and Pink Parade (not in your history), it was directed by Ben.",
        "It was directed by Ada, while nosuch (not in this dataset) is said to be linked to Ada.",
    ]
    assert [row[3] for row in shown.rows()] == ["2|6", "nosuch", "1"]
    assert [found.is_unverified for found in shown.explanations] == [True, True, False]
    assert [len(found.as_measured(shown.dataset.graph).paths) for found in shown.explanations] == [1, 0, 1]
    measured = workspace.quality("f", "f").summary()
    assert (measured["coverage"].mean, measured["lid"].mean) == (2 / 3, 1)
    diagram = path_diagram(shown)
    labels = {box.id: box.label for box in diagram.boxes}
    assert diagram.headings[0] == "cited"
    assert {box.label for box in diagram.boxes if box.role == "history"} == {"Red Harbour", "Blue Mesa"}
    assert {labels[link.source] for link in diagram.links if link.dashed} == {"Pink Parade", "nosuch"}


@pytest.mark.parametrize(
    ("item", "path", "sentence"),
    [
        (4, f"{STEP} 2 by person Ben by movie 4", "Like Blue Mesa, it was directed by Ben."),
        (4, "self_loop user 1 0 entity 2 1 entity Ben 1 entity 4", "Like Blue Mesa, it was directed by Ben."),
        (
            3,
            f"{STEP} 1 watched user 2 watched movie 3",
            "1 of the 2 people who chose Red Harbour also chose it.",
        ),
        (
            4,
            f"{STEP} 1 watched user 2 watched movie 4",
            "It is said to be linked to Red Harbour through another user.",
        ),
        (
            4,
            f"{STEP} 6 by person Ben by movie 4",
            "Like Pink Parade (not in your history), it was directed by Ben.",
        ),
        (4, f"{STEP} 1 related movie 4", "It is said to be linked to Red Harbour, which you chose."),
        (
            5,
            f"{STEP} 1 watched user 2 watched movie 3 by person Ada by movie 5",
            "Like Żółta łódź (not in your history), it was directed by Ada. "
            "1 of the 2 people who chose Red Harbour also chose Żółta łódź.",
        ),
        (
            4,
            "self_loop user 1 mentions word 9 described_by movie 4",
            "The file's path to this item has a shape that can't be shown.",
        ),
    ],
)
def test_path_strings_are_told_as_far_as_the_data_bears_them_out(data, home, item, path, sentence):
    workspace = opened(data, f"uid,pid,path\n1,{item},{path}\n", "explanations")
    said = kgx("data", "import", "--dataset", data, "--explanations", data.parent / "f.csv", "--name", "kept")
    for shown in (workspace.explain("f", "f")[0], Workspace(data).explain("kept", "kept")[0]):
        assert shown.sentences() == [sentence]
        assert path_diagram(shown).boxes
    assert "first row is taken as the best" in said.stderr
    assert ("Paths of f.csv not shown" in said.stderr) == ("mentions" in path)


@pytest.mark.parametrize(
    ("path", "message"),
    [(f"{STEP} 2 by person Ben by movie 6", "runs from 1 to 6"), ("U1 R0 P2 R1 E7 R1 P4", "is not a path")],
)
def test_a_path_that_does_not_fit_its_row_is_refused(data, path, message):
    with pytest.raises(KgxError, match=f"line 2.*{message}"):
        opened(data, f"uid,pid,path\n1,4,{path}\n", "explanations").recommend("f")


def test_an_import_of_format_1_opens(data, home):
    row = {
        "user": "1",
        "rank": 1,
        "item": "4",
        "history_items": "2",
        "attributes": "Ben",
        "via": "",
        "score": None,
    }
    table = pa.Table.from_pandas(pd.DataFrame([row]).astype({"score": float}), preserve_index=False)
    target = store.result_path(str(data), "explanations", "old")
    target.parent.mkdir(parents=True)
    pq.write_table(table.replace_schema_metadata({"kgx.format": "1", "kgx.source": "e.csv"}), target)
    assert Workspace(data).explain("old", "old")[0].sentences() == ["Like Blue Mesa, it was directed by Ben."]


def test_redirected_output_is_utf8_whatever_the_code_page(data):
    command = [sys.executable, "-m", "kgx", "explain", "--dataset", data, "--recommender=popular", "--user=1"]
    done = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "Żółta łódź" in done.stdout.decode()
