"""Lists that another program made: joined to a dataset, and checked against its split."""

from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from kgx.core.arrays import Bools, Ints, row_starts
from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.core.lists import Lists
from kgx.errors import KgxError, from_setting
from kgx.io.results.cached_paths import cached_explanations
from kgx.io.results.checking import PathChecker
from kgx.io.results.ranked_rows import PADDING
from kgx.io.results.reading import read_lists

_HITS_BY_CHANCE = 20  # where chance alone gives this many hits, it gives none about twice in a billion times
_REMEDY = "Use the seed and data settings that it was made with, or train on the exported split and mask seen items."


def joined_lists(
    dataset: Dataset, file: Path, encoding: str, explains: bool, depth: int, id_lists: Path | None = None
) -> Lists:
    """The file's lists in the dataset's indices, and a note on each kind of row that was left out.

    If the file `explains` its lists, they keep a user's training and validation items, to be scored as made.
    Lists that end before `depth` get a note.
    """
    with from_setting("encoding", "data.outside_encoding"):
        if explains:
            table = cached_explanations(file, encoding, id_lists)
        else:
            table = read_lists(file, encoding, id_lists=id_lists)
    name, notes = table.attrs.pop("name"), list(table.attrs.pop("notes"))
    if "path" in table:
        notes = _path_notes(dataset, table, name) + notes
        table = table[table["path_rank"] == 1]
    table = _joined(dataset, table, name, notes)
    users, items = table["user_index"].to_numpy(), table["item_index"].to_numpy()
    validated = _has(dataset.validation, users, items)
    seen = _has(dataset.train, users, items) & ~validated
    deepest = int(np.bincount(users).max())
    if doubt := _other_split(dataset, users, items, seen):
        deepest = 0
        notes.append(f"Accuracy is n/a for {name}: {doubt} {_REMEDY}")
    elif deepest < depth:
        notes.append(f"The lists in {name} end at rank {deepest}, so accuracy beyond that is n/a.")
    if validated.any():
        notes.append(
            f"Rows of {name} left out {'of accuracy ' * explains}because the item is in the user's validation data: "
            f"{validated.sum():,}. "
            "The items below them move up."
        )
    if seen.any() and not explains:
        notes.append(f"Rows of {name} left out because the user already has the item: {seen.sum():,}.")
    table = table[explains | ~(validated | seen)]
    if "history_items" in table:
        notes += _citation_notes(dataset, table, name)
    listed, rows = np.unique(table["user_index"].to_numpy(), return_inverse=True)
    ranks = _places(rows)
    shape = (len(listed), int(ranks.max(initial=0)) + 1)
    lists = Lists(listed, np.full(shape, -1, np.int32), np.full(shape, np.nan), notes, deepest)
    lists.items[rows, ranks] = table["item_index"].to_numpy()
    lists.scores[rows, ranks] = table["item_score" if "item_score" in table else "score"].to_numpy(float)
    return lists


def _joined(dataset: Dataset, table: pd.DataFrame, name: str, notes: list[str]) -> pd.DataFrame:
    """The rows of users who have a history, less any padding, with their indices and sorted by user."""
    users, items = (
        dataset.users.outside_indices(table["user"].tolist()),
        dataset.items.outside_indices(table["item"].tolist()),
    )
    kept = np.isin(users, dataset.active_users)
    unknown_users = table["user"][~kept].unique()
    if not kept.any():
        raise KgxError(
            f"No user in {name} has a history in {dataset.name}. The file has ids like "
            f"{', '.join(unknown_users[:3])}; the dataset has {', '.join(dataset.users.ids[:3])}."
        )
    if len(unknown_users):
        notes.append(
            f"Users in {name} left out for having no history: {len(unknown_users):,}, such as {unknown_users[0]}."
        )
    table = table.assign(user_index=users, item_index=items)[kept].sort_values("user_index", kind="stable")
    foreign = table["item_index"] < 0
    fillers = [item for item in table["item"][foreign].unique() if PADDING.fullmatch(item)]
    # 0 fills lists too. Anywhere but at their ends, it shows that the file counts items from 0.
    if not table["user"].duplicated(keep="last")[foreign & (table["item"] == "0")].any():
        fillers.append("0")
    padding = foreign & table["item"].isin(fillers)
    if len(unknown := table["item"][foreign & (~padding | bool(padding.all()))].unique()):
        raise KgxError(
            f"{name} recommends items that are not in {dataset.name} ({len(unknown):,} in all), such as "
            f"{', '.join(unknown[:3])}. The dataset has ids like {', '.join(dataset.items.ids[:3])}."
        )
    if padding.any():
        padded = table[padding]
        notes.append(
            f"Lists of {name} whose padding ({', '.join(padded['item'].unique())}) was left out: "
            f"{padded['user'].nunique():,}."
        )
    table = table[~padding]
    if (again := table.duplicated(["user_index", "item_index"])).any():
        notes.append(f"Rows of {name} left out for repeating an id in another spelling: {again.sum():,}.")
    return table[~again]


def _has(rows: Interactions, users: Ints, items: Ints) -> Bools:
    return np.asarray(rows.matrix[users, items] > 0) if len(users) else np.zeros(0, bool)


def _places(users: Ints) -> Ints:
    """Each row's place in its user's list, from 0. The rows are sorted by user."""
    return np.arange(len(users)) - row_starts(users, int(users.max(initial=0)) + 1)[users]


def _other_split(dataset: Dataset, users: Ints, items: Ints, seen: Bools) -> str:
    """Why the lists can't have been made for this split; empty if nothing shows that."""
    train, test = dataset.train, dataset.test
    # A list that is longer than the user's unseen items can only end with seen ones.
    n_unseen = np.count_nonzero(train.item_counts) - train.user_counts[users]
    if n_seen := np.count_nonzero(seen & (_places(users) < n_unseen)):
        return (
            f"{n_seen:,} of its {len(users):,} rows recommend an item that the user already has in training "
            "here. It was made for another split, or seen items were not masked."
        )
    by_chance = np.minimum(test.user_counts[users] * test.item_counts[items] / max(len(test), 1), 1).sum()
    if by_chance > _HITS_BY_CHANCE and not _has(test, users, items).any():
        return (
            f"it recommends no test item at all, where chance would give about {by_chance:,.0f}. "
            "It was made for another split, or trained on the test data too."
        )
    return ""


def _path_notes(dataset: Dataset, table: pd.DataFrame, name: str) -> list[str]:
    """The share of all the candidate paths that really exist, for the users who have a history."""
    pathless = int((table["path"] == "").sum())
    table = table[table["path"] != ""]
    users, stops = dataset.users.outside_indices(table["user"].tolist()), table["stops"].tolist()
    rows = zip(users.tolist(), stops, table["path"].tolist(), strict=True)
    notes = PathChecker(dataset, stops).notes(
        name, list(compress(rows, np.isin(users, dataset.active_users)))
    )
    return notes + [f"Rows of {name} that have no path: {pathless:,}."] * bool(pathless)


def _citation_notes(dataset: Dataset, table: pd.DataFrame, name: str) -> list[str]:
    """A count of the cited items that are not in the user's history, if there are any."""
    citations = table[["user", "user_index", "history_items"]].explode("history_items").dropna()
    items = dataset.items.outside_indices(citations["history_items"])
    false = (items < 0) | ~_has(dataset.train, citations["user_index"].to_numpy(), np.maximum(items, 0))
    if not false.any():
        return []
    user, _, item = citations[false].iloc[0]
    unknown = f" Of these, ids that {dataset.name} lacks: {(items < 0).sum():,}." * bool((items < 0).any())
    return [
        f"Citations in {name} of an item that is not in the user's history: {false.sum():,} of {len(false):,}, "
        f"such as {item} for user {user}.{unknown} They are marked as unverified, and earn nothing in the metrics."
    ]
