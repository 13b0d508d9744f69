"""Tables of who used what, and the checks that their columns are what they seem."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats
from kgx.errors import KgxError
from kgx.io.layouts import feedback
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.raw import interaction_rows
from kgx.io.results import list_cells
from kgx.io.tables import columns, values

_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Sum")
_UNIX_TIME = r"(?:[6-9][0-9]{8}|1[0-9]{9})(?:[0-9]{3})?"
_HISTORY = re.compile(r"item(id)?(list|seq(uence)?)|hist(ory)?(item(id)?s?(list)?)?")
_ADD_A_HEADER = "Add a header, such as user,item,rating,timestamp."


def read(reader: Reader, literal_quotes: bool = False) -> list[DataTable]:
    """Put the rows of all the interaction tables in the reader's `raw`. Returns those tables."""
    tables = []
    for role in columns.PARTS:
        for source in reader.sources(role):
            table = _complete(reader.table(role, source, None, literal_quotes))
            if not table.has_header and not reader.folder.chosen(role, source):
                _check_positions(table, reader.verbatim)
            tables.append(table)
    stamps = [_time_column(table) if "timestamp" in table else None for table in tables]
    order = values.date_order([column for column in stamps if column is not None], reader.settings.date_order)
    rows = pd.concat(
        (
            interaction_rows(
                table["user"],
                table["item"],
                table.account.role,
                _ratings(table, reader),
                None if column is None else values.times(column, table.name, order),
            )
            for table, column in zip(tables, stamps, strict=True)
        ),
        ignore_index=True,
    )
    reader.raw.interactions = rows if reader.verbatim else _with_histories(rows, tables)
    return tables


def check_ids(reader: Reader, tables: list[DataTable]) -> None:
    for table in tables:
        reader.check_ids(table, "user")
        reader.check_ids(table, "item")


def _complete(table: DataTable) -> DataTable:
    """The table with its notes and totals blanked, so that they are counted as dropped but not parsed."""
    whole = (table["user"] != "") & (table["item"] != "")
    if (is_total := table["user"].isin(_TOTALS)).sum() == 1:  # a real user's item would come again
        whole &= ~is_total | table["item"].isin(table["item"][~is_total])
    return table if whole.all() else replace(table, frame=table.frame.where(whole, "", axis=0))


def _check_positions(table: DataTable, verbatim: bool) -> None:
    """Refuse a table without a header if a column's values don't fit its position."""
    if table.other_columns:
        raise KgxError(
            f"{table.name} has {len(table.frame.columns)} columns and no header. {_ADD_A_HEADER} "
            "If its lines are `user item item ...`, add KGAT's kg_final.txt."
        )
    if verbatim or len(table.columns) < 3:
        return
    users = table["user"][table["user"] != ""]
    # Not in a test file, which may well hold one row for each user, in order.
    if table.account.role in ("interactions", "train") and counts_rows(users):
        raise KgxError(
            f"{table.name} has no header, and its first column only numbers the rows, as a spare index does. "
            f"Delete that column. {_ADD_A_HEADER}"
        )
    for column in table.columns.keys() & {"user", "item", "rating"}:
        cells = table[column].head(1000)
        # Some ISBNs look like times, but unlike times they repeat.
        if cells.str.fullmatch(_UNIX_TIME).all() and (
            column == "rating" or (len(cells) > 4 and cells.is_unique)
        ):
            raise KgxError(
                f"{table.name} has no header, and times such as {cells.iloc[0]} stand in {cells.name}, "
                f"where the {column} belongs. {_ADD_A_HEADER}"
            )


def counts_rows(cells: "pd.Series[str]") -> bool:
    """Whether a column is an index: another whole number in each row, and all of them small."""
    if len(cells) < 5 or not cells.head(100).is_unique or not cells.str.fullmatch("[0-9]{1,9}").all():
        return False
    return cells.is_unique and int(cells.astype(int).max()) <= 2 * len(cells)


def _ratings(table: DataTable, reader: Reader) -> Floats | None:
    if feedback.is_rating(table, reader.verbatim):
        return values.numbers(table["rating"], table.name)
    if "rating" in table:
        table.account.skip(table.columns["rating"], "it holds no ratings")
    is_refused = any("rating" in chosen for chosen in reader.folder.manifest.columns.values())
    if reader.verbatim or is_refused:
        return None
    if found := feedback.dislikes(table):
        table.account.use(found[0], "rating")
        return np.where(found[1], -1.0, 1.0)
    for header in feedback.flags(table):
        table.account.skip(header, "yes or no, but nothing says that no is a dislike")
        reader.raw.notices.append(
            f"Rows count whatever their {header} says. "
            "If that tells likes from dislikes, choose it as the rating column."
        )
    return None


def _time_column(table: DataTable) -> "pd.Series[str]":
    """The time column, with the time of day added if that has a column of its own."""
    stamps = table["timestamp"]
    for name in table.other_columns:
        is_clock = columns.plain(name) == "time" and table.frame[name].str.match(r"\d\d?:\d\d|$").all()
        if is_clock and columns.plain(str(stamps.name)) == "date":
            table.account.use(name, "timestamp")
            return stamps.mask(stamps != "", (stamps + " " + table.frame[name]).str.strip())
    return stamps


def _with_histories(rows: pd.DataFrame, tables: list[DataTable]) -> pd.DataFrame:
    """The rows, and the items that only a history column lists, such as each user's first in RecBole."""
    lists = []
    for table in tables:
        for header in filter(lambda header: _HISTORY.fullmatch(columns.plain(header)), table.other_columns):
            table.account.use(header, "earlier items")
            try:
                items = table.frame[header].astype(object).map(_listed_items)
            except ValueError as error:
                raise KgxError(f"{table.name}, column {header}: {error}.") from None
            lists.append(pd.DataFrame({"user": table["user"], "item": items}).explode("item").dropna())
    if not lists:
        return rows
    earlier = pd.concat(lists).astype(str).drop_duplicates()
    is_new = ~pd.MultiIndex.from_frame(earlier).isin(pd.MultiIndex.from_frame(rows[["user", "item"]]))
    earlier = earlier[is_new & (earlier["item"] != "[PAD]")]
    return pd.concat([rows, interaction_rows(earlier["user"], earlier["item"], "train")], ignore_index=True)


def _listed_items(cell: str) -> list[str]:
    return [entry.item for entry in list_cells.entries(cell)] if cell else []
