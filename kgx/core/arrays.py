"""Array types and the few index tricks that several packages share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def row_starts(sorted_rows: Ints, n_rows: int) -> Ints:
    """Where each row begins in a sorted column of row numbers, as in a CSR matrix."""
    return np.concatenate([[0], np.cumsum(np.bincount(sorted_rows, minlength=n_rows))])


def spread(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Every member of the runs that begin at `first`: (which run it belongs to, its position)."""
    owners = np.arange(len(first)).repeat(counts)
    return owners, np.arange(len(owners)) + (first + counts - counts.cumsum())[owners]


def expand(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Every entry of the given CSR rows: (which of `rows` it belongs to, its position in the data)."""
    first = starts[rows]
    return spread(first, starts[rows + 1] - first)
