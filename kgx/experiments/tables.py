"""An experiment's tables, as papers print them: mean ± deviation, the highest bold and the lowest underlined."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from kgx.experiments import paper, significance
from kgx.experiments.experiment import Pair
from kgx.experiments.grid import Grid
from kgx.explainers import PAPER_EXPLAINERS
from kgx.figures.table import Column, Entry, Table, significance_columns, significance_entries
from kgx.figures.theme import colour_of
from kgx.metrics.statistics import ALPHA

MEAN = ".3f"  # the format of a metric's value
RECOMMENDER, USERS = Column("Recommender"), Column("Users", ",", is_quiet=True)

_LEGEND = "Mean ± standard deviation over users."
_MARKS = (
    " Bold is the highest and underlined the lowest. "
    f"* leads each of the others (Wilcoxon, Holm's p < {ALPHA})."
)
_DAGGER = " † has the highest mean, but the paired test, which goes by ranks, favours another."
_AGAINST_MEAN = " † The first has the higher mean, but the test favours the second."


def annotated(grid: Grid, table: Table, metrics: Sequence[str] = (), explainers: bool = True) -> Table:
    """The table with all that must go with this run's figures, for these metrics."""
    return replace(
        table,
        name=grid.file_stem(table.name),
        warnings=(warnings := [*grid.warnings(), *grid.reranking_note(), *table.warnings]),
        notes=[note for note in (*table.notes, *grid.notes(explainers)) if note not in warnings],
        definitions=[grid.describe(metric) for metric in metrics],
        departures=grid.departures(metrics, explainers),
    )


def metric_column(grid: Grid, metric: str) -> Column:
    title, definition = grid.describe(metric)
    return Column(title, MEAN, definition)


def explainer_columns(grid: Grid, names: Sequence[str]) -> list[Column]:
    return [Column(grid.title(name), MEAN, colour=colour_of(name)) for name in names]


def mean_entry(grid: Grid, pair: Pair, metric: str) -> Entry:
    """A cell's mean and deviation, or why it has none."""
    if (cell := grid.cells.get(pair)) and metric in cell.summaries:
        return Entry(*cell.summaries[metric][:2])
    return Entry(
        state="failed" if pair in grid.failures else "unfinished" if grid.is_pending(pair) else "done"
    )


def user_count(grid: Grid, pairs: Sequence[Pair], metrics: Sequence[str]) -> int | str | None:
    """How many users these cells' means are over: a range if that varies, and None if nobody."""
    summaries = [grid.cells[pair].summaries for pair in pairs if pair in grid.cells]
    counts = {found[m].users for found in summaries for m in metrics if m in found} - {0}
    return f"{min(counts):,}–{max(counts):,}" if len(counts) > 1 else min(counts, default=None)


def results_table(grid: Grid, metrics: Sequence[str]) -> Table:
    """Recommenders and metrics down the side, explainers across the top."""
    explainers = grid.experiment.explainers
    rows = [
        [*_labels(grid, recommender, metric), *_explainers_row(grid, recommender, explainers, metric)]
        for recommender in grid.experiment.recommenders
        for metric in metrics
    ]
    columns = [RECOMMENDER, Column("Metric"), *explainer_columns(grid, explainers), USERS]
    return annotated(grid, Table("explanation-quality", columns, rows, 1, _legend(rows)), metrics)


def accuracy_table(grid: Grid) -> Table:
    """Recommenders down the side, each above any re-ranked lists of its own, and accuracy across the top."""
    pairs = {str(pair): pair for pair in grid.experiment.stages if grid.experiment.is_reranked or not pair[1]}
    metrics = grid.experiment.accuracy_metrics()
    by_metric = [_compared(grid, pairs, metric) for metric in metrics]
    rows = [
        [_lists_title(grid, pair), *entries, user_count(grid, [pair], metrics)]
        for pair, *entries in zip(pairs.values(), *by_metric, strict=True)
    ]
    columns = [RECOMMENDER, *(metric_column(grid, metric) for metric in metrics), USERS]
    return annotated(grid, Table("accuracy", columns, rows, legend=_legend(rows)), explainers=False)


def paper_table(grid: Grid, table: str) -> Table:
    """Each of our rows above the published one, for the chosen algorithms that the paper has too."""
    experiment, printed, rows = grid.experiment, paper.published(table), []
    explainers = [name for name in experiment.explainers if name in PAPER_EXPLAINERS]
    known = {recommender for recommender, _, _ in printed}
    for recommender in (name for name in experiment.recommenders if name in known and explainers):
        for metric in paper.PUBLISHED_METRICS:
            labels = _labels(grid, recommender, metric)
            theirs = _marked([Entry(*printed[recommender, explainer, metric]) for explainer in explainers])
            rows.append([*labels, "here", *_explainers_row(grid, recommender, explainers, metric)])
            rows.append([*labels, "paper", *theirs, None])
    columns = [RECOMMENDER, Column("Metric"), Column("Source"), *explainer_columns(grid, explainers), USERS]
    legend = f"{_legend(rows)} The paper's rows are from {paper.TABLES[table]}, of {paper.CREDIT}."
    caveats = paper.caveats(experiment.pipeline, experiment.k, table)
    return annotated(grid, Table("against-paper", columns, rows, 2, legend, caveats), paper.PUBLISHED_METRICS)


def significance_table(grid: Grid, recommender: str, tests: pd.DataFrame) -> Table:
    """One recommender's rows of `significance.tests_frame`."""
    metrics = list(dict.fromkeys(tests["metric"]))
    several = int(len(metrics) > 1)
    records: list[Any] = list(tests.itertuples())
    rows = [
        [
            *[grid.describe(test.metric).title] * several,
            f"{grid.title(test.first)} − {grid.title(test.second)}",
            *significance_entries(test, "†" * (test.effect < 0)),
            test.users,
        ]
        for test in records
    ]
    columns = [*[Column("Metric")] * several, Column("Pair"), *significance_columns(MEAN), USERS]
    titles = ", ".join(grid.describe(metric).title for metric in metrics)
    legend = f"{titles} on {grid.title(recommender)}'s lists. A bold p is significant at {ALPHA}."
    legend += _AGAINST_MEAN * any(tests["effect"] < 0)
    table = Table("significance", columns, rows, several, legend, notes=[significance.METHOD])
    return annotated(grid, table, metrics)


def _lists_title(grid: Grid, pair: Pair) -> str:
    return ", re-ranked for ".join(map(grid.title, filter(None, pair)))


def _labels(grid: Grid, recommender: str, metric: str) -> list[Any]:
    title, definition = grid.describe(metric)
    return [grid.title(recommender), Entry(title, hint=definition)]


def _explainers_row(grid: Grid, recommender: str, explainers: Sequence[str], metric: str) -> list[Any]:
    pairs = {explainer: (recommender, explainer) for explainer in explainers}
    return [*_compared(grid, pairs, metric), user_count(grid, list(pairs.values()), [metric])]


def _legend(rows: Sequence[Sequence[Any]]) -> str:
    marked = [one for row in rows for one in row if isinstance(one, Entry) and one.mark]
    return _LEGEND + _MARKS * bool(marked) + _DAGGER * any(one.sign == "†" for one in marked)


def _compared(grid: Grid, pairs: dict[str, Pair], metric: str) -> list[Entry]:
    """These cells' entries, with their marks and what the paired tests say of the highest."""
    entries = [mean_entry(grid, pair, metric) for pair in pairs.values()]
    entries = entries if metric.endswith("_random") else _marked(entries)  # a baseline has no winner
    if not any(entry.mark for entry in entries):
        return entries
    cells = {name: grid.cells[pair] for name, pair in pairs.items() if pair in grid.cells}
    leader, doubted = significance.clear_leader(cells, metric), significance.contradicted(cells, metric)
    return [
        replace(
            entry, sign="*" if name == leader else "†" if entry.mark == "highest" and name in doubted else ""
        )
        for name, entry in zip(pairs, entries, strict=True)
    ]


def _marked(entries: list[Entry]) -> list[Entry]:
    """Marks wait for the last entry, and go by the digits shown, so that what looks like a tie is one."""
    shown = [float(format(entry.value, MEAN)) for entry in entries]
    defined = {value for value in shown if not math.isnan(value)}
    if len(defined) < 2 or any(entry.state == "unfinished" for entry in entries):
        return entries
    return [
        replace(entry, mark="highest" if value == max(defined) else "lowest" if value == min(defined) else "")
        for entry, value in zip(entries, shown, strict=True)
    ]
