"""The one table model. Pages, reports, CSV downloads and LaTeX all draw from it, so they can't differ."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from markupsafe import Markup

from kgx.figures.markup import render
from kgx.io.tables.writing import csv_bytes
from kgx.metrics.statistics import ALPHA, CONFIDENCE
from kgx.storage import locations

if TYPE_CHECKING:
    import pandas as pd

DEPARTURES = "Departures from the papers"
P_VALUE = "p"  # a format: three decimals, or "< 0.001" where they would all be 0
_NOTES = "Notes on the table"


@dataclass(frozen=True)
class Column:
    heading: str
    form: str = ""  # Python's format for its numbers, such as ".3f" or ","; empty for a column of text
    definition: str = ""
    colour: str = ""
    bar: float = 0  # the value that fills a bar beside each number, if it has bars
    is_quiet: bool = False


@dataclass(frozen=True)
class Entry:
    """A value with more to it than a number or a text. A row may also hold those as they are."""

    value: Any = math.nan  # NaN is undefined, and None is left blank
    std: float = math.nan
    low: float = math.nan
    high: float = math.nan
    state: Literal["done", "unfinished", "failed"] = "done"
    mark: Literal["", "highest", "lowest", "significant"] = ""  # the lowest is underlined, the others bold
    sign: str = ""  # a footnote's sign, which the legend explains
    hint: str = ""
    link: str = ""

    def text(self, form: str) -> str:
        if self.state != "done":
            return "…" if self.state == "unfinished" else "failed"
        if self.value is None or isinstance(self.value, str):
            return self.value or ""
        if self.value != self.value:
            return "n/a"
        if form == P_VALUE:
            return "< 0.001" if self.value < 0.001 else f"{self.value:.3f}"
        return format(self.value, form)

    def spread(self, form: str) -> str:
        """The deviation or the interval, if it has one."""
        if not math.isnan(self.low):
            return f"{self.low:{form}} to {self.high:{form}}"
        return "" if math.isnan(self.std) else f"± {self.std:.2f}"


@dataclass(frozen=True)
class Table:
    name: str  # the stem of its files
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    groups: int = 0  # so many first columns are left blank where they repeat the row above
    legend: str = ""
    warnings: Sequence[str] = ()  # what would make its numbers misleading to a reader who missed it
    notes: Sequence[str] = ()
    definitions: Sequence[tuple[str, str]] = ()  # of terms other than its headings
    departures: Sequence[str] = ()  # each as "those that it affects: how they differ"

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame, *columns: Column, **more: Any) -> Table:
        """The frame as a table. Without `columns`, its own names are the headings."""
        forms = {"i": ",", "f": ".4f"}
        own = [Column(str(key), forms.get(dtype.kind, "")) for key, dtype in frame.dtypes.items()]
        return cls(name, columns or own, frame.to_numpy(object).tolist(), **more)

    def entries(self) -> list[list[Entry]]:
        return [[one if isinstance(one, Entry) else Entry(one) for one in row] for row in self.rows]

    def grouped(self) -> Iterator[tuple[int, list[Entry]]]:
        """Each row, after the number of its first entries that repeat the row above."""
        above: list[object] = []
        for row in self.entries():
            labels = [
                entry.value for entry in row[: self.groups]
            ]  # whole entries hold NaN, and so are unequal
            yield sum(labels[: n + 1] == above[: n + 1] for n in range(self.groups)), row
            above = labels

    def terms(self) -> dict[str, str]:
        """The definitions of its headings and other terms."""
        headings = {column.heading: column.definition for column in self.columns if column.definition}
        return headings | dict(self.definitions)

    def remarks(self) -> list[str]:
        """All that goes with the numbers, as lines of plain text."""
        terms = [f"{term}: {definition}" for term, definition in self.terms().items()]
        lines = [*self.warnings, self.legend, *self.notes, *terms, *departure_lines(self.departures)]
        return list(filter(None, lines))

    def texts(self) -> pd.DataFrame:
        """The entries as they are printed, for a terminal."""
        import pandas as pd

        rows = [
            [
                f"{entry.text(column.form)}{entry.sign} {entry.spread(column.form)}".strip()
                for column, entry in zip(self.columns, row, strict=True)
            ]
            for row in self.entries()
        ]
        return pd.DataFrame(rows, columns=[column.heading for column in self.columns])

    def csv(self) -> bytes:
        """Numbers in full, a column for each deviation, bound or mark, and the remarks in one last cell."""
        import pandas as pd

        rows, parts = self.entries(), []
        for place, column in enumerate(self.columns):
            entries = [row[place] for row in rows]
            values = [one.value if one.state == "done" else one.state for one in entries]
            extras: dict[str, list[Any]] = {
                "SD": [one.std for one in entries],
                "low": [one.low for one in entries],
                "high": [one.high for one in entries],
                "mark": [f"{one.mark} {one.sign}".strip() or math.nan for one in entries],
            }
            found = [
                pd.Series(extra, name=f"{column.heading}, {part}")
                for part, extra in extras.items()
                if any(value == value for value in extra)
            ]
            if not found or any(value is not None for value in values):
                parts.append(pd.Series(values, name=column.heading, dtype=object))
            parts += found
        if remarks := self.remarks():
            parts.append(pd.Series([" ".join(remarks)], name=_NOTES))
        return csv_bytes(pd.concat(parts, axis=1))

    def latex(self) -> str:
        from kgx.figures.latex import latex

        return latex(self)

    def html(self) -> Markup:
        """The table and its legend. `notes_html` has the rest."""
        return render("table.html", table=self)

    def _repr_html_(self) -> str:
        return f"<style>{styles()}</style>{self.html()}{notes_html([self])}"


def notes_html(tables: Sequence[Table], said: Collection[str] = (), unfolded: bool = False) -> Markup:
    """These tables' warnings, notes, definitions and departures, each once, less what is already `said`."""

    def new(texts: Iterable[str]) -> list[str]:
        return [text for text in dict.fromkeys(texts) if text and text not in said]

    terms = {term: text for table in tables for term, text in table.terms().items() if text not in said}
    departures = new(text for table in tables for text in table.departures)
    return render(
        "table_notes.html",
        warnings=new(text for table in tables for text in table.warnings),
        notes=new(text for table in tables for text in table.notes),
        terms=terms,
        heading=DEPARTURES,
        departures=[departure.split(": ", 1) for departure in departures],
        unfolded=unfolded,
    )


def departure_lines(departures: Sequence[str]) -> list[str]:
    """The departures under their heading, as plain text."""
    return [f"{DEPARTURES}:", *(f"- {departure}" for departure in departures)] if departures else []


def styles() -> Markup:
    """The CSS that tables need outside the app."""
    return Markup((locations.ASSETS / "table.css").read_text("utf-8"))


def significance_columns(form: str) -> list[Column]:
    """The columns that a test of a difference has, in experiments and in user studies."""
    return [
        Column("Difference", form),
        Column(f"{CONFIDENCE:.0%} interval", form),
        Column("Effect", "z.2f"),
        Column("p", P_VALUE),
        Column("Holm's p", P_VALUE),
    ]


def significance_entries(test: Any, effect_sign: str = "") -> list[Entry]:
    """The entries under `significance_columns`, from a row of a frame of tests."""
    return [
        Entry(test.difference),
        Entry() if math.isnan(test.low) else Entry(None, low=test.low, high=test.high),
        Entry(test.effect, sign=effect_sign),
        Entry(test.p),
        Entry(test.p_holm, mark="significant" if test.p_holm < ALPHA else ""),
    ]
