"""Validation splits, batches and negative sampling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgx.core.arrays import Bools, Ints, row_starts
from kgx.core.interactions import Interactions
from kgx.io.settings import DataSettings
from kgx.io.splits import held_out
from kgx.recommenders.networks.settings import TrainingSettings
from kgx.recommenders.networks.sparse import Pairs

_PARTS = 8  # of an epoch, unless a batch size is given; the same learning rate then suits data of any size


def split(train: Interactions, share: float, seed: int) -> tuple[Interactions, Interactions]:
    """What to fit on, and `share` of each user's items to validate on. All models get the same."""
    held = np.zeros(len(train), bool)
    if share:
        held = held_out(train, None, DataSettings(split="random", test_share=share), seed)
    return train.select(~held), train.select(held)


class KeySet:
    """A set of integers that tests many at once. A hash table rules most out, and the rest are searched."""

    def __init__(self, keys: Ints) -> None:
        self._keys = np.append(np.sort(keys), [np.iinfo(np.int64).max])
        self._bits = max(len(keys), 1).bit_length() + 3
        self._maybe = np.zeros(1 << self._bits, bool)
        self._maybe[self._slots(keys)] = True

    def _slots(self, keys: Ints) -> Ints:
        mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
        return (mixed >> np.uint64(64 - self._bits)).view(np.int64)

    def holds(self, keys: Ints) -> Bools:
        found = self._maybe.take(self._slots(keys))
        unsure = keys[found]
        found[found] = self._keys[self._keys.searchsorted(unsure)] == unsure
        return found


@dataclass(frozen=True)
class Batch:
    """Groups of one user's interactions. Each is padded to one size, and followed by its negatives."""

    pairs: Pairs  # users by items
    real: Tensor  # groups by interactions: 0 for padding, else 1
    unseen: Tensor  # groups by negatives: False where the user has the drawn item after all
    size: int  # interactions


class Sampler:
    """Makes batches. A negative that the user has is ignored, not drawn again, so sampling always ends."""

    def __init__(
        self,
        train: Interactions,
        settings: TrainingSettings,
        device: torch.device,
        largest_batch: int = 100_000,
    ) -> None:
        """`largest_batch` bounds the memory of a step, unless the settings give a batch size."""
        self._train, self._settings, self._device = train, settings, device
        self._catalogue = np.flatnonzero(train.item_counts).astype(np.int32)
        self._seen = KeySet(self._keys(train.users, train.items))
        size = settings.batch_size or math.ceil(len(train) / _PARTS)
        self._parts = math.ceil(len(train) / size)
        self._batches_per_part = 1 if settings.batch_size else math.ceil(size / largest_batch)
        self.steps = self._parts * self._batches_per_part

    def _keys(self, users: Ints, items: Ints) -> Ints:
        return users.astype(np.int64) * self._train.shape[1] + items

    def epoch(self, rng: np.random.Generator) -> Iterator[Batch]:
        for rows in np.array_split(rng.permutation(len(self._train)).astype(np.int32), self._parts):
            for batch_rows in self._by_users(np.sort(rows), rng):
                yield self._batch(batch_rows, rng)

    def _by_users(self, rows: Ints, rng: np.random.Generator) -> list[Ints]:
        """A part's rows as batches, each of a random share of the users.

        A random share of the rows would leave most users with one row, and their groups nearly all padding.
        """
        if self._batches_per_part == 1:
            return [rows]
        places = rng.permutation(self._train.shape[0])[self._train.users[rows]]
        by_user = rows[np.argsort(places, kind="stable")]
        return list(map(np.sort, np.array_split(by_user, self._batches_per_part)))

    def _batch(self, rows: Ints, rng: np.random.Generator) -> Batch:
        width, owners = self._settings.sharing, self._train.users[rows]
        places = (np.arange(len(rows)) - row_starts(owners, self._train.shape[0])[owners]) % width
        users, groups = owners[places == 0], np.cumsum(places == 0) - 1
        shape = (len(users), width * (1 + self._settings.negatives))
        items = self._catalogue.take(rng.integers(len(self._catalogue), size=shape))
        items[groups, places] = self._train.items[rows]
        real = np.zeros((len(users), width), np.float32)
        real[groups, places] = 1
        unseen = ~self._seen.holds(self._keys(users[:, None], items[:, width:]))
        pairs = Pairs(users.repeat(shape[1]), items.ravel(), self._train.shape, self._device)
        return Batch(
            pairs,
            torch.as_tensor(real, device=self._device),
            torch.as_tensor(unseen, device=self._device),
            len(rows),
        )
