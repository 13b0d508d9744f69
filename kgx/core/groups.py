"""Groups of users: by a column of the user table, or by how active they are."""

import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.dataset import Dataset
from kgx.errors import KgxError

ACTIVITY = "activity"
MISSING, OTHERS = "(not given)", "(all others)"

_MOST_GROUPS = 24  # enough for MovieLens's 21 occupations, which are numbers but no quantity
_RANGES = 5
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")  # with a leading zero it is a code
_NO_NUMBER = {"", "na", "n/a", "nan", "null", "none", "?", "-", "unknown"}
_BELOW = re.compile(r"(?:under|below|less than|<)\s*", re.IGNORECASE)


class Groups(NamedTuple):
    """The users who have a history, each in one group. `MISSING`, if there is such a group, comes last."""

    column: str
    members: dict[str, Ints]  # by label, in the order in which to show them
    note: str = ""  # how they were made, unless each is one value of the column


def group_columns(dataset: Dataset) -> list[str]:
    """What users can be grouped by. A column that is itself called `activity` goes by `users.activity`."""
    return [*(f"users.{name}" if name == ACTIVITY else name for name in dataset.user_columns), ACTIVITY]


def _why_no_columns(dataset: Dataset) -> str:
    """What is wrong with the user table, or else how to add one."""
    for table in dataset.accounts:
        if not table.role and {"user", "users"} & set(table.name.lower().split(".")):
            return f"{table.name} was not read: {table.remark.rstrip('.')}."
    return "For more, add a users.csv with `user` and any other columns."


def groups_of(dataset: Dataset, column: str) -> Groups:
    users, offered = dataset.active_users, group_columns(dataset)
    if column not in offered:
        hint = "" if dataset.user_columns else f" {_why_no_columns(dataset)}"
        raise KgxError(f"Users can't be grouped by {column!r}. Choose from: {', '.join(offered)}.{hint}")
    if column == ACTIVITY:
        note = "Activity is the number of items in the history, cut into ranges of about equally many users."
        return Groups(column, _ranges(users, dataset.train.user_counts[users]), note)
    every = list(dataset.user_columns.values())[offered.index(column)]
    texts = np.array([every[user].strip() for user in users.tolist()], object)
    # Among numbers "NA" is a gap, and among words it may be Namibia.
    known = np.array([text.lower() not in _NO_NUMBER for text in texts], bool)
    if is_numeric := known.any() and all(map(_NUMBER.fullmatch, texts[known])):
        texts[known] = [_number_text(float(text)) for text in texts[known]]
    else:
        known = texts != ""
    counts, note = Counter(texts[known].tolist()), ""
    if len(counts) <= _MOST_GROUPS:
        members = {label: users[texts == label] for label in sorted(counts, key=_natural)}
    elif is_numeric:
        members = _ranges(users[known], texts[known].astype(float))
        note = f"The {len(counts):,} values of {column} are cut into ranges of about equally many users."
    else:
        # A value that only one user has may be their name or address, which a table of groups must not show.
        shared = [label for label, count in counts.items() if count > 1]
        largest = sorted(shared, key=lambda label: (-counts[label], _natural(label)))[: _MOST_GROUPS - 1]
        members = {label: users[texts == label] for label in largest}
        members[OTHERS] = users[known & ~np.isin(texts, np.array(largest, object))]
        note = (
            f"Of the {len(counts):,} values of {column}, only the most common that several users share have a "
            "group each."
        )
    return Groups(column, members | ({} if known.all() else {MISSING: users[~known]}), note)


def _ranges(users: Ints, values: Floats | Ints) -> dict[str, Ints]:
    """Groups of about equally many users. Equal values stay together."""
    tops = np.unique(np.quantile(values, np.arange(1, _RANGES + 1) / _RANGES, method="inverted_cdf"))
    ranges, members = tops.searchsorted(values), {}
    for place, top in enumerate(tops.tolist()):
        ends = dict.fromkeys(map(_number_text, (values[ranges == place].min(), top)))
        members["–".join(ends)] = users[ranges == place]
    return members


def _number_text(value: float) -> str:
    return np.format_float_positional(float(value), trim="-")


def _natural(label: str) -> tuple[float, bool, str, str]:
    """Sorts "Under 18" before "18-24", and 9 before 10. Words come after numbers."""
    below = _BELOW.match(label)
    number = _NUMBER.match(label[below.end() :] if below else label)
    return (float(number[0]) if number else math.inf, not below, label.casefold(), label)


def heading_of(column: str) -> str:
    """What the groups' labels are, for an axis or a table."""
    return "Items in the history" if column == ACTIVITY else column
