"""The graphs that the knowledge-aware models learn from, with one number for each node."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgx.core.arrays import Ints, row_starts
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import Interactions


@dataclass(frozen=True, eq=False)
class Edges:
    """Directed edges, sorted by head, tail and relation. Every edge has its inverse.

    Nodes are the items, then the other entities, then any users. Relation r of the knowledge graph is 2r
    here, "interacts with" follows the last of those, and the inverse of each is the next odd number.
    """

    heads: Ints
    relations: Ints
    tails: Ints
    entities: Ints  # the knowledge graph's entity for each node that is not a user
    interacts: int
    n_nodes: int

    @property
    def first_user(self) -> int:
        return len(self.entities)

    @property
    def n_relations(self) -> int:
        return self.interacts + 2

    @cached_property
    def starts(self) -> Ints:
        return row_starts(self.heads, self.n_nodes)

    @cached_property
    def inverse(self) -> Ints:
        """For each edge, the position of the one that runs back."""
        return np.argsort(self.keys(self.tails, self.relations ^ 1, self.heads))

    def keys(self, heads: Ints, relations: Ints, tails: Ints) -> Ints:
        """One integer for each triple, in the edges' order."""
        return (heads.astype(np.int64) * self.n_nodes + tails) * self.n_relations + relations

    def plus(self, heads: Ints, relations: Ints, tails: Ints) -> "Edges":
        """With these edges and their inverses too."""
        old = self.keys(self.heads, self.relations, self.tails)
        keys = np.concatenate(
            [old, self.keys(heads, relations, tails), self.keys(tails, relations ^ 1, heads)]
        )
        keys.sort()
        ends, relations = np.divmod(keys[np.diff(keys, prepend=-1) > 0], self.n_relations)
        heads, tails = np.divmod(ends, self.n_nodes)
        columns = [column.astype(np.int32) for column in (heads, relations, tails)]
        return Edges(columns[0], columns[1], columns[2], self.entities, self.interacts, self.n_nodes)

    def with_users(self, train: Interactions) -> "Edges":
        """The collaborative knowledge graph."""
        n_nodes = self.first_user + train.shape[0]
        wider = Edges(self.heads, self.relations, self.tails, self.entities, self.interacts, n_nodes)
        return wider.plus(train.users + self.first_user, np.full(len(train), self.interacts), train.items)


def entity_edges(graph: KnowledgeGraph, min_links: int) -> Edges:
    """The knowledge graph without the attributes that have fewer than `min_links` triples.

    Items that share an entity each get a node, or they could never be ranked apart.
    """
    facts, is_item = graph.facts, np.zeros(graph.n_entities, bool)
    is_item[graph.item_entities] = True
    heads, relations, tails = graph.triples.T
    remote = graph.triples[~is_item[heads] & ~is_item[tails] & (heads != tails)]
    links = np.bincount(
        np.concatenate([facts.attributes, remote[:, 0], remote[:, 2]]), minlength=len(is_item)
    )
    entities = np.concatenate([graph.item_entities, np.flatnonzero(~is_item & (links >= min_links))])
    nodes = np.full(len(is_item), -1)
    distinct, first = np.unique(entities, return_index=True)
    nodes[distinct] = first
    heads = np.concatenate([facts.items, nodes[remote[:, 0]]])
    relations = np.concatenate([2 * facts.relations + facts.reversed, 2 * remote[:, 1]])
    tails = nodes[np.concatenate([facts.attributes, remote[:, 2]])]
    kept, none = (heads >= 0) & (tails >= 0), np.zeros(0, np.int32)
    empty = Edges(none, none, none, entities, 2 * len(graph.relations), len(entities))
    return empty.plus(heads[kept], relations[kept], tails[kept])
