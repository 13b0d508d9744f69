"""Explanations that another program made, read from a file."""

import math
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path as FilePath
from typing import Any, NamedTuple

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.core.explanation import UNNAMED_ITEM, UNVERIFIED, Explanation, Kind, Node, Path, Reason
from kgx.core.interactions import History
from kgx.core.paths import MAX_CLIMB, alternating_path, shared_paths
from kgx.errors import from_setting
from kgx.explainers.base import Explainer
from kgx.io.results.checking import PathChecker, node_of
from kgx.io.results.path_strings import Stop, Written, parse_json
from kgx.recommenders.from_file import FileSettings
from kgx.storage.files import content_digest, unchanged


class _Listed(NamedTuple):
    """What a row of id lists says of one user and item."""

    score: float
    history_items: Sequence[str] = ()
    attributes: Sequence[str] = ()
    via: Sequence[str] = ()
    explanation_json: str = ""  # as kgx writes it


class _Walked(NamedTuple):
    """One of the paths that a file gives for a user and an item."""

    score: float
    probability: float
    stops: Sequence[Stop] | None  # None without a path, and empty for a shape that no explanation can hold

    @property
    def attributes(self) -> list[str]:
        return [stop.id for stop in self.stops or () if stop.kind == "attribute"]


_Claim = _Listed | _Walked


class ExplanationsFile(Explainer[FileSettings]):
    """From an outside file.

    The paths stand in the file's order. Links that the data lacks are marked, as are items that the user never had.
    """

    levels = MAX_CLIMB  # a file may name a class

    def __init__(self, dataset: Dataset, settings: FileSettings, seed: int = 0) -> None:
        super().__init__(dataset, settings, seed)
        self._file = FilePath(settings.file)
        # It is read only when asked about, and must be the same then.
        self._digest = content_digest(self._file)

    def fit_inputs(self) -> tuple[object, ...]:
        return (*super().fit_inputs(), self.dataset.graph.as_stored.inverses)

    @cached_property
    def _claims(self) -> dict[tuple[int, int], list[_Claim]]:
        """By user and item, the best first."""
        from kgx.io.results.cached_paths import cached_explanations

        with from_setting("encoding", "data.outside_encoding"), unchanged(self._file, self._digest):
            table = cached_explanations(self._file, self.settings.encoding, self.settings.id_file)
        users = self.dataset.users.outside_indices(table["user"].tolist()).tolist()
        items = self.dataset.items.outside_indices(table["item"].tolist()).tolist()
        kind: Any = _Walked if "path" in table else _Listed
        rows = map(kind, *(table[name].tolist() for name in kind._fields if name in table))
        claims: dict[tuple[int, int], list[_Claim]] = {}
        for user, item, claim in zip(users, items, rows, strict=True):
            claims.setdefault((user, item), []).append(claim)
        return claims

    @cached_property
    def _checker(self) -> PathChecker:
        claims = chain.from_iterable(self._claims.values())
        return PathChecker(self.dataset, (one.stops or () for one in claims if isinstance(one, _Walked)))

    @cached_property
    def _unknown_attributes(self) -> list[str]:
        named = {name for claims in self._claims.values() for claim in claims for name in claim.attributes}
        return sorted(name for name in named if self.dataset.graph.attributes.find_outside(name) is None)

    def users(self) -> Ints:
        return np.intersect1d(np.array([user for user, _ in self._claims], np.int32), super().users())

    def unknown_attributes(self) -> list[str]:
        return self._unknown_attributes

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        own = set(history.items.tolist())
        if history.user is not None:  # the file may cite one of the user's items that it also lists
            own |= self._checker.items_of(history.user).intersection(items.tolist())
        found = (
            (self._explanation(item, claim, own) for claim in self._claims_of(history, item))
            for item in items.tolist()
        )
        return [list(islice((one for one in of_item if one.paths), limit)) for of_item in found]

    def why_not(self, history: History, item: int) -> Reason:
        match self._claims_of(history, item):
            case [_Walked(stops=stops), *_] if stops is not None:
                return Reason.PATH_NOT_SHOWN
            case [_Listed() as claim, *_]:
                return self._written(claim).reason or Reason.NOT_IN_FILE
        return Reason.NOT_IN_FILE

    def _claims_of(self, history: History, item: int) -> list[_Claim]:
        return [] if history.user is None else self._claims.get((history.user, item), [])

    def _explanation(self, item: int, claim: _Claim, own: Container[int]) -> Explanation:
        """It has no paths if the claim gives none."""
        if isinstance(claim, _Walked):
            paths = (self._checker.path(claim.stops, own),) if claim.stops else ()
            terms = () if math.isnan(claim.probability) else (("probability", claim.probability),)
            return Explanation(item, paths, claim.score, terms)
        written = self._written(claim)
        found = Explanation(
            item, tuple(self._checker.path(stops, own) for stops in written.paths), claim.score, written.terms
        )
        ids = ({node.id(self.dataset) for node in nodes} for nodes in (found.citations, found.attributes))
        ends_well = all(path.nodes[-1].number == item for path in found.paths)
        # The other columns are the ones that people edit, so where they disagree with the JSON, they count.
        if found.paths and ends_well and [*ids] == [{*claim.history_items}, {*claim.attributes}]:
            return found
        return Explanation(item, self._paths(item, claim, own), claim.score)

    def _written(self, claim: _Listed) -> Written:
        return parse_json(claim.explanation_json, self._file.name) if claim.explanation_json else Written()

    def _paths(self, item: int, claim: _Listed, own: Container[int]) -> tuple[Path, ...]:
        """The paths that lists of ids describe."""
        graph, checker, end = self.dataset.graph, self._checker, Node(Kind.ITEM, item)
        if not (claim.history_items or claim.attributes):
            return ()
        cited = [checker.stop("history", id_, own) for id_ in claim.history_items] or [UNNAMED_ITEM]
        attributes = [node_of(Kind.ATTRIBUTE, graph.attributes, id_) for id_ in claim.attributes]
        if not attributes:
            return tuple(Path((start, end), (checker.edge(start, end),)) for start in cited)
        if len(attributes) == 1 or all(
            a.number >= 0 and graph.facts_between(item, a.number) for a in attributes
        ):
            paths = [path for shared in attributes for path in shared_paths(graph, cited, shared, item)]
            real = [path for path in paths if path.edges[0].relation != UNVERIFIED]
            covers_all = {node for path in real for node in path.nodes} >= {*cited, *attributes}
            return tuple(real if covers_all else paths)
        # A chain: between two attributes stands an item from `via`, or else one of the last cited.
        via = [checker.stop("item", id_, own) for id_ in claim.via]
        n_starts = max(len(cited) - max(len(attributes) - 1 - len(via), 0), 1)
        between = chain(via, cited[n_starts:], repeat(UNNAMED_ITEM))
        onward = [node for attribute in attributes[:-1] for node in (attribute, next(between))]
        return tuple(
            alternating_path(graph, [start, *onward, attributes[-1], end]) for start in cited[:n_starts]
        )
