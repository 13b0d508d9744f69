"""Results that can be computed again, kept on disk up to a size limit. `remember` keeps them in memory."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from filelock import FileLock, Timeout

from kgx import progress
from kgx.errors import KgxError
from kgx.storage import archive, locations
from kgx.storage.archive import Record as Record
from kgx.storage.files import atomic_write
from kgx.storage.memory import WAIT_SECONDS, WAITING
from kgx.storage.memory import remember as remember

_SLACK = 0.02  # of the limit: what may be written before the folder is measured again
_ABANDONED_SECONDS = 3600  # after which a half-written file is one that a killed process left

_log = logging.getLogger("kgx")
_room: dict[tuple[Path, int], float] = {}  # by folder and limit: the bytes that are left of the slack


def folder() -> Path:
    return locations.home() / "cache"


def _path(kind: str, key: str) -> Path:
    return folder() / kind / f"{key}.npz"


def storable(record: object, origin: str) -> Record:
    """The record as the cache will give it back, so that a first run and a later one agree.

    What would come back as something else is refused, in a message that names its `origin`.
    """

    def refuse(what: str) -> KgxError:
        return KgxError(
            f"{origin} returned {what}, which can't be cached as it is. Return a dictionary of NumPy arrays and "
            "JSON values: numbers, text, lists, and dictionaries with text keys."
        )

    def plain(value: object, name: str) -> object:
        if isinstance(value, Mapping):
            if odd := [key for key in value if not isinstance(key, str)]:
                raise refuse(f"the key {odd[0]!r}{name and f' in {name}'}")
            return {
                key: entry if not name and _is_array(entry) else plain(entry, name or repr(key))
                for key, entry in value.items()
            }
        if isinstance(value, list | tuple):
            return [plain(entry, name) for entry in value]
        if not isinstance(
            value := value.item() if isinstance(value, np.generic) else value, str | int | float | None
        ):
            raise refuse(f"a value of type {type(value).__name__} in {name}")
        return value

    if not isinstance(record, Mapping):
        raise refuse(f"a value of type {type(record).__name__}")
    return cast(Record, plain(record, ""))


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and not value.dtype.hasobject


def read(kind: str, key: str) -> Record | None:
    """The stored record, or None if it is missing or damaged."""
    try:
        return archive.read_record(_path(kind, key)) if contains(kind, key) else None
    except Exception:  # damage shows as a dozen kinds of error, and all have one cure
        return None


def write(kind: str, key: str, record: Record) -> None:
    """Store a record. A full or read-only disk costs only the saving, not the result."""
    path, most = _path(kind, key), limit()
    try:
        with atomic_write(path) as file:
            archive.write_record(file, record)
            size = file.tell()
    except KgxError as error:
        _log.warning("%s The result was not cached.", error)
        return
    with suppress(OSError):  # another process has just evicted it
        archive.seal(path)
    place = (folder(), most)
    _room[place] = _room.get(place, 0) - size
    if _room[place] < 0:
        _evict(most * (1 - _SLACK), spared=path)
        _room[place] = most * _SLACK


def contains(kind: str, key: str) -> bool:
    """Whether there is an entry. Asking counts as a use of it, which the file's time of access records."""
    path = _path(kind, key)
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
    return path.exists()


def stored(kind: str, key: str, compute: Callable[[], Record]) -> Record:
    """The record for `key`, computed once even if several threads or processes ask."""
    if (record := read(kind, key)) is not None:
        return record
    with _lock(lock := _path(kind, key).with_suffix(".lock")):
        if (record := read(kind, key)) is None:
            record = compute()
            write(kind, key, record)
            if any(getattr(value, "nbytes", 0) >= archive.MAPPED_FROM for value in record.values()):
                record = read(kind, key) or record  # mapped, which frees this copy
    _delete(lock)  # whoever waits for it still, or comes later, finds the entry
    return record


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    """Wait for the lock, which the system frees if its holder dies. Waiting can be cancelled."""
    with ExitStack() as stack:
        with suppress(OSError):  # nowhere to write means nothing to protect
            lock = FileLock(path)
            while not lock.is_locked:
                try:
                    stack.enter_context(lock.acquire(timeout=WAIT_SECONDS))
                except Timeout:
                    progress.report(WAITING, 0)
        yield


def limit() -> int:
    """The most bytes that the entries may take together."""
    return locations.size_limit("KGX_CACHE_GB", 10)


class _File(NamedTuple):
    used: float
    size: int
    path: Path


def _files(pattern: str) -> list[_File]:
    """The cache's files of this pattern, the least recently used first."""
    found = []
    for path in folder().glob(f"*/{pattern}"):
        with suppress(OSError):  # another process has just evicted it
            status = path.stat()
            found.append(_File(max(status.st_atime, status.st_mtime), status.st_size, path))
    return sorted(found)


def _delete(path: Path) -> bool:
    """Whether the file is gone. A process that is reading it keeps its content, or on Windows keeps the file."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        return True
    return False


def _evict(most_bytes: float, spared: Path) -> None:
    """Delete the least recently used entries until the rest fit."""
    for draft in _files(".*.part"):
        if time.time() - draft.used > _ABANDONED_SECONDS:
            _delete(draft.path)
    entries = _files("*.npz")
    total = sum(entry.size for entry in entries)
    for entry in entries:
        if total > most_bytes and entry.path != spared and _delete(entry.path):
            total -= entry.size


class Usage(NamedTuple):
    kind: str
    entries: int
    size: int


def usage() -> list[Usage]:
    """How many entries of each kind are stored, and their bytes."""
    sizes: dict[str, list[int]] = {}
    for entry in _files("*.npz"):
        sizes.setdefault(entry.path.parent.name, []).append(entry.size)
    return [Usage(kind, len(found), sum(found)) for kind, found in sorted(sizes.items())]


def clear() -> None:
    """Delete every entry. Lock files stay, since a running process may hold one."""
    for entry in (*_files("*.npz"), *_files(".*.part")):
        _delete(entry.path)
