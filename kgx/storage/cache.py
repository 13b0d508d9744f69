"""Results that can be computed again, kept on disk and, while they are in use, in memory."""

import hashlib
import json
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast
from zipfile import ZipFile

import numpy as np
from filelock import FileLock, Timeout

from kgx import progress
from kgx.core.arrays import Record
from kgx.errors import KgxError
from kgx.settings import Settings
from kgx.storage import locations
from kgx.storage.files import atomic_write

T = TypeVar("T")

_JSON_MEMBER = "__json__"
_WAITING, _WAIT_SECONDS = "Waiting for another run of the same work", 0.2
_log = logging.getLogger(__name__)


def fingerprint(*parts: object) -> str:
    """A short digest of arrays, settings and JSON values: the same on every run and machine."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(part.tobytes())
        else:
            value = part.model_dump(mode="json") if isinstance(part, Settings) else part
            digest.update(json.dumps([value], sort_keys=True).encode())
    return digest.hexdigest()[:24]


def folder() -> Path:
    return locations.home() / "cache"


def _path(kind: str, key: str) -> Path:
    return folder() / kind / f"{key}.npz"


def read(kind: str, key: str) -> Record | None:
    """The stored record, or None if it is missing or damaged (the archive's checksums tell)."""
    try:
        arrays = {}
        with ZipFile(_path(kind, key)) as archive:
            for name in archive.namelist():
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                    if member.read(1):  # a checksum is only checked at its member's end
                        return None
        values = json.loads(arrays.pop(_JSON_MEMBER).tobytes())
        return {**values["json"], **{name: arrays[name] for name in values["arrays"]}}
    except Exception:  # damage shows as a dozen kinds of error, and all have one cure
        return None


def write(kind: str, key: str, record: Record) -> None:
    """Store a record. A full or read-only disk costs only the saving, not the result."""
    arrays: Record = {name: value for name, value in record.items() if isinstance(value, np.ndarray)}
    values = {"arrays": list(arrays), "json": {name: record[name] for name in record if name not in arrays}}
    arrays[_JSON_MEMBER] = np.frombuffer(json.dumps(values).encode(), np.uint8)
    try:
        with atomic_write(_path(kind, key)) as file:
            np.savez(file, allow_pickle=False, **arrays)
    except KgxError as error:
        _log.warning("%s The result was not cached.", error)


def contains(kind: str, key: str) -> bool:
    return _path(kind, key).exists()


def stored(kind: str, key: str, compute: Callable[[], Record]) -> Record:
    """The record for `key`, computed once even if several threads or processes ask."""
    if (record := read(kind, key)) is not None:
        return record
    with _turn(_path(kind, key).with_suffix(".lock")):
        if (record := read(kind, key)) is None:
            record = compute()
            write(kind, key, record)
    return record


@contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Wait for the lock, which the system frees if its holder dies. Waiting can be cancelled."""
    with ExitStack() as stack:
        with suppress(OSError):  # nowhere to write means nothing to protect
            lock = FileLock(path)
            while not lock.is_locked:
                try:
                    stack.enter_context(lock.acquire(timeout=_WAIT_SECONDS))
                except Timeout:
                    progress.report(_WAITING, 0)
        yield


class Memory:
    """The most recently used objects, shared by all threads. Each is built by one, while the others wait.

    Old ones go when there are more than `size`, or while `too_heavy` says so of them all.
    """

    def __init__(self, size: int, too_heavy: Callable[[Iterable[Any]], bool] = lambda _: False) -> None:
        self._size, self._too_heavy = size, too_heavy
        self._entries: OrderedDict[object, Any] = OrderedDict()
        self._building: set[object] = set()
        self._changed = threading.Condition()

    def get(self, key: object, build: Callable[[], T]) -> T:
        key = (locations.home(), key)
        with self._changed:
            while not self._changed.wait_for(lambda: key not in self._building, _WAIT_SECONDS):
                progress.report(_WAITING, 0)
            if key in self._entries:
                self._entries.move_to_end(key)
                return cast(T, self._entries[key])
            self._building.add(key)
        try:
            value = build()
            with self._changed:
                self._entries[key] = value
                while len(self._entries) > self._size or self._too_heavy(self._entries.values()):
                    self._entries.popitem(last=False)
            return value
        finally:
            with self._changed:
                self._building.remove(key)
                self._changed.notify_all()


@dataclass(frozen=True)
class Usage:
    kind: str
    entries: int
    size: int


def usage() -> list[Usage]:
    """How many entries of each kind are stored, and their bytes."""
    sizes = {kind.name: [f.stat().st_size for f in kind.glob("*.npz")] for kind in sorted(folder().glob("*"))}
    return [Usage(kind, len(found), sum(found)) for kind, found in sizes.items() if found]


def clear() -> None:
    """Delete every entry. Lock files stay, since a running process may hold one."""
    for pattern in ("*/*.npz", "*/.*.part"):
        for path in folder().glob(pattern):
            path.unlink(missing_ok=True)
