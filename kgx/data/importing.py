"""Taking a user's files into the store. Their bytes are kept as they came, beside a manifest of the choices."""

import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from kgx import progress
from kgx.data import columns, limits, manifest, store
from kgx.data.dataset import Dataset
from kgx.data.folders import Folder, describe, file_names, recognise, table_layout
from kgx.data.loading import open_folder
from kgx.data.manifest import Manifest
from kgx.data.tables import Table, read_table
from kgx.errors import KgxError
from kgx.files import atomic_write

TABLE_LAYOUTS = ("native", "movielens")  # in which the user may say what each file and column is
MAX_FILES = 200
_PREVIEW_ROWS = 200
_COMPANIONS = re.compile(r"readme.*|licen[cs]e.*|links\.csv", re.IGNORECASE)  # unread, but worth keeping


def safe_name(name: str) -> str:
    """A name from an upload or an archive, without anything that leads out of its folder."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1]).lstrip(". ")
    return name.encode(errors="replace")[-150:].decode(errors="ignore") or "unnamed"


def receive(name: str, content: BinaryIO, folder: Path) -> None:
    """Put a file in a scratch folder. An archive of several files is unpacked there, without its subfolders."""
    path = _write(safe_name(name), content, folder)
    if path.suffix.lower() != ".zip":
        return
    with limits.reading(path), zipfile.ZipFile(path) as archive:
        members = limits.members(archive, path)
        if len(members) > MAX_FILES:
            raise KgxError(f"{path.name} holds {len(members):,} files, and the limit is {MAX_FILES}.")
        if len(members) == 1:
            return
        for member in members:
            with archive.open(member) as file:
                _write(safe_name(member.filename), file, folder)
    path.unlink()


def receive_file(path: Path, folder: Path) -> None:
    with limits.reading(path), path.open("rb") as file:
        limits.check_size(path.name, path.stat().st_size)
        receive(path.name, file, folder)


def _write(name: str, content: Any, folder: Path) -> Path:
    if (folder / name).exists():
        raise KgxError(f"Two of the files are named {name}. Rename one, or bring one dataset at a time.")
    with atomic_write(folder / name) as file:
        shutil.copyfileobj(content, file)
    return folder / name


def _copy(path: Path, folder: Path, name: str = "") -> Path:
    with limits.reading(path), path.open("rb") as file:
        limits.check_size(path.name, path.stat().st_size)
        return _write(name or safe_name(path.name), file, folder)


def preview(path: Path, role: str, encoding: str, chosen: Mapping[str, str] | None = None) -> Table:
    """The first rows of a file, read as `role`."""
    return read_table(path, columns.BY_ROLE[role], encoding, chosen, limit=_PREVIEW_ROWS)


def guess_files(folder: Path, encoding: str) -> tuple[str, dict[str, str]]:
    """The layout of a folder and what each file holds: by names where they tell, else by headers."""
    names = file_names(folder)
    if stated := manifest.read_manifest(folder).files:
        files = {str(role): name for role, name in stated.items()}
        return table_layout(files), files
    layout, files = recognise(names)
    if layout != "native" and ("graph" in files or layout not in TABLE_LAYOUTS):
        return layout, files
    for name in names:
        if name in (*files.values(), manifest.NAME) or _COMPANIONS.fullmatch(name):
            continue
        role = _role_by_header(folder / name, encoding)
        if role == "interactions":
            role = next((part for part in ("train", "valid", "test") if part in name.lower()), role)
        is_spare = role in ("train", "valid", "test") and "interactions" in files
        is_spare |= role == "interactions" and "train" in files
        if role and not is_spare and (layout == "native" or role == "graph"):
            files.setdefault(role, name)
    return table_layout(files), files


def _role_by_header(path: Path, encoding: str) -> str | None:
    try:
        table = preview(path, "graph", encoding)
    except KgxError:
        return None
    header = list(table.frame.columns) if table.has_header else []
    for role in ("interactions", "hierarchy"):
        wanted = columns.BY_ROLE[role]
        if wanted.guess(header).keys() >= set(wanted.required):
            return role
    described = columns.ITEMS.guess(header)
    if "item" in described:
        return "items" if len(header) == len(described) == 2 else "graph"
    return "graph" if header and {"relation", "attribute"} <= table.columns.keys() else None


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
        with atomic_write(draft / manifest.NAME) as file:
            file.write(stated.to_bytes())
        return open_folder(describe(draft))


def _companions(source: Folder) -> Iterable[Path]:
    read = {path.name.lower() for path in source.files.values()}
    names = [name for name in file_names(source.path) if name.lower() not in read]
    return [source.path / name for name in names if _COMPANIONS.fullmatch(name)]
