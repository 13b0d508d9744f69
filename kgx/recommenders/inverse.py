"""Inverting a large positive definite matrix without stopping everything else.

LAPACK's wrappers hold the interpreter for the whole inversion, which can be minutes, and NumPy's needs three
copies. Sweeping block by block is as many operations, all in matrix products, and can be watched and cancelled.
"""

import numpy as np

from kgx import progress
from kgx.core.arrays import Floats

_BLOCK = 512


def invert_in_place(matrix: Floats, task: str) -> None:
    """Goodnight's sweep operator on the lower triangle, which leaves minus the inverse there."""
    size = len(matrix)
    blocks = [slice(first, min(first + _BLOCK, size)) for first in range(0, size, _BLOCK)]
    for pivot in blocks:
        column = np.vstack([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
        weights = np.linalg.inv(column[pivot])
        swept = column @ weights
        for rows in blocks:
            progress.report(task, pivot.start / size)
            matrix[rows, : rows.stop] -= swept[rows] @ column[: rows.stop].T
        matrix[pivot, : pivot.start] = swept[: pivot.start].T
        matrix[pivot.start :, pivot] = swept[pivot.start :]
        matrix[pivot, pivot] = -weights
    for rows in blocks:
        matrix[rows, : rows.stop] *= -1
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
