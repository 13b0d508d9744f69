"""The steps from data to metrics, each computed once: fitting, ranking, measuring."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from kgx import progress
from kgx.core.algorithm import Algorithm
from kgx.core.arrays import Ints, Record
from kgx.core.interactions import History
from kgx.explainers import AnyExplainer, Explanation
from kgx.metrics import METRICS
from kgx.metrics.base import Case
from kgx.metrics.faithfulness import measure_faithfulness
from kgx.metrics.quality import VERSION, Quality, measure_all, unknown_note
from kgx.pipeline import options
from kgx.pipeline.inputs import Inputs
from kgx.pipeline.results import Explanations, Recommendations
from kgx.recommenders import DEFAULT_RECOMMENDER, AnyRecommender, Queries
from kgx.recommenders.accuracy import Accuracy, accuracy
from kgx.recommenders.ranking import ACCURACY_CUTOFFS, Lists, rank
from kgx.storage import cache
from kgx.storage.files import content_digest, unchanged

AlgorithmT = TypeVar("AlgorithmT", bound=Algorithm[Any])

UNTIMED = "KGX_UNTIMED"  # snapshots set this variable, since no two runs take the same time

_OUTSIDE_VERSION = 4  # raise it when reading outside lists changes, so that cached ones are not reused

_SPARE_BYTES = 3e9  # what models may hold in memory beside the largest array


def _too_heavy(models: Iterable[Algorithm[Any] | Record]) -> bool:
    records = (model.learnt if isinstance(model, Algorithm) else model for model in models)
    sizes = {id(v): v.nbytes for record in records for v in record.values() if isinstance(v, np.ndarray)}
    return sum(sizes.values()) - max(sizes.values(), default=0) > _SPARE_BYTES


_log = logging.getLogger("kgx")
_models = cache.Memory(24, _too_heavy)
_results = cache.Memory(256)


class Steps(Inputs):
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

    def is_fitted(self, name: str) -> bool:
        """Whether asking for this recommender or explainer would start no training."""
        if name in self.outside_files:
            return True
        model = self.unfitted(name)
        return not model.learns() or cache.contains("models", model.fit_key)

    def lists(self, recommender: str, k: int = 5, users: Ints | None = None) -> Lists:
        """The list of every user, or of those among `users`: at least `k` deep unless it comes from a file."""
        file = self.outside_files.get(recommender)
        as_hashed = unchanged(file, content_digest(file)) if file else nullcontext()
        key = self.lists_key(recommender, k, users)

        def ranked() -> Record:
            with as_hashed:
                return vars(self._rank(recommender, k, users))

        def build() -> Lists:
            lists = Lists(**cache.stored("lists", key, ranked))
            for note in lists.notes:
                _results.get((self.source, note), partial(_log.warning, note))  # once, not for each user
            return lists

        return _results.get(key, build)

    def has_lists(self, recommender: str, k: int = 5, users: Ints | None = None) -> bool:
        """Whether asking for these lists would start no ranking."""
        return recommender in self.outside_files or cache.contains(
            "lists", self.lists_key(recommender, k, users)
        )

    def listed_users(self, recommender: str) -> Ints:
        """Those who have a list. An outside file may have only a few."""
        return (
            self.lists(recommender).users if recommender in self.outside_files else self.dataset.active_users
        )

    def sample(self, recommender: str) -> Ints | None:
        """The users that `metrics.sample` picks among those with a list, or None if that is everyone."""
        size = self._metric_settings.sample
        if not size or size >= len(listed := self.listed_users(recommender)):
            return None
        # One order for all recommenders, seeds and folds, so that their results can be paired by user.
        order = np.random.default_rng(0).permutation(len(self.dataset.users))
        return np.sort(order[np.isin(order, listed)][:size])

    def sample_note(self) -> str:
        """What a reader of sampled figures must know; empty if all users are measured."""
        size, users = self._metric_settings.sample, len(self.dataset.active_users)
        note = f"Measured on {size:,} of the {users:,} users, drawn at random; catalogue coverage is of their lists."
        return note if 0 < size < users else ""

    def measured_lists(self, recommender: str, k: int = 5) -> Lists:
        """The lists that metrics are taken over: the sample's, or everyone's."""
        return self.lists(recommender, k, self.sample(recommender))

    def measured_lists_key(self, recommender: str, k: int = 5) -> str:
        return self.lists_key(recommender, k, self.sample(recommender))

    def accuracy(self, recommender: str, k: int) -> Accuracy:
        """Over no users, and so n/a, where a file's lists can't be judged. Their notes say why."""

        def build() -> Accuracy:
            lists = self.measured_lists(recommender, k)
            if lists.deepest_cutoff is not None and k > lists.deepest_cutoff:
                lists = lists.part(k, lists.users[:0])
            return accuracy(lists, self.dataset.train, self.dataset.test, k)

        return _results.get(("accuracy", self.measured_lists_key(recommender, k), k), build)

    def case(self, history: History, explanations: Sequence[Explanation]) -> Case:
        """One explained list, as metrics take it: a path from an item that the user never had earns nothing."""
        measured = [found.without_miscited() for found in explanations]
        return Case(self.dataset, self._metric_settings, history, measured)

    def quality(self, recommender: str, explainer: str, k: int = 5) -> Quality:
        """Every explanation metric for each user who has a list."""

        def measure() -> Quality:
            unknown = self.explainer(explainer, recommender).unknown_attributes()
            cases = self._cases(recommender, explainer, k, "Explaining")
            return Quality.of(
                cases, k, partial(measure_all, graph_applies=not unknown), unknown_note(unknown)
            )

        return _measured(self.quality_key(recommender, explainer, k), measure)

    def faithfulness(self, recommender: str, explainer: str, k: int = 5) -> Quality:
        """How far items fall without the history that their explanations cite. Slow, so on request."""
        self.check_serves(recommender)

        def measure() -> Quality:
            probe = partial(measure_faithfulness, self.recommender(recommender), seed=self.seed)
            return Quality.of(self._cases(recommender, explainer, k, "Probing"), k, probe)

        return _measured(self.faithfulness_key(recommender, explainer, k), measure)

    def faithfulness_key(self, recommender: str, explainer: str, k: int = 5) -> str:
        return cache.fingerprint("faithfulness", self.quality_key(recommender, explainer, k), self.seed)

    def lists_key(self, recommender: str, k: int = 5, users: Ints | None = None) -> str:
        """Names these lists in the cache."""
        if file := self.outside_files.get(recommender):
            reading = (self.settings_of("data").outside_encoding, recommender in self.explanation_files)
            content = (self.dataset.interactions_fingerprint, content_digest(file), file.name)
            key = cache.fingerprint(_OUTSIDE_VERSION, *content, *reading)
        else:
            model = self.unfitted_recommender(recommender)
            key = cache.fingerprint(model.fit_key, model.settings, self._depth(k))
        return key if users is None else cache.fingerprint(key, users)

    def quality_key(self, recommender: str, explainer: str, k: int = 5) -> str:
        """Names the result of `quality` in the cache."""
        options.check_length(k)
        self._check_pair(recommender, explainer)
        method = self.unfitted_explainer(explainer)
        inputs = (self.dataset.fingerprint, self.lists_key(recommender, k), method.fit_key, method.settings)
        # By the users and not the setting, so that a sample of everyone is the same as none.
        measuring = self._metric_settings.model_dump(exclude={"sample"})
        return cache.fingerprint(*inputs, k, self.sample(recommender), VERSION, list(METRICS), measuring)

    @cached_property
    def _metric_settings(self) -> Any:
        return self.settings_of("metrics")

    def _depth(self, k: int) -> int:
        return min(max(k, *ACCURACY_CUTOFFS), len(self.dataset.items))

    def _rank(self, recommender: str, k: int, users: Ints | None) -> Lists:
        data = self.dataset
        if users is not None and self.has_lists(recommender, k):
            whole = self.lists(recommender, k)
            return whole.part(whole.items.shape[1], users)
        if file := self.outside_files.get(recommender):
            from kgx.recommenders.from_file import outside_lists  # needs pandas, which cached lists do not

            keep_seen = recommender in self.explanation_files  # they are scored as they were made
            return outside_lists(data, file, self.settings_of("data").outside_encoding, keep_seen)
        queries = Queries.of_users(data.train, data.active_users if users is None else users)
        scores, task = self.recommender(recommender).scores_to_rank, f"Ranking with {self.title(recommender)}"
        lists = rank(scores, queries, data.train.item_counts > 0, self._depth(k), task)
        if newcomers := len(data.users) - len(data.active_users):
            return replace(lists, notes=[f"Users left out for being only in the test data: {newcomers:,}."])
        return lists

    def _cases(self, recommender: str, explainer: str, k: int, doing: str) -> Iterator[Case]:
        lists, method = self.measured_lists(recommender, k), self.explainer(explainer, recommender)
        task = f"{doing} {self.title(recommender)} with {self.title(explainer)}"
        for one in Explanations(
            Recommendations(self.dataset, lists.part(k, method.users())), method, self.wording, task
        ):
            yield self.case(one.history, one.explanations)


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
        if model.learns():
            model.learnt = _models.get(key, lambda: cache.stored("models", key, fit))
        else:
            model.learnt = {"fit_seconds": 0.0}
        return model

    # By the dataset object too: equal data under other labels must not share a model.
    return _models.get((key, cache.fingerprint(model.settings), model.dataset), build)
