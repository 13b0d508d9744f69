import io
import itertools
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import kgx
from kgx.core.interactions import History
from kgx.explainers.explained import ExplainedList
from kgx.figures.diagram import extent
from kgx.figures.network import network_data
from kgx.figures.paths import path_diagram
from kgx.figures.pictures import diagram_graphml, diagram_svg
from kgx.talks.tours import Tour
from tests.folders import random_tables, write_folder
from tests.test_sentences import WORDING, build


@pytest.mark.parametrize("explainer", ["balanced", "explod2", "pem"])
@pytest.mark.parametrize("source", ["demo", "random"])
def test_nothing_overlaps_and_every_edge_is_drawn(tmp_path, source, explainer):
    workspace = kgx.open(write_folder(tmp_path, **random_tables(5)) if source == "random" else source)
    for shown in itertools.islice(workspace.explain("ease", explainer), 40):
        diagram = path_diagram(shown)
        frames = [
            (b.x - extent(b)[0], b.x + extent(b)[1], b.y - b.height / 2, b.y + b.height / 2)
            for b in diagram.boxes
        ]
        for a, b in itertools.combinations(frames, 2):
            assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]
        assert all(
            f[0] >= 0 and f[1] <= diagram.width and f[2] >= 0 and f[3] <= diagram.height for f in frames
        )
        xs, places = sorted({box.x for box in diagram.boxes}), {box.id: box.x for box in diagram.boxes}
        for link in diagram.links:
            assert [x for x, _, _ in link.lanes] == [
                x for x in xs if places[link.source] < x < places[link.target]
            ]
            assert not any(f[0] < x < f[1] and f[2] < y < f[3] for x, y, _ in link.lanes for f in frames)
        ranked = sorted((box for box in diagram.boxes if box.mark), key=lambda box: box.y)
        assert [box.picks for box in ranked] == [[item] for item in shown.item_ids]
        labels = {box.id: box.label for box in diagram.boxes}
        for item, found in zip(shown.item_ids, shown.explanations, strict=True):
            drawn = {
                frozenset((labels[link.source], labels[link.target]))
                for link in diagram.links
                if item in link.picks
            }
            names = [
                [shown.wording.label(shown.dataset, node) for node in path.nodes] for path in found.paths
            ]
            assert drawn == {frozenset(pair) for path in names for pair in itertools.pairwise(path)}


def test_markup_in_labels_stays_text(tmp_path):
    folder = write_folder(
        tmp_path,
        train=[("u", "a"), ("v", "b")],
        test=[("u", "b")],
        kg=[("a", "r", "<b>x</b>"), ("b", "r", "<b>x</b>")],
        items=[("a", "</script>"), ("b", "A & B")],
    )
    explained = kgx.open(folder).explain("popular", "explod", user="u")
    texts = set(ElementTree.fromstring(diagram_svg(path_diagram(explained[0]))).itertext())
    assert {"<b>x</b>", "</script>", "A & B"} <= texts
    assert "<svg" in explained._repr_html_()
    assert "</script>" not in explained._repr_html_()


def stated(diagram):
    """The facts of the GraphML file, which must be those of the tooltips."""
    graph = nx.read_graphml(io.BytesIO(diagram_graphml(diagram)))
    names = dict(graph.nodes(data="label"))
    facts = {(names[head], relation, names[tail]) for head, tail, relation in graph.edges(data="label")}
    tooltips = [edge["title"].split("\n")[0] for edge in network_data(diagram)["edges"]]
    assert {tuple(tooltip.split(" → ")) for tooltip in tooltips} == facts
    return facts


@pytest.mark.parametrize("explainer", ["balanced", "explod2", "pem"])
def test_every_stated_fact_is_a_row_of_the_files(tmp_path, explainer):
    tables = random_tables(5)
    true = {*tables["kg"], *((narrow, "kind of", broad) for narrow, broad in tables["hierarchy"])}
    lists = kgx.open(write_folder(tmp_path, **tables)).explain("ease", explainer, k=10)
    facts = set().union(*(stated(path_diagram(shown)) for shown in lists))
    assert facts <= true
    assert any(relation == "kind of" for _, relation, _ in facts) == (explainer != "balanced")


def drawn(path):
    data, found = build(path)
    graph = replace(data.graph, item_entities=np.arange(len(data.items)) + len(data.graph.attributes))
    data = replace(data, graph=graph, train=replace(data.train, shape=(len(data.users), len(data.items))))
    history = History(np.array([1]), np.array([np.nan]))
    return path_diagram(ExplainedList(data, WORDING, history, np.zeros(1), [found], graph.reach()))


@pytest.mark.parametrize(
    ("path", "facts", "words"),
    [
        ("Alien > sequel", ["Alien, sequel, Target"], {"Alien": "sequel to"}),
        ("Alien > ~sequel", ["Target, sequel, Alien"], {"Alien": "sequel"}),
        ("Alien > ~sequel > Ur > ~sequel", ["Ur, sequel, Alien", "Ur, sequel, Target"], {"Ur": "sequel to"}),
        (
            "Alien > ~film.actor.film > Ann > film.film.actor",
            ["Alien, cast member, Ann", "Target, cast member, Ann"],
            {"Ann": "cast member"},
        ),
        (
            "Alien > likes > Ann > ~likes",
            ["Alien, likes, Ann", "Ann, likes, Target"],
            {"Ann": "inverse of likes", "Alien": "likes"},
        ),
        ("Alien > met > @Bo > met", ["1 of 2 people, watched, Alien", "1 of 2 people, watched, Target"], {}),
    ],
)
def test_facts_keep_their_direction(path, facts, words):
    diagram = drawn(path)
    assert stated(diagram) == {tuple(fact.split(", ")) for fact in facts}
    over = {box.label: box.caption + "".join(text for text, _ in box.notes) for box in diagram.boxes}
    assert {label: text for label, text in over.items() if text} == words


def test_a_stored_diagram_without_directions_states_none():
    tour = Tour.from_bytes((Path(__file__).parents[1] / "talks" / "tour-format-1.json").read_bytes(), "tour")
    diagram = tour.views[1].content.panels[0].graph.diagram()
    tooltips = [edge["title"] for edge in network_data(diagram)["edges"]]
    assert "kind of: between historical film and historical drama film" in tooltips
    assert not any("—" in tooltip or "→" in tooltip for tooltip in tooltips)
    assert not nx.read_graphml(io.BytesIO(diagram_graphml(diagram))).is_directed()


def test_an_attribute_shows_the_counts_that_the_explainer_used():
    workspace, widened = kgx.open(), 0
    for shown in itertools.islice(workspace.explain("ease", "pem"), 30):
        tooltips = {box.label: box.tooltip for box in path_diagram(shown).boxes}
        for found in shown.explanations:
            if terms := {name: int(n) for name, n in found.terms if name.endswith("items")}:
                tooltip = tooltips[shown.wording.label(shown.dataset, found.key)]
                counts = list(map(int, re.findall(r"^(\d+) of ", tooltip, re.MULTILINE)))
                assert counts == [terms["history items"], terms["catalogue items"]]
                widened += not found.classes and "narrower kinds" in tooltip
    assert widened


def test_a_triple_between_two_items_is_counted_once(tmp_path):
    files = {"train.txt": "0 0\n1 1 2\n", "test.txt": "0 1\n", "kg_final.txt": "0 0 2\n1 0 2\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    diagram = path_diagram(kgx.open(tmp_path).explain("popular", "explod", user=0, k=1)[0])
    assert {link.tooltip.split("\n")[1] for link in diagram.links} == {"2 facts of this kind in the graph"}


def test_pyvis_and_networkx_state_the_facts_of_the_files(tmp_path):
    tables = random_tables(5)
    true = {*tables["kg"], *((narrow, "kind of", broad) for narrow, broad in tables["hierarchy"])}
    workspace = kgx.open(write_folder(tmp_path, **tables))
    everyone = workspace.explain("ease", "explod2")
    with pytest.raises(kgx.KgxError, match="shows one list"):
        everyone.to_pyvis()
    shown = next(one for one in everyone if all(found.paths for found in one.explanations))
    graph, network = shown.to_networkx(), workspace.explain("ease", "explod2", user=shown.user).to_pyvis()
    names = dict(graph.nodes(data="label"))
    assert {(names[head], label, names[tail]) for head, tail, label in graph.edges(data="label")} <= true
    assert [names[node] for node, rank in graph.nodes(data="rank") if rank] == shown.item_ids
    arrows = [
        (edge["from"], edge["to"]) if "to" in edge["arrows"] else (edge["to"], edge["from"])
        for edge in network.edges
    ]
    assert sorted(arrows) == sorted(graph.edges())
    shapes = {(graph.nodes[node["id"]]["role"], node["shape"]) for node in network.nodes}
    assert shapes >= {("history", "dot"), ("attribute", "box"), ("recommended", "square")}
