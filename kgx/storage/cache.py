"""Results that can be computed again, kept on disk and, while they are in use, in memory."""

import json
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast
from zipfile import ZipFile

import numpy as np
from filelock import FileLock, Timeout

from kgx import progress
from kgx.errors import KgxError
from kgx.storage import locations
from kgx.storage.files import atomic_write

T = TypeVar("T")

Record = dict[str, Any]  # what the disk cache holds: NumPy arrays and JSON values, by name

# How many objects of each kind stay in memory.
_IN_MEMORY = {
    "folders": 16,
    "contents": 4,
    "graphs": 6,
    "datasets": 12,
    "models": 24,
    "large": 8,
    "drafts": 256,
    "results": 1024,
}
_SPARE_BYTES = 3e9  # what models may hold in memory beside the largest array

_JSON_MEMBER = "__json__"
_WAITING, _WAIT_SECONDS = "Waiting for another run of the same work", 0.2

_log = logging.getLogger("kgx")
_memory: dict[str, OrderedDict[Hashable, Any]] = {kind: OrderedDict() for kind in _IN_MEMORY}
_building: set[Hashable] = set()
_changed = threading.Condition()


def remember(kind: str, key: Hashable, build: Callable[[], T]) -> T:
    """The object for `key`, from the memory that all threads share. One builds it, while the others wait.

    Of each kind, the least recently used objects are forgotten.
    """
    kept, key = _memory[kind], (locations.home(), kind, key)
    with _changed:
        while not _changed.wait_for(lambda: key not in _building, _WAIT_SECONDS):
            progress.report(_WAITING, 0)
        if key in kept:
            kept.move_to_end(key)
            return cast(T, kept[key])
        _building.add(key)
    try:
        value = build()
        with _changed:
            kept[key] = value
            while len(kept) > _IN_MEMORY[kind] or (
                kind == "models" and _spare_bytes(kept.values()) > _SPARE_BYTES
            ):
                kept.popitem(last=False)
        return value
    finally:
        with _changed:
            _building.remove(key)
            _changed.notify_all()


def _spare_bytes(models: Iterable[Any]) -> int:
    """The size of these models' or records' arrays, less the largest."""
    records = (model if isinstance(model, dict) else model.learnt for model in models)
    sizes = {id(v): v.nbytes for record in records for v in record.values() if isinstance(v, np.ndarray)}
    return sum(sizes.values()) - max(sizes.values(), default=0)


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
        return {**values["json"], **{name: arrays[f"arr_{at}"] for at, name in enumerate(values["arrays"])}}
    except Exception:  # damage shows as a dozen kinds of error, and all have one cure
        return None


def write(kind: str, key: str, record: Record) -> None:
    """Store a record. A full or read-only disk costs only the saving, not the result."""
    arrays: Record = {name: value for name, value in record.items() if isinstance(value, np.ndarray)}
    values = {"arrays": list(arrays), "json": {name: record[name] for name in record if name not in arrays}}
    members: Record = {_JSON_MEMBER: np.frombuffer(json.dumps(values).encode(), np.uint8)}
    try:
        with atomic_write(_path(kind, key)) as file:
            np.savez(
                file, *arrays.values(), allow_pickle=False, **members
            )  # unnamed, since any name may occur
    except KgxError as error:
        _log.warning("%s The result was not cached.", error)


def contains(kind: str, key: str) -> bool:
    return _path(kind, key).exists()


def stored(kind: str, key: str, compute: Callable[[], Record]) -> Record:
    """The record for `key`, computed once even if several threads or processes ask."""
    if (record := read(kind, key)) is not None:
        return record
    with _lock(_path(kind, key).with_suffix(".lock")):
        if (record := read(kind, key)) is None:
            record = compute()
            write(kind, key, record)
    return record


@contextmanager
def _lock(path: Path) -> Iterator[None]:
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


class Usage(NamedTuple):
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
