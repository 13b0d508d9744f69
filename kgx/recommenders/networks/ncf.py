"""NeuMF."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.data.dataset import Dataset
from kgx.recommenders.ncf import NcfSettings
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.sparse import Pairs


class NcfNetwork(Network[NcfSettings]):
    def build(self, dataset: Dataset) -> None:
        size, (inputs, first, *rest) = self.settings.size, self.settings.layers
        self.gmf_users, self.gmf_items = self.vectors(self.n_users, size), self.vectors(self.n_items, size)
        self.gmf_output = self.parameter(np.ones(size))
        half = max(inputs // 2, 1)
        self.mlp_users, self.mlp_items = self.vectors(self.n_users, half), self.vectors(self.n_items, half)
        self.first_weights = self.weights(2, half, first)
        self.first_bias = self.parameter(np.zeros(first))
        widths = [first, *rest, 1]
        self.later_weights = nn.ParameterList(self.weights(*shape) for shape in pairwise(widths))
        self.later_biases = nn.ParameterList(self.parameter(np.zeros(width)) for width in widths[1:])

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """W[p, q] + b is a user's part plus an item's, so neither is computed again for each pair."""
        return self.mlp_users @ self.first_weights[0] + self.first_bias, self.mlp_items @ self.first_weights[1]

    def forward(self, pairs: Pairs) -> Tensor:
        hidden = pairs.sums(*self.first_layer())
        for weight, bias in zip(self.later_weights, self.later_biases, strict=True):
            hidden = torch.addmm(bias, hidden.relu(), weight)
        return pairs.dots(self.gmf_users * self.gmf_output, self.gmf_items) + hidden[:, 0]

    def ranking_loss(self, scores: Tensor, usable: Tensor) -> Tensor:
        """The log loss: an interaction is a 1, and each of its negatives a 0."""
        agreement = torch.cat([scores[:, :1], -scores[:, 1:]], dim=1)
        return -(functional.logsigmoid(agreement) * usable).sum() / len(scores)

    def penalty(self) -> Tensor:
        # The output weights scale the user vectors, so a penalty on those alone could be dodged.
        gmf = self.vector_penalty(self.gmf_users * self.gmf_output, self.gmf_items)
        dense = sum(squares(weight).sum() for weight in (self.first_weights, *self.later_weights))
        return gmf + self.vector_penalty(self.mlp_users, self.mlp_items) + 0.01 * dense

    def export(self) -> dict[str, Tensor]:
        user_inputs, item_inputs = self.first_layer()
        return {
            "user_vectors": self.gmf_users * self.gmf_output,
            "item_vectors": self.gmf_items,
            "user_inputs": user_inputs,
            "item_inputs": item_inputs,
            **{f"weight{depth}": weight for depth, weight in enumerate(self.later_weights)},
            **{f"bias{depth}": bias for depth, bias in enumerate(self.later_biases)},
        }
