"""The interface of a recommender."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from kgx.core.algorithm import Algorithm
from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import History, Interactions
from kgx.settings import SettingsT


@dataclass(frozen=True, eq=False)
class Queries:
    """Histories to recommend for, one a row."""

    histories: csr_array  # queries by items, 1 where used
    users: Ints  # who asks, or -1 for a new person
    as_trained: bool  # whether these are the users' own training histories, unchanged

    @classmethod
    def of_users(cls, train: Interactions, users: Ints) -> "Queries":
        return cls(train.matrix[users], users, as_trained=True)

    @classmethod
    def of_histories(cls, histories: Sequence[History], n_items: int) -> "Queries":
        items = np.concatenate([np.sort(history.items) for history in histories])
        starts = np.cumsum([0, *map(len, histories)])
        matrix = csr_array((np.ones(len(items), np.float32), items, starts), shape=(len(histories), n_items))
        users = np.array([-1 if history.user is None else history.user for history in histories])
        return cls(matrix, users, as_trained=False)

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice) -> "Queries":
        return Queries(self.histories[rows], self.users[rows], self.as_trained)


class Recommender(Algorithm[SettingsT], ABC):
    """Scores every item for a history. Masking, ranking and caching are done for it."""

    uses_graph: ClassVar[bool] = True
    serves_new_histories: ClassVar[bool] = True  # if not, `scores` only sees queries that are `as_trained`

    @abstractmethod
    def scores(self, queries: Queries) -> Floats:
        """Queries by items; higher is better."""

    def scores_to_rank(self, queries: Queries) -> Floats:
        """`scores`, with minus infinity for a user's validation items if these are kept apart from training."""
        scores = self.scores(queries)
        if not self.dataset.validation_is_apart:
            return scores
        held_out = self.dataset.validation.matrix[np.maximum(queries.users, 0)].toarray() > 0
        return np.where(held_out & (queries.users >= 0)[:, None], -np.inf, scores)

    def fit_inputs(self) -> tuple[object, ...]:
        data = self.dataset.fingerprint if self.uses_graph else self.dataset.interactions_fingerprint
        return (data, self.settings, self.seed)


AnyRecommender = Recommender[Any]
