"""Zanon et al. (2024): their settings, their tables, and how far a run is like theirs."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS, PAPER_EXPLAINERS
from kgx.explainers.base import ALL_FACTS
from kgx.io.folders import describe, locate
from kgx.io.pins import published_as
from kgx.pipeline.pipeline import Pipeline
from kgx.recommenders import PAPER_RECOMMENDERS
from kgx.settings import Settings, as_text, resolve
from kgx.storage import locations

CREDIT = "Zanon, Rocha and Manzato (2024)"
TABLES = {"movielens": "Table 3, MovieLens", "lastfm": "Table 4, Last.fm"}
PUBLISHED_METRICS = ("lir_published", "sep", "etd_published")
K = 5
PAPER_MODELS = ("transe", "rotate", "complex")

PRESETS = {
    "paper": "The authors' rules for the explainers, and their sizes and losses for vectors and recommenders. "
    "The vectors come from kgx's quick trainer.",
    "paper-recipe": "Also their recipe for training the vectors, in PyKEEN. On a CPU that takes hours.",
}
# Zanon et al. have two trained recommenders. Five are Ning et al.'s, and the last two have papers of their own.
TRAINED_RECOMMENDERS = {"bpr": "zanon", "ncf": "zanon"} | dict.fromkeys(
    ("nfm", "cke", "cfkg", "kgat", "bganr", "pgpr", "pearlm"), "paper"
)
ALGORITHMS = {*PAPER_RECOMMENDERS, *TRAINED_RECOMMENDERS, *PAPER_EXPLAINERS, "pykeen"}  # those from a paper
WHY_THEY_DIFFER = (
    "The authors published their lists and explanations, which is what makes a check possible. Scored again, "
    "their explanations of EASE give the printed LIR and ETD of both tables to within 0.002 under two "
    "readings that differ from the paper's equations. The printed LIR rounds each recency down to 0 or 1, "
    "so it is the share of citations that are the user's newest item. On Last.fm it counts only the "
    "artists that the user tagged exactly once, and is 0 where there is none. The printed ETD counts every attribute "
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
    lines = (locations.BUNDLED_DATA / f"paper-{table}.csv").read_text("utf-8").splitlines()
    return {
        (row["recommender"], explainer, row["metric"]): Figure(*map(float, row[explainer].split("±")))
        for row in csv.DictReader(line for line in lines if not line.startswith("#"))
        for explainer in PAPER_EXPLAINERS
    }


def preset_settings(preset: str, pipeline: Pipeline) -> dict[str, str]:
    """The settings that one of `PRESETS` stands for."""
    if preset not in PRESETS:
        hint = " For hopwise's metrics, set metrics.preset=hopwise." * (preset.lower() == "hopwise")
        raise KgxError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.{hint}")
    presets = TRAINED_RECOMMENDERS | dict.fromkeys([*PAPER_EXPLAINERS, "pykeen"], "paper")
    if origin(pipeline, "train") == "lastfm":
        presets["complex"] = "paper-lastfm"
    settings: dict[str, str] = {}
    for name in PAPER_MODELS if preset == "paper" else ():  # the recipe, less its slow training
        recipe = EXPLAINERS[name].settings_type.presets[presets.pop(name)]
        settings |= {f"{name}.{option}": as_text(recipe[option]) for option in (*ALL_FACTS, "size")}
    settings |= {f"{name}.preset": chosen for name, chosen in presets.items()}
    of_variants = {
        f"{variant}.{key.partition('.')[2]}": value
        for variant, method in pipeline.spec.variants.items()
        for key, value in settings.items()
        if key.partition(".")[0] == method
    }
    own = {
        key: value for key, value in settings.items() if key.partition(".")[0] not in pipeline.spec.variants
    }
    # A user's file, variant or plug-in may have the name of a built-in recommender.
    return {
        key: value
        for key, value in (own | of_variants).items()
        if pipeline.components.is_built_in(key.partition(".")[0])
    }


def preset_of(pipeline: Pipeline, names: Iterable[str]) -> str | None:
    """The strictest preset whose settings these algorithms have, whether by its name or one by one."""
    names = [name for name in names if pipeline.components[name].method in ALGORITHMS]
    for preset in reversed(PRESETS):
        wanted = preset_settings(preset, pipeline)
        if names and all(
            pipeline.components.settings_of(name) == settings_under(pipeline, name, wanted) for name in names
        ):
            return preset
    return None


def settings_under(pipeline: Pipeline, name: str, given: Mapping[str, object]) -> Settings:
    """The settings that an algorithm would have if these were all that is given."""
    return resolve(pipeline.components.settings_type(name), name, given)


def origin(pipeline: Pipeline, role: str) -> str | None:
    """Which of `TABLES` was computed from this dataset's `train` or `graph` file, byte for byte."""
    file = describe(locate(pipeline.spec.dataset)).files.get(role)
    found = file and _published_as(file, file.stat().st_mtime_ns)
    return found if found in TABLES else None


def caveats(pipeline: Pipeline, k: int, table: str) -> list[str]:
    """Warnings on how this run's data and lists differ from the table's. `departures` covers its methods."""
    data, found = pipeline.components.settings_of("data"), []
    if origin(pipeline, "train") != table:
        return [
            f"Neither these users nor this graph is the paper's ({TABLES[table]}), so figures will differ."
        ]
    if origin(pipeline, "graph") != table or data.exclude:
        found.append("This graph is not the paper's. Every figure here depends on it, so they will differ.")
    if data.split not in ("auto", "given") or data.threshold is not None:
        found.append("The split is not the paper's.")
    if k != K:
        found.append(f"The paper's lists have {K} items, and these have {k}.")
    return found


@lru_cache(maxsize=16)
def _published_as(file: Path, _modified: int) -> str | None:
    return published_as(file)
