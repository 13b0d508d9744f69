"""Many walks at once over the graph of users, items and attributes, as arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Floats, Ints, expand, row_starts
from kgx.core.explanation import INTERACTED, Edge, Kind, Node, Path
from kgx.recommenders.collaborative import Edges

HOPS = 3
STAY = -1  # in place of a relation: the walk stays where it is


class Askers(NamedTuple):
    """The people whom walks start from, one a row.

    A first hop follows `histories`, never the graph, and no walk returns to its own user. So an edited history
    is walked as if the graph had been edited.
    """

    histories: csr_array
    nodes: Ints  # each one's own node, or -1 for a new person
    vectors: Floats

    @classmethod
    def of(cls, edges: Edges, histories: csr_array, users: Ints, vectors: Floats) -> "Askers":
        return cls(histories, np.where(users < 0, -1, edges.first_user + users), vectors)


class Steps(NamedTuple):
    """Hops that walks may take next, sorted by walk."""

    walks: Ints
    relations: Ints
    nodes: Ints

    def take(self, places: Ints) -> "Steps":
        return Steps(self.walks[places], self.relations[places], self.nodes[places])


@dataclass(frozen=True, eq=False)
class Walks:
    """Walks of one length, sorted by asker: the last hop of each, and the shorter walk that it extends."""

    askers: Askers
    owners: Ints  # the row of each one's asker
    last: Steps
    log_probabilities: Floats
    before: "Walks | None" = None

    @classmethod
    def starting(cls, askers: Askers) -> "Walks":
        rows = np.arange(len(askers.nodes))
        return cls(askers, rows, Steps(rows, np.full(len(rows), STAY), askers.nodes), np.zeros(len(rows)))

    def __len__(self) -> int:
        return len(self.owners)

    def first_steps(self, edges: Edges) -> Steps:
        """From each asker to every item of their history."""
        walks, places = expand(self.askers.histories.indptr, self.owners)
        return Steps(walks, np.full(len(walks), edges.interacts), self.askers.histories.indices[places])

    def extended(self, steps: Steps, log_probabilities: Floats) -> "Walks":
        """One walk for each step, which has this probability once its walk has come so far."""
        total = self.log_probabilities[steps.walks] + log_probabilities
        return Walks(self.askers, self.owners[steps.walks], steps, total, self)

    def hops(self, rows: Ints) -> list[Steps]:
        """For these walks: where they start, and each hop in turn."""
        last = self.last.take(rows)
        return [*(self.before.hops(last.walks) if self.before is not None else ()), last]

    def log_probabilities_so_far(self, rows: Ints) -> Floats:
        """These walks by their log probability at the start, and after each hop."""
        earlier = (
            () if self.before is None else (self.before.log_probabilities_so_far(self.last.walks[rows]),)
        )
        return np.column_stack([*earlier, self.log_probabilities[rows]])


def order_within(groups: Ints, scores: Floats) -> Ints:
    """The positions by group, and within each from the highest score down."""
    # One sort of numbers that hold both is several times quicker than `lexsort`.
    bits = (-scores).astype(np.float32).view(np.int32)
    return np.argsort((groups.astype(np.int64) << 32) + np.where(bits < 0, bits ^ 0x7FFFFFFF, bits))


def places_within(groups: Ints) -> Ints:
    """For sorted groups: each member's place in its own, from 0."""
    return np.arange(len(groups)) - row_starts(groups, 0)[groups]


def best_within(groups: Ints, scores: Floats, most: int) -> Ints:
    """For sorted groups: the positions of each one's highest scores, best first."""
    return order_within(groups, scores)[places_within(groups) < most]


def as_path(edges: Edges, relations: list[int], nodes: list[int]) -> Path:
    """A walk's hops as an explanation's path, which starts at the history item."""

    def edge(relation: int) -> Edge:
        """Of a relation as the item sees it."""
        return Edge(INTERACTED) if relation >= edges.interacts else Edge(relation // 2, bool(relation % 2))

    start, end = Node(Kind.HISTORY, nodes[0]), Node(Kind.ITEM, nodes[-1])
    moves = [relation for relation in relations[1:] if relation != STAY]
    if len(moves) == 1:
        return Path((start, end), (edge(moves[0]),))
    middle = (
        Node(Kind.USER, nodes[1] - edges.first_user)
        if nodes[1] >= edges.first_user
        else Node(Kind.ATTRIBUTE, int(edges.entities[nodes[1]]))
    )
    return Path((start, middle, end), (edge(moves[0]), edge(moves[1] ^ 1)))
