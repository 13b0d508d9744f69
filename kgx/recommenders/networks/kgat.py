"""KGAT and BGANR."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.recommenders.collaborative import entity_edges
from kgx.recommenders.kgat import KgatSettings
from kgx.recommenders.networks.attention import EdgeAttention
from kgx.recommenders.networks.base import Network
from kgx.recommenders.networks.batches import Batch
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.networks.translation import TransR, TripleSampler


class KgatNetwork(Network[KgatSettings]):
    """As in the authors' code, TransR trains the attention, which is renewed once an epoch."""

    def build(self, dataset: Dataset) -> None:
        settings = self.settings
        self.entity_edges = entity_edges(dataset.graph, settings.min_links)
        self.first_user = self.entity_edges.first_user
        self.nodes = self.vectors(self.first_user + self.n_users, settings.size)
        self.transr = TransR(self, self.entity_edges.n_relations)
        # For each layer, one set for the sum of a node and its neighbours, and one for their product.
        shapes = list(pairwise([settings.size, *settings.layers]))
        self.layer_weights = nn.ParameterList(self.weights(2, *shape) for shape in shapes)
        self.layer_biases = nn.ParameterList(self.parameter(np.zeros((2, width))) for _, width in shapes)
        self.slopes = nn.ParameterList(self.parameter(np.full(width, settings.slope)) for _, width in shapes)
        self.slopes.requires_grad_(settings.learn_slope)

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.nodes[self.first_user :], self.nodes[: self.n_items]

    def use(self, train: Interactions) -> None:
        super().use(train)
        edges = self.entity_edges.with_users(train)
        self.graph, self.triples = EdgeAttention(edges, self.device), TripleSampler(edges, self)

    def start_epoch(self) -> None:
        transr = self.transr
        self.attention = self.graph.weights(
            self.nodes, transr.projections, transr.relations, self.settings.alpha
        )

    def propagate(self) -> tuple[Tensor, Tensor]:
        """The users' and the items' vectors from every layer, side by side.

        With n = Σ π e_t over a node's edges, a layer is f(W₁(e + n) + b₁) + f(W₂(e ∘ n) + b₂).
        """
        vectors: Tensor = self.nodes
        users, items = ([part] for part in self.free_vectors())
        for weights, biases, slopes in zip(self.layer_weights, self.layer_biases, self.slopes, strict=True):
            neighbours = self.graph.pairs.product(self.attention, vectors)
            added = torch.addmm(biases[0], vectors + neighbours, weights[0])
            multiplied = torch.addmm(biases[1], vectors * neighbours, weights[1])
            vectors = functional.prelu(added, slopes) + functional.prelu(multiplied, slopes)
            users.append(self.settings.layer_scale * functional.normalize(vectors[self.first_user :]))
            items.append(self.settings.layer_scale * functional.normalize(vectors[: self.n_items]))
        return torch.cat(users, dim=1), torch.cat(items, dim=1)

    def forward(self, pairs: Pairs) -> Tensor:
        return pairs.dots(*self.propagate())

    def loss(self, batch: Batch) -> Tensor:
        triples = self.triples.draw(self.nodes, batch.size)
        return super().loss(batch) + self.settings.graph_weight * self.transr.loss(triples)

    def export(self) -> dict[str, Tensor]:
        self.start_epoch()
        users, items = self.propagate()
        slopes = torch.cat(list(self.slopes))
        return {"user_vectors": users, "item_vectors": items, "attention": self.attention, "slopes": slopes}
