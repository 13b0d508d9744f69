"""Tables on standard output or in a file, and progress and notes on standard error."""

from __future__ import annotations

import io
import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kgx import progress
from kgx.io.tables.writing import cell_text, write_table

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("kgx")

_QUIET_SECONDS = 0.5  # quick work needs no progress
_BAR_WIDTH = 20


class _Progress:
    """One line that rewrites itself on a terminal; in a log, a line every few seconds."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._showing = False

    def __call__(self, task: str, fraction: float) -> None:
        if time.monotonic() < self._due:
            return
        if sys.stderr.isatty():
            bar = ("█" * round(fraction * _BAR_WIDTH)).ljust(_BAR_WIDTH, "░")
            click.echo(f"\r\x1b[K{bar} {fraction:4.0%} {task}", err=True, nl=False)
            self._due, self._showing = time.monotonic() + 0.1, True
        else:
            click.echo(f"{task}: {fraction:.0%}", err=True)
            self._due = time.monotonic() + 3

    def clear(self) -> None:
        if self._showing:
            click.echo("\r\x1b[K", err=True, nl=False)
            self._showing = False


_line = _Progress()


class _Notes(logging.Handler):
    """Prints what kgx logs, clear of the progress line. A note that several results share comes once."""

    def __init__(self) -> None:
        super().__init__()
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := self.format(record)) not in self._printed:
            self._printed.add(note)
            _line.clear()
            click.echo(note, err=True)


@contextmanager
def standard_error() -> Iterator[None]:
    """Show progress and notes there while a command runs."""
    log.addHandler(notes := _Notes())
    try:
        with progress.listening(_line):
            yield
    finally:
        log.removeHandler(notes)
        _line.clear()


def write_unicode() -> None:
    """Make output UTF-8 where it is redirected: Windows would choose a code page that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def say(text: str = "") -> None:
    """Print to standard output, clear of the progress line."""
    _line.clear()
    click.echo(text)


def deliver(table: pd.DataFrame, out: Path | None) -> None:
    """Write the table to `out`, or else print it."""
    if out:
        write_table(table, out)
    else:
        print_rows(list(table.columns), list(table.itertuples(index=False)))


def print_rows(
    columns: Sequence[str], rows: Sequence[Sequence[object]], shown: Sequence[str] | None = None
) -> None:
    from tabulate import tabulate

    places = [columns.index(name) for name in shown or columns]
    cells = [[cell_text(row[place]) for place in places] for row in rows]
    alignment = (
        ["right" if isinstance(rows[0][place], Real) else "left" for place in places] if rows else None
    )
    say(tabulate(cells, list(shown or columns), disable_numparse=True, colalign=alignment))
