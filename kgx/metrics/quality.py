"""Every explanation metric over many users."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats, Ints, Record
from kgx.core.explanation import Explanation
from kgx.metrics import METRICS
from kgx.metrics.base import Case

VERSION = 2  # raise it when a metric changes, so that cached values are not reused
NONE = -9  # in `Quality.keys` and `.relations`: unexplained, past a short list's end, or no such thing


class Summary(NamedTuple):
    mean: float
    std: float
    users: int


def summarise(values: Floats) -> Summary:
    """Mean and sample deviation over the users for whom the metric is defined."""
    defined = values[~np.isnan(values)]
    mean = float(defined.mean()) if len(defined) else math.nan
    return Summary(mean, float(defined.std(ddof=1)) if len(defined) > 1 else math.nan, len(defined))


def measure_all(case: Case, graph_applies: bool = True) -> dict[str, float]:
    """One user's value of every metric."""
    values = dict.fromkeys(METRICS, math.nan)
    for name in values if case.explanations else ():
        metric = METRICS[name]
        if graph_applies or not metric.needs_graph:
            values[name] = metric.compute(case)
    return values


@dataclass(frozen=True, eq=False)
class Quality:
    """One recommender and explainer, measured user by user."""

    users: Ints
    values: dict[str, Floats]  # by metric, in the order of `users`; NaN where undefined
    keys: Ints  # users by ranks: the key attribute (-1 for one that the graph lacks)
    relations: Ints  # users by ranks: the relation at the recommended item, as in `Edge`
    note: str = ""  # why some metrics are n/a for everyone

    @classmethod
    def of(
        cls, cases: Iterable[Case], k: int, measure: Callable[[Case], dict[str, float]], note: str = ""
    ) -> "Quality":
        users, rows, keys, relations = [], [], [], []
        for case in cases:
            padding = [NONE] * (k - len(case.explanations))
            users.append(case.history.user)
            rows.append(measure(case))
            keys.append([found.key.number if found.key else NONE for found in case.explanations] + padding)
            relations.append([_last_relation(found) for found in case.explanations] + padding)
        values = {
            name: np.array([row[name] for row in rows], float) for name in (rows[0] if rows else METRICS)
        }
        key_table, relation_table = np.array([keys, relations], np.int32).reshape(2, -1, k)
        return cls(np.array(users, np.int32), values, key_table, relation_table, note)

    def summary(self) -> dict[str, Summary]:
        return {name: summarise(values) for name, values in self.values.items()}

    def to_record(self) -> Record:
        columns = {"users": self.users, "keys": self.keys, "relations": self.relations, "note": self.note}
        return {**columns, "metrics": list(self.values), "values": np.array(list(self.values.values()))}

    @classmethod
    def from_record(cls, record: Record) -> "Quality":
        values = dict(zip(record["metrics"], record["values"], strict=True))
        return cls(record["users"], values, record["keys"], record["relations"], record["note"])


def _last_relation(found: Explanation) -> int:
    return found.paths[-1].edges[-1].relation if found.paths else NONE


def unknown_note(unknown_attributes: Sequence[str]) -> str:
    if not unknown_attributes:
        return ""
    needing = ", ".join(name for name in METRICS if METRICS[name].needs_graph)
    return (
        f"Attributes of these explanations that are not in the graph: {len(unknown_attributes):,}, "
        f"such as {unknown_attributes[0]!r}. So {needing} are n/a."
    )
