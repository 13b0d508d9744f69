"""Learning from triples: drawing true and false ones, TransR, and the networks of CKE and CFKG."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.arrays import row_starts
from kgx.core.dataset import Dataset
from kgx.recommenders.collaborative import Edges, entity_edges
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.batches import Batch, KeySet
from kgx.recommenders.networks.sparse import Pairs

if TYPE_CHECKING:
    from kgx.recommenders.cfkg import CfkgSettings
    from kgx.recommenders.cke import CkeSettings
import torch

_GROUPS = 64
_MOST_IN_GROUP = 64


class Triples(NamedTuple):
    """Groups of triples. A group has one relation, so that one matrix product projects all of it."""

    relations: Tensor
    vectors: Tensor  # of heads, true tails and false tails: 3 by groups by triples by size
    usable: Tensor  # 0 where the false tail happens to be true


class TripleSampler:
    def __init__(self, edges: Edges, network: Network) -> None:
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

    def __init__(self, network: Network, n_relations: int) -> None:
        super().__init__()
        size = network.settings.size
        self.projections = network.weights(n_relations, size, size)
        self.relations = network.vectors(n_relations, size)
        self._regularisation = network.settings.regularisation

    def loss(self, triples: Triples) -> Tensor:
        heads, tails, false_tails = triples.vectors @ self.projections.index_select(0, triples.relations)
        relations = self.relations.index_select(0, triples.relations)[:, None]
        fit = -(functional.logsigmoid(gaps(heads, relations, tails, false_tails)) * triples.usable).mean()
        return fit + self._regularisation * (squares(heads) + squares(tails) + squares(relations)).mean()


class CkeNetwork(Network):
    """CKE, with its structural knowledge: there are no texts or pictures to embed."""

    settings: CkeSettings

    def build(self, dataset: Dataset) -> None:
        size, edges = self.settings.size, entity_edges(dataset.graph, self.settings.min_links)
        self.users, self.items = self.vectors(self.n_users, size), self.vectors(self.n_items, size)
        self.entities = self.vectors(edges.n_nodes, size)
        self.transr, self.triples = TransR(self, edges.n_relations), TripleSampler(edges, self)

    def item_vectors(self) -> Tensor:
        return self.items + self.entities[: self.n_items]

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.items

    def forward(self, pairs: Pairs) -> Tensor:
        return pairs.dots(self.users, self.item_vectors())

    def loss(self, batch: Batch) -> Tensor:
        loss = super().loss(batch)
        if not len(self.triples):
            return loss
        return loss + self.settings.graph_weight * self.transr.loss(
            self.triples.draw(self.entities, batch.size)
        )

    def penalty(self) -> Tensor:
        return super().penalty() + squares(self.entities[: self.n_items]) @ self.item_shares

    def export(self) -> dict[str, Tensor]:
        return {"user_vectors": self.users, "item_vectors": self.item_vectors()}


class CfkgNetwork(Network):
    """CFKG. Batches of interactions train "interacts with", and drawn triples the other relations."""

    settings: CfkgSettings

    def build(self, dataset: Dataset) -> None:
        size, edges = self.settings.size, entity_edges(dataset.graph, self.settings.min_links)
        self.users, self.entities = self.vectors(self.n_users, size), self.vectors(edges.n_nodes, size)
        self.relations = self.vectors(edges.n_relations // 2, size)  # "interacts with" is the last
        self.triples = TripleSampler(edges, self)

    def forward(self, pairs: Pairs) -> Tensor:
        return pairs.dots(*self.export().values())

    def pair_loss(self, lead: Tensor) -> Tensor:
        return (self.settings.margin - lead).relu()

    def loss(self, batch: Batch) -> Tensor:
        loss = super().loss(batch)
        if not len(self.triples):
            return loss
        numbers, (heads, tails, false_tails), usable = self.triples.draw(self.entities, batch.size)
        # An inverse edge translates backwards, so drawing its false tail is drawing a false head.
        relations = self.relations.index_select(0, numbers // 2) * (1 - 2 * (numbers % 2))[:, None]
        fit = self.pair_loss(gaps(heads, relations[:, None], tails, false_tails))
        return loss + self.settings.graph_weight * (fit * usable).mean()

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.entities[: self.n_items]

    def export(self) -> dict[str, Tensor]:
        """−‖q − e‖² as the dot product [2q, −‖q‖², −1] · [e, 1, ‖e‖²]."""
        asks, items = self.users + self.relations[-1], self.entities[: self.n_items]
        ask_norms, item_norms = squares(asks)[:, None], squares(items)[:, None]
        return {
            "user_vectors": torch.cat([2 * asks, -ask_norms, -torch.ones_like(ask_norms)], dim=1),
            "item_vectors": torch.cat([items, torch.ones_like(item_norms), item_norms], dim=1),
        }
