"""The trade-off curve of `balanced`: its metrics as one weight moves and the others stay."""

import pandas as pd

from kgx import progress
from kgx.errors import KgxError
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Cell
from kgx.metrics import METRICS

EXPLAINER = "balanced"
WEIGHTS = ("diversity", "popularity", "specificity", "recency")

# Closer together near 0, where a small change decides most ties.
_VALUES = (0, 0.05, 0.1, 0.2, 0.4, 1, 2)


def sweep(experiment: Experiment, recommender: str, weight: str) -> pd.DataFrame:
    """`weight,value` and each metric's mean. The weight's own value is among them, so the curve meets its cell."""
    if weight not in WEIGHTS:
        raise KgxError(f"{EXPLAINER} has no weight {weight!r}. Choose from: {', '.join(WEIGHTS)}.")
    values, rows = sorted({*_VALUES, getattr(experiment.workspace.settings_of(EXPLAINER), weight)}), []
    for done, value in enumerate(values):
        progress.report("Tracing the trade-off", done / len(values))
        moved = [repeat.changed({f"{EXPLAINER}.{weight}": value}) for repeat in experiment.repeats]
        repeats = [[workspace.quality(recommender, EXPLAINER, experiment.k)] for workspace in moved]
        summaries = Cell(repeats, len(experiment.workspace.dataset.users)).summaries
        rows.append((weight, value, *(summaries[metric].mean for metric in METRICS)))
    return pd.DataFrame(rows, columns=["weight", "value", *METRICS])
