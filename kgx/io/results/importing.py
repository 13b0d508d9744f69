"""Keeping outside lists and explanations with a dataset, in one form whatever form they came in."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from kgx.core.escaping import join_ids
from kgx.errors import KgxError
from kgx.io import store
from kgx.io.results.reading import ID_LISTS, NOTES_KEY, SOURCE_KEY, read_explanations, read_lists
from kgx.io.tables.typed_files import FORMAT, FORMAT_KEY
from kgx.storage.files import atomic_write, move

T = TypeVar("T")


def default_name(file: str, taken: Collection[str]) -> str:
    """The file's name, told from an algorithm's: `ease.csv` becomes `ease-file`."""
    name = store.name_from(file)
    return f"{name}-file" if name in taken else name


def receipt(kind: store.Result, name: str, n_users: int) -> str:
    return f"Imported {kind} for {n_users:,} user{'s' * (n_users != 1)} as {name}."


def keep_result(
    dataset: str,
    kind: store.Result,
    name: str,
    file: Path,
    *,
    taken: Collection[str],
    check: Callable[[Path], T],
    encoding: str = "utf-8",
    chosen: Mapping[str, str] | None = None,
    id_lists: Path | None = None,
) -> T:
    """Store `file` under a new name that is not `taken`, if `check` accepts its stored form."""
    target = store.result_path(dataset, kind, name)
    in_use = [*taken, "none", *store.imported_lists(dataset), *store.imported_explanations(dataset)]
    if name.casefold() in map(str.casefold, in_use):
        raise KgxError(f"The name {name} is taken by an algorithm or an earlier import. Choose another.")
    frame = (read_lists if kind == "lists" else read_explanations)(file, encoding, chosen, id_lists)
    notes = json.dumps(frame.attrs.pop("notes"))
    frame = frame.drop(columns="stops", errors="ignore")  # they follow from the path, which is kept whole
    for column in frame.columns.intersection(list(ID_LISTS)):
        frame[column] = frame[column].map(join_ids)
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata(
        {FORMAT_KEY: str(FORMAT), SOURCE_KEY: file.name.encode(errors="replace"), NOTES_KEY: notes}
    )
    with store.scratch() as folder:
        draft = folder / target.name
        with atomic_write(draft) as stream:
            pq.write_table(table, stream)
        outcome = check(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(target):
            raise KgxError(f"Another import has just taken the name {name}. Choose another.")
        move(draft, target)
    return outcome
