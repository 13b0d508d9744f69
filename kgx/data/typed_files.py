"""Parquet, Excel and JSON tables as the text that a CSV file would hold, with the header as a row."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from kgx.data import limits
from kgx.data.columns import Columns
from kgx.data.id_lists import join_ids
from kgx.documents import check_format
from kgx.errors import Cancelled, KgxError

FORMAT_KEY = b"kgx.format"  # in the Parquet files that imports are kept as
FORMAT = 1
SOURCE_KEY = b"kgx.source"  # there too: the name of the file that was imported
_HEADER_ROWS = 30


def _text(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return join_ids(map(_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).encode(errors="replace").decode()  # JSON can hold half a surrogate pair


def _grid(name: str, rows: list[list[str]]) -> pd.DataFrame:
    width = max(map(len, rows), default=0)
    limits.check_shape(name, len(rows), width)
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=str)


def json_records(path: Path, encoding: str, one_per_line: bool) -> pd.DataFrame:
    text = limits.read_text(path, encoding)
    if one_per_line:
        text = "[" + ",\n".join(line.strip() or "{}" for line in text.split("\n")) + "]"
    try:
        records = json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise KgxError(f"{path.name}, line {error.lineno}, is not valid JSON: {error.msg}.") from None
    except RecursionError:
        records = None
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise KgxError(f'{path.name} must hold a list of records, such as [{{"user": "1", "item": "7"}}].')
    header = list(dict.fromkeys(key for record in records for key in record))
    limits.check_shape(path.name, len(records), len(header))
    rows = [[_text(record.get(key)) for key in header] for record in records]
    return _grid(path.name, [list(map(_text, header)), *rows])


def parquet(path: Path) -> pd.DataFrame:
    import pyarrow as pa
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
        limits.check_size(path.name, sum(_spelt_out(chunk) for column in table for chunk in column.chunks))
        columns = [
            pa.chunked_array([[name], *map(_arrow_text, column.chunks)], pa.large_string())
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise KgxError(f"{path.name} is not a Parquet table that can be read.") from None
    return pd.DataFrame({at: pd.array(column, dtype="str") for at, column in enumerate(columns)})


def known_as(path: Path) -> str:
    """What its owner calls a file that has been read: of an import, the original."""
    import pyarrow.parquet as pq

    stated = (path.suffix == ".parquet" and pq.read_metadata(path).metadata) or {}
    return stated.get(SOURCE_KEY, b"").decode() or (path.stem if FORMAT_KEY in stated else path.name)


def _spelt_out(array: Any) -> int:
    """The bytes of a column once each repeat of a value is written in full."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return _spelt_out(array.values)
    if pa.types.is_dictionary(array.type):
        lengths = pc.binary_length(array.dictionary.cast(pa.large_string()))
        return int(pc.sum(lengths.take(array.indices)).as_py() or 0)
    return int(array.nbytes)


def _arrow_text(array: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return pa.array(map(_text, array.to_pylist()), pa.large_string())
    if pa.types.is_nested(array.type):
        return pa.repeat(pa.scalar("", pa.large_string()), len(array))
    if pa.types.is_floating(array.type):
        array = pc.if_else(pc.is_nan(array), None, array)
        with suppress(pa.ArrowInvalid):  # one missing value turns a column of whole ids into floats
            array = array.cast(pa.int64())
    return array.cast(pa.large_string()).fill_null("")


def workbook(path: Path, columns: Columns, limit: int | None) -> pd.DataFrame:
    """The first visible sheet that has the wanted columns, or else the first with anything in it."""
    import openpyxl

    content = io.BytesIO(limits.read_bytes(path))
    fallback: list[list[str]] = []
    try:
        with zipfile.ZipFile(content) as archive:
            limits.members(archive, path)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles it can't keep
            for sheet in openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state != "visible":
                    continue
                rows = list(islice(_sheet_rows(path.name, sheet), limit))
                headers = [columns.guess(row) for row in rows[:_HEADER_ROWS] if sum(map(bool, row)) > 1]
                if any(header.keys() >= set(columns.required) for header in headers):
                    return _grid(path.name, rows)
                fallback = fallback if any(map(any, fallback)) else rows
    except (KgxError, Cancelled):
        raise
    except Exception:  # openpyxl passes on whatever its zip, XML and descriptor layers raise
        raise KgxError(f"{path.name} is not an Excel workbook that can be read.") from None
    return _grid(path.name, fallback)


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
