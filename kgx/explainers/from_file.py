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
    ITEM_KINDS,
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
from kgx.core.paths import (
    MAX_CLIMB,
    alternating_path,
    edges_between,
    edges_between_attributes,
    shared_paths,
)
from kgx.core.vocabulary import Vocabulary
from kgx.errors import from_setting
from kgx.explainers.base import Explainer
from kgx.io.results.path_strings import Stop, Written, parse_json, path_stops
from kgx.recommenders.from_file import FileSettings
from kgx.storage.files import content_digest, unchanged


class _Claim(NamedTuple):
    """What a file says of one user and item: lists of ids, or the stops of a path."""

    score: float
    history_items: Sequence[str] = ()
    attributes: Sequence[str] = ()
    via: Sequence[str] = ()
    explanation_json: str = ""  # as kgx writes it
    stops: Sequence[Stop] | None = None  # empty for a path whose shape no explanation can hold


class ExplanationsFile(Explainer[FileSettings]):
    """From an outside file.

    Edges that the graph lacks are marked, as are items that the user never had.
    """

    levels = MAX_CLIMB  # a file may name a class

    def __init__(self, dataset: Dataset, settings: FileSettings, seed: int = 0) -> None:
        super().__init__(dataset, settings, seed)
        self._file = FilePath(settings.file)
        self._digest = content_digest(
            self._file
        )  # it is read only when asked about, and must be the same then

    @cached_property
    def _claims(self) -> dict[tuple[int, int], _Claim]:
        from kgx.io.results.reading import read_explanations

        with from_setting("encoding", "data.outside_encoding"), unchanged(self._file, self._digest):
            table = read_explanations(self._file, self.settings.encoding)
        users = self.dataset.users.outside_indices(table["user"].tolist()).tolist()
        items = self.dataset.items.outside_indices(table["item"].tolist()).tolist()
        if "path" in table:
            claims = list(map(_path_claim, table["score"].tolist(), table["path"].tolist()))
        else:
            claims = list(
                map(_Claim, *(table[name].tolist() for name in _Claim._fields[:5] if name in table))
            )
        # Backwards, so that of two spellings of an id the better row stays.
        return dict(zip(zip(users[::-1], items[::-1], strict=True), claims[::-1], strict=True))

    def users(self) -> Ints:
        return np.intersect1d(np.array([user for user, _ in self._claims], np.int32), super().users())

    def unknown_attributes(self) -> list[str]:
        named = {name for claim in self._claims.values() for name in claim.attributes}
        return sorted(name for name in named if self.dataset.graph.attributes.find_outside(name) is None)

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        own = set(history.items.tolist())
        return [self._explanations(item, self._claim(history, item), own) for item in items.tolist()]

    def why_not(self, history: History, item: int) -> Reason:
        if not (claim := self._claim(history, item)):
            return Reason.NOT_IN_FILE
        if claim.stops is not None:
            return Reason.PATH_NOT_SHOWN
        return self._written(claim).reason or Reason.NOT_IN_FILE

    def _explanations(self, item: int, claim: _Claim | None, own: Container[int]) -> list[Explanation]:
        if not claim or not (
            claim.history_items or claim.attributes or claim.stops or claim.explanation_json
        ):
            return []
        written = self._written(claim)
        found = Explanation(
            item, tuple(self._path(stops, own) for stops in written.paths), claim.score, written.terms
        )
        ids = ({node.id(self.dataset) for node in nodes} for nodes in (found.citations, found.attributes))
        ends_well = all(path.nodes[-1].number == item for path in found.paths)
        # The other columns are the ones that people edit, so where they disagree with the JSON, they count.
        if not (found.paths and ends_well and [*ids] == [{*claim.history_items}, {*claim.attributes}]):
            found = Explanation(item, self._paths(item, claim, own), claim.score)
        return [found] if found.paths else []

    def _written(self, claim: _Claim) -> Written:
        return parse_json(claim.explanation_json, self._file.name) if claim.explanation_json else Written()

    def _claim(self, history: History, item: int) -> _Claim | None:
        return None if history.user is None else self._claims.get((history.user, item))

    def _paths(self, item: int, claim: _Claim, own: Container[int]) -> tuple[Path, ...]:
        """The paths that the file describes."""
        graph, end = self.dataset.graph, Node(Kind.ITEM, item)
        if claim.stops:
            return (self._path([claim.stops[0]._replace(kind="history"), *claim.stops[1:]], own),)
        if not (claim.history_items or claim.attributes):
            return ()
        cited = [self._item(id_, own, Kind.MISCITED) for id_ in claim.history_items] or [UNNAMED_ITEM]
        attributes = [_node(Kind.ATTRIBUTE, graph.attributes, id_) for id_ in claim.attributes]
        if not attributes:
            return tuple(Path((start, end), (self._edge(start, end),)) for start in cited)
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

    def _path(self, stops: Sequence[Stop], own: Container[int]) -> Path:
        """The path through these stops. Where they name no relation, the graph's own are taken."""
        nodes = [self._stop(stop, own) for stop in stops]
        edges = [
            self._edge(*pair, stop.relation) for pair, stop in zip(pairwise(nodes), stops[1:], strict=True)
        ]
        for at, stop in enumerate(stops[1:-1]):
            if (
                stop.kind == "attribute"
                and stop.relation is None
                and "attribute" not in (stops[at].kind, stops[at + 2].kind)
            ):
                edges[at : at + 2] = alternating_path(self.dataset.graph, nodes[at : at + 3]).edges
        weighted = (
            edge._replace(weights=s.weights) if s.weights else edge
            for edge, s in zip(edges, stops[1:], strict=True)
        )
        return Path((*nodes[:-1], nodes[-1]._replace(kind=Kind.ITEM)), tuple(weighted))

    def _stop(self, stop: Stop, own: Container[int]) -> Node:
        if stop.kind in ("history", "item"):
            return self._item(stop.id, own, Kind.MISCITED if stop.kind == "history" else Kind.ITEM)
        return _node(
            Kind(stop.kind),
            self.dataset.users if stop.kind == "user" else self.dataset.graph.attributes,
            stop.id,
        )

    def _edge(self, before: Node, after: Node, relation: str | None = None) -> Edge:
        """What joins two nodes in the data, under this relation if one is named; or else an unverified edge."""
        graph, kinds = self.dataset.graph, (before.kind, after.kind)
        if min(before.number, after.number) < 0:
            return Edge(UNVERIFIED)
        if Kind.USER in kinds:
            user, item = (before, after) if before.kind is Kind.USER else (after, before)
            has = item.kind in ITEM_KINDS and self.dataset.train.matrix[user.number, item.number]
            return Edge(INTERACTED if has else UNVERIFIED)
        if kinds == (Kind.ATTRIBUTE, Kind.ATTRIBUTE):
            edges = edges_between_attributes(graph, before.number, after.number)
        elif before.kind is Kind.ATTRIBUTE:
            edges = edges_between(graph, after.number, before.number)
        else:
            entity = after.number if after.kind is Kind.ATTRIBUTE else int(graph.item_entities[after.number])
            edges = edges_between(graph, before.number, entity)
        return next((edge for edge in edges if relation in (None, edge.name(graph))), Edge(UNVERIFIED))


def _path_claim(score: float, path: str) -> _Claim:
    stops = path_stops(path) if path else None
    return _Claim(
        score, attributes=[stop.id for stop in stops or () if stop.kind == "attribute"], stops=stops
    )


def _node(kind: Kind, vocabulary: Vocabulary, id_: str) -> Node:
    index = vocabulary.find_outside(id_)
    return Node(kind, -1, id_) if index is None else Node(kind, index)
