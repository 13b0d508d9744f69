"""Array types and the few index tricks that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

# What the cache stores: NumPy arrays and JSON values, by name.
Record = dict[str, Any]


def row_starts(sorted_rows: Ints, n_rows: int) -> Ints:
    """Where each row begins in a sorted column of row numbers, as in a CSR matrix."""
    return np.concatenate([[0], np.cumsum(np.bincount(sorted_rows, minlength=n_rows))])


def expand(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Every entry of the given CSR rows: (which of `rows` it belongs to, its position in the data)."""
    first = starts[rows]
    lengths = starts[rows + 1] - first
    owners = np.repeat(np.arange(len(rows)), lengths)
    return owners, np.arange(len(owners)) + (first - (np.cumsum(lengths) - lengths))[owners]
