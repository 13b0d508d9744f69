import io
from functools import partial
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
import resvg_py
from PIL import Image

from kgx.core.escaping import split_ids
from kgx.figures.diagram import Box, Link, arrange
from kgx.figures.pictures import diagram_graphml, diagram_png, diagram_svg_file
from kgx.workspace import Workspace
from tests.talks.conftest import run_kgx


def small(label="Heat"):
    boxes = [Box("a", "history", label, 0, picks=["x|y"]), Box("b", "recommended", "Ronin", 1, mark="1")]
    return arrange(boxes, [Link("a", "b", "director", picks=["x|y"]), Link("a", "b", "writer")])


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def test_graphml_keeps_parallel_edges_and_any_label():
    graph = nx.read_graphml(io.BytesIO(diagram_graphml(small('<b>&"千\x01'), "x|y")))
    assert graph.nodes["a"]["label"] == '<b>&"千\ufffd'
    assert split_ids(graph.nodes["a"]["items"]) == ("x|y",)
    assert graph.nodes["b"]["rank"] == 1
    edges = {edge["label"]: edge["highlighted"] for *_, edge in graph.edges(data=True)}
    assert edges == {"director": True, "writer": False}


def test_svg_is_well_formed_with_any_label():
    root = ElementTree.fromstring(diagram_svg_file(small("<b>&\x01")))
    assert "<b>&\ufffd" in [text.text for text in root.iter("{http://www.w3.org/2000/svg}text")]


def test_png_has_its_labels_on_a_machine_with_no_fonts(monkeypatch):
    usual = pixels(diagram_png(small(), scale=2))
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    assert np.array_equal(pixels(diagram_png(small(), scale=2)), usual)
    assert not np.array_equal(pixels(diagram_png(small("Haet"), scale=2)), usual)
    assert usual.shape[1] == pytest.approx(2 * small().width, abs=2)


def test_the_command_writes_the_paths_of_the_explanations(tmp_path):
    run_kgx("explain", "--user", 1, "--explainer", "explod", "--graph", tmp_path / "a.graphml")
    graph = nx.read_graphml(tmp_path / "a.graphml")
    for row in Workspace().explain("ease", "explod", user=1).to_frame().itertuples():
        nodes = [node for _, node in graph.nodes(data=True) if row.item in split_ids(node["items"])]
        assert sum(node["role"] == "history" for node in nodes) == len(split_ids(row.history_items))
        assert [node["rank"] for node in nodes if node["role"] == "recommended"] == [row.rank]
    run_kgx("explain", "--history", "memento", "--graph", tmp_path / "a.PNG")
    assert Image.open(tmp_path / "a.PNG").format == "PNG"
    assert "--user" in run_kgx("explain", "--graph", tmp_path / "b.svg", status=2)
    assert ".graphml" in run_kgx("explain", "--user", 1, "--graph", tmp_path / "b.eps", status=2)
