"""Serving a history that was not trained on, by finding its user vector with the item vectors fixed."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Floats
from kgx.recommenders.ranking import Queries
from kgx.recommenders.trained import DotProduct, TrainingT


class FoldingIn(DotProduct[TrainingT]):
    """A new person gets `fold_in` of their history.

    A known user also keeps what training found beyond that, in proportion to how much of their history is
    left. So an unchanged history gives the trained list, and a small edit a small change.
    """

    serves_new_histories = True

    def scores(self, queries: Queries) -> Floats:
        if queries.as_trained:
            return super().scores(queries)
        vectors = self.fold_in(queries.histories)
        known = np.flatnonzero(queries.users >= 0)
        users, which = np.unique(queries.users[known], return_inverse=True)
        trained_on = self.dataset.train.matrix[users]
        beyond = self.learnt["user_vectors"][users] - self.fold_in(trained_on)
        left = (queries.histories[known] * trained_on[which]).sum(axis=1)
        share = left / np.maximum(np.diff(trained_on.indptr), 1)[which]
        vectors[known] += share[:, None] * beyond[which]
        scores: Floats = vectors.astype(np.float32) @ self.learnt["item_vectors"].T
        return scores

    def fold_in(self, histories: csr_array) -> Floats:
        """One Newton step from zero on the BPR loss, over every pair of a history item and an item.

        With d = vᵢ − vⱼ, that is u = (E[ddᵀ] / 4 + 2λI)⁻¹ E[d] / 2.
        """
        centred, covariance = self._catalogue
        ridge = 8 * max(self.settings.regularisation, 1e-6) * np.eye(len(covariance))
        vectors = np.zeros((histories.shape[0], len(covariance)))
        for row in np.flatnonzero(np.diff(histories.indptr)):
            own = centred[histories.indices[histories.indptr[row] : histories.indptr[row + 1]]]
            vectors[row] = 2 * np.linalg.solve(own.T @ own / len(own) + covariance + ridge, own.mean(axis=0))
        return vectors

    @cached_property
    def _catalogue(self) -> tuple[Floats, Floats]:
        """The item vectors less their mean, and their covariance, over the items that can be negatives."""
        vectors = self.learnt["item_vectors"].astype(np.float64)
        used = self.dataset.train.item_counts > 0
        centred = vectors - vectors[used].mean(axis=0)
        return centred, centred[used].T @ centred[used] / used.sum()
