"""The Python interface: a dataset with settings, and what can be asked of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from kgx.core.dataset import Dataset
from kgx.core.measurements import Measurements
from kgx.errors import KgxError
from kgx.explainers import PAPER_EXPLAINERS, AnyExplainer
from kgx.explainers.counterfactuals import counterfactual
from kgx.explainers.why import Why
from kgx.io.folders import as_source
from kgx.pipeline.components import Components
from kgx.pipeline.pipeline import Pipeline, check_length
from kgx.pipeline.results import Explanations, Recommendations, summary_frame, with_sources
from kgx.pipeline.spec import RunSpec
from kgx.plugins import Plugin
from kgx.recommenders import DEFAULT_RECOMMENDER, PAPER_RECOMMENDERS, AnyRecommender, default_recommender
from kgx.reranking.reranked import Reranked
from kgx.reranking.settings import WEIGHT

if TYPE_CHECKING:
    import pandas as pd

    from kgx.experiments.evaluation import Evaluation
    from kgx.figures.saving import Figures

Choice = str | Plugin  # a name, a variant written `NAME=ALGORITHM`, or a class or metric of your own


class Workspace:
    """A dataset with settings and a seed, and all that can be asked of it. It takes the arguments of `kgx.open`.

    Results are computed on demand and cached. A workspace is cheap to make, never changes, and is safe to share
    between threads. Users and items are given by id. A recommender or an explainer is given by name, as a variant
    written `NAME=ALGORITHM`, or as a class of your own.
    """

    def __init__(
        self,
        source: str | Path = "demo",
        *,
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        lists: Mapping[str, str | Path] | None = None,
        explanations: Mapping[str, str | Path] | None = None,
        variants: Mapping[str, str] | None = None,
        plugins: Iterable[str | Path | Plugin] = (),
    ) -> None:
        spec = RunSpec().changed(
            dataset=source if isinstance(source, str) else as_source(source),
            settings=settings or {},
            seed=seed,
            lists={name: str(file) for name, file in (lists or {}).items()},
            explanations={name: str(file) for name, file in (explanations or {}).items()},
            variants=variants or {},
            plugins=[str(one) if isinstance(one, Path) else one for one in plugins],
        )
        self.pipeline = Pipeline(spec.with_imports())

    @classmethod
    def of(cls, spec: RunSpec) -> Self:
        """The workspace of a run specification."""
        workspace = cls.__new__(cls)
        workspace.pipeline = Pipeline(spec)
        return workspace

    @property
    def spec(self) -> RunSpec:
        return self.pipeline.spec

    @property
    def components(self) -> Components:
        """The recommenders, explainers and metrics on offer, with their titles and settings."""
        return self.pipeline.components

    @property
    def dataset(self) -> Dataset:
        """The `Dataset`, with its interactions, their split and the knowledge graph."""
        return self.pipeline.dataset

    def changed(self, settings: Mapping[str, object] | None = None, seed: int | None = None) -> Self:
        """A new workspace on the same data, with further settings or another seed."""
        return self.of(
            self.spec.changed(settings=settings or {}, seed=self.spec.seed if seed is None else seed)
        )

    def without_reranking(self) -> Self:
        """The same workspace with the recommenders' own lists."""
        return self.changed({WEIGHT: 0}) if self.pipeline.reranking.weight else self

    def default_recommender(self) -> str:
        """The recommender that is used if none is named: `ease`, or on large data `ease-approx`, with a note."""
        if (name := default_recommender(self.dataset)) != DEFAULT_RECOMMENDER:
            note = f"The recommender is {self.components.title(name)} ({name}), the default for data of this size."
            self.pipeline.data.warn_once(note)
        return name

    def recommender(self, recommender: Choice) -> AnyRecommender:
        """The fitted recommender, which is trained now unless the cache has it."""
        pipeline, name, _ = self._choosing(recommender)
        return cast(AnyRecommender, pipeline.recommender(name).result())

    def explainer(self, explainer: Choice, recommender: Choice | None = None) -> AnyExplainer:
        """The fitted explainer. `recommender` matters only to one that asks the model, as `faithful` does."""
        pipeline, asked, name = self._choosing(recommender or default_recommender(self.dataset), explainer)
        return cast(AnyExplainer, pipeline.explainer(name, asked).result())

    def recommend(
        self,
        recommender: Choice | None = None,
        *,
        user: str | int | None = None,
        history: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        k: int = 5,
        explainer: Choice | None = None,
    ) -> Recommendations:
        """The top `k` items of one user, or of all users.

        Args:
            recommender: By default `ease`, or `ease-approx` on large data.
            user: Whose list is wanted. With neither this nor `history`, everyone's.
            history: Item ids or labels, oldest first. They describe a new person, or replace the items of `user`.
            exclude: Items to keep off the list of a `history`.
            k: The length of each list.
            explainer: The one whose explanations re-rank the lists, if `rerank.weight` is set.
        """
        check_length(k)
        pipeline, name, judge = self._choosing(recommender, explainer)
        if not pipeline.reranking.weight:
            return self._own_lists(pipeline, name, user, history, exclude, k)
        stage = pipeline.reranked(pipeline.lists(name, k), judge, k)
        own = self._own_lists(pipeline, name, user, history, exclude, stage.judged.depth)
        if user is None and history is None:
            reranked = stage.reranked()
        else:
            reranked = Reranked(
                own.lists, [stage.judged.of_person(own.history(0), own.lists)], stage.settings, k
            )
        return replace(own, lists=reranked.lists().part(k), reranked=reranked)

    def _own_lists(
        self,
        pipeline: Pipeline,
        name: str,
        user: str | int | None,
        history: Sequence[str] | None,
        exclude: Sequence[str],
        k: int,
    ) -> Recommendations:
        index = None if user is None else self.dataset.user_index(str(user))
        if history is not None:
            edited = replace(
                self.dataset.history_with(index, history),
                excluded=tuple(map(self.dataset.item_index, exclude)),
            )
            pipeline.components.check_serves(name)
            return Recommendations(
                self.dataset, pipeline.recommender(name).result().recommend_for(edited, k), edited
            )
        users, lists = None if index is None else np.array([index]), pipeline.lists(name, k)
        # One user need not wait for all, but is quicker to read than to rank once all are there.
        found = (lists if lists.is_stored() else pipeline.lists(name, k, users)).result().part(k, users)
        if users is not None and not len(found.users):
            raise KgxError(f"{name} has no list for user {str(user)!r}.")
        return Recommendations(self.dataset, found)

    def explain(
        self,
        recommender: Choice | None = None,
        explainer: Choice | None = None,
        *,
        user: str | int | None = None,
        history: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        k: int = 5,
    ) -> Explanations:
        """The lists that `recommend` gives for the same arguments, with paths and a sentence for each item.

        The default explainer is `paths` for a recommender that has its own. For any other it is `faithful`, or
        `balanced` if the recommender can't be asked about an edited history. A file of explanations explains its
        own lists.
        """
        recommender = recommender or self.default_recommender()
        pipeline, source, name = self._choosing(recommender, explainer)
        stage = pipeline.explanations(pipeline.lists(source, k), name, k)
        lists = self.recommend(
            recommender, user=user, history=history, exclude=exclude, k=k, explainer=explainer
        )
        everyone = user is None and history is None
        return Explanations(lists, stage.explainer.result(), pipeline.wording, stage if everyone else None)

    def why(
        self,
        recommender: Choice | None = None,
        explainer: Choice | None = None,
        *,
        item: str | int,
        user: str | int | None = None,
        history: Sequence[str] | None = None,
        exclude: Sequence[str] = (),
        k: int = 5,
    ) -> Why:
        """Why `item`, an id or a label, is in one person's top `k`, or why not.

        Give a `user` or a `history`, as for `recommend`. The answer is about the recommender's own ranking, and
        says what any re-ranking does to the item.
        """
        _check_person(user, history)
        recommender = recommender or self.default_recommender()
        pipeline, source, _ = self._choosing(recommender)
        pipeline.components.check_serves(source)
        index, listed = (
            self.dataset.item_index(str(item)),
            self.explain(recommender, explainer, user=user, history=history, exclude=exclude, k=k),
        )
        model, shown = pipeline.recommender(source).result(), listed[0]
        found = counterfactual(model, shown.history, index, k)
        items = [one.item for one in shown.explanations]
        reranked_list = tuple(items) if shown.moves else None
        if found.rank is not None and index not in items:  # its paths, as if it came next in the list
            items.append(index)
            shown = replace(shown, explanations=listed.explainer.explain(shown.history, np.array(items)))
        own = [one for one in shown.explanations if one.item == index]
        scores = model.ask(shown.history, [()])[0, [index] * len(own)]
        return Why(replace(shown, explanations=own, scores=scores, moves=None), found, k, reranked_list)

    def accuracy(self, recommender: Choice, k: int, explainer: Choice | None = None) -> Measurements:
        """Precision, recall and NDCG at `k`, user by user, of the lists that `recommend` gives."""
        pipeline, name, judge = self._choosing(recommender, explainer)
        if pipeline.reranking.weight:
            return pipeline.reranked_accuracy(name, judge, k, k).result()
        return pipeline.accuracy(name, k).result()

    def quality(
        self, recommender: Choice, explainer: Choice, k: int = 5, metrics: Iterable[Choice] = ()
    ) -> Measurements:
        """Every explanation metric, such as LIR, SEP and ETD, user by user. `metrics` adds your own."""
        pipeline, source, name = self._choosing(recommender, explainer, list(metrics))
        return pipeline.quality(source, name, k).result()

    def faithfulness(self, recommender: Choice, explainer: Choice, k: int = 5) -> Measurements:
        """Necessity, user by user: whether items leave the list without the history items that are cited."""
        pipeline, source, name = self._choosing(recommender, explainer)
        return pipeline.faithfulness(source, name, k).result()

    def evaluate(
        self,
        recommenders: Iterable[Choice] | Choice = PAPER_RECOMMENDERS,
        explainers: Iterable[Choice] | Choice = PAPER_EXPLAINERS,
        *,
        metrics: Iterable[Choice] | Choice | None = None,
        k: int = 5,
        seeds: Iterable[int] | int | None = None,
        folds: int | None = None,
        preset: str | None = None,
        faithfulness: bool = False,
        by: str | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> Evaluation:
        """Measure each recommender's accuracy, and every metric of each explainer that applies to it.

        If any pair fails, this raises `KgxError`.

        Args:
            recommenders: One or several. By default, the six of Zanon et al.
            explainers: The same. An empty list measures only accuracy.
            metrics: Those that tables and tests show, which may include your own.
            k: The length of each list.
            seeds: The seeds to repeat the run for, or how many, counting up from the workspace's.
            folds: Repeat the run for each fold of a split into this many.
            preset: `paper` for the settings of Zanon et al., or `paper-recipe` for their slow training too.
            faithfulness: Also measure necessity.
            by: A column of the user table, or `activity`, to break every metric down by.
            jobs: How many processes to use. By default, one for each core, up to four.
            scheduler: The address of a Dask cluster to run on.
        """
        from kgx.experiments.evaluation import Evaluation
        from kgx.experiments.experiment import Experiment

        repeats: dict[str, Any] = {
            "seeds": list(seeds) if isinstance(seeds, Iterable) else seeds,
            "folds": folds,
        }
        spec = self.spec.choosing(recommenders=recommenders, explainers=explainers, metrics=metrics)
        experiment = Experiment(spec.changed(k=k, preset=preset, faithfulness=faithfulness, by=by, **repeats))
        return Evaluation.run(experiment, jobs, scheduler).complete()

    def score(self, explanations: str | Path) -> pd.DataFrame:
        """Measure a file of explanations, and return a data frame of `metric,mean,std,users`."""
        if self.pipeline.reranking.weight:
            raise KgxError(f"A file is scored as it is. To re-rank it, use evaluate; or leave out {WEIGHT}.")
        name = str(Path(explanations).absolute())  # no algorithm can have this name
        pipeline = Pipeline(self.spec.changed(explanations={name: name}))
        depth = pipeline.lists(name).result().items.shape[1]
        summaries = pipeline.quality(name, name, depth).result().summary()
        return with_sources(summary_frame(summaries), pipeline.components)

    def dataset_figures(self) -> Figures:
        """Charts of the dataset's distributions, as on the Data page."""
        from kgx.experiments.figure_sets import of_dataset

        return of_dataset(self)

    def embedding_figures(self, models: Sequence[str] = ("transe", "rotate", "complex")) -> Figures:
        """Charts of these models' link prediction and learning curves. They are trained if need be."""
        from kgx.experiments.figure_sets import of_embeddings

        return of_embeddings(self, [models] if isinstance(models, str) else models)

    def user_figures(
        self,
        recommender: Choice | None = None,
        explainer: Choice | None = None,
        *,
        user: str | int | None = None,
        history: Sequence[str] | None = None,
        k: int = 5,
    ) -> Figures:
        """The graphs and charts of one person's list. Give a `user` or a `history`."""
        from kgx.experiments.figure_sets import of_list
        from kgx.figures.reranking import lists_by_weight

        _check_person(user, history)
        pipeline, source, name = self._choosing(recommender, explainer)
        found = self.explain(recommender, explainer, user=user, history=history, k=k)
        figures = of_list(self.of(pipeline.spec), source, name, found[0])
        if reranked := found.recommendations.reranked:
            figures.add("lists-by-weight", lists_by_weight(reranked, self.dataset.items.labels))
        return figures

    def _choosing(
        self, recommender: Choice | None, explainer: Choice | None = None, metrics: Sequence[Choice] = ()
    ) -> tuple[Pipeline, str, str]:
        """A pipeline that knows these choices, and the recommender's and the explainer's names in it.

        It is new for each call, so that a plug-in which was edited in between is noticed.
        """
        recommender = recommender or self.default_recommender()
        spec = self.spec.choosing(recommenders=recommender, explainers=explainer, metrics=metrics)
        pipeline, source = Pipeline(spec, self.pipeline.data), (spec.recommenders or [])[0]
        if explainer is None:
            return pipeline, source, pipeline.components.default_explainer(source)
        return pipeline, source, (spec.explainers or [])[0]


def _check_person(user: str | int | None, history: Sequence[str] | None) -> None:
    if user is None and history is None:
        raise KgxError("Say whose list is meant: give a user, or a history.")
