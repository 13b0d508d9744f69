"""The dense layers that end NCF and NFM, run from their stored weights."""

from itertools import count, takewhile

import numpy as np

from kgx.core.arrays import Floats
from kgx.storage.cache import Record


def later_layers(arrays: Record, first: Floats) -> Floats:
    """A score for each column of `first`: the first layer's output before its ReLU, which is overwritten."""
    hidden, zeros = first, np.zeros(first.shape[1], np.float32)  # maximum is far slower against a scalar
    for depth in takewhile(lambda depth: f"weight{depth}" in arrays, count()):
        hidden = arrays[f"weight{depth}"].T @ np.maximum(hidden, zeros, out=hidden)
        hidden += arrays[f"bias{depth}"][:, None]
    return np.asarray(hidden[0])
