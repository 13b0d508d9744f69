"""An approximation of EASE for data that is too large for its inverse."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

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


class ApproximateEaseSettings(Settings):
    regularisation: float = Field(500, ge=1, description="λ: higher values lean towards popular items.")
    size: int = Field(256, ge=1, le=4096, description="How many leading directions are inverted exactly.")
    passes: int = Field(2, ge=1, le=20, description="Passes over the data that find those directions.")
    pairs_up_to: int = Field(
        2_000_000,
        ge=0,
        description="With at most this many interactions, counts of pairs stand in for the other directions.",
    )


class ApproximateEase(Recommender[ApproximateEaseSettings]):
    """An approximation of EASE that fits in seconds on large data.

    Scaled by S = diag(XᵀX + λI)^(−½), the matrix that EASE inverts is I + C, where C holds the scaled counts
    of pairs of items. With C's leading eigenvectors V and eigenvalues m, and the rest of C to first order,

        (I + C)⁻¹ ≈ Q = I − V diag(m / (1 + m)) Vᵀ − α (C − V diag(m) Vᵀ),    α = 1 / (1 + the least m).

    Item h then adds −S[h] Q[h, i] / (S[i] Q[i, i]) to the score of i. The last term walks the interactions
    for every query, so α is 0 where they are many.
    """

    title = "Approximate EASE"
    settings_type = ApproximateEaseSettings
    uses_graph = False
    is_slow = False
    is_linear = True

    def fit_inputs(self) -> tuple[object, ...]:
        return (self.dataset.interactions_fingerprint, self.settings)  # its random start is always the same

    def fit(self) -> Record:
        values, vectors = self._leading_eigenvectors()
        alpha = 1 / (1 + max(values[0], 0)) if len(self.dataset.train) <= self.settings.pairs_up_to else 0.0
        weights = single(values / (1 + values) - alpha * values)
        diagonal = 1 - np.einsum("ij,j,ij->i", vectors, weights, vectors)
        return {"vectors": vectors, "weights": weights, "alpha": float(alpha), "diagonal": diagonal}

    def scores(self, queries: Queries) -> Floats:
        if queries.edits is None or len(queries) == 1:
            return self._sums(queries.histories)
        base, changes = queries.edits
        sums = self._sums(csr_array(vstack([base, changes])))
        return sums[1:] + sums[0]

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

    def _leading_eigenvectors(self) -> tuple[Floats, Floats]:
        """C's, in rising order of their values, by randomised subspace iteration (Halko et al., 2011)."""
        from scipy.linalg import qr

        train, scale, passes = self.dataset.train, self._scale[:, None], self.settings.passes
        size = min(self.settings.size, train.shape[1])
        of_users = np.random.default_rng(0).random((train.shape[0], size), np.float32) - np.float32(0.5)
        for done in range(0, 2 * passes, 2):
            with progress.part(done / (2 * passes), (done + 1) / (2 * passes)):
                of_items = scale * self._product(train.matrix.T, of_users)
            basis = qr(of_items, mode="economic", check_finite=False)[0]
            with progress.part((done + 1) / (2 * passes), (done + 2) / (2 * passes)):
                of_users = self._product(train.matrix, scale * basis)
        own_counts = single(train.item_counts[:, None] * scale**2)  # on the diagonal, where C has 0
        values, turn = np.linalg.eigh((of_users.T @ of_users - basis.T @ (own_counts * basis)).astype(float))
        return values, single(basis @ single(turn))

    def _product(self, matrix: csr_array | csc_array, table: Floats) -> Floats:
        """`matrix @ table` on all cores, since SciPy's sparse products use only one."""
        blocks, products = np.split(table, range(_COLUMNS, table.shape[1], _COLUMNS), axis=1), []
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for product in pool.map(matrix.dot, blocks):
                products.append(product)
                progress.report(f"Fitting {self.title}", len(products) / len(blocks))
        return np.hstack(products)
