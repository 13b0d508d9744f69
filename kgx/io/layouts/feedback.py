"""Finding the column that says whether a user liked an item, when its header doesn't."""

from dataclasses import replace

import pandas as pd

from kgx.io.tables import values
from kgx.io.tables.columns import plain, words
from kgx.io.tables.reading import Table

_SIGNS = (*values.YES, *values.NO, *values.LIKES, *values.DISLIKES, "-1", "+1", "-1.0")
_WORDS = {"like", "liked", "click", "clicked", "recommend", "recommended", "feedback", "vote", "interaction"}
_DISLIKES = [word for word in values.DISLIKES if word not in ("down", "negative", "hate")]


def _held(cells: "pd.Series[str]") -> set[str]:
    return {value.lower() for value in cells.unique().tolist()} - {""}


def flags(table: Table) -> list[str]:
    """The unused columns that hold only yes and no, in any spelling, with some no among them."""
    few = [header for header in table.other_columns if _held(table.frame[header].head(100)) <= set(_SIGNS)]
    held = {header: _held(table.frame[header]) for header in few}
    return [h for h in few if held[h] <= set(_SIGNS) and not held[h] <= {*values.YES, *values.LIKES, "+1"}]


def is_rating(table: Table, verbatim: bool) -> bool:
    """Whether the table has ratings. A `label` column holds 0 and 1 in some files, and a title in others."""
    if "rating" not in table or plain(table.columns["rating"]) != "label":
        return "rating" in table
    is_number = table["rating"].str.fullmatch(r"(?i)[-0-9.,]*|true|false")
    return bool((is_number if verbatim else is_number | table["rating"].str.lower().isin(_SIGNS)).all())


def with_rating_column(table: Table) -> Table:
    """The table, with a yes/no column as its rating if it has no other column, or if its header suggests so."""
    if "rating" in table or "user" not in table or "item" not in table:
        return table
    found = [h for h in flags(table) if len(table.other_columns) == 1 or _WORDS.intersection(words(h))]
    return replace(table, columns=table.columns | {"rating": found[0]}) if len(found) == 1 else table


def dislikes(table: Table) -> "tuple[str, pd.Series[bool]] | None":
    """A column of a few kinds of event, such as view, like and dislike, and the rows that are dislikes."""
    for header in table.other_columns:
        if len(held := _held(table.frame[header])) <= 20 and held.intersection(_DISLIKES):
            return header, table.frame[header].str.lower().isin(values.DISLIKES)
    return None
