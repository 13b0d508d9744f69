"""Charts of embeddings: link prediction, and the map of one user's candidate paths."""

import textwrap
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from kgx.core.arrays import Floats, Ints
from kgx.core.explanation import Explanation, Kind, Node
from kgx.embeddings.link_prediction import METRICS
from kgx.embeddings.vectors import Vectors
from kgx.explainers.explained import ExplainedList
from kgx.figures import theme
from kgx.figures.theme import plain, styled
from kgx.metrics import describe
from kgx.storage.cache import Record

_CATALOGUE_SHOWN = 1500
_PATHS_DRAWN = 4  # the other candidates are points only
_NODE_STYLES = {
    Kind.HISTORY: (theme.HISTORY, "circle"),
    Kind.ATTRIBUTE: (theme.ATTRIBUTE, "square"),
    Kind.ITEM: (theme.NEUTRAL, "circle"),
}


def link_chart(rows: Sequence[Record], colours: Sequence[str]) -> go.Figure:
    """A group of bars for each metric, and in it a bar for each model that was tested."""
    figure = go.Figure()
    for row, colour in zip(rows, colours, strict=True):
        if row["queries"]:
            values = [row[name] for name in METRICS]
            x, name = [describe(name).title for name in METRICS], plain(row["model"])
            figure.add_bar(x=x, y=values, name=name, marker_color=colour, hovertemplate="%{x}: %{y:.3f}")
    return styled(figure, 300, showlegend=True, bargap=0.3, yaxis_title="On test triples")


class Plane:
    """A projection onto two axes: the cosine with one user's vector, and the main axis of what remains."""

    def __init__(self, user: Floats, sample: Floats) -> None:
        toward = _unit(user[None])[0]
        rest = _unit(sample) - np.outer(_unit(sample) @ toward, toward)
        rest -= rest.mean(axis=0)
        across = np.linalg.svd(rest, full_matrices=False)[2][0] if rest.any() else np.zeros_like(toward)
        self._axes = np.column_stack([toward, across * np.sign(across[np.abs(across).argmax()])])

    def place(self, vectors: Floats) -> Floats:
        points: Floats = _unit(vectors) @ self._axes
        return points


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return units.astype(np.float64)


def path_map(
    vectors: Vectors, shown: ExplainedList, candidates: Sequence[Explanation], colour: str
) -> go.Figure:
    """A user, the catalogue, and one item's candidate paths, the best first. The rightmost is chosen."""
    data, graph = shown.dataset, vectors.graph
    described = np.flatnonzero(np.diff(graph.facts.starts))
    history = np.intersect1d(shown.history.items, described)
    catalogue = np.random.default_rng(0).permutation(np.setdiff1d(described, history))[:_CATALOGUE_SHOWN]
    plane = Plane(
        vectors.user_vector(shown.history.items),
        vectors.entities[graph.item_entities[np.concatenate([history, catalogue])]],
    )
    figure = go.Figure()

    def add(name: str, points: Floats, labels: Sequence[str], marker: Record, **more: object) -> None:
        hover = "%{hovertext}<br>cosine %{x:.3f}<extra></extra>"
        arguments = {"mode": "markers", "hovertext": list(map(plain, labels)), "hovertemplate": hover, **more}
        figure.add_scatter(x=points[:, 0], y=points[:, 1], name=name, marker=marker, **arguments)

    def add_items(name: str, items: Ints, marker: Record) -> None:
        labels = [data.items.labels[item] for item in items.tolist()]
        add(name, plane.place(vectors.entities[graph.item_entities[items]]), labels, marker)

    def rows(nodes: Sequence[Node]) -> list[int]:
        return [n.number if n.kind is Kind.ATTRIBUTE else int(graph.item_entities[n.number]) for n in nodes]

    add_items("Catalogue", catalogue, {"color": theme.NEUTRAL, "size": 4, "opacity": 0.3})
    add_items("History", history, {"color": theme.HISTORY, "size": 6, "opacity": 0.55})
    paths = [found.paths[0] for found in candidates]
    sums = [
        vectors.entities[rows(path.nodes)].sum(0) + vectors.relations[[e.relation for e in path.edges]].sum(0)
        for path in paths
    ]
    places = plane.place(np.array(sums))
    wholes = [" – ".join(node.label(data) for node in path.nodes) for path in paths]
    add("Candidate paths", places[1:], wholes[1:], {"color": colour, "symbol": "diamond-open", "size": 8})
    for rank, path in reversed(list(enumerate(paths[:_PATHS_DRAWN]))):
        styles = [*(_NODE_STYLES[node.kind] for node in path.nodes[:-1]), (theme.RECOMMENDED, "triangle-up")]
        marker = dict(zip(("color", "symbol"), zip(*styles, strict=True), strict=True))
        labels, points = (
            [node.label(data) for node in path.nodes],
            plane.place(vectors.entities[rows(path.nodes)]),
        )
        line = {"color": colour, "width": 1, "dash": "dot"} if rank else {"color": colour, "width": 2.5}
        marker_size = {"size": 9 if rank else 14, "opacity": 1, "line_width": 0}
        add("", points, labels, {**marker, **marker_size}, mode="lines+markers", line=line, showlegend=False)
    # `labels` and `points` are now the chosen path's.
    chosen = {"color": colour, "symbol": "diamond", "size": 16}
    add("Chosen path", places[:1], wholes[:1], chosen)
    user = {"color": theme.HISTORY, "symbol": "star", "size": 20}
    add("User", np.array([[1.0, 0.0]]), ["The sum of the history"], user)
    _label(figure, [*labels, "the whole path"], np.vstack([points, places[:1]]))
    return styled(
        figure,
        480,
        showlegend=True,
        xaxis={"title": "Cosine with the user", "zeroline": False, "showgrid": True},
        yaxis={"title": "Main axis of the rest", "zeroline": False, "showgrid": False},
    )


def _label(figure: go.Figure, labels: Sequence[str], points: Floats) -> None:
    """Labels fan out from their points in the order of their heights, so that no two overlap."""
    for place, row in enumerate(np.argsort(-points[:, 1], kind="stable").tolist()):
        text = plain(textwrap.shorten(labels[row], 44, placeholder="…"))
        side = place - (len(labels) - 1) / 2
        offset = {"ax": 0, "ay": 26 * side + (30 if side >= 0 else -30)}
        arrow = {"arrowcolor": theme.NEUTRAL, "arrowwidth": 1, "standoff": 8}
        box = {"bgcolor": "rgba(30,34,44,0.88)", "font": {"color": "white", "size": 12}, "borderpad": 3}
        figure.add_annotation(x=points[row, 0], y=points[row, 1], text=text, **offset, **arrow, **box)
