"""Tables as people save them: finding the header, and the wanted columns under their many names."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kgx.data.cells import SAMPLE_LINES, read_cells
from kgx.data.columns import Columns
from kgx.errors import KgxError


@dataclass(frozen=True)
class Table:
    name: str  # of the file
    frame: pd.DataFrame  # text under the file's own headers, indexed by line
    columns: dict[str, str]  # the header of each wanted column that is there

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __getitem__(self, column: str) -> "pd.Series[str]":
        return self.frame[self.columns[column]]

    def require(self, columns: Columns) -> "Table":
        if missing := [column for column in columns.required if column not in self]:
            raise KgxError(
                f"{self.name} has no {' or '.join(missing)} column. "
                f"Its columns are: {', '.join(self.frame.columns[:12])}."
            )
        return self


def read_table(
    path: Path,
    columns: Columns,
    encoding: str = "utf-8",
    chosen: Mapping[str, str] | None = None,
    literal_quotes: bool = False,
) -> Table:
    cells = read_cells(path, encoding, literal_quotes).apply(lambda column: column.str.strip())
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    rows = cells.head(SAMPLE_LINES).to_numpy().tolist()
    matches = [len(columns.guess(row)) for row in rows]
    if max(matches, default=0):
        at = matches.index(max(matches))
        frame = cells.iloc[at + 1 :].set_axis(rows[at], axis=1)
        return Table(path.name, frame, columns.guess(rows[at]))
    frame = cells.set_axis([f"column {n + 1}" for n in range(cells.shape[1])], axis=1)
    return Table(path.name, frame, dict(zip(columns.names, frame.columns, strict=False)))
