"""The first paper's experiments on embeddings: its Table 2, and its search for settings."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast, get_args

from kgx.embeddings import link_prediction
from kgx.embeddings.link_prediction import METRICS, split_triples
from kgx.embeddings.settings import PykeenModel
from kgx.embeddings.vectors import vectors_file
from kgx.errors import KgxError
from kgx.experiments.departures import of_training
from kgx.experiments.paper import PAPER_MODELS
from kgx.explainers.embedding import EmbeddingExplainer
from kgx.pipeline.components import Component
from kgx.pipeline.scheduler import Scheduler
from kgx.pipeline.stage import Stage
from kgx.pipeline.stages import Fit
from kgx.storage.cache import Record
from kgx.training.early_stopping import Diverged
from kgx.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

BASELINE = "Most frequent answer"
_OF_TRAINING = ("epochs", "seconds")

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


def embedding_names(workspace: Workspace) -> list[str]:
    """The explainers that work from vectors."""
    components = workspace.components
    return [
        name
        for name in components.explainers()
        if issubclass(components.explainer(name).kind, EmbeddingExplainer)
    ]


def with_models(workspace: Workspace, models: Sequence[str]) -> tuple[Workspace, list[str]]:
    """The explainers for these models, and a workspace in which `pykeen` is the one that only PyKEEN has."""
    own = embedding_names(workspace)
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


def embedding(workspace: Workspace, name: str) -> Fit:
    """The stage that trains this embedding explainer."""
    if name not in (names := embedding_names(workspace)):
        raise KgxError(f"There is no embedding model {name!r}. Choose from: {', '.join(names)}.")
    return workspace.pipeline.explainer(name)


def title(workspace: Workspace, name: str) -> str:
    """The model's name, and where its vectors come from if that is not our loop."""
    settings = embedding(workspace, name).component.settings
    if settings.vectors or settings.trainer != "pykeen":
        return workspace.components.title(name)
    return f"{cast(EmbeddingExplainer[Any], embedding(workspace, name).unfitted()).model} (PyKEEN)"


def export(workspace: Workspace, name: str) -> bytes:
    """The `.npz` file of `kgx embed`."""
    model = embedding(workspace, name)
    tested = {
        key: value for key, value in Test(model.data, model).result().items() if key not in _OF_TRAINING
    }
    return vectors_file(workspace.dataset, model.result().vectors, title(workspace, name), tested)


@dataclass(frozen=True, eq=False)
class _LinkPrediction(Stage[Record]):
    folder = "links"

    @property
    def title(self) -> str:
        return "testing link prediction"

    def load(self, record: Record) -> Record:
        return record


@dataclass(frozen=True, eq=False)
class Test(_LinkPrediction):
    """Link prediction on the test triples, by a model or else by the relation's most frequent answers."""

    model: Fit | None = None

    def parameters(self) -> tuple[object, ...]:
        return (self.data.dataset.graph.fingerprint, self.data.seed)

    def compute(self) -> Record:
        if self.model is None:
            split = split_triples(self.data.dataset.graph, self.data.seed)
            return link_prediction.measure(
                split, split.test, link_prediction.most_frequent(split), "the baseline"
            )
        explainer = self.model.result()
        trained = explainer.learnt if "curve" in explainer.learnt else {}
        return {
            **explainer.link_prediction(),
            "epochs": trained.get("best_epoch"),
            "seconds": trained.get("fit_seconds"),
        }


@dataclass(frozen=True, eq=False)
class _Trial(_LinkPrediction):
    """Training and validation under one choice of settings. The vectors are not kept, since most lose."""

    component: Component

    @property
    def title(self) -> str:
        return f"trying settings of {self.component.title}"

    def parameters(self) -> tuple[object, ...]:
        return (Fit(self.data, self.component).key,)

    def compute(self) -> Record:
        explainer, started = (
            cast(EmbeddingExplainer[Any], Fit(self.data, self.component).unfitted()),
            time.perf_counter(),
        )
        try:
            learnt = explainer.learnt = explainer.fit()
        except Diverged:
            return {"stopped": "diverged"}
        training = {"epochs": learnt["best_epoch"], "seconds": time.perf_counter() - started}
        return {**explainer.link_prediction("validation"), **training, "stopped": learnt["stopped"]}


def _results(stages: Sequence[Stage[Record]]) -> list[Record]:
    # One at a time, so that their times can be compared.
    results = Scheduler(stages).run(jobs=1).check().results
    return [results[stage.key] for stage in stages]


@dataclass(frozen=True)
class Table2:
    """Filtered link prediction on the test triples, as in Table 2 of Zanon et al."""

    rows: Sequence[Record]
    departures: Sequence[str] = ()

    @classmethod
    def of(cls, workspace: Workspace, names: Sequence[str] = PAPER_MODELS) -> Table2:
        """The results of these embedding models, which are trained if need be, and of the baseline."""
        data, titles = workspace.pipeline.data, [*(title(workspace, name) for name in names), BASELINE]
        tested = _results([*(Test(data, embedding(workspace, name)) for name in names), Test(data)])
        rows = [{"model": model, **row} for model, row in zip(titles, tested, strict=True)]
        return cls(rows, of_training(workspace.pipeline, names))

    @property
    def notes(self) -> list[str]:
        """Why some rows have no figures."""
        return list(dict.fromkeys(row["note"] for row in self.rows if "note" in row))

    def to_frame(self) -> pd.DataFrame:
        """A data frame with each model's Hits@n, MRR, epochs and training time."""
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
        embedding(workspace, name)
        if workspace.components.settings_of(name).vectors:
            raise KgxError(f"{name}.vectors names a file, so there is no training to tune.")
        if not len(split_triples(workspace.dataset.graph, workspace.spec.seed).validation):
            raise KgxError("This graph can spare no triples for validation, so settings can't be compared.")
        grid = GRIDS[workspace.components.settings_of(name).trainer]
        grid = {
            **{key: grid[key] for key in grid if f"{name}.{key}" not in workspace.spec.settings},
            **(axes or {}),
        }
        if not all(grid.values()):
            raise KgxError("Each setting to try needs at least one value.")
        keys = [f"{name}.{option}" for option in grid]
        variants = [
            workspace.changed(dict(zip(keys, values, strict=True)))
            for values in itertools.product(*grid.values())
        ]
        tried = _results([_Trial(one.pipeline.data, one.components.explainer(name)) for one in variants])
        trials = [
            {**{option: getattr(one.components.settings_of(name), option) for option in grid}, **result}
            for one, result in zip(variants, tried, strict=True)
        ]
        order = sorted(range(len(trials)), key=lambda number: -trials[number].get("mrr", -math.inf))
        if "mrr" not in trials[order[0]]:
            raise KgxError("Training diverged under every combination. Try a lower learning_rate.")
        return cls(list(grid), [trials[number] for number in order], variants[order[0]])

    def to_frame(self) -> pd.DataFrame:
        return _frame(self.trials, [*self.options, *METRICS, "epochs", "seconds", "stopped"])


def _frame(rows: Sequence[Record], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    kinds = {**dict.fromkeys([*METRICS, "seconds"], "float64"), "epochs": "Int64"}
    return pd.DataFrame(list(rows), columns=list(columns)).astype(kinds)
