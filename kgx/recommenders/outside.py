"""Lists that another program made, read from a file."""

from pathlib import Path

import numpy as np

from kgx.arrays import row_starts
from kgx.data.dataset import Dataset
from kgx.data.limits import OUTSIDE_OPTION, encoding_option
from kgx.data.outside import read_lists
from kgx.data.typed_files import known_as
from kgx.errors import KgxError
from kgx.recommenders.ranking import ACCURACY_CUTOFFS, Lists

_MOST_SEEN = 0.01  # lists made for this split recommend nothing that the user already has


def outside_lists(dataset: Dataset, file: Path, encoding: str, keep_seen: bool) -> Lists:
    """The file's lists in the dataset's indices, and a note on each kind of row that was left out."""
    with encoding_option(OUTSIDE_OPTION):
        table = read_lists(file, encoding)
    name = known_as(file)
    users, items = (
        dataset.users.indices(table["user"].tolist()),
        dataset.items.indices(table["item"].tolist()),
    )
    kept = np.isin(users, dataset.active_users)
    strangers = table["user"][~kept].unique()
    if not kept.any():
        raise KgxError(
            f"No user in {name} has a history in {dataset.name}. The file has ids like "
            f"{', '.join(strangers[:3])}; the dataset has {', '.join(dataset.users.ids[:3])}."
        )
    if len(unknown := table["item"][kept & (items < 0)].unique()):
        raise KgxError(
            f"{name} recommends items that are not in {dataset.name} ({len(unknown):,} in all), such as "
            f"{', '.join(unknown[:3])}. The dataset has ids like {', '.join(dataset.items.ids[:3])}."
        )
    notes = []
    if len(strangers):
        notes.append(
            f"Users in {name} left out for having no history: {len(strangers):,}, such as {strangers[0]}."
        )
    seen = np.zeros(len(users), bool)
    seen[kept] = dataset.train.matrix[users[kept], items[kept]] > 0
    deepest = int(np.bincount(users[kept]).max())
    if (share := seen[kept].mean()) > _MOST_SEEN:
        deepest = 0
        notes.append(
            f"Accuracy is n/a for {name}: {share:.1%} of its rows recommend an item that the user already "
            "has in training here. It was made for another split, or seen items were not masked. Use the seed "
            "and data settings that it was made with, or train on `kgx data export` and mask seen items."
        )
    elif deepest < max(ACCURACY_CUTOFFS):
        notes.append(f"The lists in {name} end at rank {deepest}, so accuracy beyond that is n/a.")
    if seen.any() and not keep_seen:
        notes.append(f"Rows of {name} left out because the user already has the item: {seen.sum():,}.")
        kept &= ~seen
    order = np.flatnonzero(kept)[np.argsort(users[kept], kind="stable")]
    listed, rows = np.unique(users[order], return_inverse=True)
    ranks = np.arange(len(rows)) - row_starts(rows, len(listed))[rows]
    shape = (len(listed), int(ranks.max(initial=0)) + 1)
    lists = Lists(listed, np.full(shape, -1, np.int32), np.full(shape, np.nan), notes, deepest)
    lists.items[rows, ranks] = items[order]
    lists.scores[rows, ranks] = table["score"].to_numpy(float)[order]
    return lists
