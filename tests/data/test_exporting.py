"""Getting the split out, and results back in."""

import pytest
from streamlit.testing.v1 import AppTest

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


def test_utf8_beside_cp1252_is_not_garbled(tmp_path, home):
    files = {"interactions.csv": "user,item\nZoë,1\n".encode("cp1252"), "items.csv": "item,label\n1,Böök\n"}
    data = read(write(tmp_path / "mixed", files), encoding="cp1252")
    assert (list(data.users.ids), list(data.items.labels)) == (["Zoë"], ["Böök"])
    kgx("data", "import", tmp_path / "mixed", "--set", "data.encoding=cp1252")
    assert "1 kB" in kgx("data", "list")


@pytest.mark.parametrize(("command", "kind"), [("explain", "explanations"), ("recommend", "lists")])
@pytest.mark.usefixtures("page")
def test_the_page_tells_explanations_from_lists(tmp_path, command, kind):
    kgx(command, "--recommender", "popular", "--user", 1, "--out", tmp_path / "mine.csv")
    script = """
import streamlit as st, kgx
from kgx.ui import data_store
if "data.news" not in st.session_state:
    data_store.outside(kgx.open())
"""
    shown = AppTest.from_string(script, default_timeout=60).run()
    upload(shown, {"mine.csv": (tmp_path / "mine.csv").read_bytes()})
    control(shown.button, "Import").click().run()
    assert (
        f"Imported {kind} for 1 user as mine. The lists in mine.csv end" in shown.session_state["data.news"]
    )
