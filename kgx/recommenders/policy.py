"""PGPR's decision process: its states, its pruned actions, and the beam search under a trained policy."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kgx.core.arrays import Bools, Floats, Ints, row_starts, spread
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.ranking import best_columns
from kgx.recommenders.walks import STAY, Askers, Steps, Walks, best_within, order_within, places_within
from kgx.storage.cache import Record

STATE_PARTS = 4  # the user, the node that the walk is at, the node before it, and the relation between those


class Actions:
    """What each walk may do next. Action 0 stays, and action n takes the walk's nth best edge."""

    def __init__(self, walks: Walks, steps: Steps, most: int) -> None:
        self._walks, self._steps, self._starts = walks, steps, row_starts(steps.walks, len(walks))
        counts = np.diff(self._starts)
        self.allowed: Bools = np.arange(most + 1) <= counts[:, None]
        if walks.before is None:  # staying at the user gains nothing over staying later
            self.allowed[:, 0] = counts == 0

    def steps(self, walks: Ints, actions: Ints) -> Steps:
        """Where these walks go by these actions."""
        relations, nodes, moves = np.full(len(walks), STAY), self._walks.last.nodes[walks], actions > 0
        places = self._starts[walks[moves]] + actions[moves] - 1
        relations[moves], nodes[moves] = self._steps.relations[places], self._steps.nodes[places]
        return Steps(walks, relations, nodes)


class Environment:
    """The graph as the agent meets it, given the embedding's arrays.

    With q = eᵤ + r, where r is "interacts with", an edge scores q · eᵢ + bᵢ into an item, (q + rₑ) · eₐ + bₐ into
    an attribute, and q · qᵥ into a user.
    """

    def __init__(self, arrays: Record, edges: Edges, most_actions: int) -> None:
        self.edges, self._most = edges, most_actions
        self.n_items = len(arrays["item_vectors"])
        entities = np.vstack([arrays["item_vectors"], arrays["attribute_vectors"]])
        self._vectors = np.vstack([entities[:, :-1], arrays["user_vectors"][:, :-1]])
        self._biases = np.concatenate([entities[:, -1], np.zeros(len(arrays["user_vectors"]), np.float32)])
        # STAY, being -1, finds the last row.
        self._relations = np.vstack([arrays["relation_vectors"], np.zeros_like(self._vectors[:1])])

    def node_scores(self, askers: Askers) -> Floats:
        """Askers by nodes: the part of an edge's score that depends on where it leads."""
        return np.asarray(askers.vectors[:, :-1] @ self._vectors.T + self._biases)

    def states(self, walks: Walks) -> Floats:
        """Walks by `STATE_PARTS` vectors, side by side."""
        user = walks.askers.vectors[walks.owners, :-1]
        if walks.before is None:
            return np.hstack([user, user, np.zeros_like(user), np.zeros_like(user)])
        came_from = walks.before.last.nodes[walks.last.walks]
        previous = user if walks.before.before is None else self._vectors[came_from]
        return np.hstack(
            [user, self._vectors[walks.last.nodes], previous, self._relations[walks.last.relations]]
        )

    def actions(self, walks: Walks, node_scores: Floats) -> Actions:
        """Each walk's best edges to nodes that it has not visited."""
        if walks.before is None:
            steps = walks.first_steps(self.edges)
            best = best_within(steps.walks, node_scores[steps.walks, steps.nodes], self._most)
            return Actions(walks, steps.take(best), self._most)
        edges, visited = self.edges, [hop.nodes for hop in walks.hops(np.arange(len(walks)))[:-1]]
        # Many walks of one asker meet at a hub, whose edges are then sorted only once.
        keys, which = np.unique(
            walks.owners * (edges.n_nodes + 1) + walks.last.nodes + 1, return_inverse=True
        )
        owners, nodes = np.divmod(keys, edges.n_nodes + 1)
        counts = np.where(nodes > 0, edges.starts[nodes] - edges.starts[nodes - 1], 0)
        groups, places = spread(edges.starts[nodes - 1], counts)
        scores = (
            node_scores.take((owners * edges.n_nodes)[groups] + edges.tails[places]) + self._shifts[places]
        )
        enough = np.minimum(counts, self._most + len(visited) * self._most_parallel)
        rows, ranked = spread((counts.cumsum() - counts)[which], enough[which])
        places = places[order_within(groups, scores)][ranked]
        tails = edges.tails[places]
        kept = np.flatnonzero(np.logical_and.reduce([tails != nodes[rows] for nodes in visited]))
        kept = kept[places_within(rows[kept]) < self._most]
        return Actions(walks, Steps(rows[kept], edges.relations[places[kept]], tails[kept]), self._most)

    @cached_property
    def _shifts(self) -> Floats:
        """The part of each edge's score that depends on its relation."""
        edges = self.edges
        into_attribute = (edges.tails >= self.n_items) & (edges.tails < edges.first_user)
        products = self._vectors[: edges.first_user] @ self._relations.T
        shifts = 1e-5 * self._parallel.astype(np.float32)  # so that parallel edges into an item never tie
        shifts[into_attribute] += products[edges.tails[into_attribute], edges.relations[into_attribute]]
        return shifts

    @cached_property
    def _parallel(self) -> Ints:
        """Each edge's place among those that join the same two nodes."""
        heads, tails = self.edges.heads, self.edges.tails
        return places_within(np.cumsum((np.diff(heads, prepend=-1) != 0) | (np.diff(tails, prepend=-1) != 0)))

    @cached_property
    def _most_parallel(self) -> int:
        return int(self._parallel.max(initial=0)) + 1


class PolicySearch:
    """The paper's algorithm 1: at each hop, every walk goes on by its most probable actions."""

    def __init__(self, arrays: Record, edges: Edges, most_actions: int, beam: Sequence[int]) -> None:
        self.edges, self._arrays, self._beam = edges, arrays, beam
        self._environment = Environment(arrays, edges, most_actions)
        self.width = edges.n_nodes + beam[0] * beam[1] * most_actions * 4

    def __call__(self, askers: Askers) -> Walks:
        walks, node_scores = Walks.starting(askers), self._environment.node_scores(askers)
        for width in self._beam:
            actions = self._environment.actions(walks, node_scores)
            logarithms = self.log_policy(self._environment.states(walks), actions.allowed)
            rows, _, chosen = best_columns(logarithms, width)
            walks = walks.extended(actions.steps(rows, chosen), logarithms[rows, chosen])
        return walks

    def log_policy(self, states: Floats, allowed: Bools) -> Floats:
        """Walks by actions: the log of each one's probability."""
        hidden, depth = states, 0
        while f"weight{depth}" in self._arrays:
            hidden = hidden @ self._arrays[f"weight{depth}"] + self._arrays[f"bias{depth}"]
            hidden, depth = np.maximum(hidden, np.exp(np.minimum(hidden, 0)) - 1), depth + 1  # ELU
        logits = np.where(allowed, hidden @ self._arrays["actor"] + self._arrays["actor_bias"], -np.inf)
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))
