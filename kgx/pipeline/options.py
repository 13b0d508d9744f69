"""Whose settings a `name.option` pair changes."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import Field

from kgx.core.algorithm import Algorithm
from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS
from kgx.io.settings import DataSettings
from kgx.metrics.base import MetricSettings
from kgx.recommenders import RECOMMENDERS
from kgx.settings import Settings, as_text, resolve
from kgx.storage import locations
from kgx.storage.files import content_digest, unchanged
from kgx.text.sentences import Wording

MAX_SEED = 2**31 - 1


class SentenceSettings(Settings):
    file: str = Field(
        "",
        description="Your own sentence templates; by default sentences.toml in KGX_HOME, if it is there.",
        json_schema_extra={"path": True},
    )


_GENERAL: dict[str, type[Settings]] = {
    "data": DataSettings,
    "metrics": MetricSettings,
    "sentences": SentenceSettings,
}


def algorithm(name: str) -> type[Algorithm[Any]] | None:
    """The recommender or explainer of this name."""
    return next((registry[name] for registry in (RECOMMENDERS, EXPLAINERS) if name in registry), None)


def owners() -> list[str]:
    """Every name that has settings."""
    return [*_GENERAL, *RECOMMENDERS, *EXPLAINERS]


def settings_type(name: str) -> type[Settings]:
    if name in _GENERAL:
        return _GENERAL[name]
    if kind := algorithm(name):
        return kind.settings_type
    raise KgxError(
        f"Nothing called {name!r} has settings. Write NAME.option, with one of: {', '.join(owners())}."
    )


def settings_of(name: str, given: Mapping[str, object]) -> Settings:
    return resolve(settings_type(name), name, given)


def check(given: Mapping[str, object], seed: int) -> None:
    """Refuse a mistake now, even in a setting that this run would never read."""
    if not 0 <= seed <= MAX_SEED:
        raise KgxError(f"The seed must be between 0 and {MAX_SEED}; it is {seed}.")
    for name in {key.rpartition(".")[0] or key for key in given}:
        if name in given:
            raise KgxError(f"A setting is written NAME.option, such as ease.regularisation; {name!r} is not.")
        settings_of(name, given)


def check_length(k: int) -> None:
    if k < 1:
        raise KgxError(f"A list needs at least one item; k is {k}.")


@lru_cache
def settings_schema(name: str) -> dict[str, dict[str, Any]]:
    """Each option as JSON Schema. `path` marks a file's name, and `prominent` one that is always on show."""
    return dict(settings_type(name).model_json_schema()["properties"])


def names_a_file(key: str) -> bool:
    """Whether this setting holds a path on this machine, which a visitor must never choose."""
    name, _, option = key.rpartition(".")
    return bool(settings_schema(name).get(option, {}).get("path"))


def shareable(given: Mapping[str, object]) -> dict[str, str]:
    """The settings as text, without those that name a file."""
    return {key: as_text(value) for key, value in given.items() if not names_a_file(key)}


def wording(settings: SentenceSettings) -> Wording:
    file = Path(settings.file) if settings.file else locations.home() / "sentences.toml"
    return _wording(file, content_digest(file)) if settings.file or file.exists() else _wording(None, "")


@lru_cache(maxsize=4)
def _wording(file: Path | None, digest: str) -> Wording:
    with unchanged(file, digest) if file else nullcontext():
        return Wording.load(file)
