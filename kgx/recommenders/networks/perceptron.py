"""The dense layers that end NCF and NFM."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kgx.recommenders.networks.base import Network, squares


class LaterLayers(nn.Module):
    """From the first hidden layer, before its ReLU, down to one score."""

    def __init__(self, network: Network[Any], widths: Sequence[int]) -> None:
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
