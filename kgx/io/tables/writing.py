"""Tables as files."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.core.escaping import spreadsheet_text
from kgx.errors import KgxError
from kgx.storage.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

TABLE_FORMATS = (".csv", ".json", ".parquet")


def csv_bytes(table: pd.DataFrame) -> bytes:
    safe = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(spreadsheet_text))
    text: str = safe.rename(columns=spreadsheet_text).to_csv(index=False, lineterminator="\n")
    return text.encode()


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
                # Not by pandas, which writes too few digits for a number to read back equal.
                rows = table.astype(object).where(table.notna(), None).to_dict("records")
                file.write(json.dumps(rows, ensure_ascii=False).encode())
            case _:
                table.to_parquet(file, index=False)


def cell_text(value: object) -> str:
    """A value as a printed table shows it."""
    if isinstance(value, float):
        return "n/a" if math.isnan(value) else f"{value:.4f}"
    return str(value)
