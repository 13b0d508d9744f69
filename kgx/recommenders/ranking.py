"""From scores to ranked lists."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kgx import progress
from kgx.core.arrays import Bools, Floats, Ints, row_starts
from kgx.errors import KgxError
from kgx.recommenders.base import Queries

ACCURACY_CUTOFFS = (5, 20)

_SCORES_PER_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Lists:
    """One ranked list a row. A short list is padded with item -1."""

    users: Ints
    items: Ints
    scores: Floats
    notes: Sequence[str] = ()  # who or what was left out, for the reader
    deepest_cutoff: int | None = None  # of a file's lists: accuracy means nothing beyond it

    def top(self, row: int, k: int) -> Ints:
        items = self.items[row, :k]
        return items[items >= 0]

    def part(self, k: int, users: Ints | None = None) -> "Lists":
        """The top `k`, of all users or of those among `users`."""
        rows = slice(None) if users is None else np.isin(self.users, users)
        return replace(self, users=self.users[rows], items=self.items[rows, :k], scores=self.scores[rows, :k])


def in_batches(n_rows: int, width: int) -> Iterator[slice]:
    """Runs of rows, short enough that a dense block of this width stays small."""
    step = max(1, _SCORES_PER_BATCH // width)
    return (slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step))


def eligible_scores(score: Callable[[Queries], Floats], queries: Queries, trained_items: Bools) -> Floats:
    """Scores, with minus infinity for seen items and for those that nobody used in training."""
    # Single precision hides the rounding noise that would break true ties differently on each machine.
    scores = np.array(score(queries), np.float32, order="C")
    if scores.shape != queries.histories.shape or np.isnan(scores).any():
        raise KgxError("The recommender must give a number, never NaN, for every query and item.")
    scores[:, ~trained_items] = -np.inf
    scores[queries.histories.nonzero()] = -np.inf
    return scores


def rank(
    score: Callable[[Queries], Floats],
    queries: Queries,
    trained_items: Bools,
    k: int,
    task: str | None = None,
) -> Lists:
    """The top `k` for each query, in bounded memory. Progress is reported if the `task` has a name."""
    items = np.full((len(queries), k), -1, np.int32)
    values = np.full((len(queries), k), np.nan, np.float32)
    for batch in in_batches(len(queries), len(trained_items)):
        first = batch.start
        if task:
            progress.report(task, first / len(queries))
        scores = eligible_scores(score, queries[batch], trained_items)
        rows, ranks, columns = best_columns(scores, k)
        items[first + rows, ranks] = columns
        values[first + rows, ranks] = scores[rows, columns]
    return Lists(queries.users, items, values)


def best_columns(scores: Floats, k: int) -> tuple[Ints, Ints, Ints]:
    """(row, rank, column) of each row's `k` highest finite scores; a tie goes to the lower column."""
    cut = max(scores.shape[1] - k, 0)
    lowest_kept = np.maximum(np.partition(scores, cut, axis=1)[:, cut], np.finfo(np.float32).min)
    rows, columns = np.divmod(np.flatnonzero(scores >= lowest_kept[:, None]), scores.shape[1])
    columns = columns[np.lexsort((-scores[rows, columns], rows))]
    ranks = np.arange(len(rows)) - row_starts(rows, len(scores))[rows]
    return rows[ranks < k], ranks[ranks < k], columns[ranks < k]
