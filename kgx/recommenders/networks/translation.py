"""Learning from triples: drawing true and false ones, and TransR."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.arrays import row_starts
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.batches import KeySet

_GROUPS = 64
_MOST_IN_GROUP = 64


class Triples(NamedTuple):
    """Groups of triples. A group has one relation, so that one matrix product projects all of it."""

    relations: Tensor
    vectors: Tensor  # of heads, true tails and false tails: 3 by groups by triples by size
    usable: Tensor  # 0 where the false tail happens to be true


class TripleSampler:
    def __init__(self, edges: Edges, network: Network[Any]) -> None:
        self._edges, self._rng, self._tensor = edges, network.rng, network.tensor
        self._by_relation = np.argsort(edges.relations, kind="stable")
        self._starts = row_starts(edges.relations, edges.n_relations)
        self._true = KeySet(edges.keys(edges.heads, edges.relations, edges.tails))

    def __len__(self) -> int:
        return len(self._by_relation)

    def draw(self, nodes: Tensor, wanted: int) -> Triples:
        """Every edge is equally likely. Its false tail is any node."""
        edges, shape = self._edges, (_GROUPS, min(-(-wanted // _GROUPS), _MOST_IN_GROUP))
        relations = edges.relations[self._rng.integers(len(self), size=(_GROUPS, 1))]
        true = self._by_relation[
            self._rng.integers(self._starts[relations], self._starts[relations + 1], shape)
        ]
        false = self._rng.integers(edges.n_nodes, size=shape)
        usable = ~self._true.holds(edges.keys(edges.heads[true], relations, false))
        ends = self._tensor(np.stack([edges.heads[true], edges.tails[true], false]))
        vectors = nodes.index_select(0, ends.ravel()).view(3, *shape, -1)
        return Triples(self._tensor(relations[:, 0]), vectors, self._tensor(usable))


def gaps(heads: Tensor, relations: Tensor, tails: Tensor, false_tails: Tensor) -> Tensor:
    """How much nearer, in squared distance, each head plus its relation is to its true tail."""
    moved = heads + relations
    return squares(moved - false_tails) - squares(moved - tails)


class TransR(nn.Module):
    """Lin et al., 2015: W_r e_h + e_r ≈ W_r e_t. `projections` holds each W_r transposed."""

    def __init__(self, network: Network[Any], n_relations: int) -> None:
        super().__init__()
        size = network.settings.size
        self.projections = network.weights(n_relations, size, size)
        self.relations = network.vectors(n_relations, size)
        self._regularisation: float = network.settings.regularisation

    def loss(self, triples: Triples) -> Tensor:
        heads, tails, false_tails = triples.vectors @ self.projections.index_select(0, triples.relations)
        relations = self.relations.index_select(0, triples.relations)[:, None]
        fit = -(functional.logsigmoid(gaps(heads, relations, tails, false_tails)) * triples.usable).mean()
        return fit + self._regularisation * (squares(heads) + squares(tails) + squares(relations)).mean()
