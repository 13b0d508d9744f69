"""Sparse products whose gradients are sparse products too.

Gathering a vector for each pair, and scattering its gradient back, is what makes the usual implementations
slow. All of this rests on `embedding_bag`, which is several times faster on a CPU than torch's CSR product.
"""

from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from kgx.core.arrays import Ints, row_starts


class Pairs:
    """(row, column) pairs sorted by row, repeats allowed: the pattern of a sparse matrix."""

    def __init__(self, rows: Ints, columns: Ints, shape: tuple[int, int], device: torch.device) -> None:
        self._starts = row_starts(rows, shape[0]).astype(np.int32)
        self._rows, self._columns = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
        self.shape, self.device = shape, device
        self.starts, self.rows, self.columns = map(self._tensor, (self._starts, self._rows, self._columns))

    def _tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    @cached_property
    def _by_column(self) -> tuple[Tensor, Tensor, Tensor]:
        """The transpose: its starts, its columns, and where each of its pairs is in this one."""
        positions = np.arange(len(self._rows), dtype=np.int32)
        turned = csr_array((positions, self._columns, self._starts), self.shape).tocsc()
        return self._tensor(turned.indptr), self._tensor(turned.indices), self._tensor(turned.data)

    def product(self, weights: Tensor, table: Tensor) -> Tensor:
        """The matrix of these fixed `weights`, times `table`."""
        return cast(Tensor, _Product.apply(self, weights, table))  # type: ignore[no-untyped-call]

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """left[row] · right[column] for each pair."""
        return cast(Tensor, _Dots.apply(self, left, right))  # type: ignore[no-untyped-call]

    def of_rows(self, table: Tensor) -> Tensor:
        """table[row] for each pair."""
        in_order = torch.arange(len(self.rows), dtype=torch.int32, device=self.device)
        return cast(Tensor, _Lookup.apply(table, self.rows, self.starts, in_order))  # type: ignore[no-untyped-call]

    def of_columns(self, table: Tensor) -> Tensor:
        """table[column] for each pair."""
        starts, _, positions = self._by_column
        return cast(Tensor, _Lookup.apply(table, self.columns, starts, positions))  # type: ignore[no-untyped-call]

    def sum_rows(self, weights: Tensor, table: Tensor) -> Tensor:
        return _bags(self.starts, self.columns, table, weights)

    def sum_columns(self, weights: Tensor, table: Tensor) -> Tensor:
        starts, rows, positions = self._by_column
        return _bags(starts, rows, table, weights.index_select(0, positions))


def _bags(starts: Tensor, indices: Tensor, table: Tensor, weights: Tensor | None = None) -> Tensor:
    # Given a table that wants a gradient, torch prepares for a backward pass of its own.
    table = table.detach().contiguous()
    return functional.embedding_bag(
        indices, table, starts, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pairs: Pairs, weights: Tensor, table: Tensor) -> Tensor:
        context.pairs, context.weights = pairs, weights
        return pairs.sum_rows(weights, table)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, None, Tensor]:
        return None, None, context.pairs.sum_columns(context.weights, gradient)


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pairs: Pairs, left: Tensor, right: Tensor) -> Tensor:
        context.pairs = pairs
        context.save_for_backward(left, right)
        # The dots are the gradient of Σ left ∘ (weights · right) in the weights: torch has a kernel for it.
        with torch.enable_grad():
            weights = left.new_zeros(len(pairs.rows), requires_grad=True)
            return torch.autograd.grad(pairs.sum_rows(weights, right), weights, left)[0]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        left, right = context.saved_tensors
        gradient = gradient.contiguous()
        return None, context.pairs.sum_rows(gradient, right), context.pairs.sum_columns(gradient, left)


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, indices: Tensor, starts: Tensor, positions: Tensor) -> Tensor:
        context.uses = starts, positions  # where each row of the table went
        return table.index_select(0, indices)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        starts, positions = context.uses
        return _bags(starts, positions, gradient), None, None, None
