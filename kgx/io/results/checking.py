"""Holding a written path against the dataset: which of its nodes and links really exist."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import pairwise

from kgx import progress
from kgx.core.dataset import Dataset
from kgx.core.explanation import INTERACTED, ITEM_KINDS, UNVERIFIED, Edge, Kind, Node, Path
from kgx.core.paths import alternating_path, edges_between, edges_between_attributes
from kgx.core.vocabulary import Vocabulary
from kgx.io.results.path_cells import in_words
from kgx.io.results.path_strings import Stop

_NAMES_SHOWN = 5


def node_of(kind: Kind, vocabulary: Vocabulary, id_: str) -> Node:
    index = vocabulary.find_outside(id_)
    return Node(kind, -1, id_) if index is None else Node(kind, index)


class PathChecker:
    """Makes `Path`s of written stops, and marks each link and citation that the data does not bear out.

    A link must exist under the relation that it names. But if most links of the file's `paths` name relations
    that the dataset lacks, the file has names of its own, and such a link may exist under any relation.
    """

    def __init__(self, dataset: Dataset, paths: Iterable[Sequence[Stop]] = ()) -> None:
        self.dataset = dataset
        self.items_of, self.edge = cache(self._items_of), cache(self._edge)
        self._meanings, self._node = cache(self._find_meanings), cache(self._find_node)
        names = Counter(
            after.relation
            for stops in paths
            for before, after in pairwise(stops)
            if after.relation and "user" not in (before.kind, after.kind)
        )
        self.unknown_relations = sorted(name for name in names if not self._meanings(name))
        self.has_own_names = 2 * sum(names[name] for name in self.unknown_relations) > names.total()

    def path(self, stops: Sequence[Stop], own: Container[int]) -> Path:
        """The path through these stops, for a user with the items `own`."""
        nodes = [self.stop(stop.kind, stop.id, own) for stop in stops]
        names = [self._name(stop.relation) for stop in stops[1:]]
        edges = list(map(self.edge, nodes, nodes[1:], names))
        for at, stop in enumerate(stops[1:-1]):
            # Of parallel links without a name, take a relation that both items have.
            if (
                stop.kind == "attribute"
                and names[at] is names[at + 1] is None
                and {nodes[at].kind, nodes[at + 2].kind} <= set(ITEM_KINDS)
            ):
                edges[at : at + 2] = alternating_path(self.dataset.graph, nodes[at : at + 3]).edges
        weighted = [
            edge._replace(weights=stop.weights) if stop.weights else edge
            for edge, stop in zip(edges, stops[1:], strict=True)
        ]
        return Path((*nodes[:-1], Node(Kind.ITEM, *nodes[-1][1:])), tuple(weighted))

    def stop(self, kind: str, id_: str, own: Container[int]) -> Node:
        """The node. An item is a history item only if the user has it, whatever the file says."""
        node = self._node(kind, id_)
        return Node(Kind.HISTORY, node.number) if node.kind in ITEM_KINDS and node.number in own else node

    def notes(self, name: str, rows: Sequence[tuple[int, Sequence[Stop], str]]) -> list[str]:
        """How many paths exist, and what is wrong with the others. A row is a user, stops and the file's text."""
        faults: dict[str, list[str]] = {}
        for done, (user, stops, text) in enumerate(rows):
            if not done % 10_000:
                progress.report(f"Checking the paths of {name}", done / len(rows))
            if fault := self._fault(user, stops):
                faults.setdefault(fault, []).append(text)
        real = len(rows) - sum(map(len, faults.values()))
        share = 1000 * real // max(len(rows), 1) / 10  # rounded down, so that 100% means all
        notes = [f"Paths of {name} that exist in the data: {real:,} of {len(rows):,} ({share:g}%)."]
        notes += [
            f"Paths of {name} {fault}: {len(texts):,}, such as {in_words(texts[0])[:160]}."
            for fault, texts in sorted(faults.items())
        ]
        if unknown := self.unknown_relations:
            listed = ", ".join(unknown[:_NAMES_SHOWN]) + f" ({len(unknown):,} in all)" * (
                len(unknown) > _NAMES_SHOWN
            )
            counted = (
                "count if the graph has them under any relation" if self.has_own_names else "are unverified"
            )
            notes.append(
                f"Relations of {name} that {self.dataset.name} lacks: {listed}. Their links {counted}."
            )
        return notes

    def _fault(self, user: int, stops: Sequence[Stop]) -> str:
        if not stops:
            return "not shown, since they don't lead from an item to the recommended one"
        path = self.path(stops, self.items_of(user))
        if path.nodes[0].kind is Kind.MISCITED:
            return "that start at an item outside the user's history, and so earn nothing in the metrics"
        return "" if path.is_verified else "with a link that the data lacks"

    def _items_of(self, user: int) -> frozenset[int]:
        train = self.dataset.train
        return frozenset(train.items[train.starts[user] : train.starts[user + 1]].tolist())

    def _find_node(self, kind: str, id_: str) -> Node:
        data = self.dataset
        if kind in ("history", "item"):
            return node_of(Kind.MISCITED if kind == "history" else Kind.ITEM, data.items, id_)
        return node_of(Kind(kind), data.users if kind == "user" else data.graph.attributes, id_)

    def _name(self, relation: str | None) -> str | None:
        return None if relation and self.has_own_names and not self._meanings(relation) else relation

    def _find_meanings(self, name: str) -> frozenset[str]:
        """The graph's relations that a name may stand for: its own, and the one that it is the inverse of."""
        graph = self.dataset.graph
        inverses = graph.as_stored.inverses
        # Programs that walk triples backwards add a relation such as `genre_r` or `rev_genre` for that.
        for id_ in (name, name.removesuffix("_r").removeprefix("rev_")):
            if id_ in inverses or graph.relations.find(id_) is not None:
                return frozenset([id_, inverses.get(id_, id_)])
        return frozenset()

    def _edge(self, before: Node, after: Node, name: str | None = None) -> Edge:
        """What joins two nodes in the data, under this relation if one is named; or else an unverified edge."""
        graph, kinds = self.dataset.graph, (before.kind, after.kind)
        is_known = min(before.number, after.number) >= 0
        if Kind.USER in kinds:
            user, item = (before, after) if before.kind is Kind.USER else (after, before)
            has = is_known and item.kind in ITEM_KINDS and item.number in self.items_of(user.number)
            return Edge(INTERACTED if has else UNVERIFIED)
        if not is_known:
            edges = []
        elif kinds == (Kind.ATTRIBUTE, Kind.ATTRIBUTE):
            edges = edges_between_attributes(graph, before.number, after.number)
        elif before.kind is Kind.ATTRIBUTE:
            edges = edges_between(graph, after.number, before.number)
        else:
            entity = after.number if after.kind is Kind.ATTRIBUTE else int(graph.item_entities[after.number])
            edges = edges_between(graph, before.number, entity)
        if same := [edge for edge in edges if name in (None, edge.name(graph))]:
            return same[0]
        meant = (edge for edge in edges if edge.name(graph) in self._meanings(name or ""))
        return next(meant, Edge(UNVERIFIED))._replace(written=name or "")
