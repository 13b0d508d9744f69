"""Taking a user's files into the store. Their bytes are kept as they came, beside the user's choices."""

import re
import shutil
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from kgx import progress
from kgx.core.dataset import Dataset
from kgx.errors import KgxError
from kgx.io import manifest, store
from kgx.io.folders import Folder, describe, file_names
from kgx.io.loading import open_folder
from kgx.io.recognition import Source, is_companion
from kgx.io.tables import limits
from kgx.io.tables.cells import is_delimited
from kgx.storage.files import atomic_write, write_file

MAX_FILES = 200


def safe_name(name: str) -> str:
    """A name from an upload or an archive, without anything that leads out of its folder or that Windows refuses."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(". ")
    name = "_" * bool(store.RESERVED.fullmatch(name.partition(".")[0].rstrip())) + name
    return name.encode(errors="replace")[-150:].decode(errors="ignore") or "unnamed"


def receive(name: str, content: BinaryIO, folder: Path, most_files: int = MAX_FILES) -> None:
    """Put a file in a scratch folder. An archive of several is unpacked there, without its subfolders."""
    path = _write(safe_name(name), content, folder)
    if path.suffix.lower() != ".zip":
        return
    with limits.reading(path), zipfile.ZipFile(path) as archive:
        members = limits.members(archive, path, most_files)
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


def import_dataset(name: str, source: Folder) -> Dataset:
    """Store a copy of the files under `name`, if they can be read. Nothing is replaced."""
    source.checked()
    with store.new_dataset(name) as draft:
        copies: dict[Path, str] = {}
        renamed: dict[Source, str] = {}
        for role, table in source.sources:
            path = table.path
            progress.report("Copying the files", len(renamed) / len(source.sources))
            if path not in copies:
                taken = safe_name(path.name).lower() in map(str.lower, [*copies.values(), manifest.NAME])
                copies[path] = _copy(path, draft, f"{role}-{safe_name(path.name)}" if taken else "").name
            renamed[table] = Source(draft / copies[path], table.sheet).name
        for companion in filter(is_companion, file_names(source.path)):
            if companion.lower() not in map(str.lower, copies.values()):
                _copy(source.path / companion, draft)
        files = {role: [renamed[table] for table in tables] for role, tables in source.tables.items()}
        chosen = {renamed[table]: source.chosen(role, table) for role, table in source.sources}
        stated = {
            "layout": source.layout,
            "files": {role: names if names[1:] else names[0] for role, names in files.items()},
            "columns": {table: columns for table, columns in chosen.items() if columns},
            "unread": dict(source.unread),
            "endings": {copy: manifest.ending_of(draft / copy) for copy in copies.values()},
        }
        write_file(draft / manifest.NAME, source.manifest.model_copy(update=stated).to_bytes())
        return open_folder(describe(draft))


def no_facts_warning(dataset: Dataset) -> str:
    """A sentence for a new dataset that has no facts; empty if it has some."""
    return (
        ""
        if len(dataset.graph.facts.items)
        else "It has no facts about its items, so nothing can be explained."
    )
