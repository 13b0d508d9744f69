import networkx as nx
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from kgx.workspace import Workspace


def download(page, place, label):
    with page.expect_download() as started:
        place.get_by_role("button", name=label).first.click()
    return started.value.path()


def labels(graphml, role):
    return [node["label"] for _, node in nx.read_graphml(graphml).nodes(data=True) if node["role"] == role]


def test_explore_exports_what_it_shows(visit, server):
    shown = Workspace().explain("ease", "explod", user=1)[0]
    choices = {"user": "1", "explainer": "explod", "item": shown.item_ids[2], "panel": "export"}
    page = visit(server, "", choices)
    drawn = page.locator(".kgx-graph").evaluate("({ graph }) => graph.nodes.map((node) => node.label)")
    graph = nx.read_graphml(download(page, page, "GraphML"))
    assert [node["label"] for _, node in graph.nodes(data=True)] == drawn
    assert [node["rank"] for _, node in graph.nodes(data=True) if node["highlighted"] and "rank" in node] == [
        3
    ]
    assert download(page, page, "SVG").read_text().count("<path") == graph.number_of_edges()
    assert Image.open(download(page, page, "PNG")).width > 2000
    assert pd.read_csv(download(page, page, "CSV"))["sentence"].tolist() == shown.sentences()
    assert b"kgxPlayer" in download(page, page, "Web page").read_bytes()


def test_side_by_side_exports_each_graph(visit, server):
    page = visit(server, "side_by_side", {"user": "1", "explainers": "pem|explod"})
    page.get_by_role("button", name="Export the graphs").click()
    menu = page.get_by_test_id("stPopoverBody")
    expect(menu.get_by_role("button", name="GraphML")).to_have_count(2)
    shown = Workspace().explain("ease", "pem", user=1)[0]
    expected = [shown.wording.label(shown.dataset, node) for node in shown.explanations[0].attributes]
    assert labels(download(page, menu, "GraphML"), "attribute") == expected


def test_the_data_page_exports_a_neighbourhood(visit, server):
    page = visit(server, "data", {"find": "Memento"})
    page.get_by_role("tab", name="Browse").click()
    graph = nx.read_graphml(download(page, page, "GraphML"))
    names = dict(graph.nodes(data="label"))
    facts = {(names[head], relation, names[tail]) for head, tail, relation in graph.edges(data="label")}
    assert graph.is_directed()
    assert ("Memento", "director", "Christopher Nolan") in facts
