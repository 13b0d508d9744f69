"""Knowledge-aware attention over the edges of a graph, and the network that propagates along them."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.arrays import row_starts
from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.recommenders.collaborative import Edges, entity_edges
from kgx.recommenders.networks.base import Network
from kgx.recommenders.networks.batches import Batch
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.networks.translation import TransR, TripleSampler

if TYPE_CHECKING:
    from kgx.recommenders.kgat import KgatSettings


class EdgeAttention:
    """π(h,r,t) = α (W_r e_t)ᵀ tanh(W_r e_h + e_r) + (1 − α) (W_r e_h)ᵀ tanh(W_r e_t + e_r)

    A node is projected once for each relation it has, not once for each edge.
    """

    def __init__(self, edges: Edges, device: torch.device) -> None:
        self.pairs = Pairs(edges.heads, edges.tails, (edges.n_nodes, edges.n_nodes), device)
        self._relations: list[tuple[int, Tensor, Tensor, Tensor, Pairs]] = []
        cuts = row_starts(edges.relations, edges.n_relations)[1:-1]
        for relation, own in enumerate(np.split(np.argsort(edges.relations, kind="stable"), cuts)):
            if len(own):
                heads, rows = np.unique(edges.heads[own], return_inverse=True)
                tails, columns = np.unique(edges.tails[own], return_inverse=True)
                places = [torch.as_tensor(array, device=device) for array in (own, heads, tails)]
                pairs = Pairs(rows, columns, (len(heads), len(tails)), device)
                self._relations.append((relation, places[0], places[1], places[2], pairs))

    @torch.no_grad()
    def weights(self, nodes: Tensor, projections: Tensor, relations: Tensor, alpha: float) -> Tensor:
        """π, softmaxed over the edges of each head."""
        scores = nodes.new_zeros(len(self.pairs.rows))
        for relation, own, head_nodes, tail_nodes, pairs in self._relations:
            heads, tails = (
                nodes.index_select(0, ends) @ projections[relation] for ends in (head_nodes, tail_nodes)
            )
            score = alpha * pairs.dots(torch.tanh(heads + relations[relation]), tails)
            if alpha < 1:
                score += (1 - alpha) * pairs.dots(heads, torch.tanh(tails + relations[relation]))
            scores[own] = score
        powers = (scores - self._over_head("max", scores)).exp()
        return powers / self._over_head("sum", powers)

    def _over_head(self, reduction: str, values: Tensor) -> Tensor:
        return torch.segment_reduce(values, reduction, offsets=self.pairs.starts).index_select(
            0, self.pairs.rows
        )


class KgatNetwork(Network):
    """KGAT and BGANR. As in KGAT's own code, TransR trains the attention, which is renewed once an epoch."""

    settings: KgatSettings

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

    def propagate(self, kept: dict[str, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        """The users' and the items' vectors from every layer, side by side.

        With n = Σ π e_t over a node's edges, a layer is f(W₁(e + n) + b₁) + f(W₂(e ∘ n) + b₂). `kept` is given
        what it takes to pass one user through the layers again.
        """
        vectors: Tensor = self.nodes
        users, items = ([part] for part in self.free_vectors())
        layers = zip(self.layer_weights, self.layer_biases, self.slopes, strict=True)
        for depth, (weights, biases, slopes) in enumerate(layers):
            if kept is not None:
                kept |= {
                    f"item_layer{depth}": vectors[: self.n_items],
                    f"weight{depth}": weights,
                    f"bias{depth}": biases,
                }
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
        interacts = self.entity_edges.interacts
        arrays = {
            "attention": self.attention,
            "slopes": torch.cat(list(self.slopes)),
            "interacts": self.transr.relations[interacts],
            "interacts_projection": self.transr.projections[interacts],
        }
        arrays["user_vectors"], arrays["item_vectors"] = self.propagate(arrays)
        return arrays
