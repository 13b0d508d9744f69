"""Lists and explanations that another program made, or that kgx exported.

Each reader gives a frame whose `attrs` hold the file's `name`, and `notes` on whatever in it was not used.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kgx.core.escaping import split_ids
from kgx.errors import KgxError
from kgx.io.results.columns import ANY_EXPLANATIONS, EXPLANATIONS
from kgx.io.results.list_cells import entries
from kgx.io.results.path_cells import id_lists_beside, is_numbered, steps_in

if TYPE_CHECKING:
    import pandas as pd

    from kgx.io.tables.reading import Table

ID_LISTS = ("history_items", "attributes", "via")
_OWN_COLUMNS = ("item_score", "explanation_json")  # with these, what kgx wrote reads back equal
# In an import's Parquet metadata: the name of the file that it came from, and the notes on that file.
SOURCE_KEY, NOTES_KEY = b"kgx.source", b"kgx.notes"

# Imports of format 1 say what kgx could not yet do with their paths, which it has since learnt.
_OUTDATED_NOTE = re.compile(r"The relations named in .* are not used:|Paths of .* not shown, since")
_PYTHON_LIST = r"""[\[(]\s*((\d+\b|np\.\w+\([^()]*\)|'[^']*'|"[^"]*")[\s,]*)*[\])]"""


def read_lists(
    path: str | Path,
    encoding: str = "utf-8",
    chosen: Mapping[str, str] | None = None,
    id_lists: Path | None = None,
) -> pd.DataFrame:
    """`user,item,rank,score`, by user and rank. Ranks count from 1, and equal ones go by score, then item."""
    from kgx.io.results.list_layouts import read_list_table
    from kgx.io.results.ranked_rows import ranked_rows

    table, _ = read_list_table(Path(path), encoding, chosen)
    if _has_hopwise_numbers(table):  # read as ids, they would be other users' lists of other items
        paths = read_explanations(path, encoding, chosen, id_lists)
        return paths[paths["path_rank"] == 1][["user", "item", "rank", "score"]].reset_index(drop=True)
    if not table.has_header and not chosen and "score" in table and _look_like_ranks(table):
        raise KgxError(
            f"{table.name} has no header, and its third column could be a rank or a score. "
            "Add the header user,item,rank or user,item,score."
        )
    frame, notes = ranked_rows(table, masks=True)
    return _with_notes(frame[["user", "item", "rank", "score"]], Path(path), notes)


def read_explanations(
    path: str | Path,
    encoding: str = "utf-8",
    chosen: Mapping[str, str] | None = None,
    id_lists: Path | None = None,
) -> pd.DataFrame:
    """`user,rank,item,history_items,attributes,via,score`, by user and rank. The lists are tuples of ids.

    A file of paths gives the columns of `path_rows` instead. hopwise's needs `id_lists`, unless they are beside it.
    """
    from kgx.io.results.path_rows import path_rows
    from kgx.io.results.ranked_rows import numbers_in, ranked_rows
    from kgx.io.tables.values import numbers

    table = _explanation_table(Path(path), encoding, chosen)
    if "path" in table:
        frame, notes = path_rows(table, id_lists or id_lists_beside(Path(path)))
        return _with_notes(frame, Path(path), notes)
    if (faulty := np.isnan(numbers_in(table, "rank")) & (table["user"] != "") & (table["item"] != "")).any():
        raise KgxError(f"{table.name}, line {table.frame.index[faulty][0]}, has no rank.")
    own = [name for name in _OWN_COLUMNS if name in table]
    frame, notes = ranked_rows(table, [name for name in ID_LISTS if name in table], carried=own)
    if "item_score" in own:
        frame["item_score"] = numbers(frame["item_score"], table.name)
    for name in ID_LISTS:
        frame[name] = _id_tuples(frame[name]) if name in frame else [()] * len(frame)
    return _with_notes(frame[["user", "rank", "item", *ID_LISTS, "score", *own]], Path(path), notes)


def holds_explanations(path: Path) -> bool:
    """Whether an outside file has the columns that tell explanations from lists."""
    with suppress(KgxError):
        return _explanation_table(path, None, None, limit=200).has_header
    return False


def special_layout(
    path: Path, kind: str, encoding: str, id_lists: Path | None = None
) -> tuple[str, pd.DataFrame] | None:
    """The name of a file's layout and its rows as they are read, unless it is a table of the usual columns."""
    from kgx.io.results.list_layouts import read_list_table

    has_paths = False
    with suppress(KgxError):  # choosing the columns may mend it
        if kind == "lists" and (layout := read_list_table(path, encoding, None)[1]):
            return layout, read_lists(path, encoding)
        has_paths = "path" in _explanation_table(path, encoding, None, limit=200)
    if not has_paths:
        return None
    shown = ["user", "rank", "item", "score", *["path"] * (kind == "explanations")]
    return "a path in each row", read_explanations(path, encoding, None, id_lists)[shown]


def _has_hopwise_numbers(table: Table) -> bool:
    header = ANY_EXPLANATIONS.guess(table.other_columns).get("path")
    return bool(header) and any(is_numbered(steps_in(cell)) for cell in table.frame[header].head(200))


def _explanation_table(
    path: Path, encoding: str | None, chosen: Mapping[str, str] | None, limit: int | None = None
) -> Table:
    """The file with the columns of one form: lists of ids, or else a path."""
    from kgx.io.tables.cells import is_delimited
    from kgx.io.tables.reading import read_table

    table = read_table(path, ANY_EXPLANATIONS, encoding, chosen, limit=limit)
    table = table.unguarded() if is_delimited(path) else table
    if "path" in table and not ("history_items" in table and "attributes" in table):
        wanted, others = ANY_EXPLANATIONS, set(ID_LISTS)
    else:
        wanted, others = EXPLANATIONS, {"path", "probability", "place"}
    used = {column: header for column, header in table.columns.items() if column not in others}
    try:
        return replace(table, columns=used).require(wanted)
    except KgxError as error:
        raise KgxError(str(error), " A file of paths needs only user, item, path.") from None


def _id_tuples(cells: pd.Series[str]) -> list[tuple[str, ...]]:
    """Each cell's ids, from `3|4` or, if the whole column is written so, from `[3, 4]`."""
    if (cells.str.fullmatch(_PYTHON_LIST) | (cells == "")).all():
        return [tuple(entry.item for entry in entries(cell)) for cell in cells]
    return list(map(split_ids, cells.tolist()))


def _look_like_ranks(table: Table) -> bool:
    """Whether each user's third values are 1, 2, 3, and not falling. As scores, they would reverse the lists."""
    from kgx.io.results.ranked_rows import numbers_in

    values = table.frame.assign(value=numbers_in(table, "score")).groupby(table["user"], sort=False)["value"]
    offsets = (values.obj - values.rank(method="first")).unique().tolist()
    return offsets in ([0], [-1]) and bool((values.diff() > 0).any())


def _with_notes(frame: pd.DataFrame, path: Path, notes: list[str]) -> pd.DataFrame:
    """The frame with its name and notes. An import has those of the file that it came from."""
    import pyarrow.parquet as pq

    from kgx.io.tables.typed_files import FORMAT_KEY

    stated = (path.suffix == ".parquet" and pq.read_metadata(path).metadata) or {}
    with suppress(KeyError, ValueError, TypeError):
        notes = list(map(str, json.loads(stated[NOTES_KEY])))
    if stated.get(FORMAT_KEY) == b"1":
        notes = [note for note in notes if not _OUTDATED_NOTE.match(note)]
    name = stated.get(SOURCE_KEY, b"").decode() or (path.stem if FORMAT_KEY in stated else path.name)
    frame.attrs = {"name": name, "notes": notes}
    return frame
