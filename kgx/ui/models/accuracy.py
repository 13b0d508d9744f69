"""The Models page's charts and tables for recommenders."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from kgx.errors import Message, failure_text
from kgx.experiments import bganr, model_charts, tables
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Grid
from kgx.figures.table import Column, Entry, Table
from kgx.metrics import describe
from kgx.recommenders.networks.settings import CURVE_K
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.ui import background, text, url, widgets
from kgx.workspace import Workspace

_METRICS = ("recall@20", "ndcg@20", "precision@5", "ndcg@5", "recall_micro@20", "catalog_coverage@20")
_METHOD = (
    "The whole catalogue is ranked, less each user's history. Intervals are 95% bootstraps over users. "
    "Pooled Recall and Catalogue are not means over users, and have none."
)
_ENDINGS = {
    "patience": "no more gain",
    "epochs": "last epoch",
    "time_budget": "time budget",
    "sample_limit": "sample limit",
}


def refusal(workspace: Workspace, name: str, error: BaseException) -> str:
    """The error, with the recommender's name if it does not give that itself."""
    return (
        failure_text(error)
        if workspace.components.title(name) in failure_text(error)
        else Message(f"{workspace.components.title(name)}: ", failure_text(error))
    )


def _measure_all(workspace: Workspace, names: Sequence[str]) -> tuple[Grid, dict[str, Record], str]:
    """The results, how each recommender that has some was trained, and what they say of BGANR."""
    grid = Grid.run(Experiment(workspace.spec.changed(recommenders=list(names), explainers=[])), jobs=1)
    training, verdict = {}, ""
    for (name, _), cell in grid.cells.items():
        training[name] = cache.remember(
            "results", ("training", cell), partial(model_charts.training_of, workspace.pipeline, name)
        )
        for metric in grid.experiment.accuracy_metrics(_METRICS):
            cell.interval(metric)  # here, so that the page does not wait for the bootstraps
    rivals = [grid.cells.get((name, "")) for name in ("kgat", "bganr")]
    if all(cell and cell.summaries["recall@20"].users for cell in rivals):
        verdict = cache.remember(
            "results", ("verdict", *rivals), bganr.Contest(grid, "kgat", "bganr").verdict
        )
    return grid, training, verdict


def show(workspace: Workspace, names: Sequence[str]) -> None:
    key = background.key_of(workspace, "standings", names)
    grid, training, verdict = background.wait(key, lambda: _measure_all(workspace, names))
    for problem in grid.failure_notes():
        text.notice(problem, "error")
    if not training:
        return
    metrics = grid.experiment.accuracy_metrics(_METRICS)
    if tables.user_count(grid, list(grid.cells), metrics) is None:
        text.notice("No user with a list has test items, so accuracy can't be measured.", "warning")
    metric = url.one_of(
        st.segmented_control,
        "Metric",
        "accuracy",
        metrics,
        # A file's lists often end at rank 10, and the chart should open on a metric that they have.
        max(metrics, key=lambda name: sum(bool(cell.summaries[name].users) for cell in grid.cells.values())),
        format_func=lambda name: grid.describe(name).title,
        required=True,
        label_visibility="collapsed",
    )
    ranked = {name: training[name] for name in model_charts.ranked(grid, training, metric)}
    left, right = st.columns([3, 2])
    with left:
        widgets.chart(model_charts.accuracy(grid, training, metric), "accuracy")
    with right:
        widgets.chart(model_charts.training_time(grid, ranked), "training-time")
    table = _accuracy_table(grid, list(ranked))
    text.caption(" ".join(table.notes))
    if verdict:
        text.notice(verdict)
    _curves(grid, {name: learnt for name, learnt in training.items() if learnt["curve"]})
    text.heading("Accuracy")
    widgets.table(table, said=table.notes)
    if any(learnt["curve"] for learnt in training.values()):
        text.heading("Training")
        widgets.table(_training_table(grid, ranked))


def _curves(grid: Grid, training: Mapping[str, Record]) -> None:
    text.heading("Learning curves", "How soon does each model get there?")
    if not training:
        text.caption("Add a recommender that trains in epochs, such as BPR or KGAT, to see its curve.")
        return
    titles = {name: grid.describe(f"{name}@{CURVE_K}").title for name in model_charts.CURVES}
    for column, name in zip(st.columns(2), titles, strict=True):
        with column:
            widgets.chart(model_charts.learning_curves(grid, training, name), f"{name}-by-epoch")
    legend = "Validation data is a part of the training data, so these values are not those of the test."
    text.caption(
        f"{legend} A ring marks the epoch that was kept. NFM, KGAT and BGANR start from BPR's vectors by default, "
        "and PGPR from its embedding. For PGPR and PEARLM only the items that a path reaches count."
    )
    columns = [Column(title, ".4f") for title in (describe("loss").title, *titles.values())]
    rows = [
        [grid.title(name), *map(point.get, ("epoch", "loss", *titles))]
        for name, learnt in training.items()
        for point in learnt["curve"]
    ]
    widgets.downloads(
        Table("learning-curves", [tables.RECOMMENDER, Column("Epoch", ","), *columns], rows, 1, legend)
    )


def _accuracy_table(grid: Grid, names: Sequence[str]) -> Table:
    rows, metrics = [], grid.experiment.accuracy_metrics(_METRICS)
    for name in names:
        intervals = map(grid.cells[name, ""].interval, metrics)
        entries = [Entry(mean, low=low, high=high) for mean, low, high in intervals]
        rows.append([grid.title(name), *entries, tables.user_count(grid, [(name, "")], metrics)])
    columns = [tables.RECOMMENDER, *(tables.metric_column(grid, metric) for metric in metrics), tables.USERS]
    return tables.annotated(grid, Table("recommenders", columns, rows, notes=[_METHOD]), explainers=False)


def _training_table(grid: Grid, training: Mapping[str, Record]) -> Table:
    rows = [
        [grid.title(name), learnt["fit_seconds"], learnt["best_epoch"], _ENDINGS.get(learnt["stopped"])]
        for name, learnt in training.items()
        if learnt["fit_seconds"]
    ]
    columns = [Column("Seconds to train", ".1f"), Column("Best epoch", ","), Column("Stopped by")]
    return Table("training", [tables.RECOMMENDER, *columns], rows)
