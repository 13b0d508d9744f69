"""What a layout's reader finds in its files, before anything is numbered."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats


def no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns), dtype=str)


def stacked(frames: list[pd.DataFrame], *columns: str) -> pd.DataFrame:
    """The rows of all these tables, which have these columns."""
    return frames[0] if len(frames) == 1 else pd.concat(frames or [no_rows(*columns)], ignore_index=True)


def interaction_rows(
    users: pd.Series,
    items: pd.Series,
    part: str,
    ratings: Floats | None = None,
    times: Floats | None = None,
) -> pd.DataFrame:
    columns = {"rating": np.nan if ratings is None else ratings, "time": np.nan if times is None else times}
    marks = {"in_valid": part == "valid", "in_test": part == "test"}
    return pd.DataFrame({"user": users.array, "item": items.array, **columns, **marks}, copy=False)


TRIPLE = ("head", "relation", "tail")


@dataclass
class Raw:
    """A dataset's tables as read. Ids are text, or integers in the layouts that have only numbers."""

    interactions: pd.DataFrame = field(default_factory=no_rows)  # as `interaction_rows` makes them
    facts: list[pd.DataFrame] = field(default_factory=list)  # triples of an item and an attribute
    triples: list[pd.DataFrame] = field(default_factory=list)  # triples of two entities
    links: pd.DataFrame | None = None  # each item's entity; needed if there are `triples`
    hierarchy: list[pd.DataFrame] = field(default_factory=list)  # attribute, broader
    users: pd.DataFrame | None = None  # what is known of each user, indexed by id
    tags: pd.DataFrame | None = None  # user, item and time of each tag, if tags date the interactions
    item_labels: dict[str, str] = field(default_factory=dict)
    entity_labels: dict[str, str] = field(default_factory=dict)
    short_names: dict[str, str] = field(default_factory=dict)  # the entities that items may name more briefly
    kind: str = "item"
    notices: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
