"""Ranked lists of items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import Interactions


@dataclass(frozen=True, eq=False)
class Lists:
    """One ranked list a row. A short list is padded with item -1."""

    users: Ints
    items: Ints
    scores: Floats
    notes: Sequence[str] = ()  # who or what was left out, for the reader
    deepest_cutoff: int | None = None  # of a file's lists: accuracy means nothing beyond it

    def top(self, row: int, k: int | None = None) -> Ints:
        """The first `k` items of one list, without padding."""
        items = self.items[row, :k]
        return items[items >= 0]

    def without(self, rows: Interactions) -> "Lists":
        """The lists less each user's items in `rows`. The items below them move up."""
        if not len(rows):
            return self
        kept = (self.items >= 0) & ~rows.holds(self.users[:, None], self.items)
        order = np.argsort(~kept, axis=1, kind="stable")
        items, scores = np.where(kept, self.items, -1), np.where(kept, self.scores, np.nan)
        return replace(
            self, items=np.take_along_axis(items, order, 1), scores=np.take_along_axis(scores, order, 1)
        )

    def part(self, k: int | None = None, users: Ints | None = None) -> "Lists":
        """The top `k`, of all users or of those among `users`."""
        rows = slice(None) if users is None else np.isin(self.users, users)
        return replace(self, users=self.users[rows], items=self.items[rows, :k], scores=self.scores[rows, :k])


def in_runs(ranking: Ints, k: int) -> list[Ints]:
    """A ranking as lists of `k` items: the first `k`, the next `k`, and so on."""
    return [ranking[first : first + k] for first in range(0, len(ranking), k)]


@dataclass(frozen=True, eq=False)
class Moves:
    """Where the items of one re-ranked list came from."""

    own: Ints  # the recommender's own ranking of the candidates
    k: int
    rule: str  # such as "weight 0.3 on LIR, SEP"

    @property
    def own_top(self) -> Ints:
        """The list before re-ranking."""
        return self.own[: self.k]

    def own_rank(self, item: int) -> int:
        return int(self.own.tolist().index(item)) + 1

    def explained_among(self, item: int) -> Ints:
        """The list in which the explainer saw this candidate."""
        return in_runs(self.own, self.k)[(self.own_rank(item) - 1) // self.k]
