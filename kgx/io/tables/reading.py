"""Tables as people save them: finding the header, and the wanted columns under their many names."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from kgx.core.escaping import GUARD
from kgx.errors import KgxError
from kgx.io.tables.cells import SAMPLE_LINES, is_delimited, read_cells, too_many_cells
from kgx.io.tables.columns import INTERACTIONS, Columns

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
_TIME = re.compile(r"\d{9,}(\.\d*)?|\d+[-/.]\w+[-/.]\d+.*")


@dataclass(frozen=True)
class Table:
    name: str  # of the file
    frame: pd.DataFrame  # text under the file's own headers, indexed by line
    columns: dict[str, str]  # the header of each wanted column that is there
    has_header: bool = True
    headless: tuple[str, ...] = ()  # columns that hold something but have no header, and so are left out

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> "pd.Series[str]":
        return self.frame[self.columns[column]]

    @property
    def other_columns(self) -> list[str]:
        return [name for name in self.frame.columns if name not in self.columns.values()]

    def require(self, columns: Columns) -> Self:
        if missing := [column for column in columns.required if column not in self]:
            found = ", ".join(name[:30] for name in self.frame.columns[:12])
            raise KgxError(
                f"{self.name} has no {' or '.join(missing)} column. Its columns are: {found}. "
                f"It needs a header with {', '.join(columns.required)}."
            )
        return self

    def unguarded(self) -> Self:
        """The table without the apostrophes that kgx puts before text that looks like a formula."""
        return replace(
            self, frame=self.frame.apply(lambda cells: cells.str.replace(GUARD, r"\1", regex=True))
        )


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def read_table(
    path: Path,
    columns: Columns,
    encoding: str | None = "utf-8",
    chosen: Mapping[str, str] | None = None,
    **options: Any,
) -> Table:
    """The table in a file, with the `options` of `read_cells`. `chosen` headers replace guesses; "" means none."""
    name, chosen = "/".join(filter(None, (path.name, options.get("sheet")))), chosen or {}
    cells = read_cells(path, columns, encoding, **options)
    # One column at a time, so that a large table is never held twice.
    cells = pd.DataFrame({at: cells.pop(at).str.strip() for at in list(cells.columns)})
    filled = cells != ""
    if not filled.any(axis=None):
        raise KgxError(f"{name} is empty.")
    cells = cells.loc[:, filled.any(axis=0)]
    cells = cells if (has_text := filled.any(axis=1)).all() else cells[has_text]
    at, has_header = _first_row(cells, columns, set(chosen.values()) - {""})
    header = cells.iloc[at].tolist() if has_header else _made_up_header(cells.iloc[at:])
    frame = _under_header(path, header, cells.iloc[at + has_header :])
    if has_header:
        found = columns.guess(list(frame.columns))
    else:
        found = dict(zip(columns.names, frame.columns, strict=False))
        is_log = columns.names.keys() == INTERACTIONS.names.keys()
        if is_log and len(found) == 3 and _TIME.fullmatch(frame.iloc[0].tolist()[2]):
            found["timestamp"] = found.pop("rating")
    headless = tuple(unnamed(place) for place, title in enumerate(header) if not title)
    return Table(name, frame, _corrected(name, found, chosen, frame, columns), has_header, headless)


def _first_row(cells: pd.DataFrame, columns: Columns, named: set[str]) -> tuple[int, bool]:
    """Where the table starts, below any title, and whether that row is a header."""
    rows: list[list[str]] = cells.head(SAMPLE_LINES).to_numpy().tolist()
    widths = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(widths).items(), key=lambda entry: (entry[0] > 1, entry[1], entry[0]))[0]
    # A header may leave a column unnamed, as pandas does its index, and a row may lack a value.
    first = next(at for at, width in enumerate(widths) if width >= max(usual - 1, min(usual, 2)))

    def score(at: int) -> tuple[int, bool, int]:
        found = columns.guess(rows[at])
        n_named = len(named.intersection(rows[at]))
        if len(found) + n_named < 2 and at != first and at != widths.index(usual):
            return 0, False, 0  # one known word further down is a value, such as the genre "film"
        return n_named, bool(found) and found.keys() >= set(columns.required), len(found)

    best = max(range(len(rows)), key=score)
    if any(score(best)):
        return best, True
    for at in (first, widths.index(usual)):
        # Unknown names are a header unless they look like values: numbers, or text that comes again.
        if not any(
            _NUMBER.fullmatch(cell) or (cell and cells.iloc[at + 1 :, column].eq(cell).any())
            for column, cell in enumerate(rows[at])
        ):
            return at, True
    return first, False


def _made_up_header(cells: pd.DataFrame) -> list[str]:
    """A name for each column up to the last one that most rows fill."""
    shares = (cells != "").mean().tolist()
    last = max((at for at, share in enumerate(shares) if share > 0.02), default=0)
    return [unnamed(at) if at <= last else "" for at in range(len(shares))]


def _under_header(path: Path, header: list[str], cells: pd.DataFrame) -> pd.DataFrame:
    first, *_, last = [at for at, name in enumerate(header) if name] * 2
    beyond = (cells.iloc[:, last + 1 :] != "").any(axis=1)
    if beyond.any() and is_delimited(path):  # some value was cut in two, and the rest have moved along
        raise too_many_cells(path.name, int(beyond.index[beyond][0]))
    repeats = cells[cells.iloc[:, first] == header[first]]  # files joined end to end repeat their header
    cells = cells.drop(repeats.index[(repeats == header).all(axis=1)]) if len(repeats) else cells
    names: dict[str, int] = {}
    for at, name in enumerate(header):
        if name:
            names[f"{name} ({unnamed(at)})" if name in names else name] = at
    return cells.iloc[:, list(names.values())].set_axis(list(names), axis=1)


def _corrected(
    name: str, guessed: dict[str, str], chosen: Mapping[str, str], frame: pd.DataFrame, columns: Columns
) -> dict[str, str]:
    for column, header in chosen.items():
        if column not in columns.names:
            raise KgxError(f"{column!r} is not a column that {name} can have: {', '.join(columns.names)}.")
        if header and header not in frame.columns:
            raise KgxError(f"{name} has no column {header!r}. Its columns are: {', '.join(frame.columns)}.")
        if header and list(chosen.values()).count(header) > 1:
            raise KgxError(f"The column {header!r} of {name} is chosen twice.")
    kept = {column: header for column, header in guessed.items() if header not in chosen.values()}
    return {column: header for column, header in {**kept, **chosen}.items() if header}
