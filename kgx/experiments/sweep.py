"""The trade-off curve of `balanced`: its metrics as one weight moves and the others stay."""

import pandas as pd

from kgx.errors import KgxError
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Grid
from kgx.explainers.balanced import WEIGHTS as WEIGHTS

EXPLAINER = "balanced"

# Closer together near 0, where a small change decides most ties.
_VALUES = (0, 0.05, 0.1, 0.2, 0.4, 1, 2)


def traceable(experiment: Experiment) -> list[str]:
    """The experiment's explainers that have such a curve: `balanced` and its variants."""
    return [name for name in experiment.explainers if experiment.components[name].method == EXPLAINER]


def sweep(experiment: Experiment, recommender: str, weight: str, explainer: str = EXPLAINER) -> pd.DataFrame:
    """`weight,value` and each metric's mean. The weight's own value is among them, so the curve meets its cell."""
    if weight not in WEIGHTS:
        raise KgxError(f"{EXPLAINER} has no weight {weight!r}. Choose from: {', '.join(WEIGHTS)}.")
    values = sorted({*_VALUES, getattr(experiment.components.settings_of(explainer), weight)})
    names = {f"{weight} {value:g}": value for value in values}
    spec = experiment.spec.changed(
        recommenders=[recommender], explainers=list(names), faithfulness=False, metrics=None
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
