"""An experiment in writing: one TOML file, or one command."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pydantic

from kgx.experiments.experiment import Experiment
from kgx.experiments.recipe import plugin_files
from kgx.explainers import PAPER_EXPLAINERS
from kgx.io.folders import PUBLISHED, as_source, known_datasets
from kgx.io.store import imported_explanations, imported_lists
from kgx.pipeline import options
from kgx.plugins import load_plugin
from kgx.recommenders import PAPER_RECOMMENDERS
from kgx.settings import as_text
from kgx.storage.documents import read_toml, validated
from kgx.workspace import Workspace


class Description(pydantic.BaseModel):
    """The keys of the file. Each has an option of `kgx evaluate`."""

    model_config = pydantic.ConfigDict(extra="forbid", strict=True, defer_build=True)

    dataset: str = "demo"
    recommenders: list[str] | None = None
    explainers: list[str] | None = None
    k: int = 5
    seed: int = 0
    seeds: int | list[int] | None = None
    folds: int | None = None
    preset: str | None = None
    faithfulness: bool = False
    metrics: list[str] | None = None  # those that the report, the LaTeX table and the tests show
    plugins: list[str] = []
    out: str | None = None
    tests: str | None = None
    latex: str | None = None
    report: str | None = None
    lists: dict[str, str] = {}
    explanations: dict[str, str] = {}
    settings: dict[str, Any] = {}

    @classmethod
    def read(cls, file: Path) -> Description:
        """From TOML. Paths in it are relative to the file."""
        described = validated(cls, read_toml(file), f"In {file.name}, ")
        described.settings = _flat(described.settings)
        for plugin in described.plugins:  # first, so that their settings are known
            load_plugin((file.parent / Path(plugin).expanduser()).resolve())
        options.check(described.settings, described.seed)
        return described.with_paths(lambda path: str(file.parent / Path(path).expanduser()))

    @classmethod
    def of(cls, experiment: Experiment) -> Description:
        """What repeats this experiment, without the settings and files that had no part in it."""
        workspace, names = experiment.workspace, [*experiment.recommenders, *experiment.explainers]
        stored = [
            *imported_lists(workspace.source).values(),
            *imported_explanations(workspace.source).values(),
        ]

        def given(files: Mapping[str, Path]) -> dict[str, str]:
            return {name: str(file) for name, file in files.items() if name in names and file not in stored}

        owners = {"data", "metrics", *names}
        return cls(
            dataset=workspace.source,
            recommenders=experiment.recommenders,
            explainers=experiment.explainers,
            k=experiment.k,
            seed=int(experiment.seeds[0]) if len(experiment.seeds) == 1 else 0,
            seeds=list(map(int, experiment.seeds)) if len(experiment.seeds) > 1 else None,
            folds=experiment.folds,
            preset=experiment.preset,
            faithfulness=experiment.faithfulness,
            plugins=plugin_files(names),
            lists=given(workspace.list_files),
            explanations=given(workspace.explanation_files),
            settings={
                key: as_text(value)
                for key, value in experiment.given_settings.items()
                if key.rpartition(".")[0] in owners and value is not None
            },
        )

    def with_paths(self, move: Callable[[str], str]) -> Description:
        """The same, with every file and folder where `move` puts it."""
        named = self.dataset in (*known_datasets(), *PUBLISHED)
        outputs = {
            key: move(path) for key in ("out", "tests", "latex", "report") if (path := getattr(self, key))
        }
        files = {
            key: move(str(value))
            for key, value in self.settings.items()
            if value and options.names_a_file(key)
        }
        moved = {
            "dataset": self.dataset if named else as_source(move(self.dataset)),
            "plugins": [move(file) for file in self.plugins],
            "lists": {name: move(file) for name, file in self.lists.items()},
            "explanations": {name: move(file) for name, file in self.explanations.items()},
            "settings": self.settings | files,
        }
        return self.model_copy(update=moved | outputs)

    def experiment(self) -> Experiment:
        """Outside files join the algorithms that are named. With none of either, it is the paper's six."""
        workspace = Workspace(
            self.dataset,
            settings=self.settings,
            seed=self.seed,
            lists=self.lists,
            explanations=self.explanations,
        )
        recommenders = (
            [*(self.recommenders or []), *self.lists] or list(self.explanations) or PAPER_RECOMMENDERS
        )
        explainers = [*(PAPER_EXPLAINERS if self.explainers is None else self.explainers), *self.explanations]
        repeats = self.model_dump(include={"k", "seeds", "folds", "preset", "faithfulness"})
        return Experiment(workspace, recommenders, explainers, **repeats)

    def toml(self) -> str:
        values: dict[str, Any] = self.model_dump(exclude_defaults=True) | {"dataset": self.dataset}
        tables = {key: values.pop(key) for key in ("lists", "explanations", "settings") if key in values}
        lines = [f"{key} = {_literal(values[key])}" for key in type(self).model_fields if key in values]
        for name, table in tables.items():
            lines += ["", f"[{name}]"]
            lines += [f"{_literal(key)} = {_literal(value)}" for key, value in table.items()]
        return "\n".join([*lines, ""])

    def command(self) -> str:
        words = ["kgx", "evaluate", "--dataset", self.dataset]
        for option, names in (("--recommender", self.recommenders), ("--explainer", self.explainers)):
            words += [] if names is None else [option, ",".join(names) or "none"]
        for option, files in (("--lists", self.lists), ("--explanations", self.explanations)):
            words += [word for name, file in files.items() for word in (option, f"{name}={file}")]
        seeds = ",".join(map(str, self.seeds)) if isinstance(self.seeds, list) else self.seeds
        single = {"-k": self.k != 5 and self.k, "--seed": self.seed, "--seeds": seeds, "--folds": self.folds}
        single |= {"--preset": self.preset, "--metrics": ",".join(self.metrics or ())}
        words += [word for option, value in single.items() if value for word in (option, str(value))]
        words += ["--faithfulness"] * self.faithfulness
        words += [word for file in self.plugins for word in ("--plugin", file)]
        words += [
            word for key, value in self.settings.items() for word in ("--set", f"{key}={as_text(value)}")
        ]
        return shlex.join(words)


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `ease.regularisation = 200` as a table within a table."""
    flat = {key: value for key, value in settings.items() if not isinstance(value, dict)}
    tables = {name: table for name, table in settings.items() if isinstance(table, dict)}
    return flat | {f"{name}.{key}": value for name, table in tables.items() for key, value in table.items()}


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # strings, numbers and lists are written alike in TOML
