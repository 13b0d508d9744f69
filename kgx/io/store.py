"""The downloaded and imported datasets and results. Every change is atomic, so a crash loses nothing."""

import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from kgx.errors import KgxError, Message, Remedy
from kgx.io.folders import DEMO, known_datasets, locate, stored_datasets
from kgx.storage import locations
from kgx.storage.files import move, trying_to
from kgx.storage.fingerprint import fingerprint

Result = Literal["lists", "explanations"]
RESULTS: tuple[Result, ...] = ("lists", "explanations")

_NAME = re.compile(r"[^\W_][\w-]{0,49}")
RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # Windows keeps these for devices
_ABANDONED_AFTER = 24 * 3600


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name) or RESERVED.fullmatch(name):
        raise KgxError(f"{name!r} can't be a name. Use up to 50 letters, digits, hyphens and underscores.")
    return name


def name_from(text: str) -> str:
    """A valid name that resembles a file's or folder's."""
    return re.sub(r"[^\w-]+", "-", text.partition(".")[0].lower()).strip("-_")[:50] or "imported"


def check_unused(name: str) -> None:
    if check_name(name).casefold() in map(str.casefold, known_datasets()):
        removal = Message(", or first delete it with ", Remedy("action", "data remove", name))
        advice = removal if name.casefold() != DEMO else ""
        raise KgxError(f"There is already a dataset named {name}. Choose another name", advice, ".")


def scratch_folder() -> TemporaryDirectory[str]:
    """An empty folder on the same disk as the datasets, which lasts as long as the object."""
    root = locations.home() / "drafts"
    with trying_to(f"write in {locations.home()}"):
        root.mkdir(parents=True, exist_ok=True)
        for other in root.iterdir():  # left by a process that was killed
            with suppress(FileNotFoundError):
                if time.time() - other.stat().st_mtime > _ABANDONED_AFTER:
                    shutil.rmtree(other, ignore_errors=True)
        return TemporaryDirectory(dir=root, ignore_cleanup_errors=True)


@contextmanager
def scratch() -> Iterator[Path]:
    with scratch_folder() as folder, trying_to(f"write in {locations.home()}"):
        yield Path(folder)


@contextmanager
def new_dataset(name: str) -> Iterator[Path]:
    """A folder to fill, which becomes the dataset `name` if the block succeeds."""
    check_unused(name)
    with scratch() as folder:
        draft = folder / name
        draft.mkdir()
        yield draft
        check_unused(name)
        stored_datasets().mkdir(exist_ok=True)
        move(draft, stored_datasets() / name)  # fails harmlessly if another import just took the name


def remove_dataset(name: str) -> None:
    """Delete a stored dataset, with the lists and explanations imported for it."""
    check_removable(name)
    results = _results_folder(name)
    with trying_to(f"delete {name}"):
        for folder in (stored_datasets() / name, results):
            if folder.is_symlink():
                folder.unlink()
            elif folder.is_dir():  # hidden first, so that half a dataset is never listed
                shutil.rmtree(move(folder, folder.with_name(f".{uuid.uuid4().hex}")))


def check_removable(name: str) -> None:
    if name not in known_datasets()[1:]:
        stored = ", ".join(known_datasets()[1:]) or "none"
        raise KgxError(f"{name!r} is not a downloaded or imported dataset. Those are: {stored}.")


def _results_folder(dataset: str) -> Path:
    path = locate(dataset)
    if path.parent == stored_datasets() or path == locations.BUNDLED_DATA / DEMO:
        return locations.home() / "imports" / path.name
    return locations.home() / "imports" / f"folder.{fingerprint(os.path.realpath(path))}"


def result_path(dataset: str, kind: Result, name: str) -> Path:
    return _results_folder(dataset) / kind / f"{check_name(name)}.parquet"


def imported(dataset: str, kind: Result) -> dict[str, Path]:
    return {path.stem: path for path in sorted((_results_folder(dataset) / kind).glob("*.parquet"))}


def imported_lists(dataset: str) -> dict[str, Path]:
    """The outside lists imported for a dataset, as files for `read_lists`, by name."""
    return imported(dataset, "lists")


def imported_explanations(dataset: str) -> dict[str, Path]:
    """The outside explanations imported for a dataset, as files for `read_explanations`, by name."""
    return imported(dataset, "explanations")


def find_result(dataset: str, kind: Result, name: str) -> Path:
    found = imported(dataset, kind)
    if name not in found:
        raise KgxError(
            f"{dataset} has no imported {kind} named {name!r}. It has: {', '.join(found) or 'none'}."
        )
    return found[name]


def remove_result(dataset: str, kind: Result, name: str) -> None:
    with trying_to(f"delete {name}"):
        find_result(dataset, kind, name).unlink()


def size_text(name: str) -> str:
    size = sum(path.stat().st_size for path in (stored_datasets() / name).glob("*") if path.is_file())
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
