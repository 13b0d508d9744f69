"""The stages of one run specification, by the names of its components."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.errors import KgxError
from kgx.explainers.own_paths import OwnPaths
from kgx.pipeline.components import Components
from kgx.pipeline.measuring import Accuracy, Faithfulness, Measure
from kgx.pipeline.reranking import ExplainReranked, Judge, Rerank
from kgx.pipeline.spec import RunSpec
from kgx.pipeline.stage import Data
from kgx.pipeline.stages import Explain, Fit, Recommend
from kgx.recommenders import default_recommender
from kgx.recommenders.accuracy import CUTOFFS
from kgx.reranking.settings import MEANS, RerankSettings
from kgx.storage.fingerprint import code_fingerprint, fingerprint
from kgx.text.sentences import Wording


class Pipeline:
    """Builds stages, and runs none: ask a stage for its `result`, or hand many to a `Scheduler`."""

    def __init__(self, spec: RunSpec, data: Data | None = None) -> None:
        """`data` is another pipeline's, if that has the same dataset, data settings and seed."""
        self.spec, self.components = spec, Components(spec)
        self.data: Data = data or Data(spec.dataset, self.components.settings_of("data"), spec.seed)

    def changed(self, settings: Mapping[str, object] | None = None, seed: int | None = None) -> Pipeline:
        """The same run under further settings or another seed."""
        return Pipeline(
            self.spec.changed(settings=settings or {}, seed=self.spec.seed if seed is None else seed)
        )

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.components.settings_of("sentences"))

    @cached_property
    def reranking(self) -> RerankSettings:
        settings: RerankSettings = self.components.settings_of("rerank")
        return settings

    def recommender(self, name: str) -> Fit:
        return Fit(self.data, self.components.recommender(name))

    def explainer(self, name: str, recommender: str | None = None) -> Fit:
        """`recommender` matters only to an explainer that asks it."""
        component = self.components.explainer(name)
        if not getattr(component.kind, "asks_recommender", False):
            return Fit(self.data, component)
        recommender = recommender or default_recommender(self.dataset)
        self.components.pairs([recommender], [name])
        return Fit(self.data, component, self.recommender(recommender))

    def lists(self, recommender: str, k: int = 5, users: Ints | None = None) -> Recommend:
        """The lists of all users, or of those among `users`. They are deep enough for accuracy too."""
        check_length(k)
        depth = min(max(k, *CUTOFFS), len(self.dataset.items))
        return Recommend(self.data, self.recommender(recommender), depth, users)

    def measured_lists(self, recommender: str, k: int = 5) -> Recommend:
        """The lists that metrics are taken over: those of `metrics.sample` users, or everyone's."""
        size = self.components.settings_of("metrics").sample
        if not size or size >= len(listed := self.listed_users(recommender)):
            return self.lists(recommender, k)
        # One order for all recommenders, seeds and folds, so that their results can be paired by user.
        order = np.random.default_rng(0).permutation(len(self.dataset.users))
        return self.lists(recommender, k, np.sort(order[np.isin(order, listed)][:size]))

    def reranked(self, lists: Recommend, explainer: str, k: int = 5) -> Rerank:
        """The same users' lists, re-ranked by this explainer's explanations."""
        settings, fit = self.reranking, self._explainer_of(lists, explainer)
        depth = max(settings.depth, k)
        lists = replace(lists, depth=min(max(lists.depth, depth), len(self.dataset.items)))
        brings_paths = fit.component.is_file or issubclass(fit.component.kind, OwnPaths)
        limit = settings.paths if brings_paths else 1 + settings.runners_up
        code = fingerprint([code_fingerprint(self.components.metrics[name].compute) for name in MEANS])
        judged = Judge(self.data, lists, fit, self.components.settings_of("metrics"), code, k, depth, limit)
        return Rerank(self.data, lists.model, lists.depth, lists.users, judged=judged, settings=settings)

    def explanations(self, lists: Recommend, explainer: str, k: int = 5) -> Explain:
        """The explanations of these lists, or under a re-ranking weight, of the lists that they become."""
        fit = self._explainer_of(lists, explainer)
        if self.reranking.weight:
            return ExplainReranked(self.data, self.reranked(lists, explainer, k), fit, k)
        return Explain(self.data, lists, fit, k)

    def _explainer_of(self, lists: Recommend, explainer: str) -> Fit:
        recommender = lists.model.component.name
        self.components.pairs([recommender], [explainer])
        return self.explainer(explainer, recommender)

    def accuracy(self, recommender: str, k: int) -> Accuracy:
        """The accuracy of the recommender's own lists."""
        return Accuracy(self.data, self.measured_lists(recommender, k), k)

    def reranked_accuracy(self, recommender: str, explainer: str, k: int, cutoff: int) -> Accuracy:
        """The accuracy at `cutoff` of lists whose first `k` items were chosen for this explainer."""
        lists = self.measured_lists(recommender, max(k, cutoff))
        return Accuracy(self.data, self.reranked(lists, explainer, k), cutoff)

    def quality(self, recommender: str, explainer: str, k: int = 5) -> Measure:
        explained, metrics = (
            self.explanations(self.measured_lists(recommender, k), explainer, k),
            self.components.metrics,
        )
        code = fingerprint([(name, code_fingerprint(one.compute)) for name, one in metrics.items()])
        return Measure(self.data, explained, self.components.settings_of("metrics"), metrics, code)

    def faithfulness(self, recommender: str, explainer: str, k: int = 5) -> Faithfulness:
        self.components.check_serves(recommender)
        explained = self.explanations(self.measured_lists(recommender, k), explainer, k)
        settings, lists = self.components.settings_of("metrics"), explained.lists
        own = lists.judged.lists if isinstance(lists, Rerank) else None
        return Faithfulness(self.data, explained, settings, lists.model, own)

    def listed_users(self, recommender: str) -> Ints:
        """The users who have a list. A file may have only a few."""
        model = self.recommender(recommender)
        return np.asarray(model.result().users) if model.component.is_file else self.dataset.active_users

    def sample_note(self) -> str:
        """What a reader of sampled figures must know; empty if all users are measured."""
        size, users = self.components.settings_of("metrics").sample, len(self.dataset.active_users)
        note = f"Measured on {size:,} of the {users:,} users, drawn at random; catalogue coverage is of their lists."
        return note if 0 < size < users else ""


def check_length(k: int) -> None:
    if k < 1:
        raise KgxError(f"A list needs at least one item; k is {k}.")
