"""Figures for a paper: sets of charts and graphs by name, and their files."""

from __future__ import annotations

import re
from collections import UserDict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from kgx.errors import KgxError
from kgx.figures.diagram import Diagram
from kgx.figures.pictures import diagram_svg_file
from kgx.figures.printing import Sheet, printed
from kgx.storage.files import write_file

if TYPE_CHECKING:
    import plotly.graph_objects as go

Figure: TypeAlias = "go.Figure | Diagram"

_FORMATS = ("pdf", "svg")
_NARROWEST, _WIDEST = 40, 1000


class Figures(UserDict[str, Figure]):
    """Plotly charts and graphs by name. Join sets with `|`, and change any chart before you save it."""

    def add(self, name: str, figure: Figure | None) -> None:
        """Keep a figure, if there is one, under a name that any system allows for a file and no other has."""
        stem = name = re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:120]
        for number in range(2, len(self) + 2):
            name = f"{stem}-{number}" if name in self else name
        if figure is not None:
            self[name] = figure

    def save(self, folder: str | Path, format: str = "pdf", width: float | None = None) -> list[Path]:
        """Write each figure to `folder` as NAME.pdf or NAME.svg, and return the files.

        `width` is in millimetres. By default a chart gets one column of a two-column paper, or both if it
        would be crowded, and a graph gets both.
        """
        if format.lower() not in _FORMATS:
            raise KgxError(f"Figures are saved as {' or '.join(_FORMATS)}, and not as {format!r}.")
        files = {Path(folder, f"{name}.{format.lower()}"): figure for name, figure in self.items()}
        _write(files, width)
        return list(files)

    def __repr__(self) -> str:
        return f"Figures({', '.join(self)})"

    def __missing__(self, name: str) -> Any:
        raise KeyError(f"There is no figure {name!r}. These are here: {', '.join(self)}.")


def save_figure(figure: Figure, file: str | Path, width: float | None = None) -> None:
    """Write one chart or graph as PDF or SVG, by the name's ending. For several, `Figures.save` is quicker."""
    if Path(file).suffix.lower()[1:] not in _FORMATS:
        raise KgxError(f"Can't tell a format from {Path(file).name!r}. End it with .pdf or .svg.")
    _write({Path(file): figure}, width)


def check_width(width: float | None) -> None:
    if width is not None and not _NARROWEST <= width <= _WIDEST:
        raise KgxError(
            f"A figure's width is in millimetres, from {_NARROWEST} to {_WIDEST}; {width:g} is not."
        )


def _write(files: Mapping[Path, Figure], width: float | None) -> None:
    check_width(width)
    sheets = [
        Sheet(file.name, diagram_svg_file(figure).decode() if isinstance(figure, Diagram) else figure, width)
        for file, figure in files.items()
    ]
    for file, content in zip(files, printed(sheets), strict=True):
        write_file(file, content)
