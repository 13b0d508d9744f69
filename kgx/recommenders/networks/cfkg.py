"""CFKG. Batches of interactions train "interacts with", and drawn triples the other relations."""

import torch
from torch import Tensor

from kgx.core.dataset import Dataset
from kgx.recommenders.cfkg import CfkgSettings
from kgx.recommenders.collaborative import entity_edges
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.batches import Batch
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.networks.translation import TripleSampler, gaps


class CfkgNetwork(Network[CfkgSettings]):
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
