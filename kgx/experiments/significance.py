"""Is the difference real? Paired tests over users, between every two cells of a row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from kgx import progress
from kgx.experiments.departures import as_note
from kgx.experiments.grid import Cell, Grid
from kgx.figures.markup import render
from kgx.io.tables.writing import latex_text
from kgx.metrics.statistics import ALPHA, CONFIDENCE, Interval, Wilcoxon, bootstrap_interval, holm, wilcoxon

COLUMNS = [
    "recommender",
    "metric",
    "first",
    "second",
    "users",
    "difference",
    "low",
    "high",
    "effect",
    "p",
    "p_holm",
]

METHOD = (
    "Two-sided Wilcoxon signed-rank tests, paired by user. Holm's correction covers all pairs of explainers for "
    "one recommender and metric. The effect is the rank-biserial correlation, from −1 to 1. Intervals are "
    f"{CONFIDENCE:.0%} percentile bootstraps over users, and are not corrected."
)
AGAINST_MEAN = "Where the effect is negative, the first has the higher mean, but the test favours the second."


class Test(NamedTuple):
    first: str
    second: str
    result: Wilcoxon
    p_holm: float


def family(cells: Mapping[str, Cell], metric: str) -> list[Test]:
    """Every pair of these cells, the one with the higher mean first."""
    ranked = sorted(_defined(cells, metric), key=lambda name: -cells[name].summaries[metric].mean)
    pairs = list(combinations(ranked, 2))
    results = [_wilcoxon(cells[first], cells[second], metric) for first, second in pairs]
    adjusted = holm([result.p for result in results]).tolist()
    return [Test(*pair, result, p) for pair, result, p in zip(pairs, results, adjusted, strict=True)]


def clear_leader(cells: Mapping[str, Cell], metric: str) -> str | None:
    """The one with the highest mean, if every test against it is significant and in its favour."""
    tests = family(cells, metric)
    own = [test for test in tests if test.first == tests[0].first]
    return (
        own[0].first if own and all(test.p_holm < ALPHA and test.result.effect > 0 for test in own) else None
    )


def contradicted(cells: Mapping[str, Cell], metric: str) -> set[str]:
    """Those with a higher mean than another that the test's ranks favour, as outliers can bring about."""
    return {test.first for test in family(cells, metric) if test.result.effect < 0}


def tests_frame(grid: Grid, recommenders: Sequence[str], metrics: Sequence[str]) -> pd.DataFrame:
    """Between explainers. `difference` is the mean of first − second, between `low` and `high`."""
    families = [(name, metric) for name in recommenders for metric in metrics]
    rows = []
    for done, (recommender, metric) in enumerate(families):
        progress.report("Testing differences", done / len(families))
        rows += [(recommender, *row) for row in _rows(grid.row(recommender), metric)]
    return pd.DataFrame(rows, columns=COLUMNS)


def accuracy_tests_frame(grid: Grid) -> pd.DataFrame:
    """Between recommenders, whose names are in `first` and `second`."""
    cells = {name: cell for (name, explainer), cell in grid.cells.items() if not explainer}
    metrics = dict.fromkeys(metric for cell in cells.values() for metric in cell.values)
    return pd.DataFrame([("", *row) for metric in metrics for row in _rows(cells, metric)], columns=COLUMNS)


def p_text(p: float) -> str:
    return "n/a" if p != p else "< 0.001" if p < 0.001 else f"{p:.3f}"


def printable(tests: pd.DataFrame) -> pd.DataFrame:
    """With p-values as papers print them, where rounding would give 0.0000."""
    return tests.assign(p=tests["p"].map(p_text), p_holm=tests["p_holm"].map(p_text))


def tests_latex(grid: Grid, tests: pd.DataFrame) -> str:
    """The tests as a LaTeX table, under the names on the screen and with its notes."""
    metrics = list(dict.fromkeys(tests["metric"]))
    named = {column: tests[column].map(grid.title) for column in ("recommender", "first", "second")}
    shown = printable(tests).assign(
        **named, metric=[grid.describe(metric).title for metric in tests["metric"]]
    )
    notes = [
        METHOD,
        *[AGAINST_MEAN] * any(_goes_against_mean(tests)),
        *grid.notes(),
        *as_note(grid.departures(metrics)),
    ]
    return latex_text(shown, notes)


def _goes_against_mean(tests: pd.DataFrame) -> pd.Series[bool]:
    return tests["effect"] < 0


def tests_html(grid: Grid, tests: pd.DataFrame) -> Markup:
    marks = {"significant": tests["p_holm"] < ALPHA, "against_mean": _goes_against_mean(tests)}
    rows = printable(tests).assign(**marks).to_dict("records")
    return render(
        "report_tests.html", tests=rows, title=grid.title, describe=grid.describe, remark=AGAINST_MEAN
    )


def _rows(cells: Mapping[str, Cell], metric: str) -> list[tuple[object, ...]]:
    return [
        (
            metric,
            first,
            second,
            test.pairs,
            *_difference(cells[first], cells[second], metric),
            test.effect,
            test.p,
            p,
        )
        for first, second, test, p in family(cells, metric)
    ]


def _defined(cells: Mapping[str, Cell], metric: str) -> list[str]:
    return [name for name, cell in cells.items() if metric in cell.values and cell.summaries[metric].users]


@lru_cache(maxsize=2048)
def _wilcoxon(first: Cell, second: Cell, metric: str) -> Wilcoxon:
    return wilcoxon(first.of(metric), second.of(metric))


@lru_cache(maxsize=2048)
def _difference(first: Cell, second: Cell, metric: str) -> Interval:
    return bootstrap_interval(first.of(metric) - second.of(metric))
