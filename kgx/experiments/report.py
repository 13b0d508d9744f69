"""One HTML file with an experiment's tables and charts, and all that it takes to repeat them."""

from __future__ import annotations

import base64
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from kgx.core import version
from kgx.experiments import breakdowns, paper, significance, tables
from kgx.experiments.config import as_command, as_toml, repeating, with_paths
from kgx.experiments.departures import departures_html
from kgx.experiments.grid import Grid
from kgx.figures import compare, compare_users
from kgx.figures.markup import render
from kgx.io.tables.writing import csv_bytes
from kgx.settings import as_text
from kgx.storage import locations
from kgx.storage.files import content_digest, without_folders

_LIBRARIES = ("numpy", "scipy", "pandas", "torch", "pykeen")


@dataclass
class Section:
    title: str
    texts: list[str] = field(default_factory=list)
    charts: dict[str, go.Figure] = field(default_factory=dict)  # by the name of the SVG file
    table: Markup = field(default_factory=Markup)
    files: dict[str, bytes] = field(default_factory=dict)
    metrics: Sequence[str] = ()  # those to define
    folded: bool = False


def report_html(grid: Grid, metrics: Sequence[str], summary: pd.DataFrame, hide_paths: bool = False) -> str:
    """`hide_paths` keeps only the names of files, for readers who should not learn the machine's folders."""
    experiment = grid.experiment
    described = repeating(experiment, list(metrics))
    if hide_paths:
        described = with_paths(described, lambda path: Path(path).name)
    accuracy = tables.accuracy_table(grid)
    files = {"results.csv": csv_bytes(summary), "accuracy.tex": accuracy.latex().encode()}
    sections = [Section("Accuracy", table=accuracy.html(), files=files, metrics=tables.ACCURACY_METRICS)]
    if any(explainer for _, explainer in grid.cells):
        details = [_details(grid, name, metrics) for name in experiment.recommenders if grid.row(name)]
        sections = [
            _results(grid, metrics, summary),
            _overview(grid, metrics),
            *sections,
            *_paper(grid),
            *details,
        ]
    styles = "\n".join((locations.ASSETS / name).read_text("utf-8") for name in ("board.css", "compare.css"))
    return render(
        "report.html",
        dataset=grid.dataset,
        experiment=experiment,
        notes=[*map(without_folders if hide_paths else str, grid.failure_notes()), *grid.notes()],
        sections=sections,
        command=as_command(described),
        toml=as_toml(described),
        record=_record(grid),
        settings=_settings(grid),
        describe=grid.describe,
        link=lambda content: f"data:text/plain;charset=utf-8;base64,{base64.b64encode(content).decode()}",
        as_json=lambda figure: figure.update_layout(template="plotly_white").to_json(),
        styles=Markup(styles),
        plotly=Markup(get_plotlyjs()),
    )


def _results(grid: Grid, metrics: Sequence[str], summary: pd.DataFrame) -> Section:
    names, table = (
        (grid.experiment.recommenders, grid.experiment.explainers),
        tables.results_table(grid, metrics),
    )
    charts = {
        m: compare.bars(breakdowns.intervals(grid, m), *names, grid.describe(m).title, grid.title)
        for m in metrics
    }
    files = {"results.csv": csv_bytes(summary), "results.tex": table.latex().encode()}
    texts = ["Whiskers are 95% bootstrap intervals over users."]
    return Section("Explanation quality", texts, charts, table.html(), files, metrics)


def _overview(grid: Grid, metrics: Sequence[str]) -> Section:
    axes = {metric: grid.describe(metric).title for metric in ("etd", "sep")}
    means = breakdowns.means(grid, list(dict.fromkeys([*metrics, *axes])))
    charts = {"trade-off": compare.trade_off(means, axes, grid.title)}
    if len(grid.experiment.recommenders) > 1:
        charts |= {
            f"heat-map-{m}": compare.heat_map(means, m, grid.describe(m).title, grid.title) for m in metrics
        }
    return Section("Popularity against diversity", charts=charts, metrics=list(axes))


def _paper(grid: Grid) -> list[Section]:
    experiment = grid.experiment
    name = paper.origin(experiment.pipeline, "train")
    if not name or not (table := tables.paper_table(grid, name)).rows:
        return []
    texts = [*paper.caveats(experiment.pipeline, experiment.k, name), paper.WHY_THEY_DIFFER]
    files = {
        "against-paper.csv": csv_bytes(grid.titled(breakdowns.against_paper(grid, name))),
        "against-paper.tex": table.latex().encode(),
    }
    return [Section("Against the paper", texts, {}, table.html(), files, paper.PUBLISHED_METRICS)]


def _details(grid: Grid, recommender: str, metrics: Sequence[str]) -> Section:
    tests, charts = significance.tests_frame(grid, [recommender], metrics), {}
    for metric in metrics:
        groups = breakdowns.by_history_length(grid, recommender, metric)
        charts[f"history-{metric}"] = compare_users.by_history_length(
            groups, grid.describe(metric).title, grid.title
        )
    attributes = breakdowns.favourite_attributes(grid, recommender)
    relations = breakdowns.relation_shares(grid, recommender)
    if len(attributes):
        charts["attributes"] = compare_users.favourites(attributes, grid.title)
    if len(relations):
        charts["relations"] = compare_users.relations(relations, grid.title)
    files = {
        f"tests-{recommender}.csv": csv_bytes(grid.titled(tests)),
        f"tests-{recommender}.tex": significance.tests_latex(grid, tests).encode(),
    }
    charts = {f"{recommender}-{name}": chart for name, chart in charts.items()}
    title = f"{grid.title(recommender)}: tests, history length and attributes"
    table = significance.tests_html(grid, tests) + departures_html(grid.departures(metrics))
    return Section(title, [significance.METHOD], charts, table, files, folded=True)


def _record(grid: Grid) -> dict[str, str]:
    experiment, data = grid.experiment, grid.dataset
    used = [experiment.components[name] for name in (*experiment.recommenders, *experiment.explainers)]
    versions = [f"kgx {version.VERSION}", f"Python {platform.python_version()}"]
    versions += [
        f"{found.name} {found.version}" for name in _LIBRARIES for found in metadata.distributions(name=name)
    ]
    return {
        "Data": f"{data.name}: {len(data.users):,} users, {len(data.items):,} items, {len(data.train):,} training and "
        f"{len(data.test):,} test interactions, {len(data.graph.triples):,} triples",
        "Fingerprint": ", ".join(dict.fromkeys(repeat.dataset.fingerprint for repeat in experiment.repeats)),
        **{
            f"SHA-256 of {file.name} ({one.name})": content_digest(file)
            for one in used
            for file in one.files()
        },
        "Seeds": ", ".join(map(str, experiment.seeds)),
        "Folds": str(experiment.spec.folds or "one split"),
        "List length": str(experiment.k),
        "Versions": ", ".join(dict.fromkeys(versions)),
    }


def _settings(grid: Grid) -> dict[str, str]:
    """Every setting in force, defaults included: they may change from one version to the next."""
    experiment, found = grid.experiment, {}
    for name in (
        "data",
        "metrics",
        *filter(experiment.components.is_algorithm, [*experiment.recommenders, *experiment.explainers]),
    ):
        settings = experiment.components.settings_of(name)
        values = dict(settings) | {option: Path(file).name for option, file in settings.files().items()}
        if name == "data" and experiment.spec.folds:
            values["fold"] = "each"
        found[name] = ", ".join(f"{key}={as_text(value)}" for key, value in values.items()) or "none"
    return found
