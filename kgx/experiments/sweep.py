"""Trade-off curves: the metrics as one weight moves, of `balanced` or of re-ranking."""

import pandas as pd

from kgx.errors import KgxError
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Grid
from kgx.explainers.balanced import WEIGHTS
from kgx.pipeline.scheduler import Scheduler
from kgx.reranking.settings import WEIGHT

EXPLAINER = "balanced"

# Closer together near 0, where a small change decides most ties.
_VALUES = (0, 0.05, 0.1, 0.2, 0.4, 1, 2)
_RERANKING_WEIGHTS = (0, 0.2, 0.4, 0.5, 0.6, 0.8, 1)


def traceable(experiment: Experiment) -> list[str]:
    """The experiment's explainers that have such a curve: `balanced` and its variants, unless it re-ranks."""
    if experiment.is_reranked:  # every point would need all its candidates explained again
        return []
    return [name for name in experiment.explainers if experiment.components[name].method == EXPLAINER]


def sweep(experiment: Experiment, recommender: str, weight: str, explainer: str = EXPLAINER) -> pd.DataFrame:
    """`weight,value` and each metric's mean. The weight's own value is among them, so the curve meets its cell."""
    if weight not in WEIGHTS:
        raise KgxError(f"{EXPLAINER} has no weight {weight!r}. Choose from: {', '.join(WEIGHTS)}.")
    values = sorted({*_VALUES, getattr(experiment.components.settings_of(explainer), weight)})
    names = {f"{weight} {value:g}": value for value in values}
    spec = experiment.spec.changed(
        recommenders=[recommender], explainers=list(names), faithfulness=False, metrics=None, by=None
    )
    for name, value in names.items():
        spec = spec.with_variant(name, explainer, {weight: value})
    cells, metrics = (
        Grid.run(Experiment(spec), jobs=1).complete().row(recommender),
        list(experiment.components.metrics),
    )
    rows = [
        (weight, value, *(cells[name].summaries[metric].mean for metric in metrics))
        for name, value in names.items()
    ]
    return pd.DataFrame(rows, columns=["weight", "value", *metrics])


def reranking_curves(experiment: Experiment, recommender: str, jobs: int | None = None) -> pd.DataFrame:
    """`explainer,weight` and each metric's mean, accuracy too, as the re-ranking weight goes from 0 to 1."""
    if not (explainers := [explainer for name, explainer in experiment.pairs if name == recommender]):
        raise KgxError(f"Re-ranking goes by explanations, and this run has no explainer for {recommender}.")
    spec = experiment.spec.changed(
        recommenders=[recommender], explainers=explainers, faithfulness=False, metrics=None, by=None
    )
    weights = sorted({*_RERANKING_WEIGHTS, experiment.pipeline.reranking.weight})
    runs = [Experiment(spec.changed(settings={WEIGHT: weight})) for weight in weights]
    goals = [goal for run in runs for goal in run.goals()]
    # Only the first point is slow, since the others reuse its candidates, and so only that is worth processes.
    Scheduler(runs[-1].goals()).run(jobs)
    scheduler = Scheduler(goals).run(jobs=1)
    grids = [Grid(run, scheduler).complete() for run in runs]
    metrics = [*experiment.components.metrics, *experiment.all_accuracy_metrics()]
    rows = [
        (explainer, weight, *(grid.mean((recommender, explainer), metric) for metric in metrics))
        for explainer in explainers
        for weight, grid in zip(weights, grids, strict=True)
    ]
    return pd.DataFrame(rows, columns=["explainer", "weight", *metrics])
