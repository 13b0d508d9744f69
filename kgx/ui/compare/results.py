"""Compare's sections about the whole grid."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import streamlit as st

from kgx.experiments import breakdowns, paper, sweep, tables
from kgx.experiments.config import as_command, as_toml, repeating, with_paths
from kgx.experiments.departures import as_note
from kgx.experiments.evaluation import Evaluation
from kgx.experiments.report import report_html
from kgx.figures import compare
from kgx.io.tables.writing import csv_bytes
from kgx.metrics import METRICS
from kgx.storage import cache
from kgx.ui import background, text, url, widgets
from kgx.ui.compare import choices
from kgx.views import launch
from kgx.workspace import Workspace


def _in_columns(names: Sequence[str]) -> Iterator[str]:
    """Yields each name inside a column of its own."""
    across = 2 if len(names) == 4 else 3  # or the fourth would be alone in its row
    for first in range(0, len(names), across):
        for name, column in zip(
            names[first : first + across], st.columns(across, gap="medium"), strict=False
        ):
            with column:
                yield name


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


def downloads(
    evaluation: Evaluation,
    frame: pd.DataFrame,
    name: str,
    metrics: Sequence[str] = (),
    latex: str | None = None,
) -> None:
    """The CSV names algorithms as commands do, and the LaTeX as people do, with the notes on `metrics` too."""
    sample = evaluation.experiment.pipeline.sample_note()
    notes = [*evaluation.notes(), *as_note(evaluation.departures(metrics))]
    widgets.downloads(evaluation.titled(frame), name, latex, sample, evaluation.title, notes)


def notes(evaluation: Evaluation, *metrics: str) -> None:
    """What ends a section: its metrics' definitions, and where its figures depart from the papers."""
    choices.define(evaluation, *metrics)
    widgets.departures(evaluation.departures(metrics))


def _shown_metrics(evaluation: Evaluation) -> list[str]:
    experiment = evaluation.experiment
    return experiment.shown([name for name in url.get_list("metrics") if name in experiment.metrics()])


def results(evaluation: Evaluation) -> None:
    experiment, frame, metrics = evaluation.experiment, evaluation.to_frame(), _shown_metrics(evaluation)
    if experiment.explainers:
        for metric in _in_columns(metrics):
            widgets.chart(evaluation.chart(metric), f"bars-{metric}")
            text.caption(evaluation.describe(metric).definition)
        table = evaluation.table(metrics)
        st.html(table.html())
        with st.container(horizontal=True, vertical_alignment="center"):
            offered, titles = experiment.metrics(), lambda name: evaluation.describe(name).title
            binding = url.bound("metrics", metrics, lambda chosen: chosen or None)
            st.pills(
                "Metrics",
                offered,
                selection_mode="multi",
                format_func=titles,
                label_visibility="collapsed",
                **binding,
            )
            downloads(evaluation, frame[frame["metric"].isin(metrics)], "results", latex=table.latex())
    whiskers = ["Whiskers are 95% bootstrap intervals over users."] if experiment.explainers else []
    text.caption(" ".join([*whiskers, *evaluation.notes()]))
    text.subheading("Accuracy of the lists")
    table = tables.accuracy_table(evaluation)
    st.html(table.html())
    downloads(evaluation, frame[frame["explainer"] == ""], "accuracy", latex=table.latex())
    choices.define(evaluation, *tables.ACCURACY_METRICS)


def heat_map(evaluation: Evaluation) -> None:
    metric = choices.any_metric(evaluation)
    if has_cells(evaluation):
        means = breakdowns.means(evaluation, [metric])
        widgets.chart(
            compare.heat_map(means, metric, evaluation.describe(metric).title, evaluation.title), "heat-map"
        )
        downloads(evaluation, means, "heat-map", [metric])
        notes(evaluation, metric)


def trade_off(evaluation: Evaluation) -> None:
    experiment, curve = evaluation.experiment, None
    with st.container(horizontal=True):
        x = choices.metric(evaluation, "Across", "x", experiment.metrics(), "etd")
        y = choices.metric(evaluation, "Up", "y", experiment.metrics(), "sep")
        if traced := sweep.EXPLAINER in experiment.explainers and x in METRICS and y in METRICS:
            weight = url.one_of(st.selectbox, "Weight to move", "sweep", sweep.WEIGHTS, width=160)
            recommender = choices.recommender(evaluation)
    if not has_cells(evaluation):
        return
    place = st.container()
    if traced and (cell := evaluation.cells.get((recommender, sweep.EXPLAINER))):
        key = (cell, weight)
        curve = background.peek(
            "curve",
            key,
            lambda: cache.remember("results", key, lambda: evaluation.sweep(weight, recommender)),
        )
    means, axes = (
        breakdowns.means(evaluation, list({x: 0, y: 0})),
        {m: evaluation.describe(m).title for m in (x, y)},
    )
    with place:
        widgets.chart(compare.trade_off(means, axes, evaluation.title, curve), "trade-off")
        if traced:
            text.caption(
                f"The curve is Balanced on {evaluation.title(recommender)}'s lists as its {weight} weight goes from "
                "0 to 2, with the others as in the sidebar. It optimises these metrics directly, which proves "
                "nothing about what people prefer."
            )
        frame = means if curve is None else _with_curve(means, curve, recommender)
        downloads(evaluation, frame, "trade-off", [y, x])
        notes(evaluation, y, x)


def _with_curve(means: pd.DataFrame, curve: pd.DataFrame, recommender: str) -> pd.DataFrame:
    names = [
        f"{sweep.EXPLAINER} ({weight}={value:g})" for weight, value in curve[["weight", "value"]].to_numpy()
    ]
    return pd.concat([means, curve.assign(recommender=recommender, explainer=names)[list(means.columns)]])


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
    if not (table := tables.paper_table(evaluation, name)).rows:
        text.notice("The paper has none of these pairs of a recommender and an explainer.")
        return
    if caveats := paper.caveats(workspace, experiment.k, name):
        text.notice(" ".join(caveats), "warning")
    beside = evaluation.against_paper(name)
    for metric in _in_columns(paper.PUBLISHED_METRICS):
        figure = compare.agreement(
            beside[beside["metric"] == metric], evaluation.describe(metric).title, evaluation.title
        )
        widgets.chart(figure, f"against-paper-{metric}")
        text.caption(evaluation.describe(metric).definition)
    st.html(table.html())
    downloads(evaluation, beside, "against-paper", latex=table.latex())
    text.subheading("Why “as published”?")
    text.caption(paper.WHY_THEY_DIFFER)


def export(evaluation: Evaluation) -> None:
    metrics, private = _shown_metrics(evaluation), launch.current().is_shared
    described = repeating(evaluation.experiment)
    if private:
        described = with_paths(described, lambda path: Path(path).name)
    if any(map(evaluation.is_pending, evaluation.experiment.stages)):
        text.notice("Some cells are not finished. Files made now leave them out.")
    files = {
        "report.html": ("Report", lambda: report_html(evaluation, metrics, evaluation.to_frame(), private)),
        "all-results.csv": ("All results", lambda: csv_bytes(evaluation.to_frame())),
        "table.tex": ("LaTeX table", lambda: evaluation.latex(metrics)),
        "tests.csv": ("Tests", lambda: csv_bytes(evaluation.tests(metrics))),
        "users.csv": ("Each user", lambda: csv_bytes(evaluation.per_user())),
        "repeats.csv": ("Each seed and fold", lambda: csv_bytes(evaluation.by_repeat())),
        "experiment.toml": ("Experiment file", lambda: as_toml(described)),
    }
    with st.container(horizontal=True):
        for name, (label, content) in files.items():
            widgets.download(label, content, name, "primary" if name == "report.html" else "secondary")
    text.caption(
        "The report is one HTML file with the tables and charts, the data's fingerprint, every setting, the seeds "
        "and the versions. The camera over any chart saves it as SVG."
    )
    text.subheading("The same from the command line")
    st.code(as_command(described), "bash", wrap_lines=True)
    text.caption("Or save this, and run kgx evaluate --config experiment.toml")
    st.code(as_toml(described), "toml")
