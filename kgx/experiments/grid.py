"""An experiment's results so far. A user's repeats are averaged first, so that each user counts once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats
from kgx.experiments.departures import departures
from kgx.experiments.experiment import Experiment, Pair
from kgx.metrics import METRICS
from kgx.metrics.faithfulness import FAITHFULNESS, Description
from kgx.metrics.quality import Quality, Summary, summarise
from kgx.metrics.statistics import Interval, bootstrap_interval
from kgx.pipeline.scheduler import Run
from kgx.recommenders.accuracy import Accuracy
from kgx.storage import cache

_ACCURACY = {
    "precision": Description("Precision", "Test items in the top {k} / {k}."),
    "recall": Description("Recall", "Test items in the top {k} / the user's test items."),
    "ndcg": Description(
        "NDCG", "Hits in the top {k}, discounted by rank, over the best that a list could do."
    ),
    "recall_micro": Description("Micro recall", "All hits in the top {k} / all test items."),
    "catalog_coverage": Description(
        "Catalogue", "The share of the trained items that is in somebody's top {k}."
    ),
}

_cells = cache.Memory(256)


def describe(metric: str) -> Description:
    """A metric's title, and the definition that is shown beside its numbers."""
    name, _, k = metric.partition("@")
    if k and name in _ACCURACY:
        return Description(f"{_ACCURACY[name].title}@{k}", _ACCURACY[name].definition.format(k=k))
    return FAITHFULNESS.get(metric) or Description(METRICS[metric].title, METRICS[metric].definition)


@dataclass(frozen=True, eq=False)
class Cell:
    """One recommender with one explainer, or its accuracy, over all repeats."""

    repeats: Sequence[Sequence[Quality | Accuracy]]
    n_users: int
    _intervals: dict[str, Interval] = field(default_factory=dict)

    @cached_property
    def qualities(self) -> list[Quality]:
        return [parts[0] for parts in self.repeats if isinstance(parts[0], Quality)]

    @cached_property
    def values(self) -> dict[str, Floats]:
        """By metric, the mean over repeats of each of the dataset's users; NaN where it is undefined."""
        totals: dict[str, Floats] = {}
        for part in (part for parts in self.repeats for part in parts):
            for metric, values in (part.values if isinstance(part, Quality) else part.per_user).items():
                total, count = totals.setdefault(metric, np.zeros((2, self.n_users)))
                total[part.users] += np.nan_to_num(values)
                count[part.users] += ~np.isnan(values)
        return {metric: total / np.where(count, count, np.nan) for metric, (total, count) in totals.items()}

    @cached_property
    def by_repeat(self) -> list[dict[str, Summary]]:
        return [{m: s for part in parts for m, s in _summaries(part).items()} for parts in self.repeats]

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        def pooled(metric: str) -> Summary:
            if metric in self.values:
                return summarise(self.values[metric])
            judged = np.unique(np.concatenate([parts[0].users for parts in self.repeats]))
            mean = self.over_repeats(metric).mean
            return Summary(mean, math.nan, 0 if math.isnan(mean) else len(judged))

        return {metric: pooled(metric) for metric in self.by_repeat[0]}

    def over_repeats(self, metric: str) -> Summary:
        """How the mean over users moves from one seed or fold to the next."""
        return summarise(np.array([summaries[metric].mean for summaries in self.by_repeat]))

    def of(self, metric: str) -> Floats:
        return self.values[metric] if metric in self.values else np.full(self.n_users, np.nan)

    def interval(self, metric: str) -> Interval:
        if metric not in self._intervals:
            self._intervals[metric] = bootstrap_interval(self.of(metric))
        return self._intervals[metric]


class Grid:
    """`cells` holds those that are finished in every repeat, and `failures` says why others never will be."""

    def __init__(self, experiment: Experiment, run: Run) -> None:
        self.experiment, self.dataset = experiment, experiment.workspace.dataset
        self.cells: dict[Pair, Cell] = {}
        self.failures: dict[Pair, str] = {}
        for pair, repeats in experiment.tasks.items():
            keys = [[task.key for task in tasks] for tasks in repeats]
            if reasons := [reason for row in keys for key in row if (reason := run.failures.get(key))]:
                self.failures[pair] = reasons[0]
            elif all(key in run.results for row in keys for key in row):
                self.cells[pair] = _cell(keys, run.results, len(self.dataset.users))

    def is_pending(self, pair: Pair) -> bool:
        return pair in self.experiment.tasks and pair not in self.cells and pair not in self.failures

    def row(self, recommender: str) -> dict[str, Cell]:
        """A recommender's finished cells, by explainer."""
        return {e: cell for (name, e), cell in self.cells.items() if e and name == recommender}

    def title(self, name: str) -> str:
        return self.experiment.workspace.title(name)

    def failure_notes(self) -> list[str]:
        """Each reason once, after the cells that it spoilt."""
        spoilt: dict[str, list[str]] = {}
        for (recommender, explainer), reason in self.failures.items():
            if not explainer or (recommender, "") not in self.failures:
                spoilt.setdefault(reason, []).append(
                    " with ".join(map(self.title, filter(None, (recommender, explainer))))
                )
        return [f"{', '.join(names)} failed. {reason}" for reason, names in spoilt.items()]

    def departures(self, metrics: Sequence[str] = (), explainers: bool = True) -> list[str]:
        """Where the recommenders, their explainers and these metrics depart from the papers."""
        experiment = self.experiment
        names = [*experiment.recommenders, *(experiment.explainers if explainers else ()), *metrics]
        return departures(experiment.workspace, names)

    def titled(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table with a column of titles beside any column of names that would mislead without them."""
        workspace = self.experiment.workspace
        if not any(map(workspace.variant_title, self.experiment.explainers)):
            return frame
        naming = [column for column in ("explainer", "first", "second") if frame.dtypes.get(column) == "str"]
        titles = {f"{column}_title": frame[column].map(self.title) for column in naming}
        return frame.assign(**titles).rename(columns=lambda name: workspace.variant_title(name) or name)

    def notes(self) -> list[str]:
        """What a reader must know about the numbers."""
        experiment, workspace = self.experiment, self.experiment.workspace
        notes = [self.dataset.notice, workspace.sample_note()]
        notes += [quality.note for cell in self.cells.values() for quality in cell.qualities]
        for recommender, explainer in self.cells:
            if not explainer:
                notes += workspace.measured_lists(recommender, experiment.k).notes
            elif explainer in workspace.explanation_files and explainer != recommender:
                name = self.title(explainer)
                notes.append(f"{name} explains only the items in its file. Others count as unexplained.")
        if "balanced" in experiment.explainers:
            notes.append(
                "Balanced optimises these metrics directly, which proves nothing about what people prefer."
            )
        if {"explod", "explod2"} <= {*experiment.explainers} and not len(self.dataset.graph.hierarchy):
            notes.append(
                "This dataset has no class hierarchy, so ExpLOD v2 has no more to go on than ExpLOD."
            )
        unable = [
            self.title(name) for name in experiment.recommenders if not workspace.serves_new_histories(name)
        ]
        if experiment.faithfulness and unable:
            notes.append(
                f"Faithfulness is n/a for {', '.join(unable)}, which can't be asked about a changed history."
            )
        if len(experiment.repeats) > 1:
            notes.append(
                f"Each user's {len(experiment.repeats)} repeats are averaged first, so every user counts once."
            )
        return list(dict.fromkeys(filter(None, notes)))


def _cell(keys: list[list[str]], results: dict[str, Any], n_users: int) -> Cell:
    """The same object for the same results, so that its statistics are worked out once."""

    def parts(key: str) -> list[Any]:
        return results[key] if isinstance(results[key], list) else [results[key]]

    return _cells.get(
        str(keys), lambda: Cell([[p for key in row for p in parts(key)] for row in keys], n_users)
    )


def _summaries(part: Quality | Accuracy) -> dict[str, Summary]:
    if isinstance(part, Quality):
        return part.summary()
    overall = {metric: Summary(value, math.nan, len(part.users)) for metric, value in part.overall.items()}
    return {metric: summarise(values) for metric, values in part.per_user.items()} | overall
