"""The interface of a recommender."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np

from kgx.core.algorithm import Algorithm
from kgx.core.arrays import Bools, Floats, Ints
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.core.lists import Lists
from kgx.recommenders.ranking import Queries, eligible_scores, in_batches, rank
from kgx.settings import SettingsT

AskingSpeed = Literal["quick", "usual", "slow"]


class Recommender(Algorithm[SettingsT], ABC):
    """The base of recommenders. A subclass implements `scores`; masking, ranking and caching are done for it."""

    uses_graph: ClassVar[bool] = True
    #: Make it False if the model knows only its training users. It is then never asked about other histories.
    serves_new_histories: ClassVar[bool] = True
    is_linear: ClassVar[bool] = False  # whether each history item adds to a score, whatever the others are
    # How long a question about a changed history takes. Pages measure necessity on more users if it is quick,
    # and for fewer explainers if it is slow.
    asking_speed: ClassVar[AskingSpeed] = "usual"

    @abstractmethod
    def scores(self, queries: Queries) -> Floats:
        """A matrix with a row for each query and a column for each item. A higher score is better."""

    def scores_of(self, queries: Queries, items: Ints) -> Floats:
        """The columns of `scores` for these few items. Override it to make the `faithful` explainer quicker."""
        return np.asarray(self.scores(queries))[:, items]

    def score_changes(self, history: History, toggled: Ints, items: Ints) -> Floats:
        """`toggled` by `items`: how each score changes if that one item leaves the history, or else joins it."""
        edits, n_items = [(), *((item,) for item in toggled.tolist())], len(self.dataset.items)
        batches = (
            Queries.of_edits(history, edits[rows], n_items) for rows in in_batches(len(edits), n_items)
        )
        scores = np.vstack([self.scores_of(queries, items) for queries in batches], dtype=float)
        return np.asarray(scores[1:] - scores[0])

    def paths(self, history: History, items: Ints) -> Sequence[Sequence[Explanation]]:
        """For each item, the paths by which the model itself reached it, best first.

        Most models have none. If a subclass returns some, the `paths` explainer shows them.
        """
        return [[] for _ in items]

    @classmethod
    def has_paths(cls) -> bool:
        return cls.paths is not Recommender.paths

    def recommend(self, users: Ints | None, k: int, task: str | None = None) -> Lists:
        """The top `k` of these users, or of all who have a history. Progress is reported as `task`."""
        data = self.dataset
        lists = self._top(
            Queries.of_users(data.train, data.active_users if users is None else users), k, task
        )
        if newcomers := len(data.users) - len(data.active_users):
            return replace(lists, notes=[f"Users left out for being only in the test data: {newcomers:,}."])
        return lists

    def recommend_for(self, history: History, k: int) -> Lists:
        """The top `k` for a new or an edited history."""
        return self._top(
            Queries.of_histories([history], len(self.dataset.items)), k, exclude=history.excluded
        )

    def ask(self, history: History, edits: Sequence[Sequence[int]]) -> Floats:
        """The scores of all items, with a row for each edit: a set of items that leave the history, or else join it.

        The items of the whole history stay masked, or those taken out would come back on top.
        """
        eligible = self._eligible([*history.items.tolist(), *history.excluded])
        queries = Queries.of_edits(history, edits, len(eligible))
        batches = in_batches(len(queries), len(eligible))
        return np.vstack([eligible_scores(self.scores_to_rank, queries[rows], eligible) for rows in batches])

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

    def _top(self, queries: Queries, k: int, task: str | None = None, exclude: Sequence[int] = ()) -> Lists:
        eligible = self._eligible(exclude)
        return rank(self.scores_to_rank, queries, eligible, min(k, len(eligible)), task)

    def _eligible(self, exclude: Sequence[int]) -> Bools:
        """Which items may be recommended: those with a training interaction, less these."""
        eligible = self.dataset.train.item_counts > 0
        eligible[list(exclude)] = False
        return eligible


AnyRecommender = Recommender[Any]
