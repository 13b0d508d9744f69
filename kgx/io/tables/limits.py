"""A file's bytes and text, within limits. Amazon-Book's largest file is about 40 MB, with 2.6 million rows."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from kgx.errors import KgxError, Remedy

MAX_BYTES = 1_000_000_000  # of one file, once unpacked
MAX_ROWS = 40_000_000
MAX_COLUMNS = 1000
MAX_CELLS = 160_000_000
MAX_PACKING = 300  # tables pack 3 to 30 times smaller, and zip bombs 1,000 times
_ALWAYS_UNPACKED = 20_000_000
_PEEK_BYTES = 1_000_000


class EncodingError(KgxError):
    """A file is not in the encoding that it was read in."""


def check_size(name: str, size: int, packed_size: int | None = None) -> None:
    if size > MAX_BYTES:
        raise KgxError(f"{name} holds more than {MAX_BYTES / 1e6:,.0f} MB, which is the limit for one file.")
    if packed_size is not None and size > _unpacking_limit(packed_size):
        raise KgxError(
            f"{name} unpacks to more than {MAX_PACKING} times its size, which real tables don't. "
            "If you trust it, unpack it first."
        )


def check_shape(name: str, rows: int, columns: int = 1) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise KgxError(f"{name} has {count:,} {what}, and the limit for one file is {limit:,}.")


def _unpacking_limit(packed_size: int) -> int:
    return min(MAX_BYTES, max(_ALWAYS_UNPACKED, MAX_PACKING * packed_size))


def members(archive: zipfile.ZipFile, path: Path, most: float = inf) -> list[zipfile.ZipInfo]:
    """The real files of an archive. `zipfile` never unpacks more than the sizes checked here."""
    check_size(path.name, sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    files = [m for m in archive.infolist() if not m.is_dir() and PureWindowsPath(m.filename).name[:1] != "."]
    if len(files) > most:
        raise KgxError(f"{path.name} holds {len(files):,} files, and the limit is {most:,}.")
    return files


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what a missing file or a damaged archive raises into a message."""
    try:
        yield
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, UnicodeError) as error:
        raise KgxError(f"Could not read {path.name}: {getattr(error, 'strerror', None) or error}.") from None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file, if it is not too large."""
    with reading(path), path.open("rb") as file:
        check_size(path.name, path.stat().st_size)
        yield file


def unpacked_name(name: str) -> str:
    """A file's name in lower case, without .gz or .zip."""
    return re.sub(r"\.(gz|zip)$", "", name.lower())


def ending(path: Path) -> str:
    """The ending that tells the format: `.csv` for `a.csv.gz`."""
    return Path(unpacked_name(path.name)).suffix


def read_bytes(path: Path, most: int = MAX_BYTES + 1) -> bytes:
    """The file's content, or its first bytes, unpacked if its name ends in .gz or .zip."""
    with opened(path) as file:
        if path.suffix.lower() == ".gz":
            size = path.stat().st_size
            content = gzip.GzipFile(fileobj=file).read(min(most, _unpacking_limit(size) + 1))
            check_size(path.name, len(content), size)
            return content
        if path.suffix.lower() == ".zip":
            archive = zipfile.ZipFile(file)
            if len(found := members(archive, path)) != 1:
                raise KgxError(f"{path.name} holds {len(found)} files, where one table is expected.")
            return archive.open(found[0]).read(min(most, found[0].file_size + 1))
        return file.read(most if most <= MAX_BYTES else -1)


def peek(path: Path) -> str:
    """The first lines of a file, less what is not UTF-8: enough to see its header before its encoding is known."""
    content = read_bytes(path, _PEEK_BYTES)
    if len(content) == _PEEK_BYTES:  # a JSON array can only be parsed whole
        content = read_bytes(path) if b"[" in content[:4] else content.rpartition(b"\n")[0]
    return _tidied(content.decode(errors="ignore").replace("\0", ""))


def encodings(stated: str) -> dict[str, str]:
    """The encodings in `cp1252|items.csv:utf-8`, by file name. That of all other files is under ""."""
    entries = (entry.rpartition(":") for entry in stated.split("|"))
    return {"": "utf-8"} | {name: encoding for name, _, encoding in entries}


def read_text(path: Path, stated: str) -> str:
    """The file's text, with plain line ends and no byte-order mark. `stated` is as `encodings` takes it."""
    content, named = read_bytes(path), encodings(stated)
    encoding = named.get(path.name, named[""])

    try:
        text = content.decode(encoding)
        if "\0" not in text:  # which is how UTF-16 looks in other encodings
            return _tidied(text)
        line = text.count("\n", 0, text.index("\0")) + 1
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
    except (LookupError, ValueError):
        raise KgxError(f"{encoding!r} is not a text encoding, such as utf-8, cp1252 or utf-16.") from None
    raise EncodingError(
        f"{path.name}, line {line}, is not {encoding} text. Save it as UTF-8, or give its encoding "
        "(cp1252, utf-16, latin-1, ...) with ",
        # For this file alone, since cp1252 would garble one that is UTF-8.
        Remedy("argument", "encoding", f"{stated}|{path.name}:cp1252".removeprefix("utf-8|")),
        ".",
    )


def _tidied(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
