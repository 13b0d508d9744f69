"""Explanations that another program made, read from a file."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, repeat, starmap
from pathlib import Path as FilePath
from typing import NamedTuple

import numpy as np

from kgx.arrays import Ints
from kgx.data.dataset import Dataset
from kgx.data.interactions import History
from kgx.data.limits import OUTSIDE_OPTION, encoding_option
from kgx.data.vocabulary import Vocabulary
from kgx.explainers.base import Explainer
from kgx.explainers.explanation import UNVERIFIED, Edge, Explanation, Kind, Node, Path, Reason
from kgx.explainers.paths import alternating_path, shared_paths
from kgx.files import content_digest
from kgx.settings import Settings

_UNNAMED_ITEM = "an unnamed item"


class _Claim(NamedTuple):
    history_items: Sequence[str]
    attributes: Sequence[str]
    via: Sequence[str]
    score: float


class OutsideExplainer(Explainer[Settings]):
    """Explanations from a file. Edges that the graph lacks are marked as unverified."""

    def __init__(self, dataset: Dataset, file: FilePath, encoding: str) -> None:
        super().__init__(dataset, Settings())
        self._file, self._encoding = file, encoding

    def fit_inputs(self) -> tuple[object, ...]:
        return (self.dataset.fingerprint, content_digest(self._file), self._encoding)

    @cached_property
    def _claims(self) -> dict[tuple[int, int], _Claim]:
        from kgx.data.outside import read_explanations

        with encoding_option(OUTSIDE_OPTION):
            table = read_explanations(self._file, self._encoding)
        users = self.dataset.users.indices(table["user"].tolist()).tolist()
        items = self.dataset.items.indices(table["item"].tolist()).tolist()
        claims = starmap(_Claim, table[list(_Claim._fields)].itertuples(index=False, name=None))
        return dict(zip(zip(users, items, strict=True), claims, strict=True))

    def users(self) -> Ints:
        return np.intersect1d(np.array([user for user, _ in self._claims], np.int32), super().users())

    def unknown_attributes(self) -> list[str]:
        named = {name for claim in self._claims.values() for name in claim.attributes}
        return sorted(name for name in named if self.dataset.graph.attributes.find(name) is None)

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        known = {} if history.user is None else self._claims
        claims = [(item, known.get((history.user or 0, item))) for item in items.tolist()]
        return [
            [Explanation(item, self._paths(item, claim), claim.score)]
            if claim and (claim.history_items or claim.attributes)
            else []
            for item, claim in claims
        ]

    def why_not(self, history: History, item: int) -> Reason:
        return Reason.NOT_IN_FILE

    def _paths(self, item: int, claim: _Claim) -> tuple[Path, ...]:
        """The paths that the file's two lists describe."""
        graph, end = self.dataset.graph, Node(Kind.ITEM, item)
        unnamed = Node(Kind.ITEM, -1, _UNNAMED_ITEM)
        cited = [_node(Kind.HISTORY, self.dataset.items, id_) for id_ in claim.history_items] or [unnamed]
        attributes = [_node(Kind.ATTRIBUTE, graph.attributes, id_) for id_ in claim.attributes]
        if not attributes:
            return tuple(Path((start, end), (Edge(UNVERIFIED),)) for start in cited)
        if len(attributes) == 1 or all(
            a.number >= 0 and graph.facts_between(item, a.number) for a in attributes
        ):
            paths = [path for shared in attributes for path in shared_paths(graph, cited, shared, item)]
            real = [path for path in paths if path.edges[0].relation != UNVERIFIED]
            covers_all = {node for path in real for node in path.nodes} >= {*cited, *attributes}
            return tuple(real if covers_all else paths)
        # A chain: between two attributes stands an item from `via`, or else one of the last cited.
        via = [_node(Kind.ITEM, self.dataset.items, id_) for id_ in claim.via]
        n_starts = max(len(cited) - max(len(attributes) - 1 - len(via), 0), 1)
        between = chain(via, cited[n_starts:], repeat(unnamed))
        onward = [node for attribute in attributes[:-1] for node in (attribute, next(between))]
        return tuple(
            alternating_path(graph, [start, *onward, attributes[-1], end]) for start in cited[:n_starts]
        )


def _node(kind: Kind, vocabulary: Vocabulary, id_: str) -> Node:
    index = vocabulary.find(id_)
    return Node(kind, -1, id_) if index is None else Node(kind, index)
