"""Lists and explanations that another program made, or that kgx exported."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kgx.arrays import Floats, Ints
from kgx.data import columns
from kgx.data.id_lists import split_ids
from kgx.data.vocabulary import natural_order
from kgx.errors import KgxError

if TYPE_CHECKING:
    import pandas as pd

    from kgx.data.tables import Table

ID_LISTS = ("history_items", "attributes", "via")


def read_lists(
    path: str | Path, encoding: str = "utf-8", chosen: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """`user,item,rank,score`, by user and rank. Ranks count from 1, and equal ones go by score, then item."""
    table = _read(Path(path), columns.LISTS, encoding, chosen)
    ranks, scores = _numbers(table, "rank"), _numbers(table, "score")
    if not table.has_header and not chosen and _look_like_ranks(table, scores):
        raise KgxError(
            f"{table.name} has no header, and its third column could be a rank or a score. "
            "Add the header user,item,rank or user,item,score."
        )
    if np.isnan(ranks).all() and np.isnan(scores).all():
        raise KgxError(
            f"{table.name} has no rank or score column, so nothing orders its lists. "
            f"Its columns are: {', '.join(table.frame.columns[:12])}."
        )
    frame = _ordered(table, ranks, scores, [])
    return frame[["user", "item", "rank", "score"]]


def read_explanations(
    path: str | Path, encoding: str = "utf-8", chosen: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """`user,rank,item,history_items,attributes,via,score`, by user and rank. The lists are tuples of ids."""
    import pandas as pd

    table = _read(Path(path), columns.EXPLANATIONS, encoding, chosen)
    ranks = _numbers(table, "rank")
    if (faulty := ~np.isfinite(ranks)).any():
        raise KgxError(f"{table.name}, line {table.frame.index[faulty][0]}, has no rank.")
    frame = _ordered(table, ranks, _numbers(table, "score"), [name for name in ID_LISTS if name in table])
    for name in ID_LISTS:
        cells = frame[name].tolist() if name in frame else [""] * len(frame)
        frame[name] = pd.Series(list(map(split_ids, cells)), dtype=object)
    return frame[["user", "rank", "item", *ID_LISTS, "score"]]


def _read(path: Path, wanted: columns.Columns, encoding: str, chosen: Mapping[str, str] | None) -> Table:
    """The rows that name a user and an item."""
    from kgx.data.cells import is_delimited
    from kgx.data.tables import read_table

    table = read_table(path, wanted, encoding, chosen).require(wanted)
    table = table.unguarded() if is_delimited(path) else table
    frame = table.frame[list(table.columns.values())]
    has_user, has_item = (table[column] != "" for column in ("user", "item"))
    # A lone cell is a note or a total. With more beside it, a missing id is a fault that would shift ranks.
    if (faulty := (has_user != has_item) & ((frame != "").sum(axis=1) > 1)).any():
        raise KgxError(f"{table.name}, line {frame.index[faulty][0]}, lacks its user or its item.")
    if not (has_user & has_item).any():
        raise KgxError(f"{table.name} has no rows.")
    return replace(table, frame=table.frame[has_user & has_item])


def _numbers(table: Table, column: str) -> Floats:
    from kgx.data.values import numbers

    return numbers(table[column], table.name) if column in table else np.full(len(table.frame), np.nan)


def _look_like_ranks(table: Table, scores: Floats) -> bool:
    """Whether the values count 1, 2, 3 down each user's rows. As scores, they would reverse the lists."""
    places = table.frame.groupby(table["user"], sort=False).cumcount().to_numpy()
    return bool(places.any()) and any((scores == places + start).all() for start in (0, 1))


def _natural_places(column: pd.Series[str]) -> Ints:
    codes, ids = column.factorize()
    order = sorted(range(len(ids)), key=[natural_order(str(id_)) for id_ in ids.tolist()].__getitem__)
    return np.argsort(order).take(codes)


def _ordered(table: Table, ranks: Floats, scores: Floats, extras: list[str]) -> pd.DataFrame:
    """The best row of each user and item, ranked in an order that the file's own has no say in."""
    import pandas as pd

    frame = pd.DataFrame({name: table[name].array for name in ("user", "item", *extras)}).assign(score=scores)
    tie_breakers = [_natural_places(frame[name]) for name in (*extras, "item")]
    order = np.lexsort((*tie_breakers, -scores, ranks, _natural_places(frame["user"])))
    frame = frame.iloc[order].drop_duplicates(["user", "item"]).reset_index(drop=True)
    return frame.assign(rank=frame.groupby("user", sort=False).cumcount() + 1)
