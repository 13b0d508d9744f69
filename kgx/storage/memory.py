"""The objects that stay in memory while they are in use, shared by all threads and bounded in bytes."""

import gc
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Generic, TypeVar, cast

import numpy as np

from kgx import progress
from kgx.storage import locations

T = TypeVar("T")

WAITING, WAIT_SECONDS = "Waiting for another run of the same work", 0.2

# How many objects of each kind stay, however small they are.
_MOST = {
    "folders": 16,
    "contents": 4,
    "graphs": 6,
    "datasets": 12,
    "models": 24,
    "large": 8,
    "drafts": 256,
    "results": 1024,
}
_GROWING = ("contents", "graphs", "datasets", "models", "large")  # these build indices as they are used
_USERS_OWN = "drafts"  # these can't be computed again, so they never make room for what can
_SAMPLE = 16  # a longer collection is weighed by this many of its members

_Key = tuple[Path, str, Hashable]


@dataclass
class _Entry:
    value: object
    size: int  # the bytes that it adds to the entries used since


_entries: OrderedDict[_Key, _Entry] = OrderedDict()  # the least recently used first
_building: set[_Key] = set()
_changed = threading.Condition()


def limit() -> int:
    """The most bytes to keep, apart from the largest array."""
    return locations.size_limit("KGX_MEMORY_GB", 3)


def remember(kind: str, key: Hashable, build: Callable[[], T]) -> T:
    """The object for `key`. One thread builds it, while the others wait. The least recently used are forgotten."""
    whole = (locations.home(), kind, key)
    with _changed:
        while not _changed.wait_for(lambda: whole not in _building, WAIT_SECONDS):
            progress.report(WAITING, 0)
        if whole in _entries:
            _entries.move_to_end(whole)
            return cast(T, _entries[whole].value)
        _building.add(whole)
    try:
        value = build()
        with _changed:
            _add(whole, value)
        return value
    finally:
        with _changed:
            _building.remove(whole)
            _changed.notify_all()


def _add(key: _Key, value: object) -> None:
    kind, most_bytes = key[1], limit()
    others = {id(entry.value) for (_, other, _), entry in _entries.items() if other in _GROWING}
    _entries[key] = _Entry(value, 0 if kind in _GROWING else _Scale(others).weigh(value))
    for old in [other for other in _entries if other[1] == kind][: -_MOST[kind]]:
        del _entries[old]
    is_over = kind in _GROWING or sum(entry.size for entry in _entries.values()) > most_bytes
    if is_over and _forget_beyond(most_bytes):
        gc.collect()  # some models refer to themselves, and would stay until the next collection


def _forget_beyond(most_bytes: int) -> bool:
    """Keep the latest entries that fit, and the latest of each kind. Returns whether a growing one went.

    The largest array is not counted, or one huge model would be read again for every click.
    """
    scale, total, kinds, is_full, went = _Scale(set()), 0, set[str](), False, False
    for key in list(reversed(_entries)):
        entry, kind = _entries[key], key[1]
        if kind in _GROWING:
            entry.size = scale.weigh(key[2]) + scale.weigh(entry.value)
        total += entry.size
        is_full = is_full or total - scale.largest > most_bytes
        if is_full and kind in kinds and kind != _USERS_OWN:
            went |= kind in _GROWING
            del _entries[key]
        kinds.add(kind)
    return went


class Recent(Generic[T]):
    """The latest `most` of some small results, which are too many, and too quick to make, for `remember`."""

    def __init__(self, most: int) -> None:
        self._slot: Callable[[Hashable], list[T]] = lru_cache(most)(lambda _key: [])

    def get(self, key: Hashable, build: Callable[[], T]) -> T:
        if not (slot := self._slot(key)):
            slot.append(build())
        return slot[0]


class _Scale:
    """Weighs objects with all that they hold. What it has `seen` before weighs nothing."""

    def __init__(self, seen: set[int]) -> None:
        self._seen = seen
        self.largest = 0  # the bytes of the largest array so far

    def weigh(self, value: object) -> int:
        size, waiting = 0, [value]
        while waiting:
            one = waiting.pop()
            if id(one) in self._seen or isinstance(one, type | ModuleType | FunctionType):
                continue
            self._seen.add(id(one))
            if isinstance(one, np.ndarray):
                if isinstance(one.base, np.ndarray):  # a view keeps the whole array
                    waiting.append(one.base)
                else:
                    size, self.largest = size + one.nbytes, max(self.largest, one.nbytes)
            elif isinstance(one, list | tuple | set | dict) and len(one) > 4 * _SAMPLE:
                first, *sample = islice(one.values() if isinstance(one, dict) else one, 1 + _SAMPLE)
                # The first takes the weight of whatever they all share.
                size += sys.getsizeof(one) + self.weigh(first)
                size += sum(map(self.weigh, sample)) * len(one) // _SAMPLE
            else:
                size += sys.getsizeof(one)
                waiting += gc.get_referents(one)
        return size
