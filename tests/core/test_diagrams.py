import itertools
from xml.etree import ElementTree

import pytest

import kgx
from kgx.figures.diagram import extent
from kgx.figures.paths import path_diagram
from kgx.figures.svg import diagram_svg
from tests.folders import random_tables, write_folder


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
