"""Getting the split out, and results back in."""

import csv
import json
import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from kgx.workspace import Workspace
from tests.data.support import facts, kgx, labels, pairs, read, write
from tests.data.test_import_page import control, page, upload

__all__ = ["page"]

ODD = {
    "interactions.csv": 'user,item\n007,=1+1\n007,NA\n7,"a,""b"\n7,NA\n',
    "kg.csv": "item,relation,attribute\n=1+1,r,@x\nNA,r,a|b\n",
}


def test_the_export_is_the_split_in_use(tmp_path):
    options = ["--seed", 3, "--set", "data.test_share=0.3", "--out", tmp_path / "out"]
    kgx("data", "export", *options)
    assert read(tmp_path / "out").fingerprint == read("demo", 3, test_share=0.3).fingerprint
    assert "not an empty folder" in kgx("data", "export", *options, status=2)


@pytest.mark.parametrize("files", [ODD, {"interactions.csv": ODD["interactions.csv"]}])
def test_odd_ids_and_empty_tables_read_back(tmp_path, files):
    kgx("data", "export", "--dataset", write(tmp_path / "odd", files), "--out", tmp_path / "out")
    before, after = read(tmp_path / "odd"), read(tmp_path / "out")
    assert pairs(after, after.train) == pairs(before, before.train)
    assert (facts(after), labels(after.items)) == (facts(before), labels(before.items))


@pytest.mark.parametrize("ending", ["csv", "json", "parquet"])
def test_exported_ids_are_no_formulas_and_still_match(tmp_path, ending):
    files = {"interactions.csv": "user,item\n@a,-x\nb,=1+1\nb,'+y\n", "kg.csv": "item,r\n-x,@k\n=1+1,@k\n"}
    source, out, lists = write(tmp_path / "odd", files), tmp_path / "out", tmp_path / f"lists.{ending}"
    kgx("data", "export", "--dataset", source, "--out", out)
    for file in out.glob("*.csv"):
        assert not [
            cell for row in csv.reader(file.read_text().splitlines()) for cell in row if cell[0] in "=+-@"
        ]
    assert read(out).fingerprint == read(source).fingerprint

    train = pd.read_csv(out / "train.csv")
    theirs = pd.DataFrame({"user": train["user"][0], "item": train["item"][1:], "rank": [1, 2]})
    getattr(theirs, f"to_{ending}")(lists, index=False, **({"orient": "records"} if ending == "json" else {}))
    found = Workspace(source, lists={"theirs": lists}).recommend("theirs").to_frame()
    assert found[["user", "item"]].to_numpy().tolist() == [["@a", "'+y"], ["@a", "=1+1"]]

    mixed = write(tmp_path / "mixed", {"interactions.csv": (out / "train.csv").read_bytes() + b"b,z\n"})
    assert "look alike" in read(write(mixed, {"kg.csv": files["kg.csv"] + "z,k\n"})).notice


MIXED = {"interactions.csv": "user,item\nZoë,1\n".encode("cp1252"), "items.csv": "item,label\n1,Böök\n"}


def test_the_advice_on_an_encoding_garbles_no_other_file(tmp_path, home):
    advice = re.search(r"--set \S+(?=\.$)", kgx("data", "import", write(tmp_path / "mixed", MIXED), status=2))
    kgx("data", "import", tmp_path / "mixed", *advice[0].split())
    data = read("mixed")
    assert (list(data.users.ids), list(data.items.labels)) == (["Zoë"], ["Böök"])
    assert "1 kB" in kgx("data", "list")


def test_a_table_in_another_encoding_is_not_passed_over(tmp_path):
    files = {"log.csv": "user,item\na,1\n", "facts.csv": "item,genre\n1,Café\n".encode("cp1252")}
    assert "facts.csv, line 2" in kgx("data", "check", write(tmp_path / "mine", files), status=2)


@pytest.mark.parametrize(("command", "kind"), [("explain", "explanations"), ("recommend", "lists")])
@pytest.mark.usefixtures("page")
def test_the_page_tells_explanations_from_lists(tmp_path, command, kind):
    kgx(command, "--recommender", "popular", "--user", 1, "--out", tmp_path / "mine.csv")
    script = """
import streamlit as st, kgx
from kgx.ui.data import stored
if "data.news" not in st.session_state:
    stored.outside(kgx.open())
"""
    shown = AppTest.from_string(script, default_timeout=60).run()
    upload(shown, {"mine.csv": (tmp_path / "mine.csv").read_bytes()})
    control(shown.button, "Import").click().run()
    assert (
        f"Imported {kind} for 1 user as mine. The lists in mine.csv end" in shown.session_state["data.news"]
    )


def test_an_import_is_called_by_its_own_file_and_matches_exported_ids(tmp_path, home):
    source = write(
        tmp_path / "odd", {"interactions.csv": "user,item\n@a,-x\nb,=y\n", "kg.csv": "item,r\n-x,@k\n=y,@k\n"}
    )
    row = {"user": "'@a", "rank": 1, "item": "'=y", "history_items": "'-x", "attributes": "'@k"}
    (file := tmp_path / "theirs.json").write_text(json.dumps([row]))
    kgx("data", "import", "--dataset", source, "--explanations", file, "--name", "pgpr")
    workspace = Workspace(source)
    assert "The lists in theirs.json end" in workspace.pipeline.lists("pgpr").result().notes[0]
    assert workspace.explain("pgpr", "pgpr").to_frame()["attributes"].tolist() == ["@k"]
