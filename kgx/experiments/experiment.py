"""An experiment: a grid of recommenders by explainers, repeated for each seed and fold."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from kgx.core.groups import groups_of
from kgx.core.measurements import Measurements
from kgx.errors import KgxError
from kgx.experiments.paper import PUBLISHED_METRICS, preset_settings
from kgx.metrics import PAPER_METRICS
from kgx.metrics.faithfulness import FAITHFULNESS, NECESSITY
from kgx.pipeline.measuring import Faithfulness
from kgx.pipeline.pipeline import Pipeline, check_length
from kgx.pipeline.spec import RunSpec
from kgx.pipeline.stage import Stage
from kgx.recommenders.accuracy import CUTOFFS, cutoffs

Pair = tuple[str, str]  # a recommender and an explainer, which is empty for the recommender's accuracy

MOST_FOLDS = 100
_ACCURACY = ("ndcg", "precision", "recall", "recall_micro", "catalog_coverage")
USUAL_ACCURACY = ("precision@5", "recall@5", "ndcg@5", "recall@20", "ndcg@20", "catalog_coverage@20")


class Experiment:
    """The stages that a run specification asks for, by cell of the table. Mistakes are refused here."""

    def __init__(self, spec: RunSpec) -> None:
        self.spec, self.k = spec, spec.k
        self.recommenders, self.explainers = spec.recommenders or [], spec.explainers or []
        # A number of seeds counts up from the run's own.
        seeds = range(spec.seed, spec.seed + spec.seeds) if isinstance(spec.seeds, int) else spec.seeds
        self.seeds = [spec.seed] if seeds is None else list(dict.fromkeys(map(int, seeds)))
        if not self.recommenders or not self.seeds:
            raise KgxError("An experiment needs at least one recommender and one seed.")
        check_length(spec.k)
        if (folds := spec.folds) is not None and not 2 <= folds <= MOST_FOLDS:
            raise KgxError(f"The number of folds must be from 2 to {MOST_FOLDS}; it is {folds}.")
        given = Pipeline(spec)
        if spec.preset:
            given = given.changed(preset_settings(spec.preset, given) | spec.settings)
        splits = [{"data.split": "kfold", "data.folds": folds, "data.fold": n + 1} for n in range(folds or 0)]
        self.repeats = [given.changed(split, seed) for seed in self.seeds for split in splits or [{}]]
        self.pipeline, self.components = self.repeats[0], self.repeats[0].components
        self.pairs = self.components.pairs(self.recommenders, self.explainers)
        self.is_reranked = bool(self.pipeline.reranking.weight and self.pairs)
        self.shown()
        if spec.by is not None:
            groups_of(self.pipeline.dataset, spec.by)
        self._check_files(given)
        if spec.faithfulness and not any(
            self.components.serves_new_histories(name) for name, _ in self.pairs
        ):
            able = ", ".join(filter(self.components.serves_new_histories, self.components.recommenders()))
            raise KgxError(f"Faithfulness needs an explainer, and a recommender to ask again: {able}.")

    @cached_property
    def stages(self) -> dict[Pair, list[list[Stage[Measurements]]]]:
        """For each cell and each repeat, the stages that measure it."""
        cells = [
            (r, e) for r in self.recommenders for e in ("", *self.explainers) if not e or (r, e) in self.pairs
        ]
        return {cell: [self._stages(repeat, *cell) for repeat in self.repeats] for cell in cells}

    def goals(self) -> list[Stage[Measurements]]:
        """Every stage. Faithfulness comes last, since a cell can be shown without it."""
        goals = [stage for repeats in self.stages.values() for stages in repeats for stage in stages]
        return sorted(goals, key=lambda stage: isinstance(stage, Faithfulness))

    def metrics(self) -> list[str]:
        """The explanation metrics that it measures."""
        return [*self.components.metrics, *(FAITHFULNESS if self.spec.faithfulness else ())]

    def accuracy_metrics(self, usual: Iterable[str] = USUAL_ACCURACY) -> list[str]:
        """The accuracy metrics that tables show: the `usual` ones, after those at a `k` other than 5 or 20."""
        own = () if self.k in CUTOFFS else ("precision", "recall", "ndcg")
        return [*(f"{name}@{self.k}" for name in own), *usual]

    def all_accuracy_metrics(self) -> list[str]:
        """The accuracy metrics that it measures, those at its own `k` first."""
        return [f"{name}@{k}" for k in dict.fromkeys([self.k, *cutoffs(self.k)]) for name in _ACCURACY]

    def shown(self, metrics: Iterable[str] | str | None = None) -> list[str]:
        """These metrics, checked. By default the run's own, or else the paper's three and any necessity."""
        usual = [
            *(NECESSITY if self.spec.faithfulness else ()),
            *(PUBLISHED_METRICS if self.spec.preset else PAPER_METRICS),
        ]
        names = (
            [metrics]
            if isinstance(metrics, str)
            else list(dict.fromkeys(metrics or self.spec.metrics or usual))
        )
        if unknown := [name for name in names if name not in self.metrics()]:
            hint = " Accuracy is always measured, and `--explainer none` gives its table." * (
                "@" in unknown[0]
            )
            raise KgxError(
                f"There is no metric {unknown[0]!r} here. Choose from: {', '.join(self.metrics())}.{hint}"
            )
        return names

    def grouped(self, metrics: Iterable[str] | str | None = None) -> list[str]:
        """The metrics that a table of groups shows: NDCG, and those of `shown`."""
        return [f"ndcg@{self.k}", *(self.shown(metrics) if self.explainers else ())]

    def _stages(self, repeat: Pipeline, recommender: str, explainer: str) -> list[Stage[Measurements]]:
        if not explainer:
            return [repeat.accuracy(recommender, k) for k in cutoffs(self.k)]
        stages: list[Stage[Measurements]] = [repeat.quality(recommender, explainer, self.k)]
        if self.is_reranked:  # each explainer then has lists of its own
            stages += [repeat.reranked_accuracy(recommender, explainer, self.k, k) for k in cutoffs(self.k)]
        if self.spec.faithfulness and self.components.serves_new_histories(recommender):
            stages.append(repeat.faithfulness(recommender, explainer, self.k))
        return stages

    def _check_files(self, given: Pipeline) -> None:
        for name in (
            name for name in (*self.recommenders, *self.explainers) if self.components[name].is_file
        ):
            own = given.dataset.interactions_fingerprint
            if any(repeat.dataset.interactions_fingerprint != own for repeat in self.repeats):
                raise KgxError(
                    f"{name} comes from a file made for one split, and these seeds or folds make others, "
                    "whose test items it may have been trained on. Leave it out, or don't repeat."
                )
            self.pipeline.recommender(
                name
            ).result()  # a mistake in the file shows now, not after the training
