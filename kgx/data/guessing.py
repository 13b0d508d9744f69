"""Guessing what each of a user's files holds."""

import re
from collections.abc import Mapping
from pathlib import Path

from kgx.data import columns, manifest
from kgx.data.folders import file_names, recognise, table_layout
from kgx.data.tables import Table, read_table
from kgx.errors import KgxError

TABLE_LAYOUTS = ("native", "movielens")  # in which the user may say what each file and column is
_PREVIEW_ROWS = 200


def is_companion(name: str) -> bool:
    """Whether a file is not read, but worth keeping with the data."""
    return bool(re.fullmatch(r"readme.*|licen[cs]e.*|links\.csv", name, re.IGNORECASE))


def preview(path: Path, role: str, encoding: str, chosen: Mapping[str, str] | None = None) -> Table:
    """The first rows of a file, read as `role`."""
    return read_table(path, columns.BY_ROLE[role], encoding, chosen, limit=_PREVIEW_ROWS)


def holds_explanations(path: Path) -> bool:
    """Whether an outside file has the columns that tell explanations from lists."""
    try:  # this comes before an encoding is chosen, but only the header matters, and latin-1 reads any bytes
        table = preview(path, "explanations", "latin-1")
    except KgxError:
        return False
    return table.has_header and "history_items" in table and "attributes" in table


def guess_files(folder: Path, encoding: str) -> tuple[str, dict[str, str]]:
    """The layout of a folder and what each file holds: by names where they tell, else by headers."""
    names = file_names(folder)
    if stated := manifest.read_manifest(folder).files:
        files = {str(role): name for role, name in stated.items()}
        return table_layout(files), files
    layout, files = recognise(names)
    if layout not in TABLE_LAYOUTS:
        return layout, files
    others = [
        name for name in names if name not in (*files.values(), manifest.NAME) and not is_companion(name)
    ]
    headers = {name: header for name in others if (header := _header(folder / name, encoding)) is not None}
    if "interactions" not in files and "train" not in files:
        files = _interaction_files(folder, headers) | files
    for name, header in headers.items():
        role = None if name in files.values() else _role_of(header)
        if role and (layout == "native" or (role == "graph" and "relation" in columns.GRAPH.guess(header))):
            files.setdefault(role, name)
    return table_layout(files), files


def _header(path: Path, encoding: str) -> list[str] | None:
    """The file's column names: none if it has no header, and None if it is no table."""
    try:
        table = preview(path, "interactions", encoding)
    except KgxError:
        return None
    return list(table.frame.columns) if table.has_header else []


def _interaction_files(folder: Path, headers: Mapping[str, list[str]]) -> dict[str, str]:
    """A pair named for training and test, or else the one file that looks most like interactions."""

    def merit(name: str) -> tuple[bool, bool, int, int]:
        found = columns.INTERACTIONS.guess(headers[name])
        is_described = _role_of(headers[name]) is not None and len(found) < 3
        return {"user", "item"} <= found.keys(), not is_described, len(found), (folder / name).stat().st_size

    ranked = sorted(headers, key=merit, reverse=True)
    parts = {
        part: name
        for name in reversed(ranked)
        for part in ("train", "valid", "test")
        if re.search(f"(?<![a-z]){part}", name.lower()) and merit(name)[1]
    }
    return parts if "train" in parts or not ranked else {"interactions": ranked[0]}


def _role_of(header: list[str]) -> str | None:
    """What a table with this header says about items or attributes."""
    if "user" in columns.INTERACTIONS.guess(header):
        return None
    if len(columns.HIERARCHY.guess(header)) == 2 and "relation" not in columns.GRAPH.guess(header):
        return "hierarchy"
    if len(columns.ITEMS.guess(header)) == len(header) == 2:
        return "items"
    found = columns.GRAPH.guess(header)
    return "graph" if "item" in found or {"relation", "attribute"} <= found.keys() else None
