"""The one door for pages, the command line and notebooks: computes on demand, or reads the cache."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from kgx import cache, options, progress
from kgx.algorithm import Algorithm
from kgx.arrays import Ints, Record
from kgx.data import store
from kgx.data.dataset import Dataset
from kgx.data.interactions import History
from kgx.data.loading import load
from kgx.errors import KgxError
from kgx.explainers import DEFAULT_EXPLAINER, EXPLAINERS, PAPER_EXPLAINERS, AnyExplainer, Explanation
from kgx.explainers.outside import OutsideExplainer
from kgx.explainers.sentences import Wording
from kgx.files import content_digest
from kgx.metrics import METRICS
from kgx.metrics.accuracy import Accuracy, accuracy
from kgx.metrics.base import Case
from kgx.metrics.faithfulness import measure_faithfulness
from kgx.metrics.quality import VERSION, Quality, measure_all, unknown_note
from kgx.recommenders import DEFAULT_RECOMMENDER, PAPER_RECOMMENDERS, RECOMMENDERS, AnyRecommender, Queries
from kgx.recommenders.ranking import Lists, rank
from kgx.results import Explanations, Recommendations, summary_frame

if TYPE_CHECKING:
    import pandas as pd

    from kgx.experiments.evaluation import Evaluation

AlgorithmT = TypeVar("AlgorithmT", bound=Algorithm[Any])

ACCURACY_CUTOFFS = (5, 20)
UNTIMED = "KGX_UNTIMED"  # snapshots set this variable, since no two runs take the same time

_log = logging.getLogger("kgx")
_models = cache.Memory(24)
_results = cache.Memory(256)


class Workspace:
    """A dataset with settings and a seed. Cheap to make, never changed, and safe to share between threads.

    `lists` and `explanations` name other programs' output files, which then stand beside the built-in
    recommenders and explainers. Users and items are given by id.
    """

    def __init__(
        self,
        source: str | Path = "demo",
        *,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        lists: Mapping[str, str | Path] | None = None,
        explanations: Mapping[str, str | Path] | None = None,
    ) -> None:
        self.source, self.settings, self.seed = str(source), dict(settings or {}), seed
        options.check(self.settings, seed)
        self.explanation_files = _files(store.imported_explanations(self.source), explanations)
        self.list_files = _files(store.imported_lists(self.source), lists)

    def changed(self, settings: Mapping[str, object] | None = None, seed: int | None = None) -> Workspace:
        """The same data under further settings or another seed."""
        return Workspace(
            self.source,
            settings={**self.settings, **(settings or {})},
            seed=self.seed if seed is None else seed,
            lists=self.list_files,
            explanations=self.explanation_files,
        )

    def settings_of(self, name: str) -> Any:
        """The typed settings of an algorithm, or of `data`, `metrics` or `sentences`."""
        return options.settings_of(name, self.settings)

    @cached_property
    def dataset(self) -> Dataset:
        return load(self.source, self.settings_of("data"), self.seed)

    @cached_property
    def wording(self) -> Wording:
        return options.wording(self.settings_of("sentences"))

    # What a researcher asks for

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
        if k < 1:
            raise KgxError(f"A list needs at least one item; k is {k}.")
        index = None if user is None else self.dataset.user_index(str(user))
        if history is not None:
            edited = self.dataset.history_with(index, history)
            return Recommendations(self.dataset, self._lists_for(recommender, edited, k), edited)
        lists = self.lists(recommender, k)
        if index is not None and index not in lists.users:
            raise KgxError(f"{recommender} has no list for user {str(user)!r}.")
        return Recommendations(self.dataset, lists.part(k, None if index is None else np.array([index])))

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

    # What is on offer

    def recommenders(self) -> list[str]:
        return list(dict.fromkeys([*RECOMMENDERS, *self.list_files, *self.explanation_files]))

    def explainers(self, recommender: str | None = None) -> list[str]:
        """All explainers, or those that apply to this recommender."""
        names = [*EXPLAINERS, *self.explanation_files]
        return [name for name in names if recommender is None or self._applies(recommender, name)]

    def pairs(self, recommenders: Sequence[str], explainers: Sequence[str]) -> list[tuple[str, str]]:
        """The combinations that apply. A mistaken name is refused here, before any work starts."""
        for name in recommenders:
            self.lists_key(name)
        pairs = [(r, e) for r in recommenders for e in explainers if self._applies(r, e)]
        for name in set(explainers) - {explainer for _, explainer in pairs} if recommenders else ():
            self._check_pair(recommenders[0], name)
        return pairs

    def title(self, name: str) -> str:
        """An algorithm's name as people write it."""
        kind = options.algorithm(name)
        return (kind and kind.title) or name

    def serves_new_histories(self, recommender: str) -> bool:
        return recommender in RECOMMENDERS and RECOMMENDERS[recommender].serves_new_histories

    # The steps in between, each cached

    def recommender(self, name: str) -> AnyRecommender:
        """The fitted recommender."""
        return _fitted(self.unfitted_recommender(name))

    def explainer(self, name: str, recommender: str = DEFAULT_RECOMMENDER) -> AnyExplainer:
        """The fitted explainer. `recommender` matters only to one that reads the model's insides."""
        explainer = self.unfitted_explainer(name)
        if not explainer.reads:
            return _fitted(explainer)
        self._check_pair(recommender, name)
        explainer.recommender = self.recommender(recommender)
        return _fitted(explainer, self.lists_key(recommender))

    def unfitted_recommender(self, name: str) -> AnyRecommender:
        return RECOMMENDERS[name](self.dataset, self.settings_of(name), self.seed)

    def unfitted_explainer(self, name: str) -> AnyExplainer:
        if name in self.explanation_files:
            return OutsideExplainer(
                self.dataset, self.explanation_files[name], self.settings_of("data").encoding
            )
        return EXPLAINERS[name](self.dataset, self.settings_of(name), self.seed)

    def is_fitted(self, name: str) -> bool:
        """Whether asking for this recommender or explainer would start no training."""
        if name in self.list_files or name in self.explanation_files:
            return True
        model = self.unfitted_recommender(name) if name in RECOMMENDERS else self.unfitted_explainer(name)
        return type(model).fit is Algorithm.fit or cache.contains("models", model.fit_key)

    def lists(self, recommender: str, k: int = 5) -> Lists:
        """Every user's list, at least `k` deep unless it comes from a file."""
        key = self.lists_key(recommender, k)

        def build() -> Lists:
            lists = Lists(**cache.stored("lists", key, lambda: vars(self._rank_all(recommender, k))))
            for note in lists.notes:
                _log.warning(note)
            return lists

        return _results.get(key, build)

    def accuracy(self, recommender: str, k: int) -> Accuracy:
        def build() -> Accuracy:
            return accuracy(self.lists(recommender, k), self.dataset.train, self.dataset.test, k)

        return _results.get(("accuracy", self.lists_key(recommender, k), k), build)

    def case(self, history: History, explanations: Sequence[Explanation]) -> Case:
        """One explained list, as metrics take it."""
        return Case(self.dataset, self._metric_settings, history, explanations)

    def quality(self, recommender: str, explainer: str, k: int = 5, users: Ints | None = None) -> Quality:
        """Every explanation metric for each user who has a list, or for those among `users`."""

        def measure() -> Quality:
            unknown = self.explainer(explainer, recommender).unknown_attributes()
            cases = self._cases(recommender, explainer, k, users, "Explaining")
            return Quality.of(
                cases, k, partial(measure_all, graph_applies=not unknown), unknown_note(unknown)
            )

        return _measured(self.quality_key(recommender, explainer, k, users), measure)

    def faithfulness(
        self, recommender: str, explainer: str, k: int = 5, users: Ints | None = None
    ) -> Quality:
        """How far items fall without the history that their explanations cite. Slow, so on request."""
        self.check_serves(recommender)

        def measure() -> Quality:
            probe = partial(measure_faithfulness, self.recommender(recommender), seed=self.seed)
            return Quality.of(self._cases(recommender, explainer, k, users, "Probing"), k, probe)

        return _measured(self.faithfulness_key(recommender, explainer, k, users), measure)

    def faithfulness_key(
        self, recommender: str, explainer: str, k: int = 5, users: Ints | None = None
    ) -> str:
        return cache.fingerprint(
            "faithfulness", self.quality_key(recommender, explainer, k, users), self.seed
        )

    def lists_key(self, recommender: str, k: int = 5) -> str:
        """Names these lists in the cache."""
        if file := self._file_of(recommender):
            reading = (self.settings_of("data").encoding, recommender in self.explanation_files)
            return cache.fingerprint(self.dataset.interactions_fingerprint, content_digest(file), *reading)
        model = self.unfitted_recommender(recommender)
        return cache.fingerprint(model.fit_key, model.settings, self._depth(k))

    def quality_key(self, recommender: str, explainer: str, k: int = 5, users: Ints | None = None) -> str:
        """Names the result of `quality` in the cache."""
        if k < 1:
            raise KgxError(f"A list needs at least one item; k is {k}.")
        self._check_pair(recommender, explainer)
        method = self.unfitted_explainer(explainer)
        inputs = (self.dataset.fingerprint, self.lists_key(recommender, k), method.fit_key, method.settings)
        return cache.fingerprint(*inputs, k, users, VERSION, list(METRICS), self._metric_settings)

    @cached_property
    def _metric_settings(self) -> Any:
        return self.settings_of("metrics")

    def _file_of(self, recommender: str) -> Path | None:
        return self.list_files.get(recommender) or self.explanation_files.get(recommender)

    def _depth(self, k: int) -> int:
        return min(max(k, *ACCURACY_CUTOFFS), len(self.dataset.items))

    def _rank_all(self, recommender: str, k: int) -> Lists:
        data = self.dataset
        if file := self._file_of(recommender):
            from kgx.recommenders.outside import outside_lists  # needs pandas, which cached lists do not

            keep_seen = recommender in self.explanation_files  # they are scored as they were made
            return outside_lists(data, file, self.settings_of("data").encoding, keep_seen)
        queries, task = (
            Queries.of_users(data.train, data.active_users),
            f"Ranking with {self.title(recommender)}",
        )
        lists = rank(
            self.recommender(recommender).scores, queries, data.train.item_counts > 0, self._depth(k), task
        )
        if newcomers := len(data.users) - len(data.active_users):
            return replace(lists, notes=[f"Users left out for being only in the test data: {newcomers:,}."])
        return lists

    def _cases(
        self, recommender: str, explainer: str, k: int, users: Ints | None, doing: str
    ) -> Iterator[Case]:
        lists, method = self.lists(recommender, k), self.explainer(explainer, recommender)
        judged = method.users() if users is None else np.intersect1d(method.users(), users)
        task = f"{doing} {self.title(recommender)} with {self.title(explainer)}"
        for one in Explanations(
            Recommendations(self.dataset, lists.part(k, judged)), method, self.wording, task
        ):
            yield self.case(one.history, one.explanations)

    def check_serves(self, recommender: str) -> None:
        """Refuse, with the alternatives, a recommender that can't serve a new history."""
        self.lists_key(recommender)
        if not self.serves_new_histories(recommender):
            able = ", ".join(filter(self.serves_new_histories, RECOMMENDERS))
            raise KgxError(
                f"{self.title(recommender)} can't serve a history it was not trained on. These can: {able}."
            )

    def _lists_for(self, recommender: str, history: History, k: int) -> Lists:
        self.check_serves(recommender)
        queries = Queries.of_histories([history], len(self.dataset.items))
        trained_items = self.dataset.train.item_counts > 0
        return rank(self.recommender(recommender).scores, queries, trained_items, min(k, len(trained_items)))

    def _applies(self, recommender: str, explainer: str) -> bool:
        reads = () if explainer in self.explanation_files else EXPLAINERS[explainer].reads
        return not reads or recommender in reads

    def _check_pair(self, recommender: str, explainer: str) -> None:
        if not self._applies(recommender, explainer):
            needed = " or ".join(EXPLAINERS[explainer].reads)
            raise KgxError(f"{explainer} reads the insides of {needed}, so it can't explain {recommender}.")


def _measured(key: str, measure: Callable[[], Quality]) -> Quality:
    def build() -> Quality:
        quality = Quality.from_record(cache.stored("quality", key, lambda: measure().to_record()))
        if quality.note:
            _log.warning(quality.note)
        return quality

    return _results.get(key, build)


def _fitted(model: AlgorithmT, context: str = "") -> AlgorithmT:
    """The model with what it learnt, from memory, from the disk or by fitting it now."""
    key = cache.fingerprint(model.fit_key, context) if context else model.fit_key

    def fit() -> Record:
        progress.report(f"Fitting {model.title or 'the model'}", 0)
        started = time.perf_counter()
        learnt = model.fit()
        return learnt if os.environ.get(UNTIMED) else {**learnt, "fit_seconds": time.perf_counter() - started}

    def build() -> AlgorithmT:
        if type(model).fit is Algorithm.fit:
            model.learnt = {"fit_seconds": 0.0}
        else:
            model.learnt = _models.get(key, lambda: cache.stored("models", key, fit))
        return model

    # By the dataset object too: equal data under other labels must not share a model.
    return _models.get((key, cache.fingerprint(model.settings), model.dataset), build)


def _files(imported: Mapping[str, Path], given: Mapping[str, str | Path] | None) -> dict[str, Path]:
    for name in given or ():
        if options.algorithm(name):
            raise KgxError(f"{name!r} is an algorithm's name. Give the outside file another.")
    return {**imported, **{name: Path(file) for name, file in (given or {}).items()}}
