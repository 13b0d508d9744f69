"""The optimiser."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from kgx.recommenders.networks.base import Network

_DENSE_RATE = 0.005  # a dense layer touches every score, so it can't take the steps that one vector can


class Adam:
    """torch's fused Adam as a function: the optimiser class takes a second to import torch's compiler."""

    def __init__(self, network: Network[Any]) -> None:
        self.parameters: list[Tensor] = [value for value in network.parameters() if value.requires_grad]
        rate, tables = network.settings.learning_rate, set(network.tables)
        self._rates = [rate if value in tables else min(rate, _DENSE_RATE) for value in self.parameters]
        self._states = [(torch.zeros_like(v), torch.zeros_like(v), v.new_zeros(())) for v in self.parameters]

    def descend(self, loss: Tensor, pace: float) -> None:
        """One step, at `pace` times the learning rate."""
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        with torch.no_grad():
            for value, gradient, rate, (mean, square, step) in zip(
                self.parameters, gradients, self._rates, self._states, strict=True
            ):
                adam(
                    [value],
                    [gradient.contiguous()],
                    [mean],
                    [square],
                    [],
                    [step],
                    fused=True,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.999,
                    lr=rate * pace,
                    weight_decay=0,
                    eps=1e-8,
                    maximize=False,
                )
