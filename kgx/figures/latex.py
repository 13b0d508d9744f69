"""A table as LaTeX that needs only the booktabs package, and fits the text of the `article` class."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kgx.figures.table import Column, Entry, Table

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "−": "$-$", "α": r"$\alpha$"}
    | {"…": r"\dots{}", "–": "--", "†": r"\dag{}"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)
# What pdfLaTeX sets without further packages: these, and a Latin letter with one of the accents after them.
_PLAIN = re.compile("[ -~ßæÆœŒøØłŁ¡¿£§°·×—‘’“”]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_LAST_ACCENTED = "ž"
_ENGINE = (
    "Compile with XeLaTeX or LuaLaTeX: pdfLaTeX can't set {}. "
    r"Load fontspec, and name a font that has them with \setmainfont."
)
_SMALL = r"\footnotesize\setlength{\tabcolsep}{3pt}"
_BELOW = "\n\\par\\medskip\n"
_STACK = r"\def\kgxstack#1#2{\begin{tabular}[#1]{@{}r@{}}#2\end{tabular}}"

# In points. Characters' widths are those of Computer Modern at 8 points, rounded up.
_TEXT_WIDTH, _GAP, _WIDEST_WORD = 345, 6, 90
_WIDTHS = (
    dict.fromkeys(" .,:;'!ijlf", 2.8)
    | dict.fromkeys("()[]trsI-", 3.4)
    | dict.fromkeys("0123456789acegoz/*†–", 4.3)
    | dict.fromkeys("bdhknpquvxyJS", 4.8)
    | dict.fromkeys("MWm@%…—", 8.8)
)
_LINES, _MOST_LINES = 36, 40  # after which a tabular ends: between two groups, and within one

_Row = tuple[int, list["Entry"]]  # as `Table.grouped` gives it


def latex(table: Table) -> str:
    """Warnings are printed below the table. Its other remarks are comments, to write a caption from."""
    rows = list(table.grouped())
    widths = [
        max(map(_width, [column.heading, *(_one_line(row[place], column) for _, row in rows)]))
        for place, column in enumerate(table.columns)
    ]
    if 1.25 * sum(widths) + 2 * _GAP * len(widths) <= _TEXT_WIDTH:  # at the document's own size
        body = _wide(table, rows)
    elif sum(widths) + _GAP * len(widths) <= _TEXT_WIDTH:
        body = f"{{{_SMALL}%\n{_wide(table, rows)}}}"
    else:
        parts = _BELOW.join(_narrow(table, rows, room) for room in _rooms(table, rows))
        body = f"{{{_SMALL}{_STACK}%\n{parts}}}"
    if table.warnings:
        body += f"\n\\par\\smallskip\\noindent{{\\footnotesize {_escape(' '.join(table.warnings))}\\par}}"
    remarks = table.remarks()
    if foreign := [character for character in dict.fromkeys(body) if not _is_plain(character)]:
        remarks.insert(0, _ENGINE.format(" ".join(foreign[:8])))
    return "".join(f"% {line}\n" for remark in remarks for line in remark.splitlines()) + body + "\n"


def _wide(table: Table, rows: Sequence[_Row]) -> str:
    """One line for each row."""

    def line(repeated: int, row: list[Entry]) -> tuple[str, int]:
        cells = [" ".join(_parts(*pair)) for pair in zip(row, table.columns, strict=True)]
        return _line([""] * repeated + cells[repeated:]), 1

    return _tabulars(table.columns, [_escape(column.heading) for column in table.columns], rows, line)


def _narrow(table: Table, rows: Sequence[_Row], room: Mapping[int, float]) -> str:
    """The columns in `room`: texts wrap, spreads go under their values, and a group's name has its own line."""
    columns = table.columns

    def line(repeated: int, row: list[Entry]) -> tuple[str, int]:
        cells = [("", 1) if at < repeated else _wrapped(row[at], columns[at], room[at]) for at in room]
        text, height = _line(cell for cell, _ in cells), max(height for _, height in cells)
        if not table.groups or repeated:
            return text, height
        name = _escape(f"{columns[0].heading}: {row[0].text('')}")
        group = rf"\addlinespace[2pt]\multicolumn{{{len(room)}}}{{l}}{{\textit{{{name}}}}} \\"
        return f"{group}\n{text}", height + 1

    header = [_heading(columns[place], width) for place, width in room.items()]
    return _tabulars([columns[place] for place in room], header, rows, line)


def _rooms(table: Table, rows: Sequence[_Row]) -> Iterator[dict[int, float]]:
    """For each narrow table, its columns' widths by place.

    There is more than one if the columns can't all fit. Each then repeats the rows' labels.
    """
    labels, least, most = list(range(min(table.groups, 1), table.groups + 1)), [], []
    for place, column in enumerate(table.columns):
        texts = [text for _, row in rows for text in _texts(row[place], column)]
        pieces = texts if column.form else " ".join(texts).split()
        least.append(min(max(map(_width, ["", *re.split(" |(?=@)", column.heading), *pieces])), _WIDEST_WORD))
        most.append(max(map(_width, [column.heading, *texts])))
    parts = [list(labels)]
    for place in range(labels[-1] + 1, len(table.columns)):
        if sum(least[one] + _GAP for one in [*parts[-1], place]) > _TEXT_WIDTH:
            parts.append(list(labels))
        parts[-1].append(place)
    for part in parts:
        spare = _TEXT_WIDTH - sum(least[place] + _GAP for place in part)
        share = min(1, spare / (sum(most[place] - least[place] for place in part) or 1))
        yield {place: least[place] + share * (most[place] - least[place]) for place in part}


def _tabulars(
    columns: Sequence[Column],
    header: Sequence[str],
    rows: Sequence[_Row],
    line: Callable[[int, list[Entry]], tuple[str, int]],
) -> str:
    """As many tabulars as the rows need, since LaTeX can't break one. `line` gives a row and its height."""
    pages: list[list[str]] = [[]]
    filled = 0
    for repeated, row in rows:
        if filled > (_MOST_LINES if repeated else _LINES):
            pages.append([])
            filled = 0
        text, height = line(repeated if filled else 0, row)
        pages[-1].append(text)
        filled += height
    alignment = "".join("r" if column.form else "l" for column in columns)
    top = [rf"\noindent\begin{{tabular}}{{{alignment}}}", r"\toprule", _line(header), r"\midrule"]
    return _BELOW.join("\n".join([*top, *lines, r"\bottomrule", r"\end{tabular}"]) for lines in pages)


def _line(cells: Iterable[str]) -> str:
    line = " & ".join(cells)
    # The braces keep a row that starts with [ or * from being read as part of the line break above it.
    return "{}" * line.lstrip().startswith(("[", "*")) + line + r" \\"


def _heading(column: Column, room: float) -> str:
    if _width(column.heading) <= room:
        return _escape(column.heading)
    side = r"\raggedleft" if column.form else r"\raggedright"
    text = _escape(column.heading).replace("@", r"\hspace{0pt}@")  # Recall@20 may break there
    return rf"\parbox[b]{{{room:.1f}pt}}{{{side} {text}\strut}}"


def _wrapped(entry: Entry, column: Column, room: float) -> tuple[str, int]:
    """The entry within this width, and about how many lines it takes."""
    (value, *spread), text = _parts(entry, column), entry.text(column.form)
    if spread:
        return rf"\kgxstack{{t}}{{{value}\\{spread[0]}}}", 2
    if column.form or _width(text) <= room:
        return value, 1
    # A word that is too wide, such as a URL, may break anywhere.
    words = (r"\hspace{0pt}".join(map(_escape, w)) if _width(w) > room else _escape(w) for w in text.split())
    return rf"\parbox[t]{{{room:.1f}pt}}{{\raggedright {' '.join(words)}\strut}}", math.ceil(
        _width(text) / room
    )


def _parts(entry: Entry, column: Column) -> list[str]:
    """The marked value, and then any spread."""
    text, spread = (
        _escape(part.replace("-", "−") if column.form else part)
        for part in (entry.text(column.form), entry.spread(column.form))
    )
    if entry.mark:
        text = rf"\underline{{{text}}}" if entry.mark == "lowest" else rf"\textbf{{{text}}}"
    text += {"": "", "*": "$^*$", "†": r"$^\dagger$"}[entry.sign]
    return list(filter(None, [text, spread])) or [""]


def _texts(entry: Entry, column: Column) -> list[str]:
    """The value and the spread as plain text, to measure. The "0" stands for the width that bold adds."""
    return [entry.text(column.form) + entry.sign + "0" * bool(entry.mark), entry.spread(column.form)]


def _one_line(entry: Entry, column: Column) -> str:
    return " ".join(_texts(entry, column)).strip()


def _width(text: str) -> float:
    return sum(_WIDTHS.get(character, 6.7) for character in text)


def _escape(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_ESCAPES)


def _is_plain(character: str) -> bool:
    letters = unicodedata.normalize("NFD", character)
    is_known = len(letters) == 1 or character <= _LAST_ACCENTED
    return character == "\n" or (is_known and bool(_PLAIN.fullmatch(letters)))
