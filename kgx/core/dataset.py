"""A dataset: users, items, a split of their interactions, and a knowledge graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from kgx.core.accounts import Account
from kgx.core.arrays import Ints
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History, Interactions, Tags
from kgx.core.vocabulary import Vocabulary
from kgx.errors import KgxError
from kgx.storage.fingerprint import fingerprint


@dataclass(frozen=True, eq=False)
class Dataset:
    """Interactions, their split and a knowledge graph. Users, items and attributes are numbered from 0."""

    name: str
    users: Vocabulary  #: The `Vocabulary` of users.
    items: Vocabulary  #: The `Vocabulary` of items, whether of the interactions or of the graph.
    train: Interactions  #: The training `Interactions`, which are the users' histories.
    test: Interactions  #: The held-out `Interactions`, which share no pair with `train`.
    graph: KnowledgeGraph  #: The `KnowledgeGraph` of facts about the items.
    kind: str = "item"  # what sentences call an item: film, artist, book or item
    notice: str = ""  # what a reader must know about the data, shown wherever the data is
    dropped: Mapping[str, int] = field(default_factory=dict)  # rows left out on reading, by reason
    validation_rows: Interactions | None = None  # read them as `validation`
    #: The columns of the user table, if there is one, such as `gender`. Each has a value for each user, or "".
    user_columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    tags: Tags | None = None  # if the times of the interactions are those of tags, as on Last.fm
    layout: str = "native"  # as people call it
    accounts: Sequence[Account] = ()  # what became of each file, sheet and column
    split: str = ""  # how the test rows were chosen, in words

    @cached_property
    def validation(self) -> Interactions:
        """The rows of the validation file, if there is one and the split is the given one. Else empty.

        They are part of `train` too, unless `data.validation` is `apart`. They share no pair with `test`.
        """
        return self.train.select(np.empty(0, int)) if self.validation_rows is None else self.validation_rows

    @cached_property
    def validation_is_apart(self) -> bool:
        """Whether there are validation rows that are not in `train`."""
        rows = self.validation
        return bool(len(rows)) and not self.train.matrix[rows.users[0], rows.items[0]]

    @cached_property
    def interactions_fingerprint(self) -> str:
        """Identifies all but the graph, so that changing the graph keeps the models that ignore it."""
        parts = [self.train, self.test, *([self.validation] if len(self.validation) else [])]
        columns = [array for part in parts for array in (part.users, part.items, part.times)]
        return fingerprint(self.users.ids, self.items.ids, *columns)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.interactions_fingerprint, self.graph.fingerprint, *self.tags or ())

    @cached_property
    def active_users(self) -> Ints:
        """The users who have a history, and so a list."""
        return np.flatnonzero(self.train.user_counts)

    def user_index(self, user: str) -> int:
        """The index of a user who has a history."""
        index = self.users.find(user)
        if index is None:
            examples = ", ".join(self.users.ids[known] for known in self.active_users[:3])
            raise KgxError(f"There is no user {user!r} in {self.name}. Its user ids look like: {examples}.")
        if not self.train.user_counts[index]:
            raise KgxError(f"User {user!r} is only in the test data, so has no history to recommend from.")
        return index

    def item_index(self, item: str) -> int:
        """The index of the item with this id, or else with exactly this label."""
        if (index := self.items.find(item)) is not None:
            return index
        labels = self.items.labels
        if item in labels:
            return labels.index(item)
        near = [labels[found] for found in self.items.search(item, 3)] or get_close_matches(item, labels)
        hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        examples = ", ".join(self.items.ids[:3])
        raise KgxError(f"There is no item {item!r} in {self.name}. Its item ids look like: {examples}.{hint}")

    def history_with(self, user: int | None, item_ids: Sequence[str]) -> History:
        """A history of just these items, given oldest first, for a new person or in place of a user's own.

        The user's own items keep their times, and the others come after them all.
        """
        if isinstance(item_ids, str) or not len(item_ids):
            raise KgxError("A history is a list of at least one item id.")
        indices = dict.fromkeys(self.item_index(str(id_)) for id_ in reversed(item_ids))
        wanted = np.array(list(indices), np.int32)
        own = History(wanted[:0], np.empty(0)) if user is None else self.train.history(user)
        kept, added = np.isin(own.items, wanted), wanted[~np.isin(wanted, own.items)]
        latest = own.times[0] if len(own) else np.nan
        times = np.concatenate([latest + np.arange(len(added), 0, -1), own.times[kept]])
        return History(np.concatenate([added, own.items[kept]]), times, user)
