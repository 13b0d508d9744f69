"""Parquet, Excel and JSON tables as the text that a CSV file would hold, with the header as a row."""

import ast
import io
import json
import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kgx.core.escaping import join_ids
from kgx.errors import Cancelled, KgxError
from kgx.io.tables import limits
from kgx.io.tables.columns import Columns
from kgx.storage.documents import check_format

FORMAT_KEY = b"kgx.format"  # in the Parquet files that imports are kept as
FORMAT = 2  # version 1 has one path for an item, and is read as it is
_HEADER_ROWS = 30
_JSON = json.JSONDecoder(parse_int=str, parse_float=str)
_LONGEST_PYTHON = 5_000_000  # parsing Python takes a hundred times the text's size in memory
_log = logging.getLogger(__name__)


def _text(value: object, nested: bool = False) -> str:
    if value is None or value != value:
        return ""
    if nested and isinstance(value, list | dict):
        return json.dumps(value, default=str, skipkeys=True)
    if isinstance(value, list):
        return join_ids(map(_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).encode(errors="replace").decode()  # JSON can hold half a surrogate pair


def _grid(name: str, rows: list[list[str]]) -> pd.DataFrame:
    width = max(map(len, rows), default=0)
    limits.check_shape(name, len(rows), width)
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=str)


def literal(text: str) -> object:
    """The value that JSON or Python spells so. No code is run. Raises JSON's error if it is neither."""
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            if len(text) < _LONGEST_PYTHON:
                return ast.literal_eval(text)
        raise error


def json_records(name: str, text: str, limit: int | None, nested: bool) -> pd.DataFrame:
    """A list of records, or one record a line."""
    is_list, line = text.lstrip().startswith("["), 0
    records: Any = []
    try:
        for line, part in enumerate([text] if is_list else text.split("\n")[:limit]):  # noqa: B007
            records.append(literal(part.strip(" \t") or "{}"))
    except json.JSONDecodeError as error:
        raise KgxError(f"{name}, line {line + error.lineno}, is not valid JSON: {error.msg}.") from None
    except RecursionError:
        records = [None]
    records = records[0] if is_list else records
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise KgxError(f'{name} must hold a list of records, such as [{{"user": "1", "item": "7"}}].')
    header = list(dict.fromkeys(key for record in records for key in record))
    limits.check_shape(name, len(records), len(header))
    rows = [[_text(record.get(key), nested) for key in header] for record in records[:limit]]
    return _grid(name, [list(map(_text, header)), *rows])


def parquet(path: Path, nested: bool) -> pd.DataFrame:
    import pyarrow.parquet as pq

    content = pa.py_buffer(limits.read_bytes(path))
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        check_format(path.stem, int((metadata.metadata or {}).get(FORMAT_KEY, FORMAT)), FORMAT)
        limits.check_shape(path.name, metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        limits.check_size(path.name, sum(group.total_byte_size for group in groups), content.size)
        n_values = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))
        limits.check_size(path.name, 4 * n_values)
        names = [metadata.schema.column(at).path for at in range(metadata.num_columns)]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=names).read()
        limits.check_size(
            path.name, sum(_expanded_size(chunk) for column in table for chunk in column.chunks)
        )
        columns = [
            pa.chunked_array(
                [[name], *(_arrow_text(chunk, nested) for chunk in column.chunks)], pa.large_string()
            )
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise KgxError(f"{path.name} is not a Parquet table that can be read.") from None
    return pd.DataFrame({at: pd.array(column, dtype="str") for at, column in enumerate(columns)})


def _expanded_size(array: Any) -> int:
    """A column's size in bytes once its dictionary encoding is undone."""
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return _expanded_size(array.values)
    if pa.types.is_struct(array.type):
        return sum(map(_expanded_size, array.flatten()))
    if pa.types.is_dictionary(array.type):
        lengths = pc.binary_length(array.dictionary.cast(pa.large_string()))
        return int(pc.sum(lengths.take(array.indices)).as_py() or 0)
    return int(array.nbytes)


def _arrow_text(array: Any, nested: bool) -> Any:
    if pa.types.is_nested(array.type):
        if nested or pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
            return pa.array((_text(value, nested) for value in array.to_pylist()), pa.large_string())
        return pa.repeat(pa.scalar("", pa.large_string()), len(array))
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
        with suppress(pa.ArrowInvalid):  # one missing value turns a column of whole ids into floats
            array = array.cast(pa.int64())
    return array.cast(pa.large_string()).fill_null("")


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    content = io.BytesIO(limits.read_bytes(path))
    try:
        with zipfile.ZipFile(content) as archive:
            limits.members(archive, path)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles it can't keep
            yield openpyxl.load_workbook(content, read_only=True, data_only=True)
    except (KgxError, Cancelled):
        raise
    except Exception:  # openpyxl passes on whatever its zip, XML and descriptor layers raise
        raise KgxError(f"{path.name} is not an Excel workbook that can be read.") from None


class Sheet(NamedTuple):
    hidden: bool
    fits: bool  # it has the wanted columns


def sheets(path: Path, columns: Columns) -> dict[str, Sheet]:
    """The sheets that hold anything, by title: first the visible ones, and of those first the ones that fit."""
    found = {}
    with _workbook(path) as book:
        for sheet in book.worksheets:
            rows = _sheet_rows(path.name, sheet)
            start = list(islice(rows, _HEADER_ROWS))
            if any(start) or any(rows):
                headers = [columns.guess(row) for row in start if sum(map(bool, row)) > 1]
                fits = any(header.keys() >= set(columns.required) for header in headers)
                found[sheet.title] = Sheet(sheet.sheet_state != "visible", fits)
    if not found:
        raise KgxError(f"{path.name} is empty.")
    return dict(sorted(found.items(), key=lambda entry: (entry[1].hidden, not entry[1].fits)))


def only_sheet(path: Path, columns: Columns) -> str:
    """The title of the sheet to read, in a workbook that should hold one table. The others are named in the log."""
    first, *others = found = sheets(path, columns)
    if len(fitting := [title for title in found if found[title] == Sheet(hidden=False, fits=True)]) > 1:
        raise KgxError(f"{path.name} has such a table in several sheets: {', '.join(fitting)}. Keep one.")
    if others:
        _log.warning("Of %s, only the sheet %s was read, and not: %s.", path.name, first, ", ".join(others))
    return first


def worksheet(path: Path, title: str, limit: int | None) -> pd.DataFrame:
    with _workbook(path) as book:
        if title not in book.sheetnames:
            raise KgxError(f"{path.name} has no sheet {title!r}. It has: {', '.join(book.sheetnames)}.")
        return _grid(path.name, list(islice(_sheet_rows(path.name, book[title]), limit)))


def _sheet_rows(name: str, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs declare a wrong size
    size = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = list(map(_text, row))
        while cells and not cells[-1]:
            cells.pop()
        # A far-off cell makes endless blank rows, so they count too.
        size += sum(map(len, cells)) + len(row) + 1000 * (not cells)
        limits.check_shape(name, number, len(cells))
        limits.check_size(name, size)
        yield cells
