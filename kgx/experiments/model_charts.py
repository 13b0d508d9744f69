"""The Models page's charts, with their words. The page shows one of each kind, and a paper may have all."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from kgx.experiments import embeddings
from kgx.explainers.embedding import EmbeddingExplainer
from kgx.explainers.explained import ExplainedList
from kgx.figures.embeddings import link_chart, path_map
from kgx.figures.theme import NEUTRAL, colour_of
from kgx.figures.training import accuracy_chart, curve_chart, time_chart
from kgx.metrics import describe
from kgx.pipeline.pipeline import Pipeline
from kgx.recommenders.networks.settings import CURVE_K
from kgx.storage.cache import Record
from kgx.workspace import Workspace

if TYPE_CHECKING:
    from kgx.experiments.grid import Grid

CURVES = ("recall", "ndcg")
MAPPED_PATHS = 40


def training_of(pipeline: Pipeline, name: str) -> Record:
    """The small part of what a recommender learnt that the charts show, so that the model may leave memory."""
    learnt = pipeline.recommender(name).result().learnt
    return {key: learnt.get(key) for key in ("fit_seconds", "curve", "best_epoch", "stopped")}


def ranked(grid: Grid, names: Iterable[str], metric: str) -> list[str]:
    """The recommenders, the most accurate first."""
    return sorted(names, key=lambda name: -np.nan_to_num(grid.cells[name, ""].interval(metric).mean))


def accuracy(grid: Grid, names: Iterable[str], metric: str) -> go.Figure:
    intervals = {name: grid.cells[name, ""].interval(metric) for name in ranked(grid, names, metric)}
    return accuracy_chart(intervals, f"{grid.describe(metric).title} on test data", grid.title)


def training_time(grid: Grid, training: Mapping[str, Record]) -> go.Figure:
    return time_chart({name: learnt["fit_seconds"] for name, learnt in training.items()}, grid.title)


def learning_curves(grid: Grid, training: Mapping[str, Record], measure: str) -> go.Figure | None:
    """One of `CURVES` against epochs. None if no recommender trains in epochs."""
    runs = [
        (grid.title(name), colour_of(name), learnt) for name, learnt in training.items() if learnt["curve"]
    ]
    title = f"{grid.describe(f'{measure}@{CURVE_K}').title} on validation data"
    return curve_chart(runs, measure, title) if runs else None


def link_prediction(tested: embeddings.Table2, names: Sequence[str]) -> go.Figure | None:
    """Hits@n and MRR of these models, and of the baseline. None if the graph could spare no test triples."""
    if not any(row["queries"] for row in tested.rows):
        return None
    return link_chart(tested.rows, [*map(colour_of, names), NEUTRAL])


def embedding_curves(workspace: Workspace, names: Sequence[str]) -> dict[str, go.Figure]:
    """For each measure that training recorded, its curves. Vectors from a file have none."""
    learnt = {name: embeddings.embedding(workspace, name).result().learnt for name in names}
    runs = [
        (embeddings.title(workspace, name), colour_of(name), record)
        for name, record in learnt.items()
        if "curve" in record
    ]
    titles = {"loss": describe("loss").title}
    if all(record["curve"][0]["mrr"] is not None for *_, record in runs):
        titles = {
            "mrr": "Mean reciprocal rank on validation triples",
            "hits@10": f"{describe('hits@10').title} on validation triples",
        } | titles
    return {measure: curve_chart(runs, measure, title) for measure, title in titles.items() if runs}


def map_of_paths(
    explainer: EmbeddingExplainer[Any], name: str, shown: ExplainedList, place: int
) -> tuple[go.Figure | None, int]:
    """The best paths to the item at this place of a list, among the vectors, and how many there are."""
    (paths,) = explainer.candidates(shown.history, np.array([shown.explanations[place].item]), MAPPED_PATHS)
    return path_map(explainer.vectors, shown, paths, colour_of(name)) if paths else None, len(paths)
