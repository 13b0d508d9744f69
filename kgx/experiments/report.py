"""One HTML file with an experiment's tables and charts, and all that it takes to repeat them."""

from __future__ import annotations

import base64
import platform
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from kgx.core import version
from kgx.experiments import paper, sections, significance
from kgx.experiments.config import as_command, as_toml, repeating, with_paths
from kgx.experiments.grid import Grid
from kgx.experiments.sections import Section
from kgx.figures.markup import render
from kgx.figures.table import notes_html
from kgx.figures.theme import toolbar
from kgx.io.tables.writing import csv_bytes
from kgx.storage import locations
from kgx.storage.files import content_digest, without_folders

_LIBRARIES = ("numpy", "scipy", "pandas", "torch", "pykeen")


class _Part(NamedTuple):
    """Sections under one heading."""

    title: str
    sections: Sequence[Section]
    recommender: str = ""  # if it is about one's lists; it is then folded


def report_html(grid: Grid, metrics: Sequence[str], summary: pd.DataFrame, hide_paths: bool = False) -> str:
    """The report's page. With `hide_paths` it names files without their folders, as a shared server must."""
    experiment = grid.experiment
    described = repeating(experiment, list(metrics))
    if hide_paths:
        described = with_paths(described, lambda path: Path(path).name)
    styles = [(locations.ASSETS / f"{name}.css").read_text("utf-8") for name in ("board", "table", "compare")]
    return render(
        "report.html",
        dataset=grid.dataset,
        warnings=[*grid.warnings(), *map(without_folders if hide_paths else str, grid.failure_notes())],
        notes=grid.notes(),
        parts=parts(grid, metrics),
        notes_of=partial(_notes, grid, metrics),
        command=as_command(described),
        files={
            f"{grid.file_stem('results')}.csv": csv_bytes(summary),
            "experiment.toml": as_toml(described).encode(),
        },
        record=_record(grid),
        settings=_settings(grid),
        link=lambda content: f"data:text/plain;charset=utf-8;base64,{base64.b64encode(content).decode()}",
        as_json=lambda figure: figure.update_layout(template="plotly_white").to_json(),
        toolbar=toolbar,
        styles=Markup("\n".join(styles)),
        plotly=Markup(get_plotlyjs()),
    )


def parts(grid: Grid, metrics: Sequence[str]) -> list[_Part]:
    """What the report shows. Every chart here is also one of the figures for a paper."""
    experiment, accuracy = grid.experiment, sections.accuracy(grid)
    if not experiment.explainers:
        return [_Part(accuracy.title, [accuracy]), *_group_parts(grid, metrics)]
    results = sections.results(grid, metrics)
    parts = [
        _Part(results.title, [results]),
        _Part("Popularity against diversity", [sections.trade_off(grid, "etd", "sep")]),
    ]
    if len(experiment.recommenders) > 1:
        parts.append(_Part("Heat maps", [sections.heat_map(grid, metric) for metric in metrics]))
    parts.append(_Part(accuracy.title, [accuracy]))
    if (name := paper.origin(experiment.pipeline, "train")) and (
        beside := sections.against_paper(grid, name)
    ):
        parts.append(_Part(beside.title, [beside]))
    for name in filter(grid.row, experiment.recommenders):
        tests = sections.differences(grid, name, significance.tests_frame(grid, [name], metrics))
        details = [
            *[tests] * bool(tests.table.rows),
            *(sections.history_length(grid, name, metric) for metric in metrics),
            *sections.attributes(grid, name),
        ]
        parts.append(_Part(f"{grid.title(name)}: tests, history length and attributes", details, name))
        if experiment.is_reranked and not grid.warnings():
            section = sections.ndcg_by_weight(grid, name)
            parts.append(
                _Part(f"{grid.title(name)}: accuracy as the re-ranking weight moves", [section], name)
            )
    return parts + _group_parts(grid, metrics)


def _group_parts(grid: Grid, metrics: Sequence[str]) -> list[_Part]:
    """For each recommender, the metrics by the run's groups, if it has any."""
    experiment, parts = grid.experiment, []
    for name in experiment.recommenders:
        cells = [cell for (recommender, _), cell in grid.cells.items() if recommender == name]
        measured = [m for m in experiment.grouped(metrics) if any(m in cell.summaries for cell in cells)]
        if (by := experiment.spec.by) and measured:
            found = [sections.by_groups(grid, by, name, metric) for metric in measured]
            parts.append(_Part(f"{grid.title(name)}: by {by}", found, name))
    return parts


def _notes(grid: Grid, metrics: Sequence[str], part: _Part) -> Markup:
    """A part's notes, less those at the top of the report and under its charts."""
    tables = [section.table for section in part.sections]
    if len(tables) > 1:  # one list of departures for all the metrics, in place of one for each
        departures = grid.departures(metrics)
        tables = [replace(table, departures=departures) for table in tables]
    said = [*grid.notes(), *(caption for section in part.sections for caption in section.captions)]
    return notes_html(tables, said, unfolded=part.sections[0].shows_table)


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
        *["rerank"] * experiment.is_reranked,
        *filter(experiment.components.is_algorithm, [*experiment.recommenders, *experiment.explainers]),
    ):
        settings = experiment.components.settings_of(name)
        values = dict(settings) | {option: Path(file).name for option, file in settings.files().items()}
        if name == "data" and experiment.spec.folds:
            values["fold"] = "each"
        found[name] = (
            ", ".join(f"{key}={settings.shown(key, value)}" for key, value in values.items()) or "none"
        )
    return found
