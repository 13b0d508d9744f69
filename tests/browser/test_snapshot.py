"""The baseline and its checks are made in one run, with one browser, so a newer Chromium breaks nothing."""

import json
import shutil
import subprocess
import sys

import pytest

from kgx.snapshots.browser import wait_until_drawn
from kgx.storage import locations
from kgx.talks.tours import SavedView, Tour, pages

pytestmark = pytest.mark.browser

# Lights one edge too many in the first view's graph, and leaves every explanation alone.
WRONG_EDGE = """
from kgx.figures import network
from kgx.recommenders.popular import Popular

class Unused(Popular):
    def scores(self, queries):
        return super().scores(queries)

drawn = network.network_data

def network_data(diagram):
    if diagram.headings:
        first = diagram.boxes[0].picks[0]
        next(link for link in diagram.links if first not in link.picks).picks.append(first)
    return drawn(diagram)

network.network_data = network_data
"""


def snapshot(*arguments, status=0):
    command = [sys.executable, "-m", "kgx", "snapshot", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_every_page_is_the_same_twice(tmp_path):
    snapshot("--out", tmp_path)
    pictures = {file.stem for file in tmp_path.glob("*.png")}
    assert pictures == {"presentation", *(page.replace("_", "-") for page in pages())}
    manifest = json.loads((tmp_path / "snapshot.json").read_bytes())
    (tmp_path / "snapshot.json").write_text(json.dumps(manifest | {"browser": "99.0"}))
    assert "the baseline's was 99.0" in snapshot("--check", tmp_path)


def test_one_label_and_one_highlighted_edge_are_caught(tmp_path):
    films, shots = shutil.copytree(locations.BUNDLED_DATA / "demo", tmp_path / "films"), tmp_path / "shots"
    views = [
        SavedView(name="edge", choices={"user": "2", "explainer": "explod"}),
        SavedView(name="label", page="side_by_side", choices={"user": "1", "explainers": "explod"}),
    ]
    (tmp_path / "tour.json").write_bytes(Tour(name="Two", views=views).to_bytes())
    snapshot("--out", shots, "--dataset", films, "--tour", tmp_path / "tour.json")

    items = films / "items.csv"
    items.write_text(items.read_text("utf-8").replace("The Departed", "The Deported"), "utf-8")
    (tmp_path / "wrong.py").write_text(WRONG_EDGE)
    said = snapshot("--check", shots, "--plugin", tmp_path / "wrong.py", status=1)
    assert said.splitlines()[:2] == ["edge: drawing changed", "label: explanations changed"]
    report = (shots / "report.html").read_text("utf-8")
    assert "The Deported (2006)" in report
    assert report.count("data:image/png") == 6


def test_drawn_means_drawn_after_a_click(visit, server):
    """A chart and a table, whose scripts are only fetched now."""
    page = visit(server)
    page.get_by_role("tab", name="History").click()
    wait_until_drawn(page)
    assert page.locator(".stPlotlyChart .point").count() > 10
    painted = "(canvas) => new Set(canvas.getContext('2d').getImageData(0, 40, 300, 100).data).size"
    assert page.locator(".stDataFrame canvas").first.evaluate(painted, timeout=1000) > 20
