"""What to compare, and how often to repeat it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from kgx.errors import KgxError
from kgx.experiments.paper import PUBLISHED_METRICS, preset_settings
from kgx.metrics import METRICS, PAPER_METRICS
from kgx.metrics.faithfulness import FAITHFULNESS
from kgx.pipeline import options
from kgx.pipeline.stages import Action, Step, Task
from kgx.workspace import Workspace

Pair = tuple[str, str]  # a recommender and an explainer, which is empty for the recommender's accuracy

MOST_FOLDS = 100


class Experiment:
    """A grid of recommenders by explainers, repeated for each seed and fold. Mistakes are refused here."""

    def __init__(
        self,
        workspace: Workspace,
        recommenders: Iterable[str] | str,
        explainers: Iterable[str] | str,
        *,
        k: int = 5,
        seeds: Iterable[int] | int | None = None,
        folds: int | None = None,
        preset: str | None = None,
        faithfulness: bool = False,
    ) -> None:
        self.recommenders, self.explainers = _distinct(recommenders), _distinct(explainers)
        self.k, self.folds, self.preset, self.faithfulness = k, folds, preset, faithfulness
        # A number of seeds counts up from the workspace's own.
        counted = range(workspace.seed, workspace.seed + seeds) if isinstance(seeds, int) else seeds
        self.seeds = [workspace.seed] if counted is None else list(dict.fromkeys(counted))
        if not self.recommenders or not self.seeds:
            raise KgxError("An experiment needs at least one recommender and one seed.")
        options.check_length(k)
        if folds is not None and not 2 <= folds <= MOST_FOLDS:
            raise KgxError(f"The number of folds must be from 2 to {MOST_FOLDS}; it is {folds}.")
        self.given_settings = workspace.settings
        if preset:
            workspace = workspace.changed({**preset_settings(preset, workspace), **workspace.settings})
        splits = [{"data.split": "kfold", "data.folds": folds, "data.fold": n + 1} for n in range(folds or 0)]
        self.repeats = [workspace.changed(split, seed) for seed in self.seeds for split in splits or [{}]]
        self.workspace = self.repeats[0]
        self.pairs = self.workspace.pairs(self.recommenders, self.explainers)
        self._check_outside_files(workspace)
        if faithfulness and not any(self.workspace.serves_new_histories(name) for name, _ in self.pairs):
            able = ", ".join(filter(self.workspace.serves_new_histories, self.workspace.recommenders()))
            raise KgxError(f"Faithfulness needs an explainer, and a recommender to ask again: {able}.")

    @cached_property
    def tasks(self) -> dict[Pair, list[list[Task]]]:
        """For each cell of the table and each repeat, the tasks that measure it."""
        tasks = {}
        for recommender in self.recommenders:
            steps = {"": [Step(Action.RANK, recommender, k=self.k)]}
            probed = self.faithfulness and self.workspace.serves_new_histories(recommender)
            actions = [Action.EXPLAIN, Action.PROBE] if probed else [Action.EXPLAIN]
            for explainer in (explainer for name, explainer in self.pairs if name == recommender):
                steps[explainer] = [Step(action, recommender, explainer, self.k) for action in actions]
            for explainer, needed in steps.items():
                tasks[recommender, explainer] = [
                    [Task.of(s, repeat) for s in needed] for repeat in self.repeats
                ]
        return tasks

    def goals(self) -> list[Task]:
        return [task for repeats in self.tasks.values() for tasks in repeats for task in tasks]

    def metrics(self) -> list[str]:
        """The explanation metrics that it measures."""
        return [*METRICS, *(FAITHFULNESS if self.faithfulness else ())]

    def shown(self, metrics: Iterable[str] | str | None = None) -> list[str]:
        """These metrics, checked; by default the paper's three, and faithfulness if it is measured."""
        usual = [
            *(PUBLISHED_METRICS if self.preset else PAPER_METRICS),
            *["faithfulness"] * self.faithfulness,
        ]
        names = _distinct(metrics or usual)
        if unknown := [name for name in names if name not in self.metrics()]:
            hint = " Accuracy is always measured, and `--explainer none` gives its table." * (
                "@" in unknown[0]
            )
            raise KgxError(
                f"There is no metric {unknown[0]!r} here. Choose from: {', '.join(self.metrics())}.{hint}"
            )
        return names

    def _check_outside_files(self, original: Workspace) -> None:
        outside = [name for name in (*self.recommenders, *self.explainers) if name in original.outside_files]
        for name in outside:
            own = original.dataset.interactions_fingerprint
            if any(repeat.dataset.interactions_fingerprint != own for repeat in self.repeats):
                raise KgxError(
                    f"{name} comes from a file made for one split, and these seeds or folds make others, "
                    "whose test items it may have been trained on. Leave it out, or don't repeat."
                )
            self.workspace.lists(name)  # a mistake in the file shows now, not after the training


def _distinct(names: Iterable[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))
