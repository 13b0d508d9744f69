"""Compare's tabs about the whole grid."""

from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kgx.experiments import paper, sections, sweep
from kgx.experiments.config import as_command, as_toml, repeating, with_paths
from kgx.experiments.evaluation import Evaluation
from kgx.experiments.report import report_html
from kgx.experiments.sections import Chart, Section
from kgx.explainers.balanced import WEIGHTS
from kgx.io.tables.writing import csv_bytes
from kgx.storage import cache
from kgx.ui import background, text, url, widgets
from kgx.ui.compare import choices
from kgx.views import launch
from kgx.workspace import Workspace


def draw(section: Section, across: int = 3) -> DeltaGenerator:
    """A section's charts side by side, and below them what `draw_table` draws."""
    across = 4 if len(section.charts) == 4 else across  # or the fourth would be alone in its row
    for place, chart in enumerate(section.charts):
        if not place % across:
            columns = st.columns(across if section.shows_table else 1, gap="medium")
        with columns[place % across]:
            draw_chart(chart)
    return draw_table(section)


def draw_table(section: Section) -> DeltaGenerator:
    """A section's table if it shows one, and its downloads. Returns the space beside those."""
    if section.shows_table:
        widgets.bare_table(section.table)
    with st.container(horizontal=True, vertical_alignment="center"):
        beside = st.container(width="content")
        widgets.downloads(section.table)
    return beside


def draw_chart(chart: Chart, **arguments: Any) -> Any:
    event = widgets.chart(chart.figure, chart.name, **arguments)
    if chart.caption:
        text.caption(chart.caption)
    return event


def draw_notes(*drawn: Section) -> None:
    """What ends a tab: the notes of its sections."""
    widgets.notes(*(one.table for one in drawn), said=[words for one in drawn for words in one.captions])


def has_cells(evaluation: Evaluation, recommender: str | None = None, at_least: int = 1) -> bool:
    """Whether there is enough to draw. If not, says what is missing."""
    wanted = [pair for pair in evaluation.experiment.pairs if recommender in (None, pair[0])]
    if len(wanted) < at_least:
        text.notice("Choose an explainer." if at_least == 1 else "Choose at least two explainers.")
    elif sum(pair in evaluation.cells for pair in wanted) < at_least:
        text.notice("This is drawn as soon as its cells are finished.")
    else:
        return True
    return False


def _shown_metrics(evaluation: Evaluation) -> list[str]:
    experiment = evaluation.experiment
    return experiment.shown([name for name in url.get_list("metrics") if name in experiment.metrics()])


def results(evaluation: Evaluation) -> None:
    experiment, metrics, said = evaluation.experiment, _shown_metrics(evaluation), []
    if experiment.explainers:
        section = sections.results(evaluation, metrics)
        with draw(section):
            st.pills(
                "Metrics",
                experiment.metrics(),
                selection_mode="multi",
                format_func=lambda name: evaluation.describe(name).title,
                label_visibility="collapsed",
                **url.bound("metrics", metrics, lambda chosen: chosen or None),
            )
        draw_notes(section)
        said = [*section.table.notes, *evaluation.reranking_note()]
    accuracy = sections.accuracy(evaluation)
    text.subheading(accuracy.title)
    draw(accuracy)
    widgets.notes(accuracy.table, said=said)


def heat_map(evaluation: Evaluation) -> None:
    metric = choices.any_metric(evaluation)
    if has_cells(evaluation):
        draw(section := sections.heat_map(evaluation, metric))
        draw_notes(section)


def trade_off(evaluation: Evaluation) -> None:
    experiment, curve, pair = evaluation.experiment, None, ("", "")
    with st.container(horizontal=True):
        offered = [*experiment.metrics(), *experiment.all_accuracy_metrics()]
        x = choices.metric(evaluation, "Across", "x", offered, "etd")
        y = choices.metric(evaluation, "Up", "y", offered, "sep")
        if (traceable := sweep.traceable(experiment)) and {x, y} <= experiment.components.metrics.keys():
            traced = choices.algorithm(evaluation, "Curve of", "traced", traceable)
            weight = url.one_of(st.selectbox, "Weight to move", "sweep", WEIGHTS, width=160)
            pair = choices.recommender(evaluation), traced
    if not has_cells(evaluation):
        return
    place = st.container()
    if cell := evaluation.cells.get(pair):
        key = (cell, weight)
        curve = background.peek(
            key,
            lambda: cache.remember("results", key, lambda: evaluation.sweep(weight, *pair)),
        )
    section = sections.trade_off(evaluation, x, y, curve, pair)
    with place:
        draw(section)
        draw_notes(section)


def against_paper(evaluation: Evaluation) -> None:
    experiment, workspace = evaluation.experiment, evaluation.experiment.pipeline
    with st.container(horizontal=True, vertical_alignment="bottom"):
        own, titles = paper.origin(workspace, "train"), paper.TABLES.__getitem__
        name = url.one_of(
            st.selectbox, "Published table", "table", list(paper.TABLES), own, format_func=titles, width=220
        )
        if paper.preset_of(workspace, [*experiment.recommenders, *experiment.explainers]) is None:
            hint = paper.PRESETS["paper"]
            st.button(
                "Use the authors' settings",
                help=hint,
                on_click=choices.use_preset,
                args=(Workspace.of(workspace.spec), "paper"),
            )
    if not (section := sections.against_paper(evaluation, name)):
        text.notice("The paper has none of these pairs of a recommender and an explainer.")
        return
    if warnings := section.table.warnings:
        text.notice(" ".join(warnings), "warning")
    draw(section)
    widgets.notes(section.table, said=[*warnings, *section.captions])


def export(evaluation: Evaluation) -> None:
    metrics, private = _shown_metrics(evaluation), launch.current().is_shared
    described = repeating(evaluation.experiment)
    if private:
        described = with_paths(described, lambda path: Path(path).name)
    for warning in evaluation.warnings():
        text.notice(f"{warning} Files made now say so in their names.", "warning")
    files = {
        "report.html": ("Report", lambda: report_html(evaluation, metrics, evaluation.to_frame(), private)),
        "all-results.csv": ("All results", lambda: csv_bytes(evaluation.to_frame())),
        "table.tex": ("LaTeX table", lambda: evaluation.latex(metrics)),
        "tests.csv": ("Tests", lambda: csv_bytes(evaluation.tests(metrics))),
        "users.csv": ("Each user", lambda: csv_bytes(evaluation.per_user())),
        "repeats.csv": ("Each seed and fold", lambda: csv_bytes(evaluation.by_repeat())),
    }
    with st.container(horizontal=True):
        for name, (label, content) in files.items():
            stem, _, ending = name.partition(".")
            kind = "primary" if stem == "report" else "secondary"
            widgets.download(label, content, f"{evaluation.file_stem(stem)}.{ending}", kind)
        widgets.download("Experiment file", lambda: as_toml(described), "experiment.toml", "secondary")
    text.hint(
        "The report is one HTML file with the tables and charts, the data's fingerprint, every setting, the seeds "
        "and the versions. The camera over any chart saves it as SVG. For every chart as PDF, add "
        "--figures DIR to the command."
    )
    text.subheading("The same from the command line")
    text.code(as_command(described), "bash", wrap_lines=True)
    text.hint("Or save this, and run kgx evaluate --config experiment.toml")
    text.code(as_toml(described), "toml")
