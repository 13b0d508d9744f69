"""The Models page's charts and tables for recommenders."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from kgx.errors import Cancelled, failure_text
from kgx.experiments import bganr
from kgx.experiments.departures import as_note, departures
from kgx.figures.theme import colour_of
from kgx.figures.training import Standing, accuracy_chart, curve_chart, time_chart
from kgx.metrics import describe
from kgx.metrics.statistics import Interval, bootstrap_interval
from kgx.recommenders.accuracy import CUTOFFS
from kgx.recommenders.networks.settings import CURVE_K
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.ui import background, text, url, widgets
from kgx.workspace import Workspace

_METRICS = {
    name: describe(name).title
    for name in ("recall@20", "ndcg@20", "precision@5", "ndcg@5", "recall_micro@20", "catalog_coverage@20")
}
_ENDINGS = {"patience": "no more gain", "epochs": "last epoch", "time_budget": "time budget"}


def refusal(workspace: Workspace, name: str, error: Exception) -> str:
    """The error, with the recommender's name if it does not give that itself."""
    return (
        failure_text(error)
        if workspace.components.title(name) in failure_text(error)
        else f"{workspace.components.title(name)}: {failure_text(error)}"
    )


def measure(workspace: Workspace, name: str) -> Standing:
    """Trains the recommender if need be."""

    def build() -> Standing:
        results = [workspace.accuracy(name, k) for k in CUTOFFS]
        intervals = {
            m: Interval(mean, math.nan, math.nan) for one in results for m, mean in one.overall.items()
        }
        per_user = {m: values for one in results for m, values in one.values.items() if m in _METRICS}
        intervals |= {metric: bootstrap_interval(values) for metric, values in per_user.items()}
        learnt = workspace.recommender(name).learnt
        training: Record = {
            key: learnt[key]
            for key in ("fit_seconds", "curve", "best_epoch", "stopped")
            if learnt.get(key) is not None
        }
        return Standing(name, workspace.components.title(name), len(results[0].users), intervals, training)

    return cache.remember("results", (name, workspace.pipeline.measured_lists(name).key), build)


def _measure_all(workspace: Workspace, names: Sequence[str]) -> tuple[list[Standing], list[str], str]:
    """The standings, the problems of those that have none, and what the results say of BGANR."""
    standings, problems, verdict = [], [], ""
    for name in names:
        try:
            standings.append(measure(workspace, name))
        except Cancelled:
            raise
        except Exception as error:  # a plug-in that fails costs only its own row
            problems.append(refusal(workspace, name, error))
    if {"kgat", "bganr"} <= {standing.name for standing in standings if standing.users}:
        key = (
            "verdict",
            workspace.pipeline.measured_lists("kgat").key,
            workspace.pipeline.measured_lists("bganr").key,
        )
        verdict = cache.remember("results", key, lambda: bganr.compare(workspace, models=()).verdict())
    return standings, problems, verdict


def show(workspace: Workspace, names: Sequence[str]) -> None:
    key = background.key_of(workspace, "standings", names)
    standings, problems, verdict = background.wait(key, lambda: _measure_all(workspace, names))
    for problem in problems:
        text.notice(problem, "error")
    if not standings:
        return
    if not any(standing.users for standing in standings):
        text.notice("No user with a list has test items, so accuracy can't be measured.", "warning")
    metric = url.one_of(
        st.segmented_control,
        "Metric",
        "accuracy",
        list(_METRICS),
        format_func=_METRICS.get,
        required=True,
        label_visibility="collapsed",
    )
    ranked = sorted(standings, key=lambda standing: -np.nan_to_num(standing.accuracy[metric].mean))
    left, right = st.columns([3, 2])
    with left:
        widgets.chart(accuracy_chart(ranked, metric, f"{_METRICS[metric]} on test data"), "accuracy")
    with right:
        widgets.chart(time_chart(ranked), "training-time")
    text.caption(
        "The whole catalogue is ranked, less each user's history. Lines are 95% intervals over users. "
        "Pooled Recall (all hits over all test items) and coverage are not means over users, and have none. "
        + workspace.pipeline.sample_note()
    )
    for standing in standings:
        for note in (
            workspace.recommend(standing.name).lists.notes
            if workspace.components[standing.name].is_file
            else ()
        ):
            text.caption(note)
    if verdict:
        text.notice(verdict)
    _curves([standing for standing in standings if standing.training.get("curve")])
    _table(
        ranked,
        workspace.pipeline.sample_note(),
        departures(workspace.pipeline, [one.name for one in standings]),
    )


def _curves(standings: Sequence[Standing]) -> None:
    text.heading("Learning curves", "How soon does each model get there?")
    if not standings:
        text.caption("Add a recommender that trains in epochs, such as BPR or KGAT, to see its curve.")
        return
    for column, measured, title in zip(st.columns(2), ("recall", "ndcg"), ("Recall", "NDCG"), strict=True):
        with column:
            runs = [(one.title, colour_of(one.name), one.training) for one in standings]
            figure = curve_chart(runs, measured, f"{title}@{CURVE_K} on validation data")
            widgets.chart(figure, f"{measured}-by-epoch")
    text.caption(
        "Validation data is a part of the training data, so these values are not those of the test above. "
        "A ring marks the epoch that was kept. NFM, KGAT and BGANR start from BPR's vectors by default."
    )
    points = [{"recommender": one.name, **point} for one in standings for point in one.training["curve"]]
    widgets.downloads(pd.DataFrame(points), "learning-curves")


def _table(standings: Sequence[Standing], sample: str, departed: Sequence[str]) -> None:
    text.heading("All figures")
    rows = [
        {
            "Recommender": standing.title,
            **{title: _interval_text(standing.accuracy[metric]) for metric, title in _METRICS.items()},
            "Users": standing.users,
            "Training, s": f"{seconds:.1f}" if (seconds := standing.training.get("fit_seconds")) else "",
            "Best epoch": str(standing.training.get("best_epoch", "")),
            "Stopped by": _ENDINGS.get(standing.training.get("stopped", ""), ""),
        }
        for standing in standings
    ]
    widgets.table(pd.DataFrame(rows), "recommenders", sample, as_note(departed), height="content")
    widgets.departures(departed)


def _interval_text(interval: Interval) -> str:
    if math.isnan(interval.low):
        return "n/a" if math.isnan(interval.mean) else f"{interval.mean:.3f}"
    return f"{interval.mean:.3f} ({interval.low:.3f}–{interval.high:.3f})"
