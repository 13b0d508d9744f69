"""What `Workspace.evaluate` returns: tables, tests, charts and a report."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from kgx.core.groups import ACTIVITY
from kgx.core.measurements import Summary
from kgx.errors import KgxError
from kgx.experiments import breakdowns, groups, paper, significance, tables
from kgx.experiments.grid import Grid
from kgx.experiments.group_table import group_table
from kgx.experiments.sweep import reranking_curves, sweep
from kgx.figures.table import Table
from kgx.metrics import PAPER_METRICS
from kgx.storage.files import write_file

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from kgx.figures.saving import Figures

Metrics = Sequence[str] | str | None

_NAMES = ["recommender", "explainer", "metric"]
_UNDEFINED = Summary(math.nan, math.nan, 0)


class Evaluation(Grid):
    """What `Workspace.evaluate` returns: an experiment's results as data frames, tables, charts and a report.

    Where a method takes `metrics`, the default is LIR, SEP and ETD, and necessity if it was measured.
    A notebook shows the results table.
    """

    def to_frame(self) -> pd.DataFrame:
        """All results, as `recommender,explainer,metric,mean,std,users`. Accuracy rows have an empty explainer.

        With several seeds or folds, `repeat_std` is the deviation of the mean between them. If settings
        make an explainer another method, such as "TransE (oriented)", `explainer_title` says so. Re-ranked
        lists have accuracy rows under their explainer too. With `by`, the rows of `groups` follow, and the rows
        of all users have an empty `group`.
        """
        rows = [
            (*pair, metric, *cell.summaries.get(metric, _UNDEFINED))
            for pair, cell in sorted(self.cells.items(), key=lambda item: bool(item[0][1]))
            for metric in dict.fromkeys([*(self.experiment.metrics() if pair[1] else ()), *cell.summaries])
        ]
        frame = pd.DataFrame(rows, columns=[*_NAMES, *Summary._fields])
        if len(self.experiment.repeats) > 1:
            spread = self.by_repeat().groupby(_NAMES)["mean"].std().rename("repeat_std").reset_index()
            frame = frame.assign(repeats=len(self.experiment.repeats)).merge(spread, how="left", on=_NAMES)
        if by := self.experiment.spec.by:
            frame.insert(len(_NAMES), "group", "")
            frame = pd.concat([frame, self._by_group(by)], ignore_index=True)
        return self.titled(frame)

    def groups(self, by: str = "") -> pd.DataFrame:
        """Every metric for each group of users, with its gap to the others and a test of that.

        `by` is a column of the user table, or `activity`. The default is the run's own, or else `activity`.
        """
        return self.titled(self._by_group(by or self.experiment.spec.by or ACTIVITY))

    def _by_group(self, by: str) -> pd.DataFrame:
        experiment = self.experiment
        metrics = [*experiment.all_accuracy_metrics(), *experiment.metrics()]
        return groups.by_group(self, by, experiment.recommenders, metrics)

    def by_repeat(self) -> pd.DataFrame:
        """The rows of `to_frame` for each seed and fold by itself."""
        labels = [(repeat.spec.seed, repeat.data.settings.fold) for repeat in self.experiment.repeats]
        rows = [
            (*label, *pair, metric, *summary)
            for pair, cell in self.cells.items()
            for label, summaries in zip(labels, cell.by_repeat, strict=True)
            for metric, summary in summaries.items()
        ]
        return self.titled(pd.DataFrame(rows, columns=["seed", "fold", *_NAMES, *Summary._fields]))

    def per_user(self) -> pd.DataFrame:
        """Each user's values, as `recommender,explainer,user` and a column for each explanation metric."""
        parts = [
            pd.DataFrame({"recommender": r, "explainer": e, "user": self.dataset.users.ids, **cell.values})
            for (r, e), cell in self.cells.items()
            if e
        ]
        frame = pd.concat(parts or [pd.DataFrame(columns=["recommender", "explainer", "user", "coverage"])])
        return self.titled(frame.dropna(subset="coverage").reset_index(drop=True))

    def tests(self, metrics: Metrics = None) -> pd.DataFrame:
        """The paired tests between explainers. Rows with an empty `recommender` compare recommenders."""
        parts = [
            significance.tests_frame(self, self.experiment.recommenders, self.experiment.shown(metrics)),
            significance.accuracy_tests_frame(self),
        ]
        return self.titled(pd.concat([part for part in parts if len(part)] or parts, ignore_index=True))

    def against_paper(self, table: str | None = None) -> pd.DataFrame:
        """Our figures beside the paper's `movielens` or `lastfm` table; by default, the one for this data."""
        if not (table := table or paper.origin(self.experiment.pipeline, "train")):
            raise KgxError(f"This is none of the paper's datasets. Name a table: {', '.join(paper.TABLES)}.")
        return self.titled(breakdowns.against_paper(self, table))

    def sweep(
        self, weight: str = "diversity", recommender: str | None = None, explainer: str = "balanced"
    ) -> pd.DataFrame:
        """The metrics of `balanced`, or a variant of it, as one weight moves; by default on the first lists."""
        return sweep(self.experiment, recommender or self.experiment.recommenders[0], weight, explainer)

    def reranking(self, recommender: str | None = None, jobs: int | None = None) -> pd.DataFrame:
        """Accuracy and every explanation metric as the re-ranking weight moves; by default on the first lists."""
        return reranking_curves(self.experiment, recommender or self.experiment.recommenders[0], jobs)

    def table(self, metrics: Metrics = None) -> Table:
        """The results table, or without explainers, the accuracy table. With `by`, the table of the groups."""
        experiment = self.experiment
        if by := experiment.spec.by:
            asked = experiment.recommenders, experiment.grouped(metrics)
            return group_table(self, by, groups.by_group(self, by, *asked), *asked)
        if not self.experiment.explainers:
            return tables.accuracy_table(self)
        return tables.results_table(self, self.experiment.shown(metrics))

    def latex(self, metrics: Metrics = None) -> str:
        """The results table as a LaTeX `tabular`, which needs only `booktabs`."""
        return self.table(metrics).latex()

    def chart(self, metric: str = PAPER_METRICS[0]) -> go.Figure:
        """A Plotly bar chart of one metric, with 95% confidence intervals."""
        from kgx.experiments.sections import bars  # Plotly is slow to import

        return bars(self, *self.experiment.shown(metric)).figure

    def figures(self, metrics: Metrics = None) -> Figures:
        """Every chart of the results by name, to save as PDF or SVG."""
        from kgx.experiments.figure_sets import of_experiment

        return of_experiment(self, self.experiment.shown(metrics))

    def report(self, file: str | Path, metrics: Metrics = None) -> None:
        """Write the tables, charts, tests and settings to one HTML file that needs nothing else."""
        from kgx.experiments.report import report_html

        page = report_html(self, self.experiment.shown(metrics), self.to_frame())
        write_file(Path(file), page.encode())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
