"""The columns in which a file of likes says that an item is not liked after all."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from kgx.core.arrays import Bools, Floats
from kgx.errors import KgxError, Remedy
from kgx.io.tables import values
from kgx.io.tables.columns import plain
from kgx.io.tables.reading import Table

DISLIKE = re.compile(r"dislik|unlik|(not|dont|didnt)(lik|enjoy|interest)|^hate|hated|least|worst|thumbs?down")

_LIKE = re.compile(r"like[ds]?(it)?$|^love|enjoy|favou?rite|thumb")
_RATING = re.compile(
    r"rating|rated$|^rate|stars?(\d|out|$)|score|grade|vote|opinion|sentiment|verdict|prefer"
)
_ORDER = re.compile(r"rank|order|position|^(pos|no|nr|n|number|row|index)?$|id$")
_VERDICTS = {
    **dict.fromkeys((*values.LIKES, "good"), "1"),
    **dict.fromkeys((*values.DISLIKES, "bad"), "-1"),
    "neutral": "0",
}
_MARKS = {"y": "1", "n": "0", "x": "1", "✓": "1"}
_WIDEST_SCALE = 100


def rating_columns(table: Table, among: list[str]) -> list[str]:
    """Those of these columns that say how much an item is liked. One that only may say so is refused."""
    found = []
    for name in among:
        cells, heading = table.frame[name][lambda cells: cells != ""], plain(name)
        if cells.empty:
            continue
        if DISLIKE.search(heading):  # a mark on the row's item, unless it names items of its own
            found += [name] * bool(
                np.isin(_numbers_or_nan(table, name)[table.frame[name] != ""], (0, 1)).all()
            )
        elif _LIKE.search(heading) or _RATING.search(heading) or cells.str.lower().isin(_VERDICTS).any():
            found.append(name)
        elif not _ORDER.search(heading) and _varies_like_a_rating(table, name):
            raise KgxError(
                f"In {table.name}, does the column {name!r} say how much an item is liked? "
                "If so, head it rating. If not, remove it."
            )
    return found


def _numbers(table: Table, column: str) -> Floats:
    cells = table.frame[column].str.lower().replace(_VERDICTS | _MARKS)
    stars = cells.str.fullmatch("[★⭐*]+☆*")
    cells = cells.mask(stars, cells.str.count("[★⭐*]").astype(str))
    return values.numbers(cells.str.replace(r" ?(stars?|/ ?\d+)$", "", regex=True), table.name)


def _numbers_or_nan(table: Table, column: str) -> Floats:
    with suppress(KgxError):
        return _numbers(table, column)
    return np.full(len(table.frame), np.nan)


def _varies_like_a_rating(table: Table, column: str) -> bool:
    """Whether it holds small numbers, or yes and no, that differ among one person's rows."""
    numbers = pd.Series(_numbers_or_nan(table, column))
    differs = numbers.groupby(table["participant"].to_numpy()).nunique() > 1
    return bool(differs.any() and numbers.abs().max() <= _WIDEST_SCALE)


def liked(table: Table, column: str, lowest: float | None, usual_lowest: float | None) -> Bools:
    """For each row, whether this column calls its item liked.

    A scale needs the `lowest` rating that is a like, or else the dataset's, if that lies in its upper half.
    """
    ratings, heading = _numbers(table, column), plain(column)
    if DISLIKE.search(heading):
        return np.asarray(ratings != 1)
    given = set(ratings[~np.isnan(ratings)].tolist())
    in_words = table.frame[column].str.fullmatch(r"[^\d★⭐*]*").all()
    # A lone 1 may be a yes, or the worst rating there is.
    is_mark = in_words or _LIKE.search(heading) or (min(given, default=0) < 1 and "star" not in heading)
    if is_mark and given <= {-1, 0, 1}:
        return np.asarray(ratings == 1)
    # The dataset's ratings may be on a shorter scale, or be play counts, where 1 is enough.
    if lowest is None and usual_lowest is not None and usual_lowest > max(max(given) / 2, 1):
        lowest = usual_lowest
    if lowest is None:
        raise KgxError(
            f"{table.name} has ratings from {min(given):g} to {max(given):g} in its column {column!r}. "
            "Give the lowest rating that is a like with ",
            Remedy("argument", "lowest_rating"),
            ", or remove the column if all are likes.",
        )
    return np.asarray(ratings >= lowest)
