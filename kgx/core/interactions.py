"""Who used what, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Bools, Floats, Ints, row_starts

_COLUMNS, _INDICES = ("users", "items", "times"), ("starts", "item_counts")


@dataclass(frozen=True, eq=False)
class History:
    """One person's distinct items, most recent first. Times are Unix seconds, or NaN."""

    items: Ints  #: The items' indices.
    times: Floats  #: When the person had each item.
    user: int | None = None  #: The user's index, or None for a person who is not in the data.
    excluded: tuple[int, ...] = ()  # further items that are kept off this person's list

    def __len__(self) -> int:
        return len(self.items)

    def without(self, items: Ints) -> "History":
        """The history less these items; the same object if it has none of them."""
        kept = (self.items[:, None] != items).all(axis=1)
        return self if kept.all() else replace(self, items=self.items[kept], times=self.times[kept])

    def places(self, n_items: int) -> Ints:
        """For every item, its place here (0 is the latest), or -1."""
        places = np.full(n_items, -1, np.int32)
        places[self.items] = np.arange(len(self))
        return places


class Tags(NamedTuple):
    """When users tagged items: a row for each tag, sorted by user. An item that the dataset lacks is -1."""

    users: Ints
    items: Ints
    times: Floats

    def of(self, user: int) -> tuple[Ints, Floats]:
        start, end = np.searchsorted(self.users, np.array([user, user + 1], self.users.dtype))
        return self.items[start:end], self.times[start:end]


@dataclass(frozen=True, eq=False)
class Interactions:
    """Distinct (user, item) pairs, sorted by user and then item."""

    users: Ints
    items: Ints
    times: Floats
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def starts(self) -> Ints:
        return row_starts(self.users, self.shape[0])

    @cached_property
    def matrix(self) -> csr_array:
        """A sparse matrix of users by items, with 1 for each interaction."""
        starts = self.starts.astype(np.int32)
        return csr_array((np.ones(len(self), np.float32), self.items, starts), shape=self.shape)

    @cached_property
    def by_item(self) -> csr_array:
        """Items by users: `matrix` transposed."""
        return csr_array(self.matrix.T)

    @cached_property
    def user_counts(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def item_counts(self) -> Ints:
        return np.bincount(self.items, minlength=self.shape[1])

    def to_record(self) -> dict[str, Any]:
        """The rows, with the indices that take seconds to build when they are many."""
        arrays = {name: getattr(self, name) for name in (*_COLUMNS, *_INDICES)}
        return arrays | {"item_users": self.by_item.indices, "ones": self.matrix.data}

    @classmethod
    def from_record(cls, record: Mapping[str, Any], shape: tuple[int, int]) -> "Interactions":
        rows = cls(record["users"], record["items"], record["times"], shape)
        by_user, by_item = (
            starts.astype(np.int32)
            for starts in (record["starts"], np.append(0, record["item_counts"].cumsum()))
        )
        vars(rows).update(  # where cached properties are kept
            {name: record[name] for name in _INDICES},
            matrix=csr_array((record["ones"], rows.items, by_user), shape),
            by_item=csr_array((record["ones"], record["item_users"], by_item), shape[::-1]),
        )
        return rows

    def users_of(self, item: int) -> Ints:
        return self.by_item.indices[slice(*self.by_item.indptr[item : item + 2])]

    def users_of_both(self, first: int, second: int) -> Ints:
        """The users who have both items, in rising order."""
        return np.intersect1d(self.users_of(first), self.users_of(second), assume_unique=True)

    def history(self, user: int) -> History:
        """The user's items. Those without a time come last, and equal times keep the items' order."""
        rows = slice(self.starts[user], self.starts[user + 1])
        order = np.argsort(-self.times[rows], kind="stable")
        return History(self.items[rows][order], self.times[rows][order], user)

    def holds(self, users: Ints, items: Ints) -> Bools:
        """Whether each of these pairs is among its rows. The arrays broadcast, and nobody has item -1."""
        own = self.users.astype(np.int64) * self.shape[1] + self.items
        return np.asarray(np.isin(users.astype(np.int64) * self.shape[1] + items, own) & (items >= 0))

    def without(self, other: "Interactions") -> "Interactions":
        """The rows whose pair is not among `other`'s."""
        return self.select(~other.holds(self.users, self.items))

    def select(self, rows: Ints | Bools) -> "Interactions":
        """The rows picked by a mask or by rising positions."""
        return Interactions(self.users[rows], self.items[rows], self.times[rows], self.shape)
