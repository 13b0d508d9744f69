"""What a page draws, noted as it is drawn, so that a saved view holds just what was on screen."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from kgx.figures.diagram import Diagram
from kgx.figures.table import Column, Entry, Table
from kgx.storage.documents import validated
from kgx.storage.files import without_folders
from kgx.talks.content import MOST_EXHIBITS, MOST_ROWS, Cell, Heading, Screen
from kgx.text.sentences import Part

if TYPE_CHECKING:
    import plotly.graph_objects as go

_SCROLLING_ROWS = 30  # of a table that scrolls; the page shows about ten at a time


@dataclass
class _Drawn:
    fields: Callable[[], dict[str, Any]]  # called only when the view is saved, since pages are redrawn often
    title: str
    beside: bool
    captions: list[str] = field(default_factory=list)


class Recording:
    """One drawing of a page. The shared widgets call the method of their kind, and `screen` gives the result."""

    def __init__(self) -> None:
        self.tab = ""
        self.row: Hashable = None  # the row of columns that is being drawn in, if any
        self._last_row: Hashable = None
        self._dataset = self._notice = self._title = self._aside = ""
        self._choices: dict[str, str] = {}
        self._drawn: list[_Drawn] = []
        self._warnings: list[str] = []
        self._notes: list[str] = []

    def of_dataset(self, name: str, notice: str) -> None:
        self._dataset, self._notice = name, notice

    def open_tab(self, title: str) -> None:
        """The tab names the view, so the page's own heading is not needed."""
        self.tab, self._title, self._aside = title, "", ""

    def choice(self, label: str, chosen: str) -> None:
        self._choices[label] = chosen.partition("\n")[0]  # a menu shows one line; `searchable` adds others

    def heading(self, title: str, aside: str = "") -> None:
        """The title of what is drawn next."""
        if self._aside:  # a heading with an aside says something by itself
            self.caption("")
        self._title, self._aside = title, aside

    def caption(self, text: str) -> None:
        """The caption of what was drawn last. Under a heading, or first on the page, it is a paragraph."""
        if self._drawn and not self._title:
            self._drawn[-1].captions.append(text)
        else:
            self.paragraph([Part(text)], "quiet")

    def paragraph(self, parts: Sequence[Part], tone: Literal["plain", "quiet", "code"] = "plain") -> None:
        def fields() -> dict[str, Any]:
            kept = [Part(without_folders(part.text), part.role) for part in parts]
            return {"kind": "text", "parts": kept, "tone": tone}

        self._add(fields)

    def warning(self, text: str) -> None:
        """Something that a reader of any part of the page must know."""
        self._warnings.append(text)

    def chart(self, figure: go.Figure) -> None:
        self._add(lambda: {"kind": "chart", "figure": json.loads(figure.to_json())})

    def graph(self, diagram: Diagram, beside: bool = False) -> None:
        self._add(lambda: {"kind": "graph", "graph": diagram}, beside)

    def table(self, table: Table, scrolls: bool = False, beside: bool = False) -> None:
        """An entry may also be a sentence's parts."""
        most = _SCROLLING_ROWS if scrolls else MOST_ROWS
        self._add(lambda: _printed(table, most), beside)
        self.caption(f"The first {most} of {len(table.rows):,} rows." * (len(table.rows) > most))
        self.caption(table.legend)

    def remarks(self, tables: Sequence[Table], said: Collection[str] = ()) -> None:
        """The tables' warnings, notes, definitions and departures, less what the page has already `said`."""
        for table in tables:
            self._warnings += [text for text in table.warnings if text not in said]
            elsewhere = {*said, *table.warnings, table.legend, self._notice}
            self._notes += [text for text in table.remarks() if text not in elsewhere]

    def _add(self, fields: Callable[[], dict[str, Any]], beside: bool = False) -> None:
        title = " · ".join(filter(None, (self._title, self._aside)))
        self._drawn.append(
            _Drawn(fields, title, beside or (self.row is not None and self.row == self._last_row))
        )
        self._title, self._aside, self._last_row = "", "", self.row

    def screen(self) -> Screen:
        """All that was drawn, as data that names no folder."""
        if self._aside:
            self.caption("")
        exhibits = [
            one.fields()
            | {"title": one.title, "caption": " ".join(_once(one.captions)), "beside": one.beside}
            for one in self._drawn[:MOST_EXHIBITS]
        ]
        left_out = f"Only the first {MOST_EXHIBITS} parts of the page were kept." * (
            len(self._drawn) > MOST_EXHIBITS
        )
        choices = (f"{label}: {chosen}" for label, chosen in self._choices.items())
        fields = {
            "about": " · ".join(filter(None, (self._dataset, *choices))),
            "notice": self._notice,
            "warnings": _once([*self._warnings, left_out]),
            "exhibits": exhibits,
            "notes": _once(self._notes),
        }
        return validated(Screen, fields, "This page can't be kept as a view. ")


def _once(texts: Sequence[str]) -> list[str]:
    return [without_folders(text) for text in dict.fromkeys(texts) if text]


def _printed(table: Table, most: int) -> dict[str, Any]:
    columns = [Heading(text=one.heading, is_label=not one.form, colour=one.colour) for one in table.columns]
    rows = [list(map(_cell, table.columns, row)) for row in table.rows[:most]]
    return {"kind": "table", "columns": columns, "rows": rows, "groups": table.groups}


def _cell(column: Column, value: Any) -> Cell:
    if isinstance(value, list | tuple):
        return Cell(parts=list(value))
    entry = value if isinstance(value, Entry) else Entry(value)
    share = entry.value / column.bar if column.bar and entry.value == entry.value else None
    return Cell(
        parts=[Part(entry.text(column.form))],
        spread=entry.spread(column.form),
        mark="underlined" if entry.mark == "lowest" else "bold" if entry.mark else "",
        sign=entry.sign,
        bar=None if share is None else min(max(share, 0), 1),
    )
