"""The first paper's experiments on embeddings: its Table 2, and its search for settings."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast, get_args

from kgx import progress
from kgx.core.arrays import Record
from kgx.embeddings import link_prediction
from kgx.embeddings.files import vectors_file
from kgx.embeddings.link_prediction import METRICS
from kgx.embeddings.settings import PykeenModel
from kgx.embeddings.split import split_triples
from kgx.errors import KgxError
from kgx.experiments.departures import of_training
from kgx.experiments.paper import PAPER_MODELS
from kgx.explainers import EXPLAINERS
from kgx.explainers.embedding import EmbeddingExplainer
from kgx.storage import cache
from kgx.training.early_stopping import Diverged
from kgx.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

BASELINE = "Most frequent answer"

# Hits@1, 3, 5 and 10 as Zanon et al. print them, from graphs of their own.
PUBLISHED = {
    ("MovieLens", "TransE"): (0.0317, 0.0956, 0.1282, 0.1727),
    ("MovieLens", "RotatE"): (0.0982, 0.1595, 0.1927, 0.2418),
    ("MovieLens", "ComplEx"): (0.0115, 0.0209, 0.0261, 0.0362),
    ("Last.fm", "TransE"): (0.0570, 0.1135, 0.1481, 0.1998),
    ("Last.fm", "RotatE"): (0.1852, 0.2725, 0.3154, 0.3735),
    ("Last.fm", "ComplEx"): (0.0029, 0.0076, 0.0118, 0.0219),
}

# The paper's grid is for Adam and separately drawn negatives. Our loop takes the same axes at its own scale.
GRIDS: dict[str, dict[str, Sequence[object]]] = {
    "pykeen": {
        "size": (200, 400),
        "learning_rate": (0.1, 0.001),
        "batch_size": (128, 256),
        "negatives": (1, 10),
    },
    "kgx": {
        "size": (64, 128),
        "learning_rate": (0.1, 0.2),
        "batch_size": (256, 1024),
        "negatives": (32, 128),
    },
}


def embedding_names() -> list[str]:
    """The explainers that work from vectors."""
    return [name for name in EXPLAINERS if issubclass(EXPLAINERS[name], EmbeddingExplainer)]


def with_models(workspace: Workspace, models: Sequence[str]) -> tuple[Workspace, list[str]]:
    """The explainers for these models, and a workspace in which `pykeen` is the one that only PyKEEN has."""
    own = embedding_names()
    others = {model.lower(): model for model in get_args(PykeenModel) if model.lower() not in own}
    names = list(dict.fromkeys(model if model in own else model.lower() for model in models))
    for name in names:
        if name not in [*own, *others]:
            raise KgxError(
                f"There is no embedding model {name!r}. Choose from: {', '.join([*own, *others])}."
            )
    if sum(name in [*others, "pykeen"] for name in names) > 1:
        raise KgxError("Ask for one of PyKEEN's models at a time.")
    for name in set(names) & set(others):
        workspace = workspace.changed({"pykeen.model": others[name]})
    return workspace, ["pykeen" if name in others else name for name in names]


def embedding(workspace: Workspace, name: str) -> EmbeddingExplainer[Any]:
    """The explainer with its vectors, trained now if need be."""
    _check(name)
    return cast(EmbeddingExplainer[Any], workspace.explainer(name))


def title(workspace: Workspace, name: str) -> str:
    """The model's name, and where its vectors come from if that is not our loop."""
    settings = workspace.settings_of(name)
    if settings.vectors or settings.trainer != "pykeen":
        return workspace.title(name)
    return f"{cast(EmbeddingExplainer[Any], workspace.unfitted_explainer(name)).model} (PyKEEN)"


def export(workspace: Workspace, name: str) -> bytes:
    """The `.npz` file of `kgx embed`."""
    explainer = embedding(workspace, name)
    return vectors_file(
        workspace.dataset, explainer.vectors, title(workspace, name), explainer.link_prediction()
    )


def baseline(workspace: Workspace) -> Record:
    """The test metrics of always giving the relation's most frequent answers."""
    graph = workspace.dataset.graph

    def compute() -> Record:
        split = split_triples(graph, workspace.seed)
        return link_prediction.measure(
            split, split.test, link_prediction.most_frequent(split), "the baseline"
        )

    return cache.stored("links", cache.fingerprint(BASELINE, graph.fingerprint, workspace.seed), compute)


@dataclass(frozen=True)
class Table2:
    """Filtered link prediction on the test triples."""

    rows: Sequence[Record]
    departures: Sequence[str] = ()

    @classmethod
    def of(cls, workspace: Workspace, names: Sequence[str] = PAPER_MODELS) -> Table2:
        rows = []
        for name in names:
            explainer = embedding(workspace, name)
            trained = explainer.learnt if "curve" in explainer.learnt else {}
            training = {"epochs": trained.get("best_epoch"), "seconds": trained.get("fit_seconds")}
            rows.append({"model": title(workspace, name), **explainer.link_prediction(), **training})
        return cls([*rows, {"model": BASELINE, **baseline(workspace)}], of_training(workspace, names))

    @property
    def notes(self) -> list[str]:
        """Why some rows have no figures."""
        return list(dict.fromkeys(row["note"] for row in self.rows if "note" in row))

    def to_frame(self) -> pd.DataFrame:
        return _frame(self.rows, ["model", *METRICS, "queries", "epochs", "seconds"])


@dataclass(frozen=True)
class Search:
    """Every combination of some settings, the best by validation MRR first. Test triples play no part."""

    options: Sequence[str]
    trials: Sequence[Record]
    best: Workspace

    @classmethod
    def of(
        cls, workspace: Workspace, name: str, axes: Mapping[str, Sequence[object]] | None = None
    ) -> Search:
        """`axes` replace or add to the paper's four. An option that the workspace sets stays as it is."""
        _check(name)
        if workspace.settings_of(name).vectors:
            raise KgxError(f"{name}.vectors names a file, so there is no training to tune.")
        if not len(split_triples(workspace.dataset.graph, workspace.seed).validation):
            raise KgxError("This graph can spare no triples for validation, so settings can't be compared.")
        grid = GRIDS[workspace.settings_of(name).trainer]
        grid = {
            **{key: grid[key] for key in grid if f"{name}.{key}" not in workspace.settings},
            **(axes or {}),
        }
        if not all(grid.values()):
            raise KgxError("Each setting to try needs at least one value.")
        keys = [f"{name}.{option}" for option in grid]
        variants = [
            workspace.changed(dict(zip(keys, values, strict=True)))
            for values in itertools.product(*grid.values())
        ]
        trials = []
        for number, variant in enumerate(variants):
            with progress.relayed(_as_part(number, len(variants))):
                settings = {option: getattr(variant.settings_of(name), option) for option in grid}
                trials.append({**settings, **_trial(variant, name)})
        order = sorted(range(len(trials)), key=lambda number: -trials[number].get("mrr", -math.inf))
        if "mrr" not in trials[order[0]]:
            raise KgxError("Training diverged under every combination. Try a lower learning_rate.")
        return cls(list(grid), [trials[number] for number in order], variants[order[0]])

    def to_frame(self) -> pd.DataFrame:
        return _frame(self.trials, [*self.options, *METRICS, "epochs", "seconds", "stopped"])


def _trial(workspace: Workspace, name: str) -> Record:
    # Outside the workspace's cache, which would keep every loser's vectors.
    explainer = cast(EmbeddingExplainer[Any], workspace.unfitted_explainer(name))

    def compute() -> Record:
        started = time.perf_counter()
        learnt = explainer.learnt = explainer.fit()
        training = {"epochs": learnt["best_epoch"], "seconds": time.perf_counter() - started}
        return {**explainer.link_prediction("validation"), **training, "stopped": learnt["stopped"]}

    try:
        return cache.stored("trials", explainer.fit_key, compute)
    except Diverged:
        return {"stopped": "diverged"}


def _as_part(number: int, total: int) -> progress.Listener:
    """Passes a trial's reports on as the progress of the whole search."""
    return lambda task, _: progress.report(f"Trial {number + 1} of {total}: {task}", number / total)


def _frame(rows: Sequence[Record], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    kinds = {**dict.fromkeys([*METRICS, "seconds"], "float64"), "epochs": "Int64"}
    return pd.DataFrame(list(rows), columns=list(columns)).astype(kinds)


def _check(name: str) -> None:
    if name not in embedding_names():
        raise KgxError(f"There is no embedding model {name!r}. Choose from: {', '.join(embedding_names())}.")
