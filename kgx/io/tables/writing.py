"""Tables as files."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kgx.core.escaping import spreadsheet_text
from kgx.errors import KgxError
from kgx.storage.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

TABLE_FORMATS = (".csv", ".json", ".parquet")

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "−": "$-$", "α": r"$\alpha$", "\n": " "}
)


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


def latex_escape(text: object) -> str:
    return str(text).translate(_LATEX)


def latex_table(header: Sequence[str], rows: Iterable[Sequence[str]], alignment: str) -> str:
    """A booktabs table of cells that are already LaTeX."""
    # The braces keep a row that starts with [ or * from being read as part of the line break above it.
    head, *body = (
        "{}" * cells[0].startswith(("[", "*")) + " & ".join(cells) + r" \\" for cells in (header, *rows)
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def latex_comments(notes: Iterable[str]) -> str:
    return "".join(f"% {line}\n" for note in notes for line in note.splitlines())


def latex_text(table: pd.DataFrame, notes: Iterable[str] = ()) -> str:
    rows = ([latex_escape(cell_text(value)) for value in row] for row in table.itertuples(index=False))
    alignment = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    header = [latex_escape(name) for name in table.columns]
    return latex_comments(notes) + latex_table(header, rows, alignment)


def cell_text(value: object) -> str:
    """A value as a printed table shows it."""
    if isinstance(value, float):
        return "n/a" if math.isnan(value) else f"{value:.4f}"
    return str(value)
