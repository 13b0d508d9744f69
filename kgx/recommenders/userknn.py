import math

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Floats, Ints
from kgx.recommenders.base import Recommender
from kgx.recommenders.ranking import Queries, best_columns, in_batches, single
from kgx.settings import Settings, automatic


class UserKNNSettings(Settings):
    neighbours: int = automatic("How many similar users vote; auto means ⌊√users⌋ − 1.")


class UserKNN(Recommender[UserKNNSettings]):
    """What the most similar users have.

    score(i) = Σ cos(H, H_v) over those of the nearest other users v who have i.
    """

    title = "UserKNN"
    settings_type = UserKNNSettings
    uses_graph = False

    def scores(self, queries: Queries) -> Floats:
        return self._tally(queries, self.dataset.train.matrix)

    def scores_of(self, queries: Queries, items: Ints) -> Floats:
        return self._tally(queries, csr_array(self.dataset.train.by_item[items].T))

    def _tally(self, queries: Queries, have: csr_array) -> Floats:
        batches = in_batches(len(queries), len(self.dataset.users))
        return single(np.vstack([(self._votes(queries[rows]) @ have).toarray() for rows in batches]))

    def _votes(self, queries: Queries) -> csr_array:
        """Queries by users: the similarity of each query's nearest neighbours."""
        overlap = queries.times(self.dataset.train.by_item).tocoo()
        sizes = np.diff(queries.histories.indptr)[overlap.row] * self.dataset.train.user_counts[overlap.col]
        similarity = np.full(overlap.shape, -np.inf, np.float32)
        similarity[overlap.coords] = overlap.data / np.sqrt(sizes)
        known = np.flatnonzero(queries.users >= 0)
        similarity[known, queries.users[known]] = -np.inf  # nobody is their own neighbour
        count = self.settings.neighbours or max(math.isqrt(len(self.dataset.active_users)) - 1, 1)
        rows, _, users = best_columns(similarity, count)
        return csr_array((similarity[rows, users].astype(float), (rows, users)), shape=similarity.shape)
