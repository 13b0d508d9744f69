"""A run specification in writing: one TOML file, or one command."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

import pydantic

from kgx.experiments.experiment import Experiment
from kgx.io.folders import PUBLISHED, as_source, known_datasets
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec
from kgx.plugins import plugin_file
from kgx.settings import as_text
from kgx.storage.documents import read_toml, validated

SpecT = TypeVar("SpecT", bound=RunSpec)

OUTPUTS = ("out", "tests", "latex", "report", "figures")


class Config(RunSpec):
    """An experiment's file: what to run, and which files to write."""

    plugins: list[str] = pydantic.Field([])
    out: str | None = None
    tests: str | None = None
    latex: str | None = None
    report: str | None = None
    figures: str | None = None
    figure_format: Literal["pdf", "svg"] = "pdf"
    figure_width: float | None = None


def read_config(file: Path) -> Config:
    """From TOML. Paths in it are relative to the file."""

    def beside(path: str) -> str:
        return str(file.parent / Path(path).expanduser())

    config = validated(Config, read_toml(file), f"In {file.name}, ")
    changes: dict[str, Any] = {key: beside(path) for key in OUTPUTS if (path := getattr(config, key))}
    changes |= {"settings": _flat(config.settings), "plugins": list(map(beside, config.plugins))}
    config = config.model_copy(update=changes).choosing(
        recommenders=config.recommenders, explainers=config.explainers
    )
    return with_paths(config, beside).changed(plugins=config.plugins)


def repeating(experiment: Experiment, metrics: list[str] | None = None) -> RunSpec:
    """The specification that repeats an experiment, without the settings and files that had no part in it."""
    spec, names = experiment.spec, [*experiment.recommenders, *experiment.explainers]
    imported, seeds = RunSpec(dataset=spec.dataset).with_imports(), experiment.seeds

    def used(table: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in table.items() if name in names and stored.get(name) != value}

    code: list[Any] = [
        *(experiment.components[name].kind for name in names),
        *(one.compute for one in experiment.components.metrics.values()),
    ]
    return RunSpec(
        **spec.model_dump(
            include={"dataset", "recommenders", "explainers", "k", "folds", "preset", "faithfulness", "by"}
        ),
        seed=seeds[0] if len(seeds) == 1 else 0,
        seeds=seeds if len(seeds) > 1 else None,
        metrics=metrics,
        plugins=list(dict.fromkeys(filter(None, map(plugin_file, code)))),
        variants=used(spec.variants, {}),
        lists=used(spec.lists, imported.lists),
        explanations=used(spec.explanations, imported.explanations),
        settings={
            key: as_text(value)
            for key, value in spec.settings.items()
            if key.rpartition(".")[0] in ("data", "metrics", "rerank", *names) and value is not None
        },
    )


def with_paths(spec: SpecT, move: Callable[[str], str]) -> SpecT:
    """A copy with every file and folder that it reads where `move` puts it."""
    is_file, is_named = Components(spec).names_a_file, spec.dataset in (*known_datasets(), *PUBLISHED)
    return spec.changed(
        dataset=spec.dataset if is_named else as_source(move(spec.dataset)),
        plugins=list(map(move, spec.plugins)),
        lists={name: move(file) for name, file in spec.lists.items()},
        explanations={name: move(file) for name, file in spec.explanations.items()},
        settings={key: move(str(value)) for key, value in spec.settings.items() if value and is_file(key)},
    )


def as_toml(spec: RunSpec) -> str:
    import tomli_w

    return tomli_w.dumps({"dataset": spec.dataset} | spec.model_dump(exclude_defaults=True))


def as_command(spec: RunSpec) -> str:
    def written(names: list[str] | None) -> str | None:
        if names is None:
            return None
        return (
            ",".join(f"{name}={spec.variants[name]}" if name in spec.variants else name for name in names)
            or "none"
        )

    options: list[tuple[str, object]] = [
        ("--dataset", spec.dataset),
        ("--recommender", written(spec.recommenders)),
        ("--explainer", written(spec.explainers)),
        *(("--lists", f"{name}={file}") for name, file in spec.lists.items()),
        *(("--explanations", f"{name}={file}") for name, file in spec.explanations.items()),
        ("-k", spec.k != 5 and spec.k),
        ("--seed", spec.seed),
        ("--seeds", ",".join(map(str, spec.seeds)) if isinstance(spec.seeds, list) else spec.seeds),
        ("--folds", spec.folds),
        ("--preset", spec.preset),
        ("--by", spec.by),
        ("--metrics", ",".join(spec.metrics or ())),
        *(("--plugin", file) for file in spec.plugins),
        *(("--set", f"{key}={as_text(value)}") for key, value in spec.settings.items()),
    ]
    words = [word for option, value in options if value for word in (option, str(value))]
    return shlex.join(["kgx", "evaluate", *words, *["--faithfulness"] * spec.faithfulness])


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `ease.regularisation = 200` as a table within a table."""
    flat = {key: value for key, value in settings.items() if not isinstance(value, dict)}
    tables = {name: table for name, table in settings.items() if isinstance(table, dict)}
    return flat | {f"{name}.{key}": value for name, table in tables.items() for key, value in table.items()}
