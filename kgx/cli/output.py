"""Tables on standard output or in a file, and progress and notes on standard error."""

from __future__ import annotations

import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

import click

from kgx import progress
from kgx.io.tables.writing import cell_text, write_table

if TYPE_CHECKING:
    import pandas as pd
    from tqdm import tqdm

    from kgx.figures.saving import Figures

log = logging.getLogger("kgx")

_QUIET_SECONDS = 1  # on a terminal: quick work needs no progress
_LOG_SECONDS = 3  # in a log: before the first line, and between lines


class _Progress:
    """The progress of all a command's tasks: one bar on a terminal, or else a line now and then."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None
        self._pace, self._quiet_until = progress.Pace(), math.nan

    def __enter__(self) -> Self:
        self._pace, self._quiet_until = progress.Pace(), math.nan
        return self

    def __exit__(self, *_error: object) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None

    def __call__(self, task: str, fraction: float) -> None:
        now, on_terminal = time.monotonic(), sys.stderr.isatty()
        self._pace.note(fraction)
        if math.isnan(self._quiet_until):  # from the first report, since starting up is no part of the work
            self._quiet_until = now + (_QUIET_SECONDS if on_terminal else _LOG_SECONDS)
        if now < self._quiet_until:
            return
        if on_terminal:
            self._draw(", ".join(filter(None, (task, str(self._pace)))), fraction)
        elif fraction < 1 and (left := str(self._pace)):
            click.echo(f"{task}: {fraction:.0%}, {left}", sys.stderr)
            self._quiet_until = now + _LOG_SECONDS

    def _draw(self, text: str, fraction: float) -> None:
        if self._bar is None:
            from tqdm import tqdm

            tqdm.set_lock(threading.RLock())  # its own lock is one between processes
            look: dict[str, Any] = {
                "bar_format": "{percentage:3.0f}%|{bar:20}| {desc}",
                "dynamic_ncols": True,
            }
            self._bar = tqdm(desc=text, total=1, initial=fraction, leave=False, miniters=0, **look)
        self._bar.desc, self._bar.n = text, fraction
        self._bar.last_print_n = 0  # or tqdm would not draw a bar that has gone back
        self._bar.update(0)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.clear()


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
            click.echo(note, sys.stderr)


@contextmanager
def standard_error() -> Iterator[None]:
    """Show progress and notes there while a command runs."""
    log.addHandler(notes := _Notes())
    try:
        with _line, progress.listening(_line):
            yield
    finally:
        log.removeHandler(notes)


def say(text: str = "") -> None:
    """Print to standard output, clear of the progress line."""
    _line.clear()
    click.echo(text, sys.stdout)  # left to itself, Click would send UTF-8 to an ASCII terminal


def deliver(table: pd.DataFrame, out: Path | None) -> None:
    """Write the table to `out`, or else print it."""
    if out:
        write_table(table, out)
    else:
        print_rows(list(table.columns), list(table.itertuples(index=False)))


def write_figures(
    make: Callable[[], Figures], figures: str | None, figure_format: str, figure_width: float | None
) -> None:
    """Save the figures in the folder `figures`, if one was given."""
    if figures:
        count = len(make().save(figures, figure_format, figure_width))
        log.warning(f"Wrote {count} figure{'s' * (count != 1)} to {figures}.")
    elif figure_format != "pdf" or figure_width:
        log.warning("No figures were written. Name their folder with --figures.")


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
