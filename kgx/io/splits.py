"""Choosing test items. Rows are already sorted by id, so a file's row order has no say."""

import numpy as np

from kgx.core.arrays import Bools, Ints
from kgx.core.interactions import Interactions
from kgx.errors import KgxError, Remedy
from kgx.io.settings import DataSettings

_RANDOM = Remedy("setting", "data.split", "random")


def is_given(settings: DataSettings, has_test_file: bool) -> bool:
    """Whether the files' own split is used."""
    return settings.split in ("auto", "given") and has_test_file


def held_out(rows: Interactions, given: Bools | None, settings: DataSettings, seed: int) -> Bools:
    """Which rows are test data. A split made here leaves every user a history."""
    if given is not None and is_given(settings, True):
        return given
    if settings.split == "given":
        raise KgxError(
            "This dataset has no test file. Choose a random, time or kfold split with ", _RANDOM, "."
        )
    random = np.random.default_rng(seed % 2**64)
    counts = rows.user_counts
    if settings.split == "kfold":
        if settings.fold > settings.folds:
            raise KgxError(f"data.fold can't be {settings.fold} when data.folds is {settings.folds}.")
        # Each user starts at a fold of their own, or the first folds would be the largest.
        first = random.integers(settings.folds, size=rows.shape[0])[rows.users]
        folds = (_places(rows, random.permutation(len(rows))) + first) % settings.folds
        return np.asarray((folds == settings.fold - 1) & (counts > 1)[rows.users])
    order: Ints = random.permutation(len(rows))
    if settings.split == "time":
        if len(np.unique(rows.times[~np.isnan(rows.times)])) < 2:
            raise KgxError(
                "A split by time needs timestamps that differ. Choose a random or kfold split with ",
                _RANDOM,
                ".",
            )
        order = order[np.argsort(-rows.times[order], kind="stable")]  # newest first, undated last
    wanted = np.minimum(np.floor(counts * settings.test_share + 0.5), counts - 1)
    keys = _keys(rows, order)
    first_kept = np.sort(keys)[rows.starts[:-1] + wanted.astype(int)]
    return np.asarray(keys < first_kept[rows.users])


def shortage(train: Interactions, test: Interactions, settings: DataSettings) -> str:
    """A warning if a split made here gives no user, or only a few, any test rows."""
    tested, users = np.count_nonzero(test.user_counts), np.count_nonzero(train.user_counts)
    remedy = "Raise data.test_share, or set data.split to kfold."
    if not tested:
        return f"Users have too few items for this split to hold any out, so accuracy can't be measured. {remedy}"
    if 2 * tested < users and settings.split != "kfold":  # there each user's turn comes in some fold
        return f"Accuracy covers only {tested:,} of {users:,} users: the rest have too few items. {remedy}"
    return ""


def described(settings: DataSettings, has_test_file: bool) -> str:
    if is_given(settings, has_test_file):
        return "as the files give it"
    if settings.split == "kfold":
        return f"fold {settings.fold} of {settings.folds}"
    share = f"{100 * settings.test_share:g}% of each user's items"
    return f"the latest {share}" if settings.split == "time" else f"a random {share}"


def _keys(rows: Interactions, order: Ints) -> Ints:
    """For each row, a number that sorts by user and then by `order`: several times quicker than a stable sort."""
    ranks = np.empty(len(rows), np.int32)
    ranks[order] = np.arange(len(rows), dtype=np.int32)
    keys = rows.users * np.int64(len(rows))
    keys += ranks
    return keys


def _places(rows: Interactions, order: Ints) -> Ints:
    """Each row's place among its user's rows, when rows are taken in `order`."""
    places = np.empty(len(rows), np.int64)
    places[np.argsort(_keys(rows, order))] = np.arange(len(rows)) - rows.starts[rows.users]
    return places
