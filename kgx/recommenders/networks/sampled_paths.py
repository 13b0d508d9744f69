"""The paths that PEARLM learns from, and the tokens that each of theirs is set against."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import Interactions
from kgx.errors import KgxError
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.decoding import Branches
from kgx.recommenders.networks.batches import KeySet
from kgx.recommenders.walks import HOPS

_MOST_PATHS = 100_000  # in an epoch, unless a number is given
_TRIES = 100_000  # walks that are drawn at once
_MOST_ROUNDS = 30  # of that, for each `_TRIES` paths wanted; then the paths found so far are used again


class PathBatch(NamedTuple):
    nodes: Ints  # paths by 4: the user, a history item, an attribute or another user, another history item
    relations: Ints  # paths by hops
    linked: Ints  # paths by hops by nodes: the one taken, then a sample of those that its relation leads to
    unlinked: Ints  # hops by nodes: a sample of all, which the paths share
    weights: Floats  # paths by hops by `linked` and `unlinked`: how many nodes each stands for in the softmax
    targets: Floats  # of the shape of `linked`: each node's share of what is to be predicted


class PathSampler:
    """Draws random walks of two hops from a user, and keeps those that one more hop joins to another of their items."""

    def __init__(
        self, edges: Edges, train: Interactions, paths: int, batch_size: int, negatives: int
    ) -> None:
        self._edges, self._train, self._negatives = edges, train, negatives
        self._paths = paths or min(len(train), _MOST_PATHS)
        self.steps = math.ceil(self._paths / batch_size)
        self._hops = Branches.of_later_hops(edges, train.shape[1])
        self._pairs = self._pair(edges.heads, edges.tails)
        self._linked = KeySet(self._pairs)
        self._edge_keys = KeySet(edges.keys(edges.heads, edges.relations, edges.tails))
        self._seen = KeySet(self._pair(train.users, train.items))
        self._users = np.flatnonzero(train.user_counts > 1)

    def epoch(self, rng: np.random.Generator) -> Iterator[PathBatch]:
        for paths in np.array_split(self.draw(rng), self.steps):
            yield self._batch(paths[:, ::2], paths[:, 1::2], rng)

    def draw(self, rng: np.random.Generator) -> Ints:
        """Paths by their seven tokens: nodes and relations in turn."""
        found, tries = [np.zeros((0, 7), int)], min(_TRIES, 4 * self._paths + 1000)
        can_walk = len(self._users) and len(self._pairs)
        for _ in range(_MOST_ROUNDS * math.ceil(self._paths / tries) if can_walk else 0):
            found.append(self._try(tries, rng))
            if sum(map(len, found)) >= self._paths:
                break
        if not len(paths := np.vstack(found)):
            raise KgxError(
                "PEARLM found no path to learn from. It needs users who have two items that share an attribute "
                "or, with through_users, another user."
            )
        return paths[np.arange(self._paths) % len(paths)]

    def _try(self, count: int, rng: np.random.Generator) -> Ints:
        edges, train = self._edges, self._train
        users = rng.choice(self._users, count)
        starts, ends = train.items[rng.integers(train.starts[users], train.starts[users + 1], (2, count))]
        leads_on = edges.starts[starts] < edges.starts[starts + 1]
        users, starts, ends = users[leads_on], starts[leads_on], ends[leads_on]
        second = rng.integers(edges.starts[starts], edges.starts[starts + 1])
        users, middles = users + edges.first_user, edges.tails[second]
        wanted = self._pair(middles, ends)
        kept = np.flatnonzero((ends != starts) & (middles != users) & self._linked.holds(wanted))
        third = rng.integers(
            self._pairs.searchsorted(wanted[kept]), self._pairs.searchsorted(wanted[kept], "right")
        )
        first_hop = (users[kept], np.full(len(kept), edges.interacts), starts[kept])
        return np.column_stack(
            [*first_hop, edges.relations[second[kept]], middles[kept], edges.relations[third], ends[kept]]
        )

    def _batch(self, nodes: Ints, relations: Ints, rng: np.random.Generator) -> PathBatch:
        edges, train, users = self._edges, self._train, nodes[:, :1] - self._edges.first_user
        # How many nodes each hop chooses from.
        kinds = np.array([[train.shape[1]], [edges.n_nodes], [train.shape[1]]])
        unlinked = rng.integers(kinds, size=(HOPS, 2 * self._negatives))
        drawn = [self._some(train.starts, train.items, users[:, 0], rng)]
        is_linked = [self._seen.holds(self._pair(users, unlinked[0]))]
        for hop, branches in enumerate(self._hops, 1):
            taken = branches.find(nodes[:, hop], relations[:, hop])
            drawn.append(self._some(branches.starts, branches.tails, taken, rng))
            keys = edges.keys(nodes[:, hop, None], relations[:, hop, None], unlinked[hop])
            is_linked.append(self._edge_keys.holds(keys))
        others, weights = (np.stack(part, axis=1) for part in zip(*drawn, strict=True))
        true = nodes[:, 1:, None]
        linked = np.concatenate([true, others], axis=2)
        weights = np.concatenate([np.ones(true.shape), weights * (others != true)], axis=2)

        # Any of the user's items could have begun the path, and any that its middle leads to could have ended it.
        # Learning all of those at once takes far fewer paths.
        targets = weights.copy()
        targets[:, 1, 1:] = 0
        targets[:, 2] *= self._seen.holds(self._pair(users, linked[:, 2])) & (linked[:, 2] != nodes[:, 1:2])
        of_unlinked = ~np.stack(is_linked, axis=1) * kinds / unlinked.shape[1]
        weights = np.concatenate([weights, of_unlinked], axis=2)
        return PathBatch(
            nodes, relations, linked, unlinked, weights, targets / targets.sum(axis=2, keepdims=True)
        )

    def _some(self, starts: Ints, values: Ints, rows: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Evenly spaced members of these CSR rows from a random offset, or all of a short row; and their weights."""
        first, sizes = starts[rows, None], (starts[rows + 1] - starts[rows])[:, None]
        strides = np.maximum(sizes / self._negatives, 1)
        places = ((np.arange(self._negatives) + rng.random((len(rows), 1))) * strides).astype(int)
        return values[first + np.minimum(places, sizes - 1)], strides * (places < sizes)

    def _pair(self, first: Ints, second: Ints) -> Ints:
        return first.astype(np.int64) * self._edges.n_nodes + second
