"""The network of PEARLM: a causal Transformer of GPT-2's design, with a token for each node and relation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.recommenders.collaborative import entity_edges
from kgx.recommenders.decoding import EPSILON
from kgx.recommenders.networks.base import Batches, Learner, squares
from kgx.recommenders.networks.sampled_paths import PathBatch, PathSampler
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.walks import HOPS

if TYPE_CHECKING:
    from kgx.recommenders.pearlm import PearlmSettings

_LENGTH = 2 * HOPS  # the tokens that are read; the last item is only predicted
# Each dense layer's inputs and outputs, as multiples of the size.
_DENSE = {"attend": (1, 3), "merge": (1, 1), "widen": (1, 4), "narrow": (4, 1)}


class LanguageNetwork(Learner):
    """Predicts each token of a path from those before it. One table both reads and scores the tokens."""

    settings: PearlmSettings

    def build(self, dataset: Dataset) -> None:
        size, depth, self._graph = self.settings.size, self.settings.depth, dataset.graph
        edges = entity_edges(dataset.graph, self.settings.min_links)
        self.nodes = self.vectors(edges.n_nodes + self.n_users, size)
        self.relations = self.vectors(edges.n_relations, size)
        # A token's type follows from its position, so these also stand for the paper's type vectors.
        self.positions = self.vectors(_LENGTH, size)
        self.layers = nn.ParameterDict()
        for name, (inputs, outputs) in _DENSE.items():
            self.layers[name] = self.parameter(
                self.rng.normal(0, 0.02, (depth, inputs * size, outputs * size))
            )
            self.layers[f"{name}_bias"] = self.parameter(np.zeros((depth, outputs * size)))
        # Of layer normalisation: twice in each layer, and once at the end.
        self.gains = self.parameter(np.ones((2 * depth + 1, size)))
        self.shifts = self.parameter(np.zeros((2 * depth + 1, size)))

    def use(self, train: Interactions) -> None:
        self._item_counts = self.tensor(train.item_counts)

    def batches(self, train: Interactions) -> Batches:
        settings = self.settings
        edges = settings.edges(self._graph, train)
        return PathSampler(edges, train, settings.epoch_paths, settings.batch_size, settings.negatives)

    def read(self, nodes: Ints, relations: Ints) -> Tensor:
        """Paths by `_LENGTH` by size: the vectors of their nodes and relations in turn."""
        of_nodes = functional.embedding(self.tensor(nodes[:, :HOPS]), self.nodes)
        of_relations = functional.embedding(self.tensor(relations), self.relations)
        return torch.stack([of_nodes, of_relations], dim=2).flatten(1, 2)

    def forward(self, tokens: Tensor) -> Tensor:
        """For each token's vector, the output that scores the next token."""
        hidden, heads = tokens + self.positions, self.settings.heads
        for layer in range(self.settings.depth):
            mixed = self._dense("attend", layer, self._norm(2 * layer, hidden))
            queries, keys, values = mixed.view(len(hidden), _LENGTH, 3, heads, -1).permute(2, 0, 3, 1, 4)
            seen = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            hidden = hidden + self._dense("merge", layer, seen.transpose(1, 2).flatten(2))
            wide = self._dense("widen", layer, self._norm(2 * layer + 1, hidden))
            hidden = hidden + self._dense("narrow", layer, functional.gelu(wide, approximate="tanh"))
        return self._norm(-1, hidden)

    def loss(self, batch: PathBatch) -> Tensor:
        """The cross-entropy of a path's tokens. Each node's softmax is estimated from a sample of the nodes."""
        tokens = self.read(batch.nodes, batch.relations)
        outputs = self(tokens)
        logits = (outputs[:, 2::2] @ self.relations.T).log_softmax(dim=2)
        of_relations = -logits.gather(2, self.tensor(batch.relations[:, 1:, None]))

        outputs, (count, _, width) = outputs[:, 1::2], batch.linked.shape
        rows = np.arange(count * HOPS)
        pairs = Pairs(rows.repeat(width), batch.linked.ravel(), (len(rows), len(self.nodes)), self.device)
        of_linked = pairs.dots(outputs.flatten(0, 1), self.nodes).view(count, HOPS, width)
        unlinked = functional.embedding(self.tensor(batch.unlinked), self.nodes)
        logits = torch.cat([of_linked, torch.einsum("phd,hnd->phn", outputs, unlinked)], dim=2)
        totals = (logits + self.tensor(batch.weights).log()).logsumexp(dim=2)
        of_nodes = totals - (of_linked * self.tensor(batch.targets)).sum(dim=2)
        penalty = self.settings.regularisation * squares(tokens).sum()
        loss: Tensor = (of_relations.sum() + of_nodes.sum() + penalty) / count
        return loss

    def export(self) -> dict[str, Tensor]:
        return {
            "entity_vectors": self.nodes[: -self.n_users],
            "user_vectors": self.nodes[-self.n_users :],
            "relation_vectors": self.relations,
            "positions": self.positions,
            "gains": self.gains,
            "shifts": self.shifts,
            "item_counts": self._item_counts,
            **dict(self.layers.items()),
        }

    def _dense(self, name: str, layer: int, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.layers[name][layer].T, self.layers[f"{name}_bias"][layer])

    def _norm(self, number: int, hidden: Tensor) -> Tensor:
        return functional.layer_norm(
            hidden, hidden.shape[-1:], self.gains[number], self.shifts[number], EPSILON
        )
