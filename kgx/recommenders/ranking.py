"""From queries to scores, and from scores to ranked lists."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from kgx import progress
from kgx.core.arrays import Bools, Floats, Ints, row_starts
from kgx.core.interactions import History, Interactions
from kgx.core.lists import Lists
from kgx.errors import KgxError

_SCORES_PER_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Queries:
    """Histories to recommend for, one a row."""

    histories: csr_array  #: A sparse matrix of queries by items, with 1 for each history item.
    users: Ints  #: Each query's user index, or -1 for a new person.
    as_trained: bool  #: Whether these are the users' own training histories, unchanged.
    # If every row is one history with a few changes: that history as a row, and for each query 1 where an
    # item is added and -1 where one is taken out. Models use it to share work between the rows.
    edits: tuple[csr_array, csr_array] | None = None

    @classmethod
    def of_users(cls, train: Interactions, users: Ints) -> "Queries":
        return cls(train.matrix[users], users, as_trained=True)

    @classmethod
    def of_histories(cls, histories: Sequence[History], n_items: int) -> "Queries":
        items = np.concatenate([np.sort(history.items) for history in histories])
        starts = np.cumsum([0, *map(len, histories)])
        matrix = csr_array((np.ones(len(items), np.float32), items, starts), shape=(len(histories), n_items))
        users = np.array([-1 if history.user is None else history.user for history in histories])
        return cls(matrix, users, as_trained=False)

    @classmethod
    def of_edits(cls, history: History, toggled: Sequence[Sequence[int]], n_items: int) -> "Queries":
        """For each set of items, the history without those of them that it has, and with the others."""
        base, size = cls.of_histories([history], n_items), len(toggled)
        items = np.fromiter(chain.from_iterable(toggled), np.int32)
        signs = np.where(np.isin(items, history.items), -1, 1).astype(np.float32)
        changes = csr_array((signs, items, np.cumsum([0, *map(len, toggled)])), (size, n_items))
        changes.sort_indices()
        histories = base.histories[np.zeros(size, int)] + changes
        return cls(histories, base.users.repeat(size), False, (base.histories, changes))

    def times(self, matrix: csr_array) -> csr_array:
        """`histories @ matrix`."""
        if self.edits is None:
            return csr_array(self.histories @ matrix)
        base, changes = self.edits
        return csr_array((base @ matrix)[np.zeros(len(self), int)] + changes @ matrix)

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: slice) -> "Queries":
        if range(len(self))[rows] == range(len(self)):
            return self
        edits = self.edits and (self.edits[0], self.edits[1][rows])
        return Queries(self.histories[rows], self.users[rows], self.as_trained, edits)


def single(scores: Floats) -> Floats:
    """In single precision, which hides the rounding noise that would break true ties differently on each machine."""
    return scores.astype(np.float32, order="C", copy=False)


def in_batches(n_rows: int, width: int) -> Iterator[slice]:
    """Runs of rows, short enough that a dense block of this width stays small."""
    step = max(1, _SCORES_PER_BATCH // width)
    return (slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step))


def eligible_scores(score: Callable[[Queries], Floats], queries: Queries, trained_items: Bools) -> Floats:
    """Scores, with minus infinity for seen items and for those that nobody used in training."""
    given = np.asarray(score(queries))
    scores: Floats = np.array(given, np.float32 if given.dtype == np.float32 else np.float64, order="C")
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
        values = values.astype(np.result_type(values, scores), copy=False)
        items[first + rows, ranks] = columns
        values[first + rows, ranks] = scores[rows, columns]
    return Lists(queries.users, items, values)


def best_columns(scores: Floats, k: int) -> tuple[Ints, Ints, Ints]:
    """(row, rank, column) of each row's `k` highest finite scores; a tie goes to the lower column."""
    cut = max(scores.shape[1] - k, 0)
    lowest_kept = np.maximum(np.partition(scores, cut, axis=1)[:, cut], np.finfo(scores.dtype).min)
    rows, columns = np.divmod(np.flatnonzero(scores >= lowest_kept[:, None]), scores.shape[1])
    columns = columns[np.lexsort((-scores[rows, columns], rows))]
    ranks = np.arange(len(rows)) - row_starts(rows, len(scores))[rows]
    return rows[ranks < k], ranks[ranks < k], columns[ranks < k]


def ranks_of(scores: Floats, items: Ints) -> Ints:
    """The rank, from 1, of one item in each row of scores. A tie goes to the lower item, as in a list."""
    own = scores[np.arange(len(scores)), items][:, None]
    is_lower = np.arange(scores.shape[1]) < items[:, None]
    return np.asarray(1 + np.count_nonzero((scores > own) | ((scores == own) & is_lower), axis=1))
