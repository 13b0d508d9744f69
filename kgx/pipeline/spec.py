"""The run specification: the data, algorithms and settings that a result comes from.

Commands, TOML files, pages and Python all describe their work with this one class.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import pydantic

from kgx.errors import KgxError
from kgx.io import store
from kgx.plugins import Plugin, plugin_name, taken_names

_VARIANT_NAME = re.compile(r"[^\W_][\w-]{0,49}")


class RunSpec(pydantic.BaseModel):
    """What to run. The fields are the keys of an experiment's TOML file."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)

    dataset: str = "demo"  # a name, or a folder
    recommenders: list[str] | None = None
    explainers: list[str] | None = None
    k: int = 5
    seed: int = 0
    seeds: int | list[int] | None = None  # the seeds to repeat for, or how many
    folds: int | None = None
    preset: str | None = None
    faithfulness: bool = False
    by: str | None = None  # a column of the user table, or `activity`, to break the metrics down by
    metrics: list[str] | None = None  # those that tables, tests and reports show
    plugins: list[Any] = []  # Python files, or the classes and metrics themselves
    variants: dict[str, str] = {}  # second names for algorithms, each with settings of its own
    lists: dict[str, str] = {}  # other programs' files, by name
    explanations: dict[str, str] = {}
    settings: dict[str, Any] = {}  # such as {"ease.regularisation": 200}

    def changed(self, **fields: Any) -> Self:
        """A copy with other values. Tables, such as `settings`, are added to, and other fields replaced."""
        merged = {
            name: {**getattr(self, name), **new} for name, new in fields.items() if isinstance(new, Mapping)
        }
        return self.model_copy(update=fields | merged)

    def choosing(self, **roles: Iterable[str | Plugin] | str | Plugin | None) -> Self:
        """A copy with these `recommenders`, `explainers` or `metrics`.

        Each is a name, a variant written `NAME=ALGORITHM`, or a class or metric of the user's own.
        """
        variants, plugins, chosen = dict(self.variants), list(self.plugins), {}
        for role, choices in roles.items():
            if choices is None:
                continue
            names = []
            for choice in (
                [choices] if isinstance(choices, str) or not isinstance(choices, Iterable) else choices
            ):
                if not isinstance(choice, str):
                    plugins.append(choice)
                    choice = plugin_name(choice)
                elif "=" in choice and choice not in {**self.lists, **self.explanations}:
                    choice = _add_variant(variants, choice)
                names.append(choice)
            chosen[role] = list(dict.fromkeys(names))
        return self.changed(**chosen, variants=variants, plugins=list(dict.fromkeys(plugins)))

    def with_files(self, kind: store.Result, files: Iterable[str | Path]) -> Self:
        """A copy with more `lists` or `explanations`, each written `[NAME=]FILE`.

        A file without a name goes by its own, unless something else has that.
        """
        named: dict[str, str] = {}
        for given, file in map(name_and_file, map(str, files)):
            if given in named:
                raise KgxError(f"Two files are named {given}. Give each a name of its own.")
            name = given or file.name.partition(".")[0] or file.name
            while not given and name in (
                *taken_names(),
                *self.variants,
                *self.lists,
                *self.explanations,
                *named,
            ):
                name += "-file"
            named[name] = str(file.resolve())
        return self.changed(**{kind: named})

    def with_variant(self, name: str, of: str, options: Mapping[str, object]) -> Self:
        """A copy with a variant that has the settings of the algorithm `of`, but for these options."""
        own = {
            key.rpartition(".")[2]: value
            for key, value in self.settings.items()
            if key.rpartition(".")[0] == of
        }
        settings = {f"{name}.{option}": value for option, value in {**own, **options}.items()}
        return self.changed(variants={name: self.variants.get(of, of)}, settings=settings)

    def with_imports(self) -> Self:
        """A copy that also offers the lists and explanations that were imported for the dataset."""
        files = {
            kind: {name: str(file) for name, file in store.imported(self.dataset, kind).items()}
            | getattr(self, kind)
            for kind in store.RESULTS
        }
        return self.model_copy(update=dict(files.items()))


def _add_variant(variants: dict[str, str], written: str) -> str:
    """Add the variant `NAME=ALGORITHM`, and return its name."""
    name, _, algorithm = map(str.strip, written.partition("="))
    if not _VARIANT_NAME.fullmatch(name):
        raise KgxError(
            f"{name!r} can't name a variant. Use up to 50 letters, digits, hyphens and underscores."
        )
    if name != algorithm and variants.setdefault(name, algorithm) != algorithm:
        raise KgxError(f"{name} can't be both {variants[name]} and {algorithm}. Give each a name of its own.")
    return name


def name_and_file(value: str) -> tuple[str, Path]:
    """The parts of `[NAME=]FILE`. A file whose own name has `=` in it wins."""
    name, _, file = value.partition("=")
    is_named = name and file and Path(name).name == name and not os.path.lexists(value)
    return (name, Path(file)) if is_named else ("", Path(value))
