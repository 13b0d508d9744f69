"""An approximation of EASE for data that is too large for its inverse."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

import numpy as np
from pydantic import Field
from scipy.sparse import csc_array, csr_array, diags_array, vstack

from kgx import progress
from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import History
from kgx.recommenders.base import Recommender
from kgx.recommenders.ranking import Queries, single
from kgx.settings import Settings
from kgx.storage.cache import Record

_COLUMNS = 32  # multiplied at once: few enough that they stay in the processor's cache
_MOST_NUMBERS = 100_000_000  # in one table of users or items by directions

_log = logging.getLogger("kgx")


class ApproximateEaseSettings(Settings):
    regularisation: float = Field(500, ge=1, description="λ: higher values lean towards popular items.")
    size: int = Field(256, ge=1, le=4096, description="How many leading directions are inverted exactly.")
    passes: int = Field(2, ge=1, le=20, description="Passes over the data that find those directions.")
    pairs_up_to: int = Field(
        2_000_000,
        ge=0,
        description="Use counts of pairs for the other directions, if a query then walks at most so many rows.",
    )


class ApproximateEase(Recommender[ApproximateEaseSettings]):
    """An approximation of EASE that fits in seconds on large data.

    Scaled by S = diag(XᵀX + λI)^(−½), the matrix that EASE inverts is I + C, where C holds the scaled counts
    of pairs of items. With C's leading eigenvectors V and eigenvalues m, and the rest of C to first order,

        (I + C)⁻¹ ≈ Q = I − V diag(m / (1 + m)) Vᵀ − α (C − V diag(m) Vᵀ),    α = 1 / (1 + the least m).

    Item h then adds −S[h] Q[h, i] / (S[i] Q[i, i]) to the score of i. For the last term, each query walks
    the histories of all who share an item with it, so α is 0 where those are long and many.
    """

    title = "Approximate EASE"
    settings_type = ApproximateEaseSettings
    uses_graph = False
    is_slow = False
    is_linear = True
    asking_speed = "quick"

    def fit_inputs(self) -> tuple[object, ...]:
        return (self.dataset.interactions_fingerprint, self.settings)  # its random start is always the same

    def fit(self) -> Record:
        values, vectors = self._leading_eigenvectors()
        alpha = 1 / (1 + max(values[0], 0)) if self._walk_length() <= self.settings.pairs_up_to else 0.0
        weights = single(values / (1 + values) - alpha * values)
        diagonal = 1 - np.einsum("ij,j,ij->i", vectors, weights, vectors)
        return {"vectors": vectors, "weights": weights, "alpha": float(alpha), "diagonal": diagonal}

    def scores(self, queries: Queries) -> Floats:
        if queries.edits is None or len(queries) == 1:
            return self._sums(queries.histories)
        base, changes = queries.edits
        sums = self._sums(csr_array(vstack([base, changes])))
        return np.asarray(sums[1:] + sums[0])

    def score_changes(self, history: History, toggled: Ints, items: Ints) -> Floats:
        learnt, scale, by_item = self.learnt, self._scale, self.dataset.train.by_item
        added = (
            scale[toggled, None]
            * learnt["vectors"][toggled]
            @ (learnt["weights"] * learnt["vectors"][items]).T
        )
        added /= scale[items]
        if learnt["alpha"]:
            added += (
                learnt["alpha"] * scale[toggled, None] ** 2 * (by_item[toggled] @ by_item[items].T).toarray()
            )
        signs = np.where(np.isin(toggled, history.items), -1.0, 1.0)
        return np.asarray(signs[:, None] * added / learnt["diagonal"][items])

    @cached_property
    def _scale(self) -> Floats:
        """The diagonal of S."""
        return single((self.dataset.train.item_counts + self.settings.regularisation) ** -0.5)

    def _sums(self, rows: csr_array) -> Floats:
        """Rows by items: what the items in each row add to every score."""
        learnt, train, scale = self.learnt, self.dataset.train, self._scale
        scaled = csr_array((rows.data * scale[rows.indices], rows.indices, rows.indptr), rows.shape)
        scores: Floats = (scaled @ learnt["vectors"] * learnt["weights"]) @ learnt["vectors"].T
        scores /= scale
        if learnt["alpha"]:
            scores += (scaled @ diags_array(learnt["alpha"] * scale) @ train.by_item @ train.matrix).toarray()
        scores /= learnt["diagonal"]
        return scores

    def _walk_length(self) -> float:
        """About how many interactions one query walks: its items' users' histories, and at most all."""
        train = self.dataset.train
        from_items = train.by_item @ train.user_counts.astype(np.float32)
        return min(float(train.item_counts @ from_items) / len(self.dataset.active_users), len(train))

    def _leading_eigenvectors(self) -> tuple[Floats, Floats]:
        """C's, in rising order of their values, by randomised subspace iteration (Halko et al., 2011)."""
        from scipy.linalg import qr

        train, scale, random = self.dataset.train, self._scale[:, None], np.random.default_rng(0)
        n_users, n_items = train.shape
        size = min(self.settings.size, n_items)
        if size * n_items > _MOST_NUMBERS:
            size = max(_MOST_NUMBERS // n_items, 1)
            _log.warning(
                f"With {n_items:,} items, {self.title} keeps {size} directions, to bound its memory."
            )
        step = _MOST_NUMBERS // size
        groups = [train.matrix[first : first + step] for first in range(0, n_users, step)]
        products = _Products(f"Fitting {self.title}", 2 * self.settings.passes * len(groups))

        # Each pass multiplies by XᵀX, a group of users at a time. The first starts from random users' vectors.
        of_users: Iterator[Floats] = (
            random.random((group.shape[0], size), np.float32) - np.float32(0.5) for group in groups
        )
        for _ in range(self.settings.passes):
            of_items = np.zeros((n_items, size), np.float32)
            for group, vectors in zip(groups, of_users, strict=True):
                of_items += products(group.T, vectors)
            basis = qr(scale * of_items, mode="economic", check_finite=False)[0]
            of_users = map(partial(products, table=scale * basis), groups)
        own_counts = single(train.item_counts[:, None] * scale**2)  # on the diagonal, where C has 0
        projected = sum(vectors.T @ vectors for vectors in of_users) - basis.T @ (own_counts * basis)
        values, turn = np.linalg.eigh(projected.astype(float))
        return values, single(basis @ single(turn))


class _Products:
    """Makes a known number of sparse products on all cores, where SciPy would use one, and reports progress."""

    def __init__(self, task: str, count: int) -> None:
        self._task, self._count, self._done = task, count, 0.0

    def __call__(self, matrix: csr_array | csc_array, table: Floats) -> Floats:
        blocks = [slice(first, first + _COLUMNS) for first in range(0, table.shape[1], _COLUMNS)]
        product = np.empty((matrix.shape[0], table.shape[1]), np.float32)

        def fill(columns: slice) -> None:
            product[:, columns] = matrix @ table[:, columns]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for _ in pool.map(fill, blocks):
                self._done += 1 / len(blocks)
                progress.report(self._task, self._done / self._count)
        return product
