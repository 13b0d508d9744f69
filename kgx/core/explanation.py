"""What an explainer returns: real paths from history items to a recommended item.

With h a history item, i the recommended item, a and b attributes:

    shared attribute   h – a – i
    broader class      h – a – class – b – i      either side may climb 0 to 2 levels, at most 2 in all
    bridge             h – a – m – b – i          m is in the history (HISTORY) or is not (ITEM)
    another user       h – user – i               from `attention`, also as either half of a bridge
    direct             h – i                      from `attention`, where a triple joins two items
"""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from functools import cached_property
from typing import NamedTuple

from kgx.core.dataset import Dataset
from kgx.core.vocabulary import Vocabulary


class Kind(StrEnum):
    HISTORY = "history"  # an item of the user's, and so cited
    ITEM = "item"  # the recommended item, or a catalogue item on the way to it
    MISCITED = "miscited"  # an outside file cites it as the user's, and it is not in their history
    ATTRIBUTE = "attribute"
    USER = "user"  # another user


ITEM_KINDS = (Kind.HISTORY, Kind.ITEM, Kind.MISCITED)


class Node(NamedTuple):
    kind: Kind
    number: int  # its index among the dataset's items, attributes or users
    foreign_id: str = ""  # for a node that an outside file names and the dataset lacks; its number is -1

    def id(self, dataset: Dataset) -> str:
        return self.foreign_id or self._vocabulary(dataset).ids[self.number]

    def label(self, dataset: Dataset) -> str:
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

    A triple normally runs from the item to the attribute (on a direct path, from h to i), and `reversed`
    marks one stored the other way. A BROADER edge climbs along the path, or descends if `reversed`.
    """

    relation: int
    reversed: bool = False
    weights: tuple[float, float] | None = None  # attention along the path, and against it


class Path(NamedTuple):
    nodes: tuple[Node, ...]  # from a history item to the recommended one
    edges: tuple[Edge, ...]

    @property
    def shared_class(self) -> Node | None:
        """The top of a path that climbs the hierarchy."""
        steps = [edge for edge in self.edges if edge.relation == BROADER]
        return self.nodes[1 + sum(not edge.reversed for edge in steps)] if steps else None


class Reason(Enum):
    """Why an item is unexplained."""

    ITEM_HAS_NO_FACTS = "item_has_no_facts"
    HISTORY_HAS_NO_FACTS = "history_has_no_facts"
    NO_PATH = "no_path"
    ITEM_FACTS_LEFT_OUT = "item_facts_left_out"
    NO_PATH_IN_FACTS_USED = "no_path_in_facts_used"
    NOT_IN_FILE = "not_in_file"
    PATH_NOT_SHOWN = "path_not_shown"


@dataclass(frozen=True)
class Explanation:
    item: int
    paths: tuple[Path, ...] = ()
    score: float = float("nan")
    terms: tuple[tuple[str, float], ...] = ()  # the named parts of the score, for "Why this path?"
    reason: Reason | None = None  # set exactly when there are no paths

    @cached_property
    def cited(self) -> tuple[Node, ...]:
        """The history items on the paths, in path order."""
        return self.nodes_of(Kind.HISTORY)

    def nodes_of(self, *kinds: Kind) -> tuple[Node, ...]:
        """The distinct nodes of these kinds, in path order."""
        return tuple(dict.fromkeys(n for path in self.paths for n in path.nodes if n.kind in kinds))

    @property
    def is_unverified(self) -> bool:
        """Whether an outside file rests it on a link that the graph lacks, or on an item not in the history."""
        edges = (edge for path in self.paths for edge in path.edges)
        return bool(self.nodes_of(Kind.MISCITED)) or any(edge.relation == UNVERIFIED for edge in edges)

    def without_miscited(self) -> "Explanation":
        """What metrics measure: the paths that cite only the user's own items. With none, it is unexplained."""
        paths = tuple(path for path in self.paths if all(n.kind is not Kind.MISCITED for n in path.nodes))
        if len(paths) == len(self.paths):
            return self
        return replace(self, paths=paths, reason=None if paths else Reason.NOT_IN_FILE)

    @cached_property
    def shared_class(self) -> Node | None:
        return next(filter(None, (path.shared_class for path in self.paths)), None)

    @cached_property
    def attributes(self) -> tuple[Node, ...]:
        """The attributes on the paths, in path order. A broader path gives only its class."""
        if self.shared_class:
            return (self.shared_class,)
        return self.nodes_of(Kind.ATTRIBUTE)

    @cached_property
    def key(self) -> Node | None:
        """The shared class, or else the attribute next to the recommended item, if it is one."""
        last = self.shared_class or (self.paths[-1].nodes[-2] if self.paths else None)
        return last if last and last.kind is Kind.ATTRIBUTE else None

    @property
    def via(self) -> tuple[Node, ...]:
        """The nodes between the ends that are neither cited nor among `attributes`."""
        named = {*self.nodes_of(Kind.HISTORY, Kind.MISCITED), *self.attributes}
        return tuple(dict.fromkeys(n for path in self.paths for n in path.nodes[1:-1] if n not in named))
