"""What a published site shows: each published user's lists, and Compare's sections.

Means, boxes and tests are over all users. Nothing here names, or singles out, a user who is not published.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any
from urllib.parse import urlencode

import plotly.graph_objects as go

from kgx import progress
from kgx.core.explanation import Kind, Path
from kgx.core.groups import ACTIVITY
from kgx.experiments import breakdowns, paper, sections, significance, tables
from kgx.experiments.grid import Grid
from kgx.experiments.sections import Chart, Section
from kgx.explainers.explained import ExplainedList
from kgx.figures import compare_users
from kgx.figures.cards import board_html, cards
from kgx.figures.inert import inert_figure
from kgx.figures.markup import render
from kgx.figures.network import network_data
from kgx.figures.paths import path_diagram
from kgx.figures.person import tile
from kgx.figures.table import Column, Entry, Table, notes_html
from kgx.figures.theme import colour_of
from kgx.metrics.faithfulness import NECESSITY
from kgx.storage.files import without_folders
from kgx.talks.capture import describe_person
from kgx.views.view import View
from kgx.workspace import Workspace

_NAMELESS = "someone"


def user_content(workspace: Workspace, pairs: Sequence[tuple[str, str]], user: str, k: int) -> dict[str, Any]:
    """For each recommender, the user's list: by each explainer alone, and side by side."""
    content = {}
    for recommender in dict.fromkeys(name for name, _ in pairs):
        views = [
            View(workspace, name, explainer, k, user) for name, explainer in pairs if name == recommender
        ]
        content[recommender] = _lists(views)
        if workspace.pipeline.reranking.weight:  # each explainer then has a list of its own
            own = workspace.without_reranking()
            content[recommender]["unmoved"] = _lists([replace(view, workspace=own) for view in views])
    return content


def _lists(views: Sequence[View]) -> dict[str, Any]:
    boards, columns, components = {}, [], views[0].workspace.components
    for view in views:
        explained = view.explain()
        values, shown = view.metrics(explained), _nameless(explained)
        tiles = [tile(name, values, alone=True, describe=components.describe) for name in view.main_metrics]
        boards[view.explainer] = {
            "html": render("site_board.html", board=board_html(shown), tiles=tiles, shown=shown),
            "whole": _graph(shown, None) if shown.explanations else None,
            "items": {item: _graph(shown, item) for item in shown.item_ids},
            "first": shown.chosen("") if shown.explanations else None,
        }
        title, colour = components.title(view.explainer), colour_of(view.explainer)
        columns.append({"title": title, "colour": colour, "tiles": tiles, "cards": cards(shown)})
    matrix = render("side_by_side.html", columns=columns, user=view.user)
    return {"person": describe_person(view, explained), "boards": boards, "matrix": matrix}


def _nameless(shown: ExplainedList) -> ExplainedList:
    """The list with no id for the other users that its paths go through."""

    def hidden(path: Path) -> Path:
        nodes = (one._replace(foreign_id=_NAMELESS) if one.kind is Kind.USER else one for one in path.nodes)
        return path._replace(nodes=tuple(nodes))

    found = [replace(one, paths=tuple(map(hidden, one.paths))) for one in shown.explanations]
    return replace(shown, explanations=found)


def _graph(shown: ExplainedList, only: str | None) -> dict[str, Any]:
    diagram = path_diagram(shown, only)
    for box in diagram.boxes:
        if box.role == "user":  # the length of someone's history would help to tell who they are
            box.tooltip = box.label
    return network_data(diagram)


def compare_content(grid: Grid, users: Sequence[str]) -> list[dict[str, Any]]:
    """Compare's tabs. Each has a frame for every choice in the menus that it goes `by`."""
    shown, experiment = grid.experiment.shown(), grid.experiment
    menus = {"recommender": experiment.recommenders, "metric": compared_metrics(grid)}
    table = paper.origin(experiment.pipeline, "train")
    both = ["recommender", "metric"]
    tabs: dict[str, tuple[str, list[str], Callable[..., Sequence[Section | None]]]] = {
        "results": ("Results", [], lambda: [sections.results(grid, shown), sections.accuracy(grid)]),
        "heat-map": ("Heat map", ["metric"], lambda metric: [sections.heat_map(grid, metric)]),
        "trade-off": ("Trade-off", ["metric"], partial(_trade_offs, grid)),
        "reranking": ("Re-ranking", ["recommender"], partial(_reranking, grid)),
        "distributions": ("Distributions", both, partial(_distributions, grid, users)),
        "groups": ("Groups", both, partial(_by_activity, grid)),
        "significance": ("Significance", both, partial(_differences, grid)),
        "attributes": ("Attributes", ["recommender"], partial(sections.attributes, grid)),
        "users": ("Users", both, partial(_users, grid, users)),
        "paper": ("Against the paper", [], lambda: [sections.against_paper(grid, table) if table else None]),
    }
    content = []
    for done, (name, (title, by, build)) in enumerate(tabs.items()):
        progress.report("Drawing the comparison", done / len(tabs))
        built = {
            choice: list(filter(None, build(*choice))) for choice in product(*map(menus.__getitem__, by))
        }
        if any(built.values()):
            frames = {"|".join(choice): _frame(grid, found) for choice, found in built.items()}
            content.append({"id": name, "title": title, "by": by, "frames": frames})
    return content


def compared_metrics(grid: Grid) -> list[str]:
    """The metrics in the site's menu: those of the results table that any user has a value in."""
    cells = grid.cells.values()
    return [
        name
        for name in grid.experiment.shown()
        if name != NECESSITY[1]
        and any(name in cell.summaries and cell.summaries[name].users for cell in cells)
    ]


def _frame(grid: Grid, found: Sequence[Section]) -> dict[str, Any]:
    said = [caption for section in found for caption in section.captions]
    notes = notes_html([replace(one.table, notes=list(_notes(grid, one.table))) for one in found], said)
    figures = [json.loads(chart.figure.to_json()) for section in found for chart in section.charts]
    html = render("site_sections.html", sections=found, notes=notes)
    return {"html": html, "charts": list(map(inert_figure, figures))}


def _notes(grid: Grid, table: Table) -> Iterator[str]:
    """The table's notes, less the examples in those on outside files, which may name a user."""
    pipeline, names = grid.experiment.pipeline, grid.experiment.recommenders
    on_files = {note for name in names for note in pipeline.measured_lists(name).result().notes}
    for note in table.notes:
        before, example, _ = note.partition(" such as ")
        yield without_folders(f"{before.rstrip(',')}." if example and note in on_files else note)


def _trade_offs(grid: Grid, metric: str) -> list[Section]:
    """Accuracy against the chosen metric, where the lists have any, and then SEP against ETD."""
    accuracy = f"ndcg@{grid.experiment.k}"
    is_measured = tables.user_count(grid, list(grid.cells), [accuracy]) is not None
    axes = [*[(metric, accuracy)] * is_measured, ("etd", "sep")]
    return [sections.trade_off(grid, x, y) for x, y in axes]


def _reranking(grid: Grid, recommender: str) -> list[Section]:
    if not grid.experiment.is_reranked or not grid.row(recommender):
        return []
    return [sections.ndcg_by_weight(grid, recommender)]


def _by_activity(grid: Grid, recommender: str, metric: str) -> list[Section]:
    """The only groups on a site, which publishes nothing from the user table."""
    is_measured = not breakdowns.per_user(grid, recommender, metric).empty
    return [sections.by_groups(grid, ACTIVITY, recommender, metric)] if is_measured else []


def _distributions(grid: Grid, users: Sequence[str], recommender: str, metric: str) -> list[Section]:
    if (values := breakdowns.per_user(grid, recommender, metric)).empty:
        return []
    everyone, published = (
        compare_users.distributions(frame, grid.describe(metric).title, grid.title)
        for frame in (values, values[values.index.isin(users)])
    )
    boxes = [trace for trace in everyone.data if trace.type == "box"]
    points = [
        trace.update(marker={"size": 7, "opacity": 0.7}) for trace in published.data if trace.type != "box"
    ]
    caption = (
        "Boxes hold the middle half of all users, and whiskers 90%. Points are this site's users: click one."
    )
    chart = Chart("distributions", go.Figure([*boxes, *points], everyone.layout), caption)
    groups = sections.history_length(grid, recommender, metric)
    return [replace(groups, charts=[chart, *groups.charts])]


def _differences(grid: Grid, recommender: str, metric: str) -> list[Section]:
    tests = significance.tests_frame(grid, [recommender], [metric])
    return [sections.differences(grid, recommender, tests)] if len(tests) else []


def _users(grid: Grid, users: Sequence[str], recommender: str, metric: str) -> list[Section]:
    values, data = breakdowns.per_user(grid, recommender, metric), grid.dataset
    rows = [
        [
            Entry(user, link=f"#{urlencode({'user': user, 'recommender': recommender})}"),
            data.train.user_counts[data.user_index(user)],
            *own,
        ]
        for user, *own in values[values.index.isin(users)].itertuples()
    ]
    columns = [Column("User"), Column("History", ","), *tables.explainer_columns(grid, list(values.columns))]
    table = tables.annotated(grid, Table("users", columns, rows), [metric])
    return [Section([], table, True, f"{grid.describe(metric).title} of this site's users")] if rows else []
