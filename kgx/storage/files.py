"""Reading and writing files: a failure is one clear message, and never leaves half a file."""

import hashlib
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from kgx.errors import KgxError

# A folder's name may hold spaces, so a path ends at its last separator that could not begin another path.
_FOLDERS = re.compile(r"(?<![^\s'\"(=“])(/|[A-Za-z]:[/\\]+|\\\\)([^\s/\\][^/\\:\n]*(?<![\s=])(/|\\+))+")
# Windows won't move or replace what is open, as a file is for a moment in a reader or a virus scanner.
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1) if os.name == "nt" else ()


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Turn the system's refusal into a message that starts "Could not" and the action."""
    try:
        yield
    except OSError as error:
        raise KgxError(f"Could not {action}: {error.strerror or error}.") from error


def move(source: Path, target: Path) -> Path:
    """Give a file or folder another name in one step. A file replaces any that has that name."""
    for seconds in _PAUSES:
        try:
            return source.replace(target)
        except PermissionError:
            time.sleep(seconds)
    return source.replace(target)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` once it is complete and on the disk."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    with trying_to(f"write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            move(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def check_free(folder: Path) -> None:
    """Refuse to write into anything but a new or an empty folder."""
    with trying_to(f"read {folder}"):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise KgxError(f"{folder} is not an empty folder, and kgx never overwrites one. Name a new one.")


def read_file(path: Path) -> bytes:
    with trying_to(f"read {path}"):
        return path.read_bytes()


def content_digest(path: Path) -> str:
    """A digest of the file's bytes. Every click asks for it, so it is kept while the file stays as it is."""
    with trying_to(f"read {path}"):
        state = settled_state(path)
        return _digest(path, state) if state else _digest.__wrapped__(path, state)


def settled_state(path: Path) -> tuple[int, ...]:
    """Numbers that change whenever the file does. Empty if it is so new that a coarse clock could hide a change."""
    with trying_to(f"read {path}"):
        stat = path.stat()
    state = (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    return state if time.time() - stat.st_mtime > 2 else ()


class ChangedError(KgxError):
    """A file was written to while it was being read."""


@contextmanager
def unchanged(path: Path, digest: str) -> Iterator[None]:
    """Fail unless the file has this digest all through the block, so that no other text is cached under it."""
    with trying_to(f"read {path}"):
        before = path.stat().st_ctime_ns
    yield
    if content_digest(path) != digest or path.stat().st_ctime_ns != before:
        raise ChangedError(f"{path.name} changed while it was being read. Try again when it is whole.")


@lru_cache(maxsize=64)
def _digest(path: Path, _state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def without_folders(message: str) -> str:
    """The message with each path in it cut to its last name."""
    return _FOLDERS.sub("", message)
