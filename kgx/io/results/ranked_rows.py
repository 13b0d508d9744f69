"""Putting an outside file's rows in order, and naming those that are left out."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kgx.core.arrays import Bools, Floats, Ints
from kgx.core.vocabulary import natural_order
from kgx.errors import KgxError
from kgx.io.tables import columns
from kgx.io.tables.reading import Table
from kgx.io.tables.values import numbers

# What tools fill a short list with. A dataset may have such an id, so only the dataset can tell.
PADDING = re.compile(
    r"-(1|100|9{2,})(\.0)?|[\[<]?(pad|padding)[\]>]?|nan|none|null|<?na>?|n/a", re.IGNORECASE
)
_MASKED = -1e9  # tools hide an item under a score this low, down to minus infinity
_RUNS = ("algorithm", "algo", "model", "method", "recommender", "explainer", "run", "fold", "seed")
# kgx's exports add these for people to read.
_OWN_COLUMNS = {"label", "sentence", "item_score", "explanation_json"}


def numbers_in(table: Table, column: str) -> Floats:
    return numbers(table[column], table.name) if column in table else np.full(len(table.frame), np.nan)


def ranked_rows(
    table: Table,
    extras: Sequence[str] = (),
    masks: bool = False,
    carried: Sequence[str] = (),
    several: bool = False,
) -> tuple[pd.DataFrame, list[str]]:
    """The best row of each user and item, with its `rank` and `score`, and notes on all that was left out.

    Order is by rank, score, a path's probability, the place in a cell and the ids, never by the file's rows.
    With `masks`, the score is the recommender's, so a very low one hides the item. The columns in
    `extras` break ties, and those in `carried` only come along. With `several`, an item keeps all its
    rows that differ in `extras`, the best first, under one rank.
    """
    notes = _column_notes(table)
    table, n_stray = _without_stray_cells(table)
    _refuse_several_runs(table)
    ranks, scores, places = (numbers_in(table, column) for column in ("rank", "score", "place"))
    if all(np.isnan(values).all() for values in (ranks, scores, places)):
        raise KgxError(
            f"{table.name} has no rank or score column, so nothing orders its lists. "
            f"Its columns are: {', '.join(table.frame.columns[:12])}."
        )
    frame = pd.DataFrame({name: table[name].array for name in ("user", "item", *extras, *carried)}).assign(
        score=scores
    )
    ties = [
        *(_natural_places(frame[name]) for name in (*extras, "item")),
        places,
        -numbers_in(table, "probability"),
    ]
    order = np.lexsort((*ties, -scores, ranks, _natural_places(frame["user"])))
    empty = _empty_places(table, frame, order)
    # Where scores alone give the order, a row without one has no place.
    unplaced = np.isnan(ranks) & np.isnan(scores) & (np.isnan(places) | ~np.isnan(scores).all())
    hidden = (unplaced | (masks & (scores <= _MASKED))) & ~empty
    frame = frame.iloc[order[~(empty | hidden)[order]]]
    if frame.empty:
        raise KgxError(
            f"{table.name} has only padding: every row lacks an item, or has a score of -inf or none."
        )
    repeated = frame.duplicated(["user", "item", *(extras if several else ())])
    again = "repeating a path" if several else "repeating a user and an item"
    counts = {
        "having a single cell, like a note or a total": n_stray,
        "padding, with no item": empty.sum(),
        "padding, with no score or one such as -inf": hidden.sum(),
        f"{again}, whose best row is kept": sum(
            not PADDING.fullmatch(item) for item in frame["item"][repeated].tolist()
        ),
    }
    notes += [f"Rows of {table.name} left out for {why}: {n:,}." for why, n in counts.items() if n]
    frame = frame[~repeated].reset_index(drop=True)
    # Groups are numbered as they first appear, so by user and then by each item's best row.
    groups = frame.groupby(["user", "item"], sort=False).ngroup()
    frame = frame.assign(rank=groups - groups.groupby(frame["user"], sort=False).transform("min") + 1)
    return frame.iloc[np.argsort(groups.to_numpy(), kind="stable")].reset_index(drop=True), notes


def _column_notes(table: Table) -> list[str]:
    unused = table.other_columns
    if {"user", "rank", "item", "score", "label"} <= set(table.frame.columns):
        unused = [name for name in unused if name not in _OWN_COLUMNS]
    return [f"Columns of {table.name} that are not used: {', '.join(unused)}."] if unused else []


def _without_stray_cells(table: Table) -> tuple[Table, int]:
    """The rows that name a user, and how many others there were."""
    filled = (table.frame[list(table.columns.values())] != "").sum(axis=1).to_numpy()
    has_user, has_item = ((table[column] != "").to_numpy() for column in ("user", "item"))
    # A lone cell is a note or a total. With more beside it, a missing id is a fault that would shift ranks.
    _refuse_incomplete(table, ~has_user & has_item & (filled > 1))
    if not (has_user & has_item).any():
        raise KgxError(f"{table.name} has no rows.")
    kept = has_user & (filled > 1)
    return replace(table, frame=table.frame[kept]), int((~kept).sum())


def _refuse_incomplete(table: Table, faulty: Bools) -> None:
    if faulty.any():
        raise KgxError(f"{table.name}, line {table.frame.index[faulty][0]}, lacks its user or its item.")


def _empty_places(table: Table, frame: pd.DataFrame, order: Ints) -> Bools:
    """The rows without an item. They are padding only at the end of a list, and without a real score."""
    empty = (frame["item"] == "").to_numpy()
    users, faulty = frame["user"].factorize()[0][order], empty & (frame["score"].to_numpy() > 0)
    faulty[order[:-1]] |= empty[order[:-1]] & ~empty[order[1:]] & (users[:-1] == users[1:])
    _refuse_incomplete(table, faulty)
    return empty


def _refuse_several_runs(table: Table) -> None:
    """A file with several models' lists would be merged into lists that no model made."""
    for header in table.other_columns:
        if columns.plain(header) in _RUNS and table.frame[header].groupby(table["user"]).nunique().max() > 1:
            raise KgxError(
                f"{table.name} has several lists for a user, told apart by its column {header}: "
                f"{', '.join(table.frame[header].unique()[:3])}. Give each a file of its own."
            )


def _natural_places(column: "pd.Series[str]") -> Ints:
    codes, ids = column.factorize()
    order = sorted(range(len(ids)), key=[natural_order(str(id_)) for id_ in ids.tolist()].__getitem__)
    return np.argsort(order).take(codes)
