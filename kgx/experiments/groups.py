"""Any metric by groups of users: each group's mean, and its gap to everyone else."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from kgx import progress
from kgx.core.groups import MISSING, Groups, groups_of
from kgx.core.measurements import summarise
from kgx.experiments.experiment import Pair
from kgx.experiments.grid import Cell, Grid
from kgx.metrics.statistics import CONFIDENCE, SMALLEST_GROUP, Gap, gaps, holm
from kgx.pipeline.measuring import Accuracy
from kgx.storage.fingerprint import fingerprint

COLUMNS = ["recommender", "explainer", "metric", "group", *Gap._fields, "p_holm"]

METHOD = (
    "A gap is the group's mean less that of all users in the other groups. Tests are two-sided Mann–Whitney, "
    "and Holm's correction covers all groups and explainers for one recommender and metric. The effect is the "
    f"rank-biserial correlation, from −1 to 1. Intervals are {CONFIDENCE:.0%} percentile bootstraps over users, "
    "and are not corrected. Groups may differ in other ways too, so a gap does not show its cause."
)


def by_group(grid: Grid, column: str, recommenders: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each group and metric, in each finished cell that has the metric."""
    groups, rows = groups_of(grid.dataset, column), []
    families = [(recommender, metric) for recommender in recommenders for metric in metrics]
    for done, (recommender, metric) in enumerate(families):
        progress.report("Comparing groups", done / len(families))
        found = {
            pair: _gaps(grid, pair, metric, groups)
            for pair, cell in grid.cells.items()
            if pair[0] == recommender and metric in cell.summaries
        }
        corrected = _corrected(found)
        rows += [
            (*pair, metric, label, *gap, corrected.get((pair, label), math.nan))
            for pair, own in found.items()
            for label, gap in own.items()
        ]
    return pd.DataFrame(rows, columns=COLUMNS)


def group_notes(grid: Grid, column: str, frame: pd.DataFrame) -> list[str]:
    """How the groups of `by_group` were made, and why some of its figures are missing."""
    groups, compared = groups_of(grid.dataset, column), frame[frame["group"] != MISSING]
    notes = {
        groups.note: True,
        f"Users with no {column} are shown, and take no part in the gaps.": MISSING in groups.members,
        f"Intervals and tests need {SMALLEST_GROUP} users in the group, and as many outside it.": (
            compared["gap"].notna() & compared["p"].isna()
        ).any(),
        "A metric that is not a mean over users has no gap or test, and catalogue coverage grows with a group's "
        "size.": frame["metric"].str.startswith(("recall_micro@", "catalog_coverage@")).any(),
    }
    return [note for note, applies in notes.items() if note and applies]


def _gaps(grid: Grid, pair: Pair, metric: str, groups: Groups) -> dict[str, Gap]:
    if metric not in (cell := grid.cells[pair]).values:
        return _pooled(grid, pair, metric, groups)
    name = ("gaps", metric, fingerprint(list(groups.members), *groups.members.values()))
    return cell.statistic(name, lambda: _of_means(cell, metric, groups))


def _of_means(cell: Cell, metric: str, groups: Groups) -> dict[str, Gap]:
    values = {label: cell.of(metric)[users] for label, users in groups.members.items()}
    apart = {MISSING: gaps([values.pop(MISSING)])[0]} if MISSING in values else {}
    return dict(zip(values, gaps(list(values.values())), strict=True)) | apart


def _pooled(grid: Grid, pair: Pair, metric: str, groups: Groups) -> dict[str, Gap]:
    """An accuracy metric that is not a mean over users, taken again on each group's lists."""
    cutoff, found = int(metric.partition("@")[2]), {}
    stages = [stage for repeat in grid.experiment.stages[pair] for stage in repeat]
    for label, users in groups.members.items():
        repeats = [one.among(users) for one in stages if isinstance(one, Accuracy) and one.k == cutoff]
        mean = summarise(np.array([one.overall[metric] for one in repeats])).mean
        found[label] = Gap(mean, users=len(np.unique(np.concatenate([one.users for one in repeats]))))
    return found


def _corrected(found: dict[Pair, dict[str, Gap]]) -> dict[tuple[Pair, str], float]:
    """Holm's p of each group. Where there are two groups, each one's test is the other's, and counts once."""
    tests: dict[tuple[Pair, str], tuple[Pair, str]] = {}
    for pair, own in found.items():
        labels = [label for label, gap in own.items() if not math.isnan(gap.gap)]
        tests |= {(pair, label): (pair, labels[0] if len(labels) == 2 else label) for label in labels}
    distinct = list(dict.fromkeys(tests.values()))
    adjusted = dict(
        zip(distinct, holm([found[pair][label].p for pair, label in distinct]).tolist(), strict=True)
    )
    return {key: adjusted[test] for key, test in tests.items()}
