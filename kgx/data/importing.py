"""Taking a user's files into the store. Their bytes are kept as they came, beside the user's choices."""

import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from kgx import progress
from kgx.data import limits, manifest, store
from kgx.data.cells import is_delimited
from kgx.data.dataset import Dataset
from kgx.data.folders import Folder, describe, file_names, table_layout
from kgx.data.guessing import TABLE_LAYOUTS, is_companion
from kgx.data.loading import open_folder
from kgx.data.manifest import Manifest
from kgx.errors import KgxError
from kgx.files import atomic_write, write_file

MAX_FILES = 200


def safe_name(name: str) -> str:
    """A name from an upload or an archive, without anything that leads out of its folder."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).lstrip(". ")
    return name.encode(errors="replace")[-150:].decode(errors="ignore") or "unnamed"


def receive(name: str, content: BinaryIO, folder: Path, most_files: int = MAX_FILES) -> None:
    """Put a file in a scratch folder. An archive of several is unpacked there, without its subfolders."""
    path = _write(safe_name(name), content, folder)
    if path.suffix.lower() != ".zip":
        return
    with limits.reading(path), zipfile.ZipFile(path) as archive:
        members = limits.members(archive, path)
        if len(members) > most_files:
            raise KgxError(f"{path.name} holds {len(members):,} files, and the limit is {most_files:,}.")
        if len(members) == 1 and is_delimited(Path(members[0].filename)):
            return  # it is read as it is; other formats are known only by the name inside
        for member in members:
            with archive.open(member) as file:
                _write(safe_name(member.filename), file, folder)
    path.unlink()


def receive_file(path: Path, folder: Path) -> None:
    with limits.opened(path) as file:
        receive(path.name, file, folder)


def _write(name: str, content: Any, folder: Path) -> Path:
    if (folder / name).exists():
        raise KgxError(f"Two of the files are named {name}. Rename one, or bring one dataset at a time.")
    with atomic_write(folder / name) as file:
        shutil.copyfileobj(content, file)
    return folder / name


def _copy(path: Path, folder: Path, name: str = "") -> Path:
    with limits.opened(path) as file:
        return _write(name or safe_name(path.name), file, folder)


def of_files(path: Path, layout: str, files: Mapping[str, Path], stated: Manifest) -> Folder:
    """Files that may lie anywhere, as one dataset."""
    if "interactions" not in files and "train" not in files:
        raise KgxError(
            "None of the files is known to hold interactions. They need a user and an item column; "
            "if these have unusual names, say which file and which columns they are."
        )
    if "interactions" in files and "train" in files:
        raise KgxError("Give either one file of interactions, or a training and a test file, but not both.")
    if layout in TABLE_LAYOUTS:
        layout = table_layout({role: file.name for role, file in files.items()})
    return Folder(path, layout, dict(files), stated)


def import_dataset(name: str, source: Folder) -> Dataset:
    """Store a copy of the files under `name`, if they can be read. Nothing is replaced."""
    with store.new_dataset(name) as draft:
        copies: dict[Path, str] = {}
        for role, path in source.files.items():
            progress.report("Copying the files", len(copies) / len(source.files))
            if path not in copies:
                taken = safe_name(path.name).lower() in map(str.lower, [*copies.values(), manifest.NAME])
                copies[path] = _copy(path, draft, f"{role}-{safe_name(path.name)}" if taken else "").name
        for companion in _companions(source):
            _copy(companion, draft)
        files = {role: copies[path] for role, path in source.files.items()}
        stated = source.manifest.model_copy(update={"files": files if source.layout in TABLE_LAYOUTS else {}})
        write_file(draft / manifest.NAME, stated.to_bytes())
        return open_folder(describe(draft))


def _companions(source: Folder) -> Iterable[Path]:
    read = {path.name.lower() for path in source.files.values()}
    names = [name for name in file_names(source.path) if name.lower() not in read]
    return [source.path / name for name in names if is_companion(name)]
