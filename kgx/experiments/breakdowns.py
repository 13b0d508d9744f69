"""The tables behind Compare's charts. Algorithms are given by name, and users by id."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats, Ints
from kgx.core.explanation import BROADER, INTERACTED, UNVERIFIED
from kgx.core.measurements import NONE
from kgx.experiments import paper
from kgx.experiments.grid import Grid
from kgx.metrics.statistics import Interval

_OTHER_EDGES = {BROADER: "(broader class)", INTERACTED: "(another user)", UNVERIFIED: "(not in the graph)"}


def intervals(grid: Grid, metric: str) -> pd.DataFrame:
    """Each cell's mean, with its bootstrap interval."""
    rows = [(*pair, *cell.interval(metric)) for pair, cell in grid.cells.items() if pair[1]]
    return pd.DataFrame(rows, columns=["recommender", "explainer", *Interval._fields])


def means(grid: Grid, metrics: Sequence[str]) -> pd.DataFrame:
    """One row for each cell, and one column for each metric."""
    rows = [(*pair, *(grid.mean(pair, metric) for metric in metrics)) for pair in grid.cells if pair[1]]
    return pd.DataFrame(rows, columns=["recommender", "explainer", *metrics])


def per_user(grid: Grid, recommender: str, metric: str) -> pd.DataFrame:
    """One row for each user, by id, and one column for each explainer."""
    columns = {explainer: cell.of(metric) for explainer, cell in grid.row(recommender).items()}
    return pd.DataFrame(columns, index=pd.Index(grid.dataset.users.ids, name="user")).dropna(how="all")


def favourite_attributes(grid: Grid, recommender: str, limit: int = 8) -> pd.DataFrame:
    """Each explainer's most used key attributes, as shares of its explanations."""
    labels, rows = grid.dataset.graph.attributes.labels, []
    for explainer, cell in grid.row(recommender).items():
        keys = np.concatenate([quality.keys[quality.relations != NONE] for quality in cell.qualities])
        counts = np.bincount(keys[keys >= 0])
        for key in np.argsort(-counts, kind="stable")[: min(limit, np.count_nonzero(counts))].tolist():
            rows.append((explainer, labels[key], counts[key] / len(keys), np.count_nonzero(counts)))
    return pd.DataFrame(rows, columns=["explainer", "attribute", "share", "attributes_used"])


def relation_shares(grid: Grid, recommender: str) -> pd.DataFrame:
    """The relation at the recommended item, as shares of each explainer's explanations."""
    labels, rows = dict(enumerate(grid.dataset.graph.relations.labels)) | _OTHER_EDGES, []
    for explainer, cell in grid.row(recommender).items():
        used = Counter(
            r for quality in cell.qualities for r in quality.relations.ravel().tolist() if r != NONE
        )
        rows += [
            (explainer, labels[relation], count / used.total()) for relation, count in used.most_common()
        ]
    return pd.DataFrame(rows, columns=["explainer", "relation", "share"])


def disagreements(
    grid: Grid, recommender: str, first: str, second: str, metric: str, limit: int
) -> pd.DataFrame:
    """The users with most items whose key attributes differ, and among those, the widest gap in the metric."""
    cells = grid.cells[recommender, first], grid.cells[recommender, second]
    differing, seen = np.zeros((2, len(grid.dataset.users)))
    for one, other in zip(cells[0].qualities, cells[1].qualities, strict=True):
        users, here, there = np.intersect1d(one.users, other.users, return_indices=True)
        differing[users] += (one.keys[here] != other.keys[there]).sum(axis=1)
        seen[users] += 1
    differing /= np.maximum(seen, 1)
    gaps = np.nan_to_num(np.abs(cells[0].of(metric) - cells[1].of(metric)))
    order = np.lexsort((-gaps, -differing))
    users = order[(differing + gaps)[order] > 0][:limit]
    columns = {"different_reasons": differing, "first": cells[0].of(metric), "second": cells[1].of(metric)}
    return _users_frame(grid, users, columns)


def worst_explained(grid: Grid, recommender: str, explainer: str, metric: str, limit: int) -> pd.DataFrame:
    """The users with fewest items explained, and among those, the lowest in the metric.

    Someone with every item explained and no value in the metric is not known to be badly off, and is left out.
    """
    cell = grid.cells[recommender, explainer]
    order = np.lexsort((cell.of(metric), cell.of("coverage")))
    users = order[((cell.of("coverage") < 1) | ~np.isnan(cell.of(metric)))[order]][:limit]
    return _users_frame(grid, users, {"coverage": cell.of("coverage"), metric: cell.of(metric)})


def against_paper(grid: Grid, table: str) -> pd.DataFrame:
    """Our figures beside the published ones, wherever both exist."""
    rows = [
        (recommender, explainer, metric, *cell.summaries[metric][:2], *printed)
        for (recommender, explainer, metric), printed in paper.published(table).items()
        if (cell := grid.cells.get((recommender, explainer)))
    ]
    columns = ["recommender", "explainer", "metric", "mean", "std", "published_mean", "published_std"]
    return pd.DataFrame(rows, columns=columns)


def _users_frame(grid: Grid, users: Ints, columns: dict[str, Floats]) -> pd.DataFrame:
    ids = [grid.dataset.users.ids[user] for user in users.tolist()]
    shown = {name: values[users] for name, values in columns.items()}
    return pd.DataFrame({"user": ids, "history": grid.dataset.train.user_counts[users], **shown})
