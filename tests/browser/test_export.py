import io

import networkx as nx
import pandas as pd
from PIL import Image
from playwright.sync_api import expect
from pypdf import PdfReader

from kgx.figures import theme
from kgx.workspace import Workspace
from tests.folders import write_folder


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
    assert "Batman Begins" in PdfReader(download(page, page, "PDF")).pages[0].extract_text()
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


def test_a_pyvis_network_draws_by_itself_and_shows_markup_as_text(visit, tmp_path, monkeypatch):
    label = '</script><a href="x">千</a>'
    folder = write_folder(
        tmp_path / "data",
        train=[("u", "a"), ("v", "b")],
        test=[("u", "b")],
        kg=[("a", "r", label), ("b", "r", label)],
    )
    network = Workspace(folder).explain("popular", "explod", user="u").to_pyvis()
    network.heading = label
    (out := tmp_path / "out").mkdir()
    monkeypatch.chdir(out)
    network.show("paths.html")
    assert [file.name for file in out.iterdir()] == ["paths.html"]
    assert (out / "paths.html").read_bytes().isascii()

    page = visit(out.as_uri(), "paths.html", wait=False)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    node = next(node for node in network.nodes if node["shape"] == "box")
    place = page.evaluate("(id) => network.canvasToDOM(network.getPosition(id))", node["id"])
    page.locator("canvas").hover(position=place)
    expect(page.locator(".vis-tooltip")).to_contain_text(label)
    expect(page.locator("h1")).to_have_text(label)
    assert page.locator("a").count() == 0
    pixels = Image.open(io.BytesIO(page.screenshot())).convert("RGB").getcolors(1 << 24)
    areas = {"#{:02x}{:02x}{:02x}".format(*colour): count for count, colour in pixels}
    assert min(areas.get(colour, 0) for colour in (theme.HISTORY, theme.ATTRIBUTE, theme.RECOMMENDED)) > 50
