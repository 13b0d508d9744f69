"""A table with a path in each row, as Balloccu et al. and hopwise write it. Every candidate path is kept."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from kgx import progress
from kgx.errors import KgxError
from kgx.io.results.list_cells import SCALAR
from kgx.io.results.path_cells import IdLists, Step, as_cell, is_numbered, steps_in, stops_of
from kgx.io.results.path_strings import Stop
from kgx.io.results.ranked_rows import ranked_rows
from kgx.io.tables.reading import Table
from kgx.io.tables.values import numbers

STORED = ["user", "rank", "item", "score", "probability", "path_rank", "path"]  # an import's columns


def path_rows(table: Table, id_lists: Path | None) -> tuple[pd.DataFrame, list[str]]:
    """The `STORED` columns and each path's `stops`, by user, rank and path_rank, and notes on the reading.

    A row without a path has None for its stops.
    """
    if (table["path"] == "").all():
        raise KgxError(f"{table.name} has no paths: its column {table.columns['path']} is empty.")
    notes: list[str] = []
    if any(is_numbered(steps_in(cell)) for cell in table["path"].tolist() if cell.startswith(("[", "("))):
        table, notes = _by_ids(table, IdLists.read(table.name, id_lists))
    stops = _checked_stops(table)
    if "rank" not in table and "score" not in table:
        places = np.arange(len(table.frame)).astype(str)
        table = replace(
            table, frame=table.frame.assign(place=places), columns=table.columns | {"place": "place"}
        )
        best = "most probable path" if "probability" in table else "first row"
        notes.append(f"{table.name} has no rank or score, so each user's {best} is taken as the best.")
    carried = ["probability"] * ("probability" in table)
    frame, row_notes = ranked_rows(table, ["path"], carried=carried, several=True)
    frame["probability"] = numbers(frame["probability"], table.name) if carried else np.nan
    frame["path_rank"] = frame.groupby(["user", "item"], sort=False).cumcount() + 1
    frame["stops"] = pd.Series([stops.get(cell) for cell in frame["path"].tolist()], dtype=object)
    return frame[[*STORED, "stops"]], row_notes + notes


def _rows(table: Table) -> list[tuple[int, str, str, str]]:
    columns = (table[name].tolist() for name in ("user", "item", "path"))
    return list(zip(table.frame.index.tolist(), *columns, strict=True))


def _checked_stops(table: Table) -> dict[str, tuple[Stop, ...]]:
    """The stops of each cell. A path that can't be read, or that does not fit its row, is refused."""
    found, shared = {}, cache(lambda stop: stop)  # a million paths have far fewer distinct stops
    for done, (line, user, item, cell) in enumerate(_rows(table)):
        if not done % 10_000:
            progress.report(f"Reading {table.name}", done / len(table.frame))
        if not cell:
            continue
        if not (steps := steps_in(cell)):
            raise KgxError(
                f"{table.name}, line {line}: {cell[:40]!r} is not a path that can be read. A path is a relation, "
                "a type and an id for each node, as in: self_loop user 1 watched movie 2 directed_by person 9 "
                "directed_by movie 4."
            )
        ends = str(steps[0].id), str(steps[-1].id)
        if user and item and ends not in ((user, item), (user.removesuffix(".0"), item.removesuffix(".0"))):
            raise KgxError(
                f"{table.name}, line {line}, is about user {user} and item {item}, but its path runs from "
                f"{ends[0]} to {ends[1]}."
            )
        found[cell] = tuple(map(shared, stops_of(steps)))
    return found


def _by_ids(table: Table, ids: IdLists) -> tuple[Table, list[str]]:
    """hopwise's table with the dataset's ids in place of its numbers."""
    headers = [table.columns[name] for name in ("user", "item", "score") if name in table]
    frame = table.frame.copy()
    for header in headers:  # its models leave some numbers as tensors
        frame[header] = frame[header].str.replace(SCALAR, r"\1\2", regex=True)
    rows: list[tuple[str, str, list[Step]]] = []
    for line, user, item, cell in _rows(replace(table, frame=frame)):
        if not (user and item):  # `ranked_rows` knows a note under the table from a fault
            rows.append((user, item, []))
            continue
        try:
            if cell and not is_numbered(steps := steps_in(cell)):
                raise LookupError(f"{cell[:40]!r} is not a path in hopwise's numbers, as others in it are")
            path = ids.translated(steps) if cell else []
            rows.append((ids.node("user", _number(user))[1], ids.node("item", _number(item))[1], path))
        except LookupError as error:
            raise KgxError(
                f"{table.name}, line {line}: {error}. The paths and the id lists must be those of one run."
            ) from None
    paths, notes = _under_their_items(table.name, rows)
    columns = [row[0] for row in rows], [row[1] for row in rows], paths
    for name, cells in zip(("user", "item", "path"), columns, strict=True):
        frame[table.columns[name]] = pd.array(cells, dtype="str")
    return replace(table, frame=frame), notes


def _number(cell: str) -> int:
    if not (digits := cell.removesuffix(".0")).isdecimal() or len(digits) > 18:
        raise LookupError(f"{cell[:40]!r} is not one of hopwise's numbers")
    return int(digits)


def _under_their_items(name: str, rows: list[tuple[str, str, list[Step]]]) -> tuple[list[str], list[str]]:
    """Each row's path as a cell, and a note on those that were in another item's row.

    When hopwise's PGPR fills up a short list with items that it did not reach, its paths slip to other rows.
    """
    slipped = [bool(steps) and steps[-1][1:] != ("item", item) for _, item, steps in rows]
    by_end = {(row[0], *row[2][-1][1:]): row[2] for row, moved in zip(rows, slipped, strict=True) if moved}
    paths = [
        by_end.get((user, "item", item), []) if moved else steps
        for (user, item, steps), moved in zip(rows, slipped, strict=True)
    ]
    lost = sum(moved and not steps for steps, moved in zip(paths, slipped, strict=True))
    note = (
        f"Paths of {name} that stand in the row of another item: {sum(slipped):,}. Each is given to the item "
        f"that it ends at, but for {lost:,} whose item is not in the list."
    )
    return [as_cell(steps) if steps else "" for steps in paths], [note] * any(slipped)
