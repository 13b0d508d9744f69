"""Compare's sections: each one's charts, captions and table. The page and the report only lay them out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from kgx.core.groups import ACTIVITY
from kgx.experiments import breakdowns, paper, tables
from kgx.experiments.experiment import Pair
from kgx.experiments.grid import Grid
from kgx.experiments.group_table import group_table
from kgx.experiments.groups import by_group
from kgx.experiments.sweep import reranking_curves
from kgx.experiments.tables import MEAN, RECOMMENDER, USERS, annotated, metric_column
from kgx.figures import compare, compare_groups, compare_users
from kgx.figures.table import Column, Entry, Table
from kgx.metrics.faithfulness import NECESSITY

Link = Callable[[str], str]  # from a user's id to their URL

_LISTED_USERS = 10
_EXPLAINER, _SHARE = Column("Explainer"), Column("Share", ".1%")
_USER, _HISTORY = Column("User"), Column("History", ",")


class Chart(NamedTuple):
    name: str  # the stem of its file
    figure: go.Figure
    caption: str = ""


@dataclass(frozen=True)
class Section:
    charts: Sequence[Chart]
    table: Table
    shows_table: bool = False  # otherwise the table holds the charts' numbers, and is only a download
    title: str = ""

    @property
    def captions(self) -> list[str]:
        return [chart.caption for chart in self.charts]


def bars(grid: Grid, metric: str) -> Chart:
    title, definition, experiment = grid.credited(metric), grid.describe(metric).definition, grid.experiment
    means = breakdowns.intervals(grid, metric)
    if metric == NECESSITY[0]:
        means["at_random"] = breakdowns.means(grid, NECESSITY[1:])[NECESSITY[1]]
        definition += " The lines are for as many items taken out at random."
    figure = compare.bars(means, experiment.recommenders, experiment.explainers, title, grid.title)
    return _chart(grid, f"bars-{metric}", figure, definition)


def results(grid: Grid, metrics: Sequence[str]) -> Section:
    table = tables.results_table(grid, metrics)
    table = replace(
        table, notes=["The charts' whiskers are 95% bootstrap intervals over users.", *table.notes]
    )
    charted = [name for name in metrics if name != NECESSITY[1] or NECESSITY[0] not in metrics]  # see `bars`
    return Section([bars(grid, metric) for metric in charted], table, True, "Explanation quality")


def accuracy(grid: Grid) -> Section:
    return Section([], tables.accuracy_table(grid), True, "Accuracy of the lists")


def heat_map(grid: Grid, metric: str) -> Section:
    explainers, title = grid.experiment.explainers, grid.credited(metric)
    rows = [
        [grid.title(name), *(tables.mean_entry(grid, (name, explainer), metric) for explainer in explainers)]
        for name in grid.experiment.recommenders
    ]
    table = Table(f"heat-map-{metric}", [RECOMMENDER, *tables.explainer_columns(grid, explainers)], rows)
    chart = _chart(grid, f"heat-map-{metric}", compare.heat_map(table, title))
    return Section([chart], annotated(grid, table, [metric]))


def trade_off(
    grid: Grid, x: str, y: str, curve: pd.DataFrame | None = None, pair: Pair = ("", "")
) -> Section:
    """Every cell on two metrics, and any `curve` that a sweep gave for this recommender and explainer."""
    axes = {metric: grid.credited(metric) for metric in (x, y)}
    means, caption = breakdowns.means(grid, list(axes)), ""
    figure, frame = compare.trade_off(means, axes, grid.title, curve, pair[1]), _titled(grid, means)
    if curve is not None:
        (recommender, explainer), weight = map(grid.title, pair), curve["weight"].iloc[0]
        names = [f"{explainer} ({weight} = {value:g})" for value in curve["value"]]
        points = curve.assign(recommender=recommender, explainer=names)
        frame = pd.concat([frame, points[list(frame.columns)]])
        caption = (
            f"The curve is {explainer} on {recommender}'s lists as its {weight} weight goes from "
            "0 to 2, with the others unchanged."
        )
    table = Table.of("trade-off", frame, RECOMMENDER, _EXPLAINER, *(metric_column(grid, m) for m in axes))
    return Section([_chart(grid, "trade-off", figure, caption)], annotated(grid, table, list(axes)))


def reranking(grid: Grid, recommender: str, curves: pd.DataFrame, accuracy: str) -> Section:
    """An accuracy metric against each quality that re-ranking seeks, from one recommender's `reranking_curves`."""
    settings, charts = grid.experiment.pipeline.reranking, []
    for metric in settings.metrics:
        axes = {name: grid.credited(name) for name in (metric, accuracy)}
        figure = compare.reranking(curves, axes, settings.weight, grid.title)
        charts.append(Chart(f"reranking-{metric}", figure))
    metrics = [accuracy, *settings.metrics]
    columns = [_EXPLAINER, Column("Weight", "g"), *(metric_column(grid, metric) for metric in metrics)]
    legend = (
        f"{grid.title(recommender)}'s top {settings.depth}, re-ranked for {settings.titles()} as the weight goes "
        f"from 0 to 1. A ring in the charts marks weight {settings.weight:g}."
    )
    frame = _titled(grid, curves[["explainer", "weight", *metrics]])
    table = annotated(grid, Table.of("reranking", frame, *columns, groups=1, legend=legend), metrics)
    # Its rows have weights of their own, so the run's weight would mislead here.
    return Section(charts, replace(table, warnings=grid.warnings()), True, "Re-ranking")


def ndcg_by_weight(grid: Grid, recommender: str) -> Section:
    """`reranking` for a report or a site, which has no menu of accuracy metrics. It computes the curves."""
    curves = reranking_curves(grid.experiment, recommender, jobs=1)
    return reranking(grid, recommender, curves, f"ndcg@{grid.experiment.k}")


def against_paper(grid: Grid, name: str) -> Section | None:
    """Our figures beside one of the paper's tables. None if it has none of these pairs."""
    if not (table := tables.paper_table(grid, name)).rows:
        return None
    beside, charts = breakdowns.against_paper(grid, name), []
    for metric in paper.PUBLISHED_METRICS:
        title, definition = grid.credited(metric), grid.describe(metric).definition
        figure = compare.agreement(beside[beside["metric"] == metric], title, grid.title)
        charts.append(_chart(grid, f"against-paper-{metric}", figure, definition))
    table = replace(table, definitions=[*table.definitions, ("“As published”", paper.WHY_THEY_DIFFER)])
    return Section(charts, table, True, "Against the paper")


def distributions(grid: Grid, recommender: str, metric: str) -> Section:
    values = breakdowns.per_user(grid, recommender, metric)
    figure = compare_users.distributions(values, grid.credited(metric), grid.title)
    caption = f"Boxes hold the middle half of all users, and whiskers 90%. {_points(values.size)}"
    columns = [_USER, *tables.explainer_columns(grid, list(values.columns))]
    table = Table.of("distributions", values.reset_index(), *columns)
    return Section(
        [_chart(grid, f"distributions-{metric}", figure, caption)],
        _of_lists(grid, recommender, table, metric),
    )


def history_length(grid: Grid, recommender: str, metric: str) -> Section:
    frame = by_group(grid, ACTIVITY, [recommender], [metric]).rename(columns={"group": "history"})
    groups = frame[["explainer", "history", "users", "mean", "low", "high"]]
    figure = compare_users.by_history_length(groups, grid.credited(metric), grid.title)
    caption = "Groups of about equally many users, with 95% bootstrap intervals."
    rows = [
        [grid.title(explainer), history, Entry(mean, low=low, high=high), users]
        for explainer, history, users, mean, low, high in groups.to_numpy()
    ]
    columns = [_EXPLAINER, Column("Items in the history"), metric_column(grid, metric), USERS]
    table = Table(f"history-length-{metric}", columns, rows, 1, caption)
    return Section(
        [_chart(grid, f"history-length-{metric}", figure, caption)],
        _of_lists(grid, recommender, table, metric),
    )


def by_groups(grid: Grid, column: str, recommender: str, metric: str) -> Section:
    """One metric's means and gaps on one recommender's lists, by a column of the user table or by activity."""
    frame, title = by_group(grid, column, [recommender], [metric]), grid.credited(metric)
    charts = [_chart(grid, f"groups-{metric}", compare_groups.means(frame, title, column, grid.title))]
    if frame["gap"].notna().any():
        figure = compare_groups.gaps(frame, title, column, grid.title)
        charts.append(_chart(grid, f"gaps-{metric}", figure, "A filled point is significant."))
    return Section(charts, group_table(grid, column, frame, [recommender], [metric]), True)


def differences(grid: Grid, recommender: str, tests: pd.DataFrame) -> Section:
    """The section for one recommender's `significance.tests_frame`."""
    charts = []
    for metric, rows in tests.groupby("metric", sort=False):
        figure = compare_users.differences(rows, grid.credited(str(metric)), grid.title)
        charts.append(_chart(grid, f"differences-{metric}", figure, "A filled point is significant."))
    return Section(charts, tables.significance_table(grid, recommender, tests), True)


def attributes(grid: Grid, recommender: str) -> list[Section]:
    """The attributes that each explainer uses most, and then the relations, where it names any."""
    found = []
    if len(shares := breakdowns.favourite_attributes(grid, recommender)):
        caption = (
            "The share of an explainer's explanations that have this key attribute: the one next to the item."
        )
        chart = _chart(grid, "attributes", compare_users.favourites(shares, grid.title), caption)
        columns = [_EXPLAINER, Column("Attribute"), _SHARE, Column("Attributes used", ",")]
        found.append(
            (chart, Table.of("attributes", _titled(grid, shares), *columns, groups=1, legend=caption))
        )
    if len(shares := breakdowns.relation_shares(grid, recommender)):
        chart = _chart(grid, "relations", compare_users.relations(shares, grid.title))
        columns = [_EXPLAINER, Column("Relation"), _SHARE]
        found.append((chart, Table.of("relations", _titled(grid, shares), *columns, groups=1)))
    return [Section([chart], _of_lists(grid, recommender, table)) for chart, table in found]


def disagreements(grid: Grid, recommender: str, first: str, second: str, metric: str, link: Link) -> Section:
    values, title = breakdowns.per_user(grid, recommender, metric), grid.describe(metric).title
    figure = compare_users.one_against_another(values, first, second, grid.credited(metric), grid.title)
    users = breakdowns.disagreements(grid, recommender, first, second, metric, _LISTED_USERS)
    columns = [
        Column(
            "Different reasons", ".3g", "The items of a list for which the two give another key attribute."
        ),
        *(Column(f"{title}, {grid.title(name)}", MEAN) for name in (first, second)),
    ]
    table = _of_lists(grid, recommender, _users_table("disagreements", users, columns, link), metric)
    chart = _chart(grid, f"one-against-another-{metric}", figure, _points(len(values)))
    return Section([chart], table, True, "Where they disagree most")


def worst_explained(grid: Grid, recommender: str, explainer: str, metric: str, link: Link) -> Section:
    users = breakdowns.worst_explained(grid, recommender, explainer, metric, _LISTED_USERS)
    table = _users_table("worst-explained", users, [metric_column(grid, m) for m in users.columns[2:]], link)
    title = f"Worst explained by {grid.title(explainer)}"
    return Section([], _of_lists(grid, recommender, table, metric), True, title)


def _chart(grid: Grid, name: str, figure: go.Figure, caption: str = "") -> Chart:
    """A chart can be saved without its page, so it says by itself that its run is re-ranked or incomplete."""
    if grid.experiment.is_reranked:
        compare.mark(figure, "re-ranked")
    if grid.warnings():
        compare.mark(figure, "incomplete run")
    return Chart(name, figure, caption)


def _of_lists(grid: Grid, recommender: str, table: Table, *metrics: str) -> Table:
    """The table with its notes, the first of which names the recommender."""
    return annotated(grid, replace(table, notes=[f"On {grid.title(recommender)}'s lists."]), metrics)


def _titled(grid: Grid, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(
        **{key: frame[key].map(grid.title) for key in ("recommender", "explainer") if key in frame}
    )


def _points(count: int) -> str:
    sampled = " They are a sample, evenly spread by rank." if count > compare_users.MOST_POINTS else ""
    return f"Points are users.{sampled}"


def _users_table(name: str, users: pd.DataFrame, columns: Sequence[Column], link: Link) -> Table:
    rows: list[Any] = [
        [Entry(user, hint="Open in Explore", link=link(user)), *values] for user, *values in users.to_numpy()
    ]
    return Table(name, [_USER, _HISTORY, *columns], rows)
