"""A file as a grid of text, numbered by line. No cell is interpreted here, so `007` and `NA` stay."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import pandas as pd

from kgx.data import limits, typed_files
from kgx.data.columns import Columns
from kgx.errors import KgxError

SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 100_000  # below the csv module's limit for one field
_SEPARATORS = ("\t", "::", ";", ",", "|")
_UNIT = "\x1f"  # stands in for a separator, since parsers want one character
_NOT_TABLES = re.compile(r"\.(pkl|pickle|pth?|np[yz]|joblib|xls|ods|numbers|feather)")


def ending(path: Path) -> str:
    """The ending that tells the format: `.csv` for `a.csv.gz`."""
    return Path(re.sub(r"\.(gz|zip)$", "", path.name.lower())).suffix


def is_delimited(path: Path) -> bool:
    return ending(path) not in (".parquet", ".xlsx", ".json", ".jsonl")


def read_cells(
    path: Path, columns: Columns, encoding: str, literal_quotes: bool, limit: int | None
) -> pd.DataFrame:
    """The first `limit` rows, or all. `columns` helps to choose among separators, or among sheets."""
    kind = ending(path)
    if _NOT_TABLES.fullmatch(kind):
        raise KgxError(f"{path.name}: {kind} files are not read. Save the table as CSV, .xlsx or Parquet.")
    if kind == ".parquet":
        cells = typed_files.parquet(path)
    elif kind == ".xlsx":
        cells = typed_files.workbook(path, columns, limit)
    elif kind in (".json", ".jsonl"):
        cells = typed_files.json_records(path, encoding, one_per_line=kind == ".jsonl")
    else:
        text = limits.read_text(path, encoding)
        text = "\n".join(text.split("\n", limit)[:limit]) if limit else text
        cells = _delimited(path.name, text, columns, literal_quotes)
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1)).iloc[:limit]


def _delimited(name: str, text: str, columns: Columns, literal_quotes: bool) -> pd.DataFrame:
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS])
    lines = list(islice(filter(str.strip, sample), SAMPLE_LINES))
    if not lines:
        return pd.DataFrame()
    separator = _separator(lines, columns)
    literal_quotes &= not lines[0].startswith('"')  # unless it was saved again, with quoting
    rows = _split(lines, separator, literal_quotes or separator == "::")
    width = max(map(len, rows)) + 1  # one to spare, for a separator at the end of a later line
    limits.check_shape(name, text.count("\n"), width - 1)
    if separator == "::":
        text, separator, literal_quotes = text.replace("::", _UNIT), _UNIT, True
    if not literal_quotes and '"' in text:
        text = _with_stray_quotes_escaped(text, separator)
    try:
        # A first line of full width keeps the parser from guessing at the width, or at an index column.
        first = separator.join("x" * width)
        cells = pd.read_csv(
            io.BytesIO(f"{first}\n{text}".encode(errors="replace")),
            sep=separator,
            header=None,
            names=range(width),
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


def _split(lines: list[str], separator: str, literal_quotes: bool = False) -> list[list[str]]:
    if literal_quotes:
        return [line.split(separator) for line in lines]
    delimiter = separator if len(separator) == 1 else _UNIT
    lines = [line.replace(separator, delimiter) for line in lines]
    if '"' in (text := "".join(lines)):
        lines = _with_stray_quotes_escaped(text, delimiter).split("\n")
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _separator(lines: list[str], columns: Columns) -> str:
    """The separator that reveals a known header, or else cuts the most lines into equally many cells."""

    def merit(separator: str) -> tuple[bool, int]:
        rows = [row for row in _split(lines, separator) if len(row) > 1]
        has_header = any(len(columns.guess(row)) > 1 for row in rows)
        return has_header, max(Counter(map(len, rows)).values(), default=0)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    has_header, n_regular = merits[best]
    # Titles and labels are full of spaces, so spaces separate only where nothing else does.
    return " " if not has_header and n_regular < len(lines) / 4 < merit(" ")[1] else best


def _with_stray_quotes_escaped(text: str, separator: str) -> str:
    """Quote cells such as `"Weird Al" Yankovic`, which parsers would shorten or run into the next line."""
    ends = re.escape(separator) + "\n"
    quoted, bare = re.compile(rf'"(?:[^"]++|"")*+"(?= *(?:[{ends}]|\Z))'), re.compile(f"[^{ends}]*")
    pieces, copied, done = [], 0, 0
    while (start := text.find('"', done)) >= 0:
        before = text[done:start].rstrip("" if separator == " " else " ")
        opens_cell = before.endswith((separator, "\n")) if before else done == 0
        cell = quoted.match(text, start) if opens_cell else None
        # Across rows of a tab file, one title's opening quote has met another's closing one.
        if cell is None or (separator == "\t" and "\t" in cell[0] and "\n" in cell[0]):
            cell = bare.match(text, start)
            assert cell
            if opens_cell:
                pieces += [text[copied:start], '"', cell[0].replace('"', '""'), '"']
                copied = cell.end()
        done = cell.end()
    return "".join([*pieces, text[copied:]])
