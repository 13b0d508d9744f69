"""What is stored stays what it was: older imports, and whatever is cached under a file's digest."""

import json
import os

import numpy as np
import pytest

import kgx as library
from kgx.errors import KgxError
from kgx.explainers import embedding
from kgx.io.tables import limits
from kgx.io.tables.columns import GRAPH
from kgx.io.tables.reading import read_table
from tests.data.support import facts, kgx, labels, pairs, read, write

# Today's rules would read every one of these files in another way.
OLD_FILES = {
    "ratings.csv": "user,item,rating\na,1,-1\na,2,1\nb,3.0,1\n",
    "kg.csv": 'item,genre,price,url\n1,"Heist, Noir",9.5,http://x\n2,[],,\n3,Noir|War,,\n',
    "items.csv": 'item,title,author\n1,"Red" Harbour,Ada_Stone\n2,Blue Mesa,Ben\n',
}
# What `kgx data import` of format 2 wrote for them, and the facts that it then gave.
OLD_MANIFEST = {
    "format": 2,
    "kind": None,
    "notice": None,
    "settings": {},
    "files": {"interactions": "ratings.csv", "graph": "kg.csv", "items": "items.csv"},
    "columns": {},
    "guarded": False,
}
OLD_FACTS = [
    ("1", "genre", "Heist, Noir"),
    ("1", "price", "9.5"),
    ("1", "url", "http://x"),
    ("2", "genre", "[]"),
    ("3", "genre", "Noir"),
    ("3", "genre", "War"),
]


def test_a_dataset_stored_in_format_2_keeps_its_graph(home, tmp_path):
    write(home / "datasets" / "old", OLD_FILES | {"dataset.json": json.dumps(OLD_MANIFEST)})
    kgx("data", "import", home / "datasets" / "old", "--name", "copy")
    for data in map(read, ("old", "copy")):
        assert facts(data) == OLD_FACTS
        assert set(pairs(data)) == {("a", "1"), ("a", "2"), ("b", "3.0")}
        assert labels(data.items)["1"] == '"Red" Harbour'
    assert facts(read(write(tmp_path / "new", OLD_FILES))) != OLD_FACTS


def test_in_format_2_a_backslash_has_no_say_in_the_separator(tmp_path):
    path = write(tmp_path, {"kg.csv": '"a \\"b\\"; c, d","Say ""hi""",12"\n,"Weird Al" Y,war'}) / "kg.csv"
    # As format 2 read it: the first cell is not quoted whole, so the semicolon separates.
    assert list(read_table(path, GRAPH, quotes="csv").frame) == ['"a \\"b\\"', 'c, d","Say ""hi""",12"']
    assert list(read_table(path, GRAPH).frame) == ['a "b"; c, d', 'Say "hi"', '12"']


def meddle(monkeypatch, module, name, path, other):
    """While `module.name` first reads the file, it holds other bytes. Then it is restored."""
    original, content, stat = getattr(module, name), path.read_bytes(), path.stat()

    def reading(file, *arguments):
        if file != path:
            return original(file, *arguments)
        monkeypatch.setattr(module, name, original)
        path.write_bytes(other)
        try:
            return original(file, *arguments)
        finally:
            while path.read_bytes() != content or path.stat().st_ctime_ns == stat.st_ctime_ns:
                path.write_bytes(content)  # until a coarse clock has ticked
            os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    monkeypatch.setattr(module, name, reading)


@pytest.fixture
def folder(tmp_path, home):
    files = {"interactions.csv": "user,item\na,1\nb,2\nb,3\n", "kg.csv": "item,genre\n1,war\n2,war\n3,war\n"}
    return write(tmp_path / "data", files)


def test_a_graph_that_changes_while_it_is_read_is_read_again(folder, monkeypatch):
    meddle(monkeypatch, limits, "read_text", folder / "kg.csv", b"item,genre\n1,farce\n")
    assert list(read(folder).graph.attributes.ids) == ["war"]


def test_lists_that_change_while_they_are_read_are_not_cached(folder, tmp_path, monkeypatch):
    file = write(tmp_path, {"x.csv": "user,item,rank\na,2,1\n"}) / "x.csv"
    workspace = library.open(folder, lists={"x": file})
    meddle(monkeypatch, limits, "read_text", file, b"user,item,rank\na,3,1\n")
    with pytest.raises(KgxError, match="changed while"):
        workspace.recommend("x", user="a")
    assert workspace.recommend("x", user="a").to_frame()["item"].tolist() == ["2"]


def test_explanations_that_change_while_they_are_read_are_not_kept(folder, tmp_path, monkeypatch):
    text = "user,rank,item,history_items,attributes\na,1,2,1,war\n"
    file = write(tmp_path, {"x.csv": text}) / "x.csv"
    workspace = library.open(folder, explanations={"x": file})
    workspace.pipeline.lists("x").result()
    meddle(monkeypatch, limits, "read_text", file, text.replace("war", "farce").encode())
    with pytest.raises(KgxError, match="changed while"):
        workspace.explain("x", "x", user="a").to_frame()
    assert "war" in workspace.explain("x", "x", user="a").to_frame()["sentence"][0]


def test_vectors_that_change_while_they_are_read_are_not_cached(folder, tmp_path, monkeypatch):
    file = write(tmp_path, {"v.npz": b"1"}) / "v.npz"
    monkeypatch.setattr(embedding, "read_vectors", lambda path, _: np.full((5, 1), float(path.read_text())))
    workspace = library.open(folder, settings={"transe.vectors": str(file)})
    meddle(monkeypatch, embedding, "read_vectors", file, b"2")
    with pytest.raises(KgxError, match="changed while"):
        workspace.explainer("transe", "popular")
    assert (workspace.explainer("transe", "popular").learnt["table"] == 1).all()
