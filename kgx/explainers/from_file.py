"""Explanations that another program made, read from a file."""

from collections.abc import Container, Sequence
from functools import cached_property
from itertools import chain, pairwise, repeat
from pathlib import Path as FilePath
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.core.explanation import (
    INTERACTED,
    UNNAMED_ITEM,
    UNVERIFIED,
    Edge,
    Explanation,
    Kind,
    Node,
    Path,
    Reason,
)
from kgx.core.interactions import History
from kgx.core.vocabulary import Vocabulary
from kgx.explainers.base import Explainer
from kgx.explainers.paths import MAX_CLIMB, alternating_path, edges_between, shared_paths
from kgx.io.results.path_strings import Stop, path_stops
from kgx.io.tables.limits import OUTSIDE_OPTION, encoding_option
from kgx.settings import Settings
from kgx.storage.files import content_digest, unchanged


class _Claim(NamedTuple):
    """What a file says of one user and item: lists of ids, or the stops of a path."""

    score: float
    history_items: Sequence[str] = ()
    attributes: Sequence[str] = ()
    via: Sequence[str] = ()
    stops: Sequence[Stop] | None = None  # empty for a path whose shape no explanation can hold


class OutsideExplainer(Explainer[Settings]):
    """Explanations from a file. Edges that the graph lacks are marked, as are items that the user never had."""

    version = 2
    levels = MAX_CLIMB  # a file may name a class

    def __init__(self, dataset: Dataset, file: FilePath, encoding: str) -> None:
        super().__init__(dataset, Settings())
        self._file, self._encoding = file, encoding

    def fit_inputs(self) -> tuple[object, ...]:
        return (self.dataset.fingerprint, self._digest, self._encoding)

    @cached_property
    def _digest(self) -> str:
        return content_digest(self._file)

    @cached_property
    def _claims(self) -> dict[tuple[int, int], _Claim]:
        from kgx.io.results.reading import read_explanations

        with encoding_option(OUTSIDE_OPTION), unchanged(self._file, self._digest):
            table = read_explanations(self._file, self._encoding)
        users = self.dataset.users.outside_indices(table["user"].tolist()).tolist()
        items = self.dataset.items.outside_indices(table["item"].tolist()).tolist()
        if "path" in table:
            claims = list(map(_path_claim, table["score"].tolist(), table["path"].tolist()))
        else:
            claims = list(map(_Claim, *(table[name].tolist() for name in _Claim._fields[:4])))
        # Backwards, so that of two spellings of an id the better row stays.
        return dict(zip(zip(users[::-1], items[::-1], strict=True), claims[::-1], strict=True))

    def users(self) -> Ints:
        return np.intersect1d(np.array([user for user, _ in self._claims], np.int32), super().users())

    def unknown_attributes(self) -> list[str]:
        named = {name for claim in self._claims.values() for name in claim.attributes}
        return sorted(name for name in named if self.dataset.graph.attributes.find_outside(name) is None)

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        own = set(history.items.tolist())
        claims = [(item, self._claim(history, item)) for item in items.tolist()]
        return [
            [Explanation(item, self._paths(item, claim, own), claim.score)]
            if claim and (claim.history_items or claim.attributes or claim.stops)
            else []
            for item, claim in claims
        ]

    def why_not(self, history: History, item: int) -> Reason:
        claim = self._claim(history, item)
        return Reason.NOT_IN_FILE if claim is None or claim.stops is None else Reason.PATH_NOT_SHOWN

    def _claim(self, history: History, item: int) -> _Claim | None:
        return None if history.user is None else self._claims.get((history.user, item))

    def _paths(self, item: int, claim: _Claim, own: Container[int]) -> tuple[Path, ...]:
        """The paths that the file describes."""
        graph, end = self.dataset.graph, Node(Kind.ITEM, item)
        if claim.stops:
            start, *inner, _ = claim.stops
            return (
                self._through(
                    [self._item(start.id, own, Kind.MISCITED), *(self._stop(s, own) for s in inner), end]
                ),
            )
        cited = [self._item(id_, own, Kind.MISCITED) for id_ in claim.history_items] or [UNNAMED_ITEM]
        attributes = [_node(Kind.ATTRIBUTE, graph.attributes, id_) for id_ in claim.attributes]
        if not attributes:
            return tuple(self._through([start, end]) for start in cited)
        if len(attributes) == 1 or all(
            a.number >= 0 and graph.facts_between(item, a.number) for a in attributes
        ):
            paths = [path for shared in attributes for path in shared_paths(graph, cited, shared, item)]
            real = [path for path in paths if path.edges[0].relation != UNVERIFIED]
            covers_all = {node for path in real for node in path.nodes} >= {*cited, *attributes}
            return tuple(real if covers_all else paths)
        # A chain: between two attributes stands an item from `via`, or else one of the last cited.
        via = [self._item(id_, own, Kind.ITEM) for id_ in claim.via]
        n_starts = max(len(cited) - max(len(attributes) - 1 - len(via), 0), 1)
        between = chain(via, cited[n_starts:], repeat(UNNAMED_ITEM))
        onward = [node for attribute in attributes[:-1] for node in (attribute, next(between))]
        return tuple(
            alternating_path(graph, [start, *onward, attributes[-1], end]) for start in cited[:n_starts]
        )

    def _item(self, id_: str, own: Container[int], otherwise: Kind) -> Node:
        """The item's node, which is a history item only if the user has it, whatever the file says."""
        node = _node(otherwise, self.dataset.items, id_)
        return node._replace(kind=Kind.HISTORY) if node.number in own else node

    def _stop(self, stop: Stop, own: Container[int]) -> Node:
        if stop.kind == "item":
            return self._item(stop.id, own, Kind.ITEM)
        return _node(
            Kind(stop.kind),
            self.dataset.users if stop.kind == "user" else self.dataset.graph.attributes,
            stop.id,
        )

    def _through(self, nodes: Sequence[Node]) -> Path:
        """The path through these nodes, of which at least every other is an item."""
        edges: list[Edge] = []
        for at, (before, after) in enumerate(pairwise(nodes)):
            if after.kind is Kind.ATTRIBUTE:
                edges += alternating_path(self.dataset.graph, nodes[at : at + 3]).edges
            elif before.kind is not Kind.ATTRIBUTE:
                edges.append(self._edge(before, after))
        return Path(tuple(nodes), tuple(edges))

    def _edge(self, before: Node, after: Node) -> Edge:
        """What joins an item to a user or to another item, if the data has it."""
        graph = self.dataset.graph
        if min(before.number, after.number) < 0:
            return Edge(UNVERIFIED)
        if Kind.USER in (before.kind, after.kind):
            user, item = (before, after) if before.kind is Kind.USER else (after, before)
            return Edge(INTERACTED if self.dataset.train.matrix[user.number, item.number] else UNVERIFIED)
        return [
            *edges_between(graph, before.number, int(graph.item_entities[after.number])),
            Edge(UNVERIFIED),
        ][0]


def _path_claim(score: float, path: str) -> _Claim:
    stops = path_stops(path) if path else None
    return _Claim(
        score, attributes=[stop.id for stop in stops or () if stop.kind == "attribute"], stops=stops
    )


def _node(kind: Kind, vocabulary: Vocabulary, id_: str) -> Node:
    index = vocabulary.find_outside(id_)
    return Node(kind, -1, id_) if index is None else Node(kind, index)
