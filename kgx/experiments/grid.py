"""An experiment's results so far. A user's repeats are averaged first, so that each user counts once."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats
from kgx.core.measurements import Measurements, Summary, summarise
from kgx.errors import KgxError, Message
from kgx.experiments.departures import departures
from kgx.experiments.experiment import Experiment, Pair
from kgx.metrics.statistics import Interval, bootstrap_interval
from kgx.pipeline.measuring import Faithfulness
from kgx.pipeline.results import with_sources
from kgx.pipeline.scheduler import Scheduler
from kgx.recommenders import RECOMMENDERS
from kgx.recommenders.accuracy import CUTOFFS
from kgx.storage import cache

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Cell:
    """One recommender with one explainer, or its accuracy, over all repeats."""

    repeats: Sequence[Sequence[Measurements]]
    n_users: int
    _statistics: dict[Hashable, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _ = self.values  # now, so that the cache weighs them

    def statistic(self, name: Hashable, work: Callable[[], T]) -> T:
        """A statistic of its values, worked out once. It is kept here, so that it leaves memory with the cell."""
        if name not in self._statistics:
            self._statistics[name] = work()
        return cast(T, self._statistics[name])

    @property
    def qualities(self) -> list[Measurements]:
        """For each repeat, the measurements that hold the explanations' reasons."""
        return [parts[0] for parts in self.repeats]

    @cached_property
    def values(self) -> dict[str, Floats]:
        """By metric, the mean over repeats of each of the dataset's users; NaN where it is undefined."""
        totals: dict[str, Floats] = {}
        for part in (part for parts in self.repeats for part in parts):
            for metric, values in part.values.items():
                total, count = totals.setdefault(metric, np.zeros((2, self.n_users)))
                total[part.users] += np.nan_to_num(values)
                count[part.users] += ~np.isnan(values)
        return {metric: total / np.where(count, count, np.nan) for metric, (total, count) in totals.items()}

    @cached_property
    def by_repeat(self) -> list[dict[str, Summary]]:
        return [{m: s for part in parts for m, s in part.summary().items()} for parts in self.repeats]

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        def pooled(metric: str) -> Summary:
            if metric in self.values:
                return summarise(self.values[metric])
            users = [part.users for parts in self.repeats for part in parts if metric in part.overall]
            judged = np.unique(np.concatenate(users))
            mean = summarise(np.array([summaries[metric].mean for summaries in self.by_repeat])).mean
            return Summary(mean, math.nan, 0 if math.isnan(mean) else len(judged))

        return {metric: pooled(metric) for metric in self.by_repeat[0]}

    def of(self, metric: str) -> Floats:
        return self.values[metric] if metric in self.values else np.full(self.n_users, np.nan)

    def interval(self, metric: str) -> Interval:
        """The mean and its bootstrap interval. A metric that is not a mean over users has no bounds."""
        # The tables' mean: summed in another order, it could round to another last digit.
        mean = self.summaries[metric].mean if metric in self.summaries else math.nan
        return self.statistic(("interval", metric), lambda: bootstrap_interval(self.of(metric)))._replace(
            mean=mean
        )


class Grid:
    """The results by recommender and explainer: the `cells` finished in every repeat, and the `failures`."""

    def __init__(self, experiment: Experiment, scheduler: Scheduler) -> None:
        self.experiment, self.dataset = experiment, experiment.pipeline.dataset
        self.title, self.describe = experiment.components.title, experiment.components.describe
        self.credited = experiment.components.credited
        self.cells: dict[Pair, Cell] = {}
        self.failures: dict[Pair, str] = {}
        self._pending: set[Pair] = set()
        for pair, repeats in experiment.stages.items():
            keys = [[stage.key for stage in stages] for stages in repeats]
            if reasons := [reason for row in keys for key in row if (reason := scheduler.failures.get(key))]:
                self.failures[pair] = reasons[0]
                continue
            if not all(key in scheduler.results for row in keys for key in row):
                self._pending.add(pair)
                # All but faithfulness can be shown already.
                keys = [
                    [one.key for one in stages if not isinstance(one, Faithfulness)] for stages in repeats
                ]
            if all(key in scheduler.results for row in keys for key in row):
                # The same object for the same results, so that its statistics are worked out once.
                parts = [[scheduler.results[key] for key in row] for row in keys]
                self.cells[pair] = cache.remember(
                    "results", str(keys), partial(Cell, parts, len(self.dataset.users))
                )

    @classmethod
    def run(cls, experiment: Experiment, jobs: int | None = None, cluster: str | None = None) -> Self:
        """Run the experiment, in up to `jobs` processes or on a Dask cluster. Check `failures` afterwards."""
        return cls(experiment, Scheduler(experiment.goals()).run(jobs, cluster))

    def complete(self) -> Self:
        """The grid itself. Raises `KgxError` if a cell failed."""
        if self.failures:
            kept = " The other cells are in the cache." if self.cells else ""
            first, *others = self.failure_notes()
            raise KgxError(first, *(Message("\n", note) for note in others), kept)
        return self

    def is_pending(self, pair: Pair) -> bool:
        """Whether any of the cell's metrics is still to come."""
        return pair in self._pending

    def row(self, recommender: str) -> dict[str, Cell]:
        """A recommender's finished cells, by explainer."""
        return {e: cell for (name, e), cell in self.cells.items() if e and name == recommender}

    def mean(self, pair: Pair, metric: str) -> float:
        """A cell's mean. Unless its lists are re-ranked, their accuracy is the recommender's."""
        cells = filter(None, map(self.cells.get, (pair, (pair[0], ""))))
        return next((cell.summaries[metric].mean for cell in cells if metric in cell.summaries), math.nan)

    def failure_notes(self) -> list[str]:
        """A sentence for each reason of failure, which names the cells that it affected."""
        spoilt: dict[str, list[str]] = {}
        for (recommender, explainer), reason in self.failures.items():
            if not explainer or (recommender, "") not in self.failures:
                spoilt.setdefault(reason, []).append(
                    " with ".join(map(self.title, filter(None, (recommender, explainer))))
                )
        return [Message(f"{', '.join(names)} failed. ", reason) for reason, names in spoilt.items()]

    def departures(self, metrics: Sequence[str] = (), explainers: bool = True) -> list[str]:
        """Where the recommenders, their explainers and these metrics depart from the papers."""
        experiment = self.experiment
        names = [*experiment.recommenders, *(experiment.explainers if explainers else ()), *metrics]
        return departures(experiment.pipeline, names)

    def titled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table with a column of titles beside any column of names that would mislead without them.

        If the run re-ranks, the column `reranked` says how, in the rows that are about an explainer's lists.
        """
        experiment = self.experiment
        if experiment.is_reranked:
            explained = frame["explainer" if "explainer" in frame else "recommender"] != ""
            frame = frame.assign(reranked=np.where(explained, experiment.pipeline.reranking.rule(), ""))
        renamed = {
            name: self.title(name)
            for name in (*experiment.recommenders, *experiment.explainers)
            if experiment.components[name].is_renamed
        }
        naming = [
            column
            for column in ("recommender", "explainer", "first", "second")
            if frame.dtypes.get(column) == "str"
        ]
        titles = {
            f"{name}_title": frame[name].map(self.title) for name in naming if frame[name].isin(renamed).any()
        }
        return with_sources(frame.assign(**titles), experiment.components).rename(columns=renamed)

    def warnings(self) -> list[str]:
        """A sentence on the cells that are missing, if any are."""
        counts = {
            "not finished": sum(map(self.is_pending, self.experiment.stages)),
            "failed": len(self.failures),
        }
        missing = " and ".join(f"{count} {state}" for state, count in counts.items() if count)
        total = len(self.experiment.stages)
        return [f"This run is incomplete: {missing}, of {total} cells."] if missing else []

    def reranking_note(self) -> list[str]:
        """A sentence on how the lists were re-ranked, if they were."""
        return [self.experiment.pipeline.reranking.note()] * self.experiment.is_reranked

    def file_stem(self, name: str, own_lists: bool = False) -> str:
        """The name for a download, which says if it is of re-ranked lists, a sample or an incomplete run."""
        return (
            name
            + "-reranked" * (self.experiment.is_reranked and not own_lists)
            + "-sample" * bool(self.experiment.pipeline.sample_note())
            + "-incomplete" * bool(self.warnings())
        )

    def notes(self, explainers: bool = True) -> list[str]:
        """What a reader must know about the numbers, or without `explainers`, about accuracy alone."""
        experiment, components = self.experiment, self.experiment.components
        cells = {pair: cell for pair, cell in self.cells.items() if explainers or not pair[1]}
        notes = [self.dataset.notice, experiment.pipeline.sample_note(), *self.reranking_note()]
        notes += self._reranking_notes(explainers)
        notes += [quality.note for cell in cells.values() for quality in cell.qualities]
        for recommender, explainer in cells:
            if not explainer:
                notes += (lists := experiment.pipeline.measured_lists(recommender).result()).notes
                if recommender in RECOMMENDERS.replaceable and components[recommender].is_file:
                    notes.append(
                        f"{recommender} is an outside file here, and not kgx's own model of that name. "
                        "To compare the two, give the file another name."
                    )
                # Shorter lists have a note of their own.
                if max(CUTOFFS) <= (lists.deepest_cutoff or 0) < experiment.k:
                    notes.append(f"The lists of {recommender} are too short for accuracy at {experiment.k}.")
            elif components.explainer(explainer).is_file and explainer != recommender:
                notes.append(f"{explainer} explains only the items in its file. Others count as unexplained.")
        methods = {components.explainer(name).method for name in experiment.explainers if explainers}
        if "balanced" in methods:
            notes.append(
                "Balanced optimises these metrics directly, which proves nothing about what people prefer."
            )
        if "faithful" in methods and experiment.spec.faithfulness:
            notes.append(
                "Faithful chooses its citations by their influence, which is close to what necessity measures."
            )
        if {"explod", "explod2"} <= methods and not len(self.dataset.graph.hierarchy):
            notes.append(
                "This dataset has no class hierarchy, so ExpLOD v2 has no more to go on than ExpLOD."
            )
        unable = [
            self.title(name) for name in experiment.recommenders if not components.serves_new_histories(name)
        ]
        if experiment.spec.faithfulness and unable and explainers:
            notes.append(
                f"Necessity is n/a for {', '.join(unable)}, which can't be asked about a changed history."
            )
        if len(experiment.repeats) > 1:
            notes.append(
                f"Each user's {len(experiment.repeats)} repeats are averaged first, so every user counts once."
            )
        return list(dict.fromkeys(filter(None, notes)))

    def _reranking_notes(self, explainers: bool) -> Iterator[str]:
        experiment, pipeline = self.experiment, self.experiment.pipeline
        if not experiment.is_reranked:
            if pipeline.reranking.weight:
                yield "Re-ranking goes by an explainer's explanations, and this run has none. Nothing is re-ranked."
            return
        for recommender, explainer in (pair for pair in self.cells if pair[1]):
            lists = pipeline.measured_lists(recommender, experiment.k)
            yield from pipeline.reranked(lists, explainer, experiment.k).reranked().notes()
        if explainers:
            yield (
                "Each explainer has lists of its own, chosen for the very metrics that re-ranking seeks. An item "
                "keeps the explanation that it was chosen for."
            )
        if explainers and experiment.spec.faithfulness:
            yield f"Necessity and the falls count only the items that are in the recommender's own top {experiment.k}."
