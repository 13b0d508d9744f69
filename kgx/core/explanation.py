"""What an explainer returns: real paths from history items to a recommended item.

With h a history item, i the recommended item, a and b attributes:

    shared attribute   h – a – i
    broader class      h – a – class – b – i      either side may climb 0 to 2 levels, at most 2 in all
    bridge             h – a – m – b – i          m is in the history (HISTORY) or is not (ITEM)
    another user       h – user – i               from `attention`, also as either half of a bridge
    direct             h – i                      from `attention`, where a triple joins two items

A recommender, a plug-in or a file may give longer paths, through any items, attributes and users.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from kgx.core.dataset import Dataset
from kgx.core.graph import KnowledgeGraph
from kgx.core.vocabulary import Vocabulary


class Kind(StrEnum):
    """What a node is to the path that it is on."""

    HISTORY = "history"  #: An item of the user's, and so cited.
    ITEM = "item"  #: The recommended item, or a catalogue item on the way to it.
    MISCITED = "miscited"  #: An outside file cites it as the user's, and it is not in their history.
    ATTRIBUTE = "attribute"  #: An attribute, or a broader class of one.
    USER = "user"  #: Another user.


ITEM_KINDS = (Kind.HISTORY, Kind.ITEM, Kind.MISCITED)
_KINDS = {kind.value: kind for kind in Kind}  # far quicker than calling Kind


class Node(NamedTuple):
    """An item, an attribute or a user on a path."""

    kind: Kind  #: Its `Kind`.
    number: int  #: Its index among the dataset's items, attributes or users.
    foreign_id: str = ""  # for a node that an outside file names and the dataset lacks; its number is -1

    def id(self, dataset: Dataset) -> str:
        """The node's id in the dataset's files."""
        return self.foreign_id or self._vocabulary(dataset).ids[self.number]

    def label(self, dataset: Dataset) -> str:
        """The node's name on screen."""
        return self.foreign_id or self._vocabulary(dataset).labels[self.number]

    def _vocabulary(self, dataset: Dataset) -> Vocabulary:
        if self.kind is Kind.ATTRIBUTE:
            return dataset.graph.attributes
        return dataset.users if self.kind is Kind.USER else dataset.items


UNNAMED_ITEM = Node(Kind.ITEM, -1, "an unnamed item")  # stands where an outside file leaves a gap

# Edges that are not triples take these in place of a relation's index.
BROADER = -1  # an attribute and its class
INTERACTED = -2  # a user and an item
UNVERIFIED = -3  # claimed by an outside file, and not in the graph


class Edge(NamedTuple):
    """Joins two neighbouring nodes of a path.

    A triple normally runs from the item to the attribute (between two of a kind, along the path), and `reversed`
    marks one stored the other way. A BROADER edge climbs along the path, or descends if `reversed`.
    """

    relation: int  #: Its index among the graph's relations, or `BROADER`, `INTERACTED` or `UNVERIFIED`.
    reversed: bool = False  #: Whether the triple is stored the other way.
    weights: tuple[float, float] | None = None  # attention along the path, and against it
    written: str = ""  # what an outside file calls the relation, if that is not the graph's id for it

    def name(self, graph: KnowledgeGraph) -> str | None:
        """What files call it: a relation's id, `broader` or `narrower`. Other edges have no name."""
        if self.written:
            return self.written
        if self.relation == BROADER:
            return "narrower" if self.reversed else "broader"
        return graph.relations.ids[self.relation] if self.relation >= 0 else None


class Path(NamedTuple):
    """A chain of nodes from a history item to a recommended one, and the edges between them."""

    nodes: tuple[Node, ...]  #: Each is a `Node`, from the history item to the recommended one.
    edges: tuple[Edge, ...]  #: An `Edge` for each two neighbouring nodes.

    @property
    def shared_class(self) -> Node | None:
        """The top of a path that climbs the hierarchy."""
        steps = [edge for edge in self.edges if edge.relation == BROADER] if len(self.edges) > 2 else ()
        return self.nodes[1 + sum(not edge.reversed for edge in steps)] if steps else None

    @property
    def is_verified(self) -> bool:
        """Whether the data has all its links, and the user every item that it cites."""
        return all(edge.relation != UNVERIFIED for edge in self.edges) and all(
            node.kind is not Kind.MISCITED for node in self.nodes
        )

    @property
    def key(self) -> Node | None:
        """The shared class, or else the attribute next to the recommended item, if it is one."""
        last = self.shared_class or self.nodes[-2]
        return last if last.kind is Kind.ATTRIBUTE else None


class Reason(Enum):
    """Why an item is unexplained."""

    ITEM_HAS_NO_FACTS = "item_has_no_facts"
    HISTORY_HAS_NO_FACTS = "history_has_no_facts"
    NO_PATH = "no_path"
    ITEM_FACTS_LEFT_OUT = "item_facts_left_out"
    NO_PATH_IN_FACTS_USED = "no_path_in_facts_used"
    NOT_IN_FILE = "not_in_file"
    PATH_NOT_SHOWN = "path_not_shown"
    HISTORY_PLAYED_NO_PART = "history_played_no_part"
    NO_INFLUENCE = "no_influence"
    NOT_REACHED = "not_reached"


@dataclass(frozen=True)
class Explanation:
    """The paths that explain one recommended item."""

    item: int  #: The index of the recommended item.
    paths: tuple[Path, ...] = ()  #: Each is a `Path`. There are none if the item is unexplained.
    score: float = float("nan")  #: The explainer's own score.
    terms: tuple[tuple[str, float], ...] = ()  #: The named parts of the score, for "Why this path?".
    reason: Reason | None = None  # set exactly when there are no paths

    @cached_property
    def cited(self) -> tuple[Node, ...]:
        """The nodes of the history items on the paths, in path order."""
        return self.nodes_of(Kind.HISTORY)

    @property
    def citations(self) -> tuple[Node, ...]:
        """The items that it gives as the user's, truly or not."""
        return self.nodes_of(Kind.HISTORY, Kind.MISCITED)

    def nodes_of(self, *kinds: Kind) -> tuple[Node, ...]:
        """The distinct nodes of these kinds, in path order."""
        return tuple(dict.fromkeys(n for path in self.paths for n in path.nodes if n.kind in kinds))

    @property
    def is_unverified(self) -> bool:
        """Whether an outside file rests it on a link that the graph lacks, or on an item not in the history."""
        return not all(path.is_verified for path in self.paths)

    def as_measured(self, graph: KnowledgeGraph) -> "Explanation":
        """What metrics see, which does not depend on the order in which the paths were given.

        A path that cites an item which the user never had is left out. The path with the rarest key attribute
        comes last, and so gives `key`; of equals, that with the lower id, and then with the rarer relation.
        """
        paths = [path for path in self.paths if all(n.kind is not Kind.MISCITED for n in path.nodes)]
        if len(paths) > 1 and len({(path.key, path.edges[-1].relation) for path in paths}) > 1:
            paths.sort(key=lambda path: _commonness(graph, path), reverse=True)
        elif len(paths) == len(self.paths):
            return self
        return replace(self, paths=tuple(paths), reason=None if paths else Reason.NOT_IN_FILE)

    @cached_property
    def classes(self) -> frozenset[Node]:
        """The tops of the paths that climb the hierarchy."""
        return frozenset(top for path in self.paths if (top := path.shared_class))

    @cached_property
    def attributes(self) -> tuple[Node, ...]:
        """The attributes on the paths, in path order. A path that climbs gives only its class."""
        nodes = (
            node
            for path in self.paths
            for node in ((path.shared_class,) if path.shared_class else path.nodes)
        )
        return tuple(dict.fromkeys(node for node in nodes if node.kind is Kind.ATTRIBUTE))

    @cached_property
    def key(self) -> Node | None:
        """The key attribute: that of the last path."""
        return self.paths[-1].key if self.paths else None

    @property
    def via(self) -> tuple[Node, ...]:
        """The nodes between the ends that are neither cited nor among `attributes`."""
        named = {*self.citations, *self.attributes}
        return tuple(dict.fromkeys(n for path in self.paths for n in path.nodes[1:-1] if n not in named))


def _commonness(graph: KnowledgeGraph, path: Path) -> tuple[object, ...]:
    key, relation = path.key, path.edges[-1].relation
    known = key is not None and key.number >= 0
    df = graph.reach(1 if path.shared_class else 0).df[key.number] if key and known else 0
    return (
        key is None,
        not known,
        df,
        key or (),
        relation < 0,
        relation >= 0 and graph.relation_counts[relation],
        relation,
    )


def encode(explanations: Sequence[Explanation]) -> bytes:
    """One list's explanations as a line of JSON, for the cache. `decode` gives them back equal."""
    rows = [
        (one.item, one.paths, one.score, one.terms, one.reason and one.reason.value) for one in explanations
    ]
    return json.dumps(rows, separators=(",", ":"), default=lambda number: number.item()).encode()


def decode(line: bytes) -> list[Explanation]:
    def path(nodes: list[Any], edges: list[Any]) -> Path:
        return Path(
            tuple([Node(_KINDS[kind], number, foreign_id) for kind, number, foreign_id in nodes]),
            tuple([Edge(number, back, pair and tuple(pair), name) for number, back, pair, name in edges]),
        )

    return [
        Explanation(
            item,
            tuple([path(*one) for one in paths]),
            score,
            tuple(map(tuple, terms)),
            reason and Reason(reason),
        )
        for item, paths, score, terms, reason in json.loads(line)
    ]
