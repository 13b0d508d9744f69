"""Every chart that the pages draw of an experiment, of embeddings, of a dataset and of one person's list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from kgx.experiments import embeddings, model_charts, report, sections, sweep
from kgx.experiments.grid import Grid
from kgx.experiments.sections import Section
from kgx.explainers.embedding import EmbeddingExplainer
from kgx.explainers.explained import ExplainedList
from kgx.figures import person
from kgx.figures.dataset import distributions
from kgx.figures.paths import path_diagram
from kgx.figures.saving import Figures
from kgx.io.dataset_statistics import statistics
from kgx.workspace import Workspace


def of_experiment(grid: Grid, metrics: Sequence[str]) -> Figures:
    """The report's charts, those that only Compare has, and those that Models has of the recommenders."""
    figures = Figures()
    drawn = [(part.recommender, section) for part in report.parts(grid, metrics) for section in part.sections]
    for recommender, section in [*drawn, *_beyond_the_report(grid, metrics)]:
        for chart in section.charts:
            figures.add(grid.file_stem(f"{recommender}-{chart.name}"), chart.figure)
    return figures | of_recommenders(grid)


def _beyond_the_report(grid: Grid, metrics: Sequence[str]) -> Iterator[tuple[str, Section]]:
    """Sections that the page draws for a choice, each with the start of its name."""
    experiment = grid.experiment
    if not experiment.explainers:
        return
    for x, y in combinations([*metrics, f"ndcg@{experiment.k}"], 2):
        if {x, y} != {"sep", "etd"}:
            yield f"{y}-{x}", sections.trade_off(grid, x, y)
    for traced in sweep.traceable(experiment):
        if (pair := (experiment.recommenders[0], traced)) in grid.cells:
            curve = sweep.sweep(experiment, pair[0], "diversity", traced)
            yield "-".join(pair), sections.trade_off(grid, "etd", "sep", curve, pair)
    for name in experiment.recommenders:
        for metric in metrics:
            row = [one for one, cell in grid.row(name).items() if not np.isnan(cell.of(metric)).all()]
            if row:
                yield name, sections.distributions(grid, name, metric)
            if len(row) > 1:
                yield name, sections.disagreements(grid, name, row[0], row[-1], metric, str)


def of_recommenders(grid: Grid) -> Figures:
    """Each accuracy metric; and from the first seed and fold, the training times and learning curves."""
    figures, pipeline = Figures(), grid.experiment.repeats[0]
    names = [name for name in grid.experiment.recommenders if (name, "") in grid.cells]
    for metric in grid.cells[names[0], ""].summaries if names else ():
        figures.add(
            grid.file_stem(f"accuracy-{metric}", own_lists=True), model_charts.accuracy(grid, names, metric)
        )
    # A cluster keeps its models, and a chart is no reason to train one again.
    training = {
        name: model_charts.training_of(pipeline, name)
        for name in names
        if pipeline.recommender(name).is_stored()
    }
    if training:
        figures.add("training-time", model_charts.training_time(grid, training))
    for measure in model_charts.CURVES:
        figures.add(f"{measure}-by-epoch", model_charts.learning_curves(grid, training, measure))
    return figures


def of_embeddings(workspace: Workspace, models: Sequence[str]) -> Figures:
    figures, (workspace, names) = Figures(), embeddings.with_models(workspace, models)
    figures.add(
        "link-prediction", model_charts.link_prediction(embeddings.Table2.of(workspace, names), names)
    )
    for measure, chart in model_charts.embedding_curves(workspace, names).items():
        figures.add(f"embedding-{measure}-by-epoch", chart)
    return figures


def of_dataset(workspace: Workspace) -> Figures:
    figures, things = Figures(), workspace.pipeline.wording.kind(workspace.dataset).plural
    for title, (_, chart) in distributions(statistics(workspace.dataset), things).items():
        figures.add(title, chart)
    return figures


def of_list(workspace: Workspace, recommender: str, explainer: str, shown: ExplainedList) -> Figures:
    """The graph of the whole list; and for each item its own graph, its timeline, its pushes and its map."""
    if workspace.components.serves_new_histories(recommender):
        shown = shown.with_influence(workspace.recommender(recommender))
    figures, model = Figures(paths=path_diagram(shown)), workspace.explainer(explainer, recommender)
    smoothing = workspace.components.settings_of("metrics").smoothing
    for place, item in enumerate(shown.item_ids):
        start = f"item-{place + 1}"
        figures.add(f"{start}-paths", path_diagram(shown, item))
        figures.add(f"{start}-timeline", person.timeline(shown, item, smoothing))
        figures.add(f"{start}-pushes", person.pushes(shown, place))
        if isinstance(model, EmbeddingExplainer):
            figures.add(f"{start}-path-map", model_charts.map_of_paths(model, explainer, shown, place)[0])
    return figures
