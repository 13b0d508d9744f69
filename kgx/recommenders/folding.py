"""Folding in: serving a history that was not trained on, by finding its user's parameters with all others fixed."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.recommenders.ranking import Queries
from kgx.recommenders.trained import Trained, TrainingT
from kgx.storage.cache import Record

_CALIBRATION_USERS = 500


class FoldingIn(Trained[TrainingT]):
    """A new person gets `fold_in` of their history.

    A known user also keeps what training found beyond that, in proportion to how much of their history is
    left. So an unchanged history gives the trained list, and a small edit a small change.
    """

    # The exported arrays that have a row for each user, and those that have one for each item.
    user_arrays: ClassVar[tuple[str, ...]] = ("user_vectors",)
    item_arrays: ClassVar[tuple[str, ...]] = ("item_vectors",)
    # Whether the score is a dot product under the BPR loss, for which the step needs no calibration.
    is_bpr: ClassVar[bool] = False

    def scores(self, queries: Queries) -> Floats:
        return self._scores(queries, self.learnt)

    def scores_of(self, queries: Queries, items: Ints) -> Floats:
        return self._scores(
            queries, self.learnt | {name: self.learnt[name][items] for name in self.item_arrays}
        )

    @cached_property
    def parameters(self) -> Floats:
        """Users by the numbers that folding in finds for each."""
        return np.hstack([self.learnt[name] for name in self.user_arrays])

    def arrays_from(self, parameters: Floats, queries: Queries | None = None) -> Record:
        """The `user_arrays` of users with these parameters."""
        widths = np.cumsum([self.learnt[name].shape[1] for name in self.user_arrays])
        return dict(
            zip(self.user_arrays, np.split(parameters.astype(np.float32), widths[:-1], axis=1), strict=True)
        )

    def slopes(self) -> Floats:
        """Items by parameters: how each score changes with each parameter, near the mean user."""
        trained = self.parameters[self.dataset.active_users].astype(np.float64)
        steps = np.maximum(trained.std(axis=0), 1e-3)
        probes = trained.mean(axis=0) + np.vstack([np.diag(steps), -np.diag(steps)])
        scores = self.score_users(self.learnt | self.arrays_from(probes), np.arange(len(probes)))
        up, down = np.split(scores.astype(np.float64), 2)
        return np.asarray((up - down).T / (2 * steps))

    def fold_in(self, queries: Queries) -> Floats:
        """Queries by parameters, from their histories alone."""
        shift, scale = self._calibration
        return np.asarray(shift + scale * self._newton_step(queries))

    def _newton_step(self, queries: Queries) -> Floats:
        """One Newton step from zero on the BPR loss, over every pair of a history item and an item.

        With d the difference of two items' slopes, that is (E[ddᵀ] / 4 + 2λI)⁻¹ E[d] / 2.
        """
        centred, covariance = self._catalogue
        fixed = covariance + 8 * max(self.settings.regularisation, 1e-6) * np.eye(len(covariance))
        base, changes = queries.edits or (None, queries.histories)
        shared = centred[[] if base is None else base.indices]
        sums, products = shared.sum(axis=0), shared.T @ shared
        found = np.zeros((len(queries), len(covariance)))
        for row, size in enumerate(np.diff(queries.histories.indptr).tolist()):
            if size:
                own = slice(*changes.indptr[row : row + 2])
                changed, signs = centred[changes.indices[own]], changes.data[own]
                moments = (products + (changed.T * signs) @ changed) / size
                found[row] = 2 * np.linalg.solve(moments + fixed, (sums + signs @ changed) / size)
        return found

    @cached_property
    def _calibration(self) -> tuple[Floats | float, float]:
        """The shift and scale that bring the steps of trained users nearest to their trained parameters."""
        if self.is_bpr:
            return 0.0, 1.0
        users = self.dataset.active_users[:: len(self.dataset.active_users) // _CALIBRATION_USERS + 1]
        steps, trained = (
            self._newton_step(Queries.of_users(self.dataset.train, users)),
            self.parameters[users],
        )
        centred = steps - steps.mean(axis=0)
        scale = float((centred * trained).sum() / max(np.square(centred).sum(), 1e-30))
        return trained.mean(axis=0) - scale * steps.mean(axis=0), scale

    def edited_parameters(self, queries: Queries) -> Floats:
        """Queries by parameters."""
        train, parameters = self.dataset.train, self.fold_in(queries)
        known = np.flatnonzero(queries.users >= 0)
        users, which = np.unique(queries.users[known], return_inverse=True)
        beyond = self.parameters[users] - self.fold_in(Queries.of_users(train, users))
        parameters[known] += self._share_left(queries)[known, None] * beyond[which]
        return parameters

    def edited_arrays(self, queries: Queries) -> Record:
        """The `user_arrays`, with a row for each query."""
        users = self.arrays_from(self.edited_parameters(queries), queries)
        sizes = np.diff(queries.histories.indptr)
        unchanged = (self._share_left(queries) == 1) & (
            sizes == self.dataset.train.user_counts[queries.users]
        )
        for name, rows in users.items():  # exactly as trained, without the rounding of the way there
            rows[unchanged] = self.learnt[name][queries.users[unchanged]]
        return users

    def _scores(self, queries: Queries, arrays: Record) -> Floats:
        if queries.as_trained:
            return self.score_users(arrays, queries.users)
        return self.score_users(arrays | self.edited_arrays(queries), np.arange(len(queries)))

    def _share_left(self, queries: Queries) -> Floats:
        """The share of its user's training history that each query still has; 0 for a new person."""
        train, users = self.dataset.train, np.maximum(queries.users, 0)
        distinct, which = np.unique(users, return_inverse=True)
        left = queries.times(train.matrix[distinct].T.tocsr()).toarray()[np.arange(len(users)), which]
        return np.asarray((queries.users >= 0) * left / np.maximum(train.user_counts[users], 1))

    @cached_property
    def _catalogue(self) -> tuple[Floats, Floats]:
        """The items' slopes less their mean, and their covariance, over the items that can be negatives."""
        slopes, used = self.slopes().astype(np.float64), self.dataset.train.item_counts > 0
        centred = slopes - slopes[used].mean(axis=0)
        return centred, centred[used].T @ centred[used] / used.sum()


class DotProduct(FoldingIn[TrainingT]):
    """A model that ends in one vector for each user and item."""

    is_bpr: ClassVar[bool] = True

    @staticmethod
    def score_users(arrays: Record, users: Ints) -> Floats:
        scores: Floats = arrays["user_vectors"][users] @ arrays["item_vectors"].T
        return scores

    def slopes(self) -> Floats:
        return np.asarray(self.learnt["item_vectors"][:, : self.parameters.shape[1]])
