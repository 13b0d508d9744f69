"""NeuMF."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from kgx.core.dataset import Dataset
from kgx.recommenders.ncf import NcfSettings
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.perceptron import LaterLayers
from kgx.recommenders.networks.sparse import Pairs

_DENSE_SHARE = 0.01  # of the penalty, for the weights beside the vectors


class NcfNetwork(Network[NcfSettings]):
    def build(self, dataset: Dataset) -> None:
        size, (inputs, *hidden) = self.settings.size, self.settings.layers
        self.users, self.items = self.vectors(self.n_users, size), self.vectors(self.n_items, size)
        self.gmf_output = self.parameter(np.ones(size))
        half = max(inputs // 2, 1)
        self.mlp_users, self.mlp_items = self.vectors(self.n_users, half), self.vectors(self.n_items, half)
        self.first_weights = self.weights(2, half, hidden[0])
        self.first_bias = self.parameter(np.zeros(hidden[0]))
        self.later = LaterLayers(self, hidden)

    def first_layer(self) -> tuple[Tensor, Tensor]:
        """W[p, q] + b is a user's part plus an item's, so neither is computed again for each pair."""
        return self.mlp_users @ self.first_weights[0] + self.first_bias, self.mlp_items @ self.first_weights[
            1
        ]

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.items

    def forward(self, pairs: Pairs) -> Tensor:
        users, items = self.first_layer()
        mlp: Tensor = self.later(pairs.of_rows(users) + pairs.of_columns(items))
        return pairs.dots(self.users * self.gmf_output, self.items) + mlp

    def ranking_loss(self, positives: Tensor, negatives: Tensor, weights: Tensor) -> Tensor:
        """The log loss: an interaction is a 1, and each of its negatives a 0."""
        zeros = (functional.logsigmoid(-negatives) * weights).sum(dim=1, keepdim=True)
        return -functional.logsigmoid(positives) - self.settings.negatives * zeros

    def penalty(self) -> Tensor:
        # The output weights scale the user vectors, so a penalty on those alone could be dodged.
        gmf = self.vector_penalty(self.users * self.gmf_output, self.items)
        dense = squares(self.first_weights).sum() + self.later.penalty()
        return gmf + self.vector_penalty(self.mlp_users, self.mlp_items) + _DENSE_SHARE * dense

    def export(self) -> dict[str, Tensor]:
        user_inputs, item_inputs = self.first_layer()
        return {
            "user_vectors": self.users * self.gmf_output,
            "item_vectors": self.items,
            "user_inputs": user_inputs,
            "item_inputs": item_inputs,
            **self.later.export(),
        }
