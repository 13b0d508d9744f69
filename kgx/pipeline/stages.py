"""An experiment's work as tasks, each named by the cache entries that it leaves behind."""

from __future__ import annotations

import traceback
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from kgx.errors import KgxError
from kgx.pipeline import options
from kgx.recommenders.ranking import ACCURACY_CUTOFFS
from kgx.storage import cache
from kgx.workspace import Workspace

Entry = tuple[str, str]  # a kind and a key in the cache


class Action(StrEnum):
    FIT = "fit"
    RANK = "rank"
    EXPLAIN = "explain"
    PROBE = "probe"  # faithfulness


@dataclass(frozen=True)
class Step:
    """What to do, in terms that any process with an equal workspace understands."""

    action: Action
    recommender: str = ""  # fitting names only one of the two
    explainer: str = ""
    k: int = 5

    def perform(self, workspace: Workspace) -> Any:
        """Do it, or read the result from the cache. A model is not returned, so that it can leave memory."""
        match self.action:
            case Action.FIT if self.recommender:
                workspace.recommender(self.recommender)
            case Action.FIT:
                workspace.explainer(self.explainer)
            case Action.RANK:
                workspace.measured_lists(self.recommender, self.k)
                return [workspace.accuracy(self.recommender, cutoff) for cutoff in ACCURACY_CUTOFFS]
            case Action.EXPLAIN:
                return workspace.quality(self.recommender, self.explainer, self.k)
            case Action.PROBE:
                return workspace.faithfulness(self.recommender, self.explainer, self.k)
        return None

    def entries(self, workspace: Workspace) -> tuple[Entry, ...]:
        match self.action:
            case Action.FIT if self.recommender:
                return (("models", workspace.unfitted_recommender(self.recommender).fit_key),)
            case Action.FIT:
                return (("models", workspace.unfitted_explainer(self.explainer).fit_key),)
            case Action.RANK:
                depths = sorted({max(ACCURACY_CUTOFFS), max(self.k, *ACCURACY_CUTOFFS)})
                return tuple(("lists", workspace.measured_lists_key(self.recommender, k)) for k in depths)
            case Action.EXPLAIN:
                return (("quality", workspace.quality_key(self.recommender, self.explainer, self.k)),)
            case Action.PROBE:
                return (("quality", workspace.faithfulness_key(self.recommender, self.explainer, self.k)),)

    def needs(self) -> list[Step]:
        """The steps whose results this one reads."""
        if self.action is Action.FIT:
            return []
        model = [Step(Action.FIT, recommender=self.recommender)] if _learns(self.recommender) else []
        if self.action is Action.RANK:
            return model
        reads_model = bool(getattr(options.algorithm(self.explainer), "reads", ()))
        needed = [Step(Action.RANK, self.recommender, k=self.k)]
        if reads_model or self.action is Action.PROBE:
            needed += model
        if _learns(self.explainer) and not reads_model:
            needed.append(Step(Action.FIT, explainer=self.explainer))
        return needed


@dataclass(frozen=True, eq=False)
class Task:
    """A step in one workspace. Tasks with equal `entries` are the same work."""

    step: Step
    workspace: Workspace
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, step: Step, workspace: Workspace) -> Task:
        return cls(step, workspace, step.entries(workspace))

    @property
    def key(self) -> str:
        return self.entries[-1][1]

    @property
    def title(self) -> str:
        names = " with ".join(
            map(self.workspace.title, filter(None, (self.step.recommender, self.step.explainer)))
        )
        verbs = {"fit": "training", "rank": "ranking with", "explain": "explaining", "probe": "probing"}
        return f"{verbs[self.step.action]} {names}"

    def needs(self) -> list[Task]:
        return [Task.of(step, self.workspace) for step in self.step.needs()]

    def is_stored(self) -> bool:
        return all(cache.contains(*entry) for entry in self.entries)


def failure_text(error: BaseException) -> str:
    """One line about a failed task. A fault in code, such as a plug-in's, says where it happened."""
    if isinstance(error, KgxError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This needs more memory than the machine has. Try smaller settings, or --jobs 1."
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def _learns(name: str) -> bool:
    kind = options.algorithm(name)
    return kind is not None and kind.learns()
