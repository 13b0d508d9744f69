"""A file as a grid of text, numbered by line. No cell is interpreted here, so `007` and `NA` stay."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from kgx.errors import KgxError
from kgx.io.tables import limits, typed_files
from kgx.io.tables.columns import Columns

SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 100_000
_SEPARATORS = ("\t", "::", ";", ",", "|")
_UNIT = "\x1f"  # stands in for `::`, since parsers want one character
_JSON = (".json", ".jsonl", ".ndjson")
_NOT_TABLES = re.compile(r"\.(pkl|pickle|pth?|np[yz]|joblib|xls|ods|numbers|feather)")

csv.field_size_limit(limits.MAX_BYTES)


@dataclass(frozen=True)
class Options:
    """What a dataset's tables need beyond other tables."""

    sheet: str | None = None
    nested: bool = False  # lists and records inside JSON or Parquet become JSON text, and lose no structure
    peek: bool = False  # only the header matters: read the file's start, and skip what can't be decoded
    prepare: Callable[[str, str], str] | None = None  # rewrites delimited text, given its separator


def ending(path: Path) -> str:
    """The ending that tells the format: `.csv` for `a.csv.gz`."""
    return Path(limits.unpacked_name(path.name)).suffix


def is_delimited(path: Path) -> bool:
    return ending(path) not in (".parquet", ".xlsx", *_JSON)


def read_cells(
    path: Path,
    columns: Columns,
    encoding: str,
    literal_quotes: bool,
    limit: int | None,
    options: Options | None = None,
) -> pd.DataFrame:
    """The first `limit` rows, or all. `columns` helps to choose among separators, or among sheets."""
    kind, options = ending(path), options or Options()
    if _NOT_TABLES.fullmatch(kind):
        raise KgxError(f"{path.name}: {kind} files are not read. Save the table as CSV, .xlsx or Parquet.")
    if kind == ".parquet":
        cells = typed_files.parquet(path, options.nested)
    elif kind == ".xlsx":
        sheet = options.sheet or next(iter(typed_files.sheets(path, columns)), None)
        cells = typed_files.worksheet(path, sheet, limit) if sheet else pd.DataFrame()
    else:
        text = limits.peek(path) if options.peek else limits.read_text(path, encoding)
        if kind in _JSON:
            cells = typed_files.json_records(path.name, text, limit, options.nested)
        else:
            text = text[: 20 * _SAMPLE_CHARACTERS] if limit else text
            cells = _delimited(path.name, text, columns, literal_quotes, limit, options)
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1)).iloc[:limit]


def _delimited(
    name: str, text: str, columns: Columns, literal_quotes: bool, limit: int | None, options: Options
) -> pd.DataFrame:
    lines = list(islice(filter(str.strip, io.StringIO(text[:_SAMPLE_CHARACTERS])), SAMPLE_LINES))
    if not lines:
        return pd.DataFrame()
    separator = _separator(lines, columns)
    # Quotes are text in some published files, unless these were saved again, with quoting.
    literal_quotes = separator == "::" or (literal_quotes and not lines[0].startswith('"'))
    rows = [line.split(separator) for line in lines] if literal_quotes else _records(lines, separator)
    width = max(map(len, rows)) + 1  # one to spare, for a separator at the end of a later line
    limits.check_shape(name, text.count("\n"), width - 1)
    if separator == "::":
        text, separator = text.replace("::", _UNIT), _UNIT
    if not literal_quotes and options.prepare:
        text = options.prepare(text, separator)
    elif not literal_quotes and not _is_csv(text, separator):
        return typed_files.grid(name, list(islice(_records(list(io.StringIO(text)), separator), limit)))
    try:
        # A first line of full width keeps the parser from guessing at the width, or at an index column.
        first = separator.join("x" * width)
        cells = pd.read_csv(
            io.BytesIO(f"{first}\n{text}".encode(errors="replace")),
            sep=separator,
            header=None,
            names=range(width),
            nrows=limit and limit + 1,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE if literal_quotes else csv.QUOTE_MINIMAL,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+)", str(error)):
            raise too_many_cells(name, int(found[1]) - 1) from None
        raise KgxError(f"{name} is not a table that can be read. Check its quotation marks.") from None
    return cells.iloc[1:]


def too_many_cells(name: str, line: int) -> KgxError:
    return KgxError(
        f"{name}, line {line}, has more cells than the table has columns. "
        "Put quotation marks around a value that contains the separator, and give every column a header."
    )


def _separator(lines: list[str], columns: Columns) -> str:
    """The separator that reveals a known header, or else cuts the most lines into equally many cells."""

    def merit(separator: str) -> tuple[bool, int]:
        rows = [row for row in _records(lines, separator) if len(row) > 1]
        has_header = any(len(columns.guess(row)) > 1 for row in rows)
        return has_header, max(Counter(map(len, rows)).values(), default=0)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    has_header, n_regular = merits[best]
    # Titles and labels are full of spaces, so spaces separate only where nothing else does.
    return " " if not has_header and n_regular < len(lines) / 4 < merit(" ")[1] else best


def _strictly(lines: Iterable[str], separator: str, escape: str | None = None) -> Iterator[list[str]]:
    """The records of valid CSV. Anything else raises `csv.Error`, where pandas would drop or misplace quotes."""
    for row in csv.reader(lines, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True):
        if separator == "\t" and any("\t" in cell and "\n" in cell for cell in row):
            raise csv.Error  # one title's opening quote has met another's closing one
        yield row


def _is_csv(text: str, separator: str) -> bool:
    if '"' not in text:
        return True
    padding = re.compile(rf'" +(?=[{re.escape(separator)}\n])')
    try:
        all(_strictly((padding.sub('"', line) for line in io.StringIO(text) if '"' in line), separator))
    except csv.Error:
        return False
    return True


def _records(lines: list[str], separator: str) -> Iterator[list[str]]:
    """Each record as CSV, or else with backslashes before its quotes, or else with its quotes as text."""
    at = 0
    while at < len(lines):
        row, used = lines[at].split(separator), 1
        for escape in (None, "\\") if len(separator) == 1 else ():
            rest = iter(range(at, len(lines)))
            with suppress(csv.Error):
                row = next(_strictly(map(lines.__getitem__, rest), separator, escape))
                used = next(rest, len(lines)) - at
                break
        yield row
        at += used
