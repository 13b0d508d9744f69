"""Paired tests over users, between every two explainers or every two recommenders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple
from weakref import ref

import pandas as pd

from kgx import progress
from kgx.experiments.grid import Cell, Grid
from kgx.metrics.statistics import ALPHA, CONFIDENCE, Interval, Wilcoxon, bootstrap_interval, holm, wilcoxon

_NAMES = ["recommender", "metric", "first", "second"]
COLUMNS = [*_NAMES, "users", "difference", "low", "high", "effect", "p", "p_holm"]

OWN_LISTS = "(not re-ranked)"  # in place of an explainer's name

METHOD = (
    "Two-sided Wilcoxon signed-rank tests, paired by user. Holm's correction covers all pairs of explainers for "
    "one recommender and metric. The effect is the rank-biserial correlation, from −1 to 1. Intervals are "
    f"{CONFIDENCE:.0%} percentile bootstraps over users, and are not corrected."
)


class Test(NamedTuple):
    first: str
    second: str
    result: Wilcoxon
    p_holm: float


def family(cells: Mapping[str, Cell], metric: str) -> list[Test]:
    """The tests of every pair of these cells, corrected together. The higher mean comes first."""
    ranked = sorted(_defined(cells, metric), key=lambda name: -cells[name].summaries[metric].mean)
    pairs = list(combinations(ranked, 2))
    results = [_wilcoxon(cells[first], cells[second], metric) for first, second in pairs]
    adjusted = holm([result.p for result in results]).tolist()
    return [Test(*pair, result, p) for pair, result, p in zip(pairs, results, adjusted, strict=True)]


def clear_leader(cells: Mapping[str, Cell], metric: str) -> str | None:
    """The cell with the highest mean, if every test against it is significant and in its favour."""
    tests = family(cells, metric)
    own = [test for test in tests if test.first == tests[0].first]
    return (
        own[0].first if own and all(test.p_holm < ALPHA and test.result.effect > 0 for test in own) else None
    )


def contradicted(cells: Mapping[str, Cell], metric: str) -> set[str]:
    """The cells whose mean is above another's while the test favours that other, as outliers can cause."""
    return {test.first for test in family(cells, metric) if test.result.effect < 0}


def tests_frame(grid: Grid, recommenders: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """The tests between explainers. `difference` is the mean of first − second, between `low` and `high`."""
    families = [(name, metric) for name in recommenders for metric in metrics]
    rows = []
    for done, (recommender, metric) in enumerate(families):
        progress.report("Testing differences", done / len(families))
        rows += [(recommender, *row) for row in _rows(grid.row(recommender), metric)]
    return pd.DataFrame(rows, columns=COLUMNS)


def accuracy_tests_frame(grid: Grid) -> pd.DataFrame:
    """The tests between recommenders, whose names are in `first` and `second`.

    If lists are re-ranked, also those between each recommender's own lists and each explainer's.
    """
    cells = {name: cell for (name, explainer), cell in grid.cells.items() if not explainer}
    metrics = dict.fromkeys(metric for cell in cells.values() for metric in cell.values)
    families = {"": cells}
    if grid.experiment.is_reranked:
        families |= {name: {OWN_LISTS: cell, **grid.row(name)} for name, cell in cells.items()}
    rows = [
        (name, *row) for name, own in families.items() for metric in metrics for row in _rows(own, metric)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _rows(cells: Mapping[str, Cell], metric: str) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for first, second, test, p_holm in family(cells, metric):
        interval = _difference(cells[first], cells[second], metric)
        rows.append((metric, first, second, test.pairs, *interval, test.effect, test.p, p_holm))
    return rows


def _defined(cells: Mapping[str, Cell], metric: str) -> list[str]:
    return [name for name, cell in cells.items() if metric in cell.values and cell.summaries[metric].users]


def _wilcoxon(first: Cell, second: Cell, metric: str) -> Wilcoxon:
    name = ("wilcoxon", ref(second), metric)  # weak, or one cell would keep the other in memory
    return first.statistic(name, lambda: wilcoxon(first.of(metric), second.of(metric)))


def _difference(first: Cell, second: Cell, metric: str) -> Interval:
    name = ("difference", ref(second), metric)
    return first.statistic(name, lambda: bootstrap_interval(first.of(metric) - second.of(metric)))
