"""Tables as files."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.errors import KgxError
from kgx.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

TABLE_FORMATS = (".csv", ".json", ".parquet")

# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?$)'*[=+\-@\t\r]")


def spreadsheet_text(value: object) -> object:
    """The value as a spreadsheet cell that stays text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_bytes(table: pd.DataFrame) -> bytes:
    safe = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(spreadsheet_text))
    return safe.rename(columns=spreadsheet_text).to_csv(index=False, lineterminator="\n").encode()


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in TABLE_FORMATS:
        raise KgxError(f"Can't tell a format from {path.name!r}. End it with {', '.join(TABLE_FORMATS)}.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV, JSON or Parquet, by the name's ending."""
    check_table_name(path)
    with atomic_write(path) as file:
        match path.suffix.lower():
            case ".csv":
                file.write(csv_bytes(table))
            case ".json":
                file.write(table.to_json(orient="records", force_ascii=False, double_precision=15).encode())
            case _:
                table.to_parquet(file, index=False)
