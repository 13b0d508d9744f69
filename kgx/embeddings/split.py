"""The 80/10/10 split of a graph's triples."""

from dataclasses import dataclass

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.graph import KnowledgeGraph

HELD_OUT_SHARE = 0.1  # for validation, and as much again for the test


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of (head, relation, tail). Each part is in random order, so its first rows are a fair sample.

    Entities are numbered anew, without those that have no triple: these could be neither learnt nor answers.
    """

    graph: KnowledgeGraph
    entities: Ints  # the graph's number for each
    train: Ints
    validation: Ints
    test: Ints

    @property
    def n_relations(self) -> int:
        return len(self.graph.relations)

    def table(self, entities: Floats, relations: Floats) -> Floats:
        """Vectors trained on this split, as the table of `Vectors`."""
        table = np.zeros((self.graph.n_entities + self.n_relations, entities.shape[1]), np.float32)
        table[self.entities] = entities
        used = np.unique(self.train[:, 1])
        table[self.graph.n_entities + used] = relations[used]
        return table


def split_triples(graph: KnowledgeGraph, seed: int) -> Split:
    """Keep one triple of every entity and relation for training, and hold out from the rest at random.

    PyKEEN's coverage split works the same way, but refuses a graph that can't spare a fifth of its triples.
    Here such a graph gives what it can, which may be nothing.
    """
    rng = np.random.default_rng(seed)
    triples = rng.permutation(graph.triples).astype(np.int64)
    entities, first, ends = np.unique(triples[:, [0, 2]], return_index=True, return_inverse=True)
    triples[:, [0, 2]] = ends.reshape(-1, 2)
    needed = np.zeros(len(triples), bool)
    needed[first // 2] = True
    needed[np.unique(triples[:, 1], return_index=True)[1]] = True
    held_out = rng.permutation(np.flatnonzero(~needed))[: 2 * round(HELD_OUT_SHARE * len(triples))]
    train = np.delete(triples, held_out, axis=0)
    return Split(graph, entities, train, triples[held_out[1::2]], triples[held_out[::2]])
