"""A file as a grid of text, numbered by line. No cell is interpreted here, so `007` and `NA` stay."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from kgx import progress
from kgx.errors import KgxError
from kgx.io.tables import limits, typed_files
from kgx.io.tables.columns import Columns

# Quotation marks are only text, or quote as in CSV, or may also be escaped by a backslash.
Quotes = Literal["text", "csv", "backslash"]

SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 100_000
_BLOCK_BYTES = 1 << 22
_UNIT = "\x1f"  # stands in for `::`, since parsers want one character
_JSON = (".json", ".jsonl", ".ndjson")
_BINARY = (
    ".pkl",
    ".pickle",
    ".pt",
    ".pth",
    ".npy",
    ".npz",
    ".joblib",
    ".xls",
    ".ods",
    ".numbers",
    ".feather",
)


def is_delimited(path: Path) -> bool:
    return limits.ending(path) not in (".parquet", ".xlsx", *_JSON, *_BINARY)


def read_cells(
    path: Path,
    columns: Columns,
    encoding: str | None,
    limit: int | None = None,
    sheet: str | None = None,
    quotes: Quotes = "backslash",
    nested: bool = False,
) -> pd.DataFrame:
    """The first `limit` rows, or all. `columns` helps to choose the separator, or the sheet if none is named.

    Without an `encoding`, only the headers can be trusted. `nested` lists and records become JSON text.
    """
    if (kind := limits.ending(path)) in _BINARY:
        raise KgxError(f"{path.name}: {kind} files are not read. Save the table as CSV, .xlsx or Parquet.")
    if kind == ".parquet":
        cells = typed_files.parquet(path, nested)
    elif kind == ".xlsx":
        cells = typed_files.worksheet(path, sheet or typed_files.only_sheet(path, columns), limit)
    else:
        text = limits.read_text(path, encoding) if encoding else limits.peek(path)
        if kind in _JSON:
            cells = typed_files.json_records(path.name, text, limit, nested)
        else:
            cells = _delimited(path.name, text[: limit and 20 * _SAMPLE_CHARACTERS], columns, quotes, limit)
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1)).iloc[:limit]


def _delimited(name: str, text: str, columns: Columns, quotes: Quotes, limit: int | None) -> pd.DataFrame:
    lines = list(islice(filter(str.strip, io.StringIO(text[:_SAMPLE_CHARACTERS])), SAMPLE_LINES))
    if not lines:
        return pd.DataFrame()
    quoted: Quotes = "csv" if quotes == "text" else quotes
    separator = _separator(lines, columns, quoted)
    if separator == "::":
        text, quotes = text.replace("::", _UNIT), "text"
    elif lines[0].startswith('"'):  # even a published file may have been saved again, with quoting
        quotes = quoted
    width, separator = max(map(len, _rows(lines, separator, quotes))), separator.replace("::", _UNIT)
    limits.check_shape(name, text.count("\n"), width)
    content = _as_csv(text, separator, quotes).encode(errors="replace")
    # Arrow can't skip the spaces before a cell, which matter where they separate or lead up to a quote.
    if not limit and separator != " " and (quotes == "text" or b'"' not in content or b' "' not in content):
        with suppress(pa.ArrowInvalid), progress.part(0.35, 1):  # invalid if a row is shorter or longer
            return _full_rows(name, content, separator, quotes, width)
    # A first line of full width keeps pandas from guessing one. Its spare cell allows a separator at a line's end.
    content = separator.join("x" * (width + 1)).encode() + b"\n" + content
    try:
        return pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            nrows=limit and limit + 1,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE if quotes == "text" else csv.QUOTE_MINIMAL,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+)", str(error)):
            raise too_many_cells(name, int(found[1]) - 1) from None
        raise KgxError(f"{name} is not a table that can be read. Check its quotation marks.") from None


def _full_rows(name: str, content: bytes, separator: str, quotes: Quotes, width: int) -> pd.DataFrame:
    """A table in which every row has `width` cells. Arrow reads those many times faster than pandas."""
    names, blocks = list(map(str, range(width))), []
    reader = arrow_csv.open_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=separator,
            quote_char=quotes != "text" and '"',
            newlines_in_values=True,
            ignore_empty_lines=False,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    for block in reader:
        blocks.append(block)
        progress.report(f"Reading {name}", len(blocks) * _BLOCK_BYTES / len(content))
    cells: pd.DataFrame = pa.Table.from_batches(blocks).to_pandas()
    return cells.set_axis(range(width), axis=1)


def too_many_cells(name: str, line: int) -> KgxError:
    return KgxError(
        f"{name}, line {line}, has more cells than the table has columns. "
        "Put quotation marks around a value that contains the separator, and give every column a header."
    )


def _separator(lines: list[str], columns: Columns, quotes: Quotes) -> str:
    """The separator that reveals a known header, or else cuts the most lines into equally many cells."""

    def score(separator: str) -> tuple[bool, int]:
        rows = [row for row in _rows(lines, separator, quotes) if len(row) > 1]
        has_header = any(len(columns.guess(row)) > 1 for row in rows)
        return has_header, max(Counter(map(len, rows)).values(), default=0)

    has_header, n_regular = score(best := max(("\t", "::", ";", ",", "|"), key=score))
    # Titles and labels are full of spaces, so spaces separate only where nothing else does.
    return " " if not has_header and n_regular < len(lines) / 4 < score(" ")[1] else best


def _rows(lines: list[str], separator: str, quotes: Quotes) -> list[list[str]]:
    if quotes == "text":
        return [line.split(separator) for line in lines]
    mark = separator.replace("::", _UNIT)
    text = _as_csv("".join(lines).replace(separator, mark), mark, quotes)
    return list(csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True))


def _as_csv(text: str, separator: str, quotes: Quotes) -> str:
    """The text, with each cell that opens with a quote made valid CSV.

    Parsers choose one way of quoting for a whole file. They would drop the quotes of `"Weird Al" Yankovic`, and
    let an unclosed one swallow the rows below it.
    """
    if quotes == "text" or '"' not in text:
        return text
    ends = re.escape(separator) + "\n"
    at_end = rf"(?= *(?:[{ends}]|\Z))"
    # In a tab file, a cell with both a tab and a line end is one title's opening quote meeting another's closing one.
    insides = [r'[^"\t]', r'[^"\n]'] if separator == "\t" else ['[^"]']
    valid = "|".join(rf'"(?:{inside}++|"")*+"' for inside in insides)
    escaped = r'(?:[^"\\\n]|\\.)*+' if quotes == "backslash" else "(?!)"

    def repaired(found: re.Match[str]) -> str:
        cell = found[3] or (found[2] and re.sub(r"\\(.)", r"\1", found[2]))
        return found[1] + '"' + cell.replace('"', '""') + '"' if cell else found[0]

    # Each match skips to the next cell that has a quote, which is many times quicker than trying every cell.
    cell = rf'(?:{valid}){at_end}|"({escaped})"{at_end}|("[^{ends}]*)|[^{ends}]*'
    return re.sub(rf'((?>[^"]*[{ends}])) *+(?:{cell})', repaired, "\n" + text.rstrip(" "))[1:]
