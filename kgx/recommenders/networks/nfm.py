"""The neural factorisation machine."""

import numpy as np
import torch
from torch import Tensor

from kgx.core.dataset import Dataset
from kgx.recommenders.networks.base import Network, squares
from kgx.recommenders.networks.perceptron import LaterLayers
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.nfm import NfmSettings

_DENSE_SHARE = 0.15  # of the penalty; with less, the weights grow to undo the penalty on the vectors


class NfmNetwork(Network[NfmSettings]):
    """The user and the item are features of value 1. An item's n attributes have 1/n each."""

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
        return super().penalty() + attributes + _DENSE_SHARE * dense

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
