"""A workspace as plain values, from which another process builds an equal one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from kgx.errors import KgxError
from kgx.pipeline import options
from kgx.pipeline.stages import Entry, Step, Task, failure_text
from kgx.plugins import load_plugin
from kgx.workspace import Workspace


@dataclass(frozen=True)
class Recipe:
    """All that one task needs, and no file that it doesn't."""

    step: Step
    entries: tuple[Entry, ...]
    source: str
    settings: dict[str, object]
    seed: int
    lists: dict[str, str]
    explanations: dict[str, str]
    plugins: list[str]
    file_settings: list[str]  # the settings that name a file

    @classmethod
    def of(cls, task: Task) -> Recipe:
        workspace, names = task.workspace, [task.step.recommender, task.step.explainer]
        owners = {"data", "metrics", *names}
        settings = {
            key: value for key, value in workspace.settings.items() if key.rpartition(".")[0] in owners
        }
        return cls(
            task.step,
            task.entries,
            workspace.source,
            settings,
            workspace.seed,
            {name: str(file) for name, file in workspace.list_files.items() if name in names},
            {name: str(file) for name, file in workspace.explanation_files.items() if name in names},
            plugin_files(names),
            [key for key, value in settings.items() if value and options.names_a_file(key)],
        )

    def with_paths(self, source: str, move: Callable[[str], str]) -> Recipe:
        """The same, with the dataset at `source` and every other file where `move` puts it."""
        return replace(
            self,
            source=source,
            settings=self.settings | {key: move(str(self.settings[key])) for key in self.file_settings},
            lists={name: move(file) for name, file in self.lists.items()},
            explanations={name: move(file) for name, file in self.explanations.items()},
            plugins=[move(file) for file in self.plugins],
        )

    def follow(self) -> str | None:
        """Do the task, leaving its result in this process's cache. Returns what went wrong, if anything."""
        try:
            for file in self.plugins:
                load_plugin(Path(file))
            workspace = Workspace(
                self.source,
                settings=self.settings,
                seed=self.seed,
                lists=self.lists,
                explanations=self.explanations,
            )
            if self.step.entries(workspace) != self.entries:
                raise KgxError("A worker has other code or data. Install the same version of kgx everywhere.")
            self.step.perform(workspace)
        except Exception as error:
            return failure_text(error)
        return None


def _modules(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(kind.__module__ for kind in map(options.algorithm, names) if kind))


def plugin_files(names: Iterable[str]) -> list[str]:
    """The plug-in files that define any of these algorithms."""
    return [str(sys.modules[name].__file__) for name in _modules(names) if name.startswith("kgx_plugin_")]


def travels(names: Iterable[str]) -> bool:
    """Whether any process is sure to find these algorithms, unlike a class typed into a notebook."""
    return all(name.startswith(("kgx.", "kgx_plugin_")) for name in _modules(names))
