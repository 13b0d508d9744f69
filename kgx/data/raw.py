"""What a layout's reader finds in its files, before anything is numbered."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kgx.arrays import Floats


def no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns), dtype=str)


def interaction_rows(
    users: pd.Series,
    items: pd.Series,
    part: str,
    ratings: Floats | None = None,
    times: Floats | None = None,
) -> pd.DataFrame:
    columns = {"rating": np.nan if ratings is None else ratings, "time": np.nan if times is None else times}
    marks = {"in_valid": part == "valid", "in_test": part == "test"}
    return pd.DataFrame({"user": users.array, "item": items.array, **columns, **marks})


@dataclass
class Raw:
    """Ids are text, or whole numbers that stand for their digits."""

    interactions: pd.DataFrame  # as `interaction_rows` makes them
    triples: pd.DataFrame = field(default_factory=lambda: no_rows("head", "relation", "tail"))
    hierarchy: pd.DataFrame = field(default_factory=lambda: no_rows("attribute", "broader"))
    # Each item's entity. Without this table, heads are items and tails are never items.
    links: pd.DataFrame | None = None
    item_labels: dict[str, str] = field(default_factory=dict)
    entity_labels: dict[str, str] = field(default_factory=dict)
    kind: str = "item"
    notice: str = ""
    dropped: Counter[str] = field(default_factory=Counter)
