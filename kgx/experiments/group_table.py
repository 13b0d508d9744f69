"""The table of metrics by groups of users."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from kgx.core.groups import heading_of
from kgx.experiments import groups
from kgx.experiments.grid import Grid
from kgx.experiments.significance import OWN_LISTS
from kgx.experiments.tables import MEAN, RECOMMENDER, USERS, annotated
from kgx.figures.table import Column, Entry, Table, significance_columns
from kgx.metrics.statistics import ALPHA, CONFIDENCE

_AGAINST_MEAN = " † The test goes by ranks, and the interval of the gap in means does not bear it out."


def group_table(
    grid: Grid, column: str, frame: pd.DataFrame, recommenders: Sequence[str], metrics: Sequence[str]
) -> Table:
    """The rows that `groups.by_group` gave for these recommenders and metrics."""
    records: list[Any] = list(frame.itertuples())
    # What is the same in every row is said once, in the legend.
    kept = [len(recommenders) > 1, len(metrics) > 1, any(frame["explainer"]), True]
    labels = [
        RECOMMENDER,
        Column("Metric"),
        Column("Explainer"),
        Column(heading_of(column)),
    ]
    own = OWN_LISTS if grid.experiment.is_reranked else ""
    rows: list[list[Any]] = []
    for row in records:
        names = [
            grid.title(row.recommender),
            grid.describe(row.metric).title,
            grid.title(row.explainer) or own,
            row.group,
        ]
        is_significant = row.p_holm < ALPHA
        is_borne_out = row.gap_low > 0 if row.effect > 0 else row.gap_high < 0
        rows.append(
            [
                *(name for name, is_kept in zip(names, kept, strict=True) if is_kept),
                Entry(row.mean, low=row.low, high=row.high),
                Entry(row.gap, low=row.gap_low, high=row.gap_high),
                Entry(row.effect, sign="†" * (is_significant and not is_borne_out)),
                row.p,
                Entry(row.p_holm, mark="significant" if is_significant else ""),
                row.users,
            ]
        )
    of_tests = significance_columns(MEAN)[-3:]
    columns = [one for one, is_kept in zip(labels, kept, strict=True) if is_kept]
    what = ", ".join(grid.describe(metric).title for metric in metrics)
    lists = f" on {grid.title(recommenders[0])}'s lists" * (not kept[0])
    legend = f"{what}{lists}, by {column}. Each mean and gap has its {CONFIDENCE:.0%} interval."
    legend += f" A bold p is significant at {ALPHA}."
    legend += _AGAINST_MEAN * any(row[-4].sign for row in rows)
    found = Table(
        "groups" if len(metrics) > 1 else f"groups-{metrics[0]}",
        [*columns, Column("Mean", MEAN), Column("Gap", f"z{MEAN}"), *of_tests, USERS],
        rows,
        len(columns) - 1,
        legend,
        notes=[*groups.group_notes(grid, column, frame), groups.METHOD],
    )
    return annotated(grid, found, metrics, explainers=any(frame["explainer"]))
