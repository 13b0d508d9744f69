"""The one door for pages, the command line and notebooks: computes on demand, or reads the cache."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kgx.core.interactions import History
from kgx.errors import KgxError
from kgx.explainers import DEFAULT_EXPLAINER, PAPER_EXPLAINERS
from kgx.pipeline import options
from kgx.pipeline.results import Explanations, Recommendations, summary_frame
from kgx.pipeline.steps import Steps
from kgx.recommenders import DEFAULT_RECOMMENDER, PAPER_RECOMMENDERS, Queries
from kgx.recommenders.ranking import Lists, rank

if TYPE_CHECKING:
    import pandas as pd

    from kgx.experiments.evaluation import Evaluation


class Workspace(Steps):
    """A dataset with settings and a seed. Cheap to make, never changed, and safe to share between threads.

    `lists` and `explanations` name other programs' output files, which then stand beside the built-in
    recommenders and explainers. Users and items are given by id.
    """

    def recommend(
        self,
        recommender: str = DEFAULT_RECOMMENDER,
        *,
        user: str | int | None = None,
        history: Sequence[str] | None = None,
        k: int = 5,
    ) -> Recommendations:
        """The top `k` of one user, or of all.

        `history` (item ids, oldest first) asks for a new person, or with `user`, for that user if these
        were their items.
        """
        options.check_length(k)
        index = None if user is None else self.dataset.user_index(str(user))
        if history is not None:
            edited = self.dataset.history_with(index, history)
            return Recommendations(self.dataset, self._lists_for(recommender, edited, k), edited)
        users = None if index is None else np.array([index])
        # One user need not wait for all, but is quicker to read than to rank once all are there.
        lists = self.lists(recommender, k, None if self.has_lists(recommender, k) else users).part(k, users)
        if users is not None and not len(lists.users):
            raise KgxError(f"{recommender} has no list for user {str(user)!r}.")
        return Recommendations(self.dataset, lists)

    def explain(
        self,
        recommender: str = DEFAULT_RECOMMENDER,
        explainer: str = DEFAULT_EXPLAINER,
        *,
        user: str | int | None = None,
        history: Sequence[str] | None = None,
        k: int = 5,
    ) -> Explanations:
        """The lists of `recommend`, each item with its paths and sentence."""
        self._check_pair(recommender, explainer)
        recommendations = self.recommend(recommender, user=user, history=history, k=k)
        return Explanations(recommendations, self.explainer(explainer, recommender), self.wording)

    def evaluate(
        self,
        recommenders: Iterable[str] | str = PAPER_RECOMMENDERS,
        explainers: Iterable[str] | str = PAPER_EXPLAINERS,
        *,
        k: int = 5,
        seeds: Iterable[int] | int | None = None,
        folds: int | None = None,
        preset: str | None = None,
        faithfulness: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Evaluation:
        """Each recommender's accuracy, and every metric for each explainer that applies to it.

        The options are those of `kgx evaluate`. `seeds` is a list of them, or how many.
        """
        # Experiments are built on workspaces, so this is the one import that runs upwards.
        from kgx.experiments.evaluation import Evaluation
        from kgx.experiments.experiment import Experiment

        experiment = Experiment(
            self,
            recommenders,
            explainers,
            k=k,
            seeds=seeds,
            folds=folds,
            preset=preset,
            faithfulness=faithfulness,
        )
        return Evaluation.of(experiment, jobs, scheduler).complete()

    def score(self, explanations: str | Path) -> pd.DataFrame:
        """Every metric of a file of explanations, as `metric,mean,std,users`."""
        name = str(explanations)
        scoring = self.changed()
        scoring.explanation_files[name] = Path(explanations)
        return summary_frame(scoring.quality(name, name, scoring.lists(name).items.shape[1]).summary())

    def _lists_for(self, recommender: str, history: History, k: int) -> Lists:
        self.check_serves(recommender)
        queries = Queries.of_histories([history], len(self.dataset.items))
        trained_items = self.dataset.train.item_counts > 0
        return rank(
            self.recommender(recommender).scores_to_rank, queries, trained_items, min(k, len(trained_items))
        )
