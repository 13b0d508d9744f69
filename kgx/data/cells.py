"""A file as a grid of text, numbered by line. No cell is interpreted here, so `007` and `NA` stay."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import pandas as pd

from kgx.data import limits
from kgx.errors import KgxError

SAMPLE_LINES = 60
_SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_UNIT = "\x1f"  # stands in for `::`, since parsers want one character


def read_cells(path: Path, encoding: str, literal_quotes: bool = False) -> pd.DataFrame:
    text = limits.read_text(path, encoding)
    lines = list(islice(filter(str.strip, io.StringIO(text[:200_000])), SAMPLE_LINES))
    if not lines:
        raise KgxError(f"{path.name} is empty.")
    separator = max(_SEPARATORS[:-1], key=lambda candidate: _regularity(lines, candidate))
    if separator == "::":
        text, separator, literal_quotes = text.replace("::", _UNIT), _UNIT, True
        lines = [line.replace("::", _UNIT) for line in lines]
    width = max(line.count(separator) for line in lines) + 1
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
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
        raise KgxError(f"{path.name}: {re.sub('.*C error: ', '', str(error)).strip()}.") from None
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    return cells


def _regularity(lines: list[str], separator: str) -> int:
    rows = csv.reader([line.replace(separator, _UNIT) for line in lines], delimiter=_UNIT)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
