"""CKE, with its structural knowledge: there are no texts or pictures to embed."""

from torch import Tensor

from kgx.core.dataset import Dataset
from kgx.recommenders.cke import CkeSettings
from kgx.recommenders.collaborative import entity_edges
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.batches import Batch
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.networks.translation import TransR, TripleSampler


class CkeNetwork(Network[CkeSettings]):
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
