"""Zanon et al. (2024): their settings, their tables, and how far a run is like theirs."""

from __future__ import annotations

import csv
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from kgx import options, paths
from kgx.data.folders import describe, locate
from kgx.data.pins import published_as
from kgx.errors import KgxError
from kgx.experiments.embeddings import PAPER_MODELS
from kgx.explainers import PAPER_EXPLAINERS
from kgx.settings import as_text
from kgx.workspace import Workspace

CREDIT = "Zanon, Rocha and Manzato (2024)"
TABLES = {"movielens": "Table 3, MovieLens", "lastfm": "Table 4, Last.fm"}
PUBLISHED_METRICS = ("lir_published", "sep", "etd_published")
K = 5

PRESETS = {
    "paper": "Commonplace attributes are allowed, and ExpLOD's β is 0. Vectors come from our quick trainer.",
    "paper-recipe": "Also their recipe for the vectors, in PyKEEN. On a CPU that takes hours.",
}

WHY_THEY_DIFFER = (
    "The authors published their lists and explanations, which is what makes a check possible. Scored again, "
    "their explanations of EASE on MovieLens give the printed LIR and ETD to within 0.001 under two "
    "readings that differ from the paper's equations. The printed LIR rounds each recency down to 0 or 1, "
    "so it is the share of citations that are the user's newest item. The printed ETD counts every attribute "
    "on a path, not one for each explanation, so longer paths raise it and it can exceed 1. The metrics "
    "marked “as published” follow those readings; LIR and ETD everywhere else follow the equations."
)


class Figure(NamedTuple):
    mean: float
    std: float


@cache
def published(table: str) -> dict[tuple[str, str, str], Figure]:
    """One of `TABLES`, by recommender, explainer and metric."""
    if table not in TABLES:
        raise KgxError(f"The paper has tables for {' and '.join(TABLES)}, and none for {table!r}.")
    lines = (paths.BUNDLED_DATA / f"paper-{table}.csv").read_text("utf-8").splitlines()
    return {
        (row["recommender"], explainer, row["metric"]): Figure(*map(float, row[explainer].split("±")))
        for row in csv.DictReader(line for line in lines if not line.startswith("#"))
        for explainer in PAPER_EXPLAINERS
    }


def preset_settings(preset: str, workspace: Workspace) -> dict[str, str]:
    """The settings that one of `PRESETS` stands for."""
    if preset not in PRESETS:
        raise KgxError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    settings = {f"{name}.preset": "paper" for name in PAPER_EXPLAINERS}
    if preset == "paper":
        for name in PAPER_MODELS:
            del settings[f"{name}.preset"]
            settings[f"{name}.commonplace"] = as_text(
                options.settings_type(name).presets["paper"]["commonplace"]
            )
    elif origin(workspace, "train") == "lastfm":
        settings["complex.preset"] = "paper-lastfm"
    return settings


def preset_of(workspace: Workspace, explainers: list[str]) -> str | None:
    """The strictest preset that these explainers' settings amount to, however they were given."""
    for preset in reversed(PRESETS):
        wanted = preset_settings(preset, workspace)
        names = [name for name in explainers if name in PAPER_EXPLAINERS]
        if names and all(workspace.settings_of(name) == options.settings_of(name, wanted) for name in names):
            return preset
    return None


def origin(workspace: Workspace, role: str) -> str | None:
    """Which of `TABLES` was computed from this dataset's `train` or `graph` file, byte for byte."""
    file = describe(locate(workspace.source)).files.get(role)
    found = file and _published_as(file, file.stat().st_mtime_ns)
    return found if found in TABLES else None


def caveats(workspace: Workspace, explainers: list[str], k: int, table: str) -> list[str]:
    """Every way in which this run is known to differ from the one behind the table."""
    data, preset, found = workspace.settings_of("data"), preset_of(workspace, explainers), []
    if origin(workspace, "train") != table:
        return [
            f"Neither these users nor this graph is the paper's ({TABLES[table]}), so figures will differ."
        ]
    if origin(workspace, "graph") != table or data.exclude:
        found.append("This graph is not the paper's. Every figure here depends on it, so they will differ.")
    if data.split not in ("auto", "given") or data.threshold is not None:
        found.append("The split is not the paper's.")
    if k != K:
        found.append(f"The paper's lists have {K} items, and these have {k}.")
    if preset is None:
        found.append("The explainers do not have the authors' settings.")
    elif preset == "paper":
        found.append("The vectors come from our quick trainer, not from the paper's recipe.")
    return found


@lru_cache(maxsize=16)
def _published_as(file: Path, _modified: int) -> str | None:
    return published_as(file)
