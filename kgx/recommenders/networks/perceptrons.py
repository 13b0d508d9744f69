"""The networks that end in dense layers: NCF and NFM."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kgx.core.dataset import Dataset
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.sparse import Pairs

if TYPE_CHECKING:
    from kgx.recommenders.ncf import NcfSettings
    from kgx.recommenders.nfm import NfmSettings

_NCF_DENSE_SHARE = 0.01  # of the penalty, for the weights beside the vectors
_NFM_DENSE_SHARE = 0.15  # of the penalty; with less, the weights grow to undo the penalty on the vectors


class LaterLayers(nn.Module):
    """From the first hidden layer, before its ReLU, down to one score."""

    def __init__(self, network: Network, widths: Sequence[int]) -> None:
        super().__init__()
        shapes = list(pairwise([*widths, 1]))
        self.weights = nn.ParameterList(network.weights(*shape) for shape in shapes)
        self.biases = nn.ParameterList(network.parameter(np.zeros(width)) for _, width in shapes)

    def forward(self, hidden: Tensor) -> Tensor:
        for weight, bias in zip(self.weights, self.biases, strict=True):
            hidden = torch.addmm(bias, hidden.relu(), weight)
        return hidden[:, 0]

    def penalty(self) -> Tensor:
        return torch.stack([squares(weight).sum() for weight in self.weights]).sum()

    def export(self) -> dict[str, Tensor]:
        return {
            **{f"weight{depth}": weight for depth, weight in enumerate(self.weights)},
            **{f"bias{depth}": bias for depth, bias in enumerate(self.biases)},
        }


class NcfNetwork(Network):
    """NeuMF: a weighted dot product, plus a perceptron over a second pair of vectors."""

    settings: NcfSettings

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
        weights = self.first_weights
        return self.mlp_users @ weights[0] + self.first_bias, self.mlp_items @ weights[1]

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
        return gmf + self.vector_penalty(self.mlp_users, self.mlp_items) + _NCF_DENSE_SHARE * dense

    def export(self) -> dict[str, Tensor]:
        user_inputs, item_inputs = self.first_layer()
        return {
            "user_vectors": self.users * self.gmf_output,
            "item_vectors": self.items,
            "user_inputs": user_inputs,
            "item_inputs": item_inputs,
            **self.later.export(),
        }


class NfmNetwork(Network):
    """The neural factorisation machine. A user or an item has the value 1, and each of n attributes 1/n."""

    settings: NfmSettings

    def build(self, dataset: Dataset) -> None:
        size, widths, reach = self.settings.size, self.settings.layers, dataset.graph.reach()
        has = reach.matrix[:, np.flatnonzero(reach.df >= self.settings.min_links)].tocoo()
        self.has = Pairs(has.row, has.col, has.shape, self.device)
        self.values = self.tensor(1 / np.bincount(has.row)[has.row])
        self.users, self.items = self.vectors(self.n_users, size), self.vectors(self.n_items, size)
        self.attributes = self.vectors(has.shape[1], size)
        self.item_biases, self.attribute_biases = self.vectors(self.n_items, 1), self.vectors(has.shape[1], 1)
        # Start near a plain factorisation machine: every hidden unit adds the products up, and is active.
        self.first_weight = self.parameter(self.rng.normal(1, 0.5, (size, widths[0])) / np.sqrt(size))
        self.first_bias = self.parameter(np.ones(widths[0]))
        self.later = LaterLayers(self, widths)
        for weight in self.later.weights:
            weight.data.abs_()

    def item_parts(self) -> tuple[Tensor, Tensor, Tensor]:
        """With s the sum of an item's features, the pooled products are u ∘ s plus those within the item.

        So for each item: s, the first layer's input from within the item, and the linear term.
        """
        sums = self.items + self.has.product(self.values, self.attributes)
        squared = self.items.square() + self.has.product(self.values.square(), self.attributes.square())
        inputs = torch.addmm(self.first_bias, (sums.square() - squared) / 2, self.first_weight)
        return sums, inputs, self.item_biases + self.has.product(self.values, self.attribute_biases)

    def free_vectors(self) -> tuple[Tensor, Tensor]:
        return self.users, self.items

    def forward(self, pairs: Pairs) -> Tensor:
        sums, inputs, biases = self.item_parts()
        products = pairs.of_rows(self.users) * pairs.of_columns(sums)
        deep: Tensor = self.later(torch.addmm(pairs.of_columns(inputs), products, self.first_weight))
        return deep + pairs.of_columns(biases)[:, 0]

    def penalty(self) -> Tensor:
        attributes = self.has.product(self.values, squares(self.attributes)[:, None])[:, 0] @ self.item_shares
        dense = squares(self.first_weight).sum() + self.later.penalty()
        return super().penalty() + attributes + _NFM_DENSE_SHARE * dense

    def export(self) -> dict[str, Tensor]:
        sums, inputs, biases = self.item_parts()
        return {
            "user_vectors": self.users,
            "item_sums": sums,
            "item_inputs": inputs,
            "item_biases": biases[:, 0],
            "first_weight": self.first_weight,
            **self.later.export(),
        }
