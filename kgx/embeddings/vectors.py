"""Vectors for one graph, whoever trained them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.graph import KnowledgeGraph

_LARGEST = 1e12


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row for each entity, then one for each relation. Rows of those without a triple are zero.

    A complex vector is its real parts followed by its imaginary parts.
    """

    graph: KnowledgeGraph
    table: Floats  # single precision

    @property
    def entities(self) -> Floats:
        return self.table[: self.graph.n_entities]

    @property
    def relations(self) -> Floats:
        return self.table[self.graph.n_entities :]

    @cached_property
    def in_graph(self) -> Ints:
        """The entities that have a triple, and so a vector."""
        return np.unique(self.graph.triples[:, [0, 2]])

    def user_vector(self, items: Ints) -> Floats:
        """The sum of these items' vectors."""
        rows = self.table[self.graph.item_entities[np.sort(items)]]
        vector: Floats = rows.sum(axis=0, dtype=np.float64)
        return vector

    def nearest(self, entity: int, among: Ints, limit: int) -> tuple[Ints, Floats]:
        """The positions in `among` of the other entities with the highest cosines, and those cosines."""
        others = np.flatnonzero(np.isin(among, self.in_graph) & (among != entity))
        found = cosines(self.entities, self.entities[entity])[among[others]]
        best = np.argsort(-found, kind="stable")[:limit]
        return others[best], found[best]


def cosines(vectors: Floats, other: Floats) -> Floats:
    """Of each row with `other`, in the rows' precision; 0 where either is the zero vector."""
    direction = (other / (np.linalg.norm(other) or 1)).astype(vectors.dtype)
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    found: Floats = np.vecdot(vectors, direction) / np.maximum(lengths, np.finfo(lengths.dtype).tiny)
    return found


def is_usable(table: Floats) -> bool:
    """Whether every value is a number, and small enough for sums of its squares to be numbers too."""
    return float(table.min(initial=0)) > -_LARGEST and float(table.max(initial=0)) < _LARGEST
