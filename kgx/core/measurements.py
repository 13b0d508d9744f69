"""The values of metrics, user by user."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.storage.cache import Record

NONE = -9  # in `keys` and `relations`: unexplained, past a short list's end, or no such thing


class Summary(NamedTuple):
    mean: float
    std: float
    users: int


def summarise(values: Floats) -> Summary:
    """The mean and the sample deviation, over the users for whom the metric is defined."""
    defined = values[~np.isnan(values)]
    mean = float(defined.mean()) if len(defined) else math.nan
    return Summary(mean, float(defined.std(ddof=1)) if len(defined) > 1 else math.nan, len(defined))


def _no_reasons() -> Ints:
    return np.zeros((0, 0), np.int32)


@dataclass(frozen=True, eq=False)
class Measurements:
    """The accuracy of some users' lists, or the quality of their explanations."""

    users: Ints  #: The indices of the users who were measured.
    values: dict[str, Floats]  #: For each metric, an array in the order of `users`, with NaN where undefined.
    overall: dict[str, float] = field(default_factory=dict)  # metrics that are not a mean over users
    # Of explanations, as users by ranks: the key attribute (-1 if the graph lacks it), and its `Edge`'s relation.
    keys: Ints = field(default_factory=_no_reasons)
    relations: Ints = field(default_factory=_no_reasons)
    note: str = ""  # why some metrics are n/a for everyone

    def summary(self) -> dict[str, Summary]:
        """The `mean`, `std` and number of `users` of each metric, by its name."""
        overall = {name: Summary(value, math.nan, len(self.users)) for name, value in self.overall.items()}
        return {name: summarise(values) for name, values in self.values.items()} | overall

    def to_record(self) -> Record:
        return {**vars(self), "metrics": list(self.values), "values": np.array(list(self.values.values()))}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        fields = dict(record)
        fields["values"] = dict(zip(fields.pop("metrics"), fields["values"], strict=True))
        return cls(**fields)
