"""A saved screen cut into frames, each with no more than a room can read at 1280×720."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple, TypeVar

from kgx.errors import KgxError
from kgx.figures.markup import render
from kgx.figures.network import network_data
from kgx.talks.content import AnyExhibit, Cell, Chart, Paragraph, Picture, PrintedTable, Screen
from kgx.talks.tours import SavedView
from kgx.text.sentences import Part

T = TypeVar("T")

# What fits on the stage in the smallest type that a slide should have. The player uses larger type where it can.
_ACROSS, _LINES = 118, 11  # of a table: characters, and lines below its head
_UNWRAPPED, _PADDING = 26, 3  # characters; a longer entry wraps
_TEXT_LINES, _TEXT_ACROSS = 14, 105
_MOST_PIECES = 500
_LEAD = 220  # characters of text that may share a frame with a chart or table
_CAPTION, _CAPTION_ACROSS = 500, 135  # characters in all, and on a line


class Frame(NamedTuple):
    lead: list[Paragraph]
    exhibits: list[AnyExhibit]


def screen_frames(view: SavedView, screen: Screen, graphs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The frames as the player takes them. Their graphs are added to `graphs`, and named by position."""
    warning, exhibits = " ".join(screen.warnings), list(screen.exhibits)
    if len(warning) > _LEAD:  # too long to repeat in every frame
        exhibits[:0] = [Paragraph(title="Before you read on", parts=[Part("\n".join(screen.warnings))])]
        warning = "The warnings at the start of this view apply."
    frames, pieces = [], list(islice((piece for one in exhibits for piece in _pieces(one)), _MOST_PIECES + 1))
    if len(pieces) > _MOST_PIECES:
        raise KgxError(
            f"The view “{view.name}” would take over {_MOST_PIECES} screens. Delete it from the tour."
        )
    for lead, shown in _packed(pieces):
        first = len(graphs)
        graphs += [network_data(one.graph.diagram()) for one in shown if isinstance(one, Picture)]
        about = view.content.person if view.content else screen.about
        values = {"view": view, "about": about, "notes": screen.notes, "warning": warning}
        html = render("slide_screen.html", **values, lead=lead, shown=shown, unwrapped=_UNWRAPPED)
        charts = [one.figure for one in shown if isinstance(one, Chart)]
        frames.append(
            {"html": str(html), "graphs": list(range(first, len(graphs))), "charts": charts, "chosen": None}
        )
    return frames


def _packed(exhibits: Sequence[AnyExhibit]) -> list[Frame]:
    """Each exhibit in a frame of its own, or with those that fit beside it. A short text leads the next."""
    frames: list[Frame] = []
    for exhibit in exhibits:
        if frames and _fits(frames[-1].exhibits, exhibit):
            frames[-1].exhibits.append(exhibit)
        elif frames and (lead := _as_lead(frames[-1].exhibits)) and not isinstance(exhibit, Paragraph):
            frames[-1] = Frame(lead, [exhibit])
        else:
            frames.append(Frame([], [exhibit]))
    return frames or [Frame([], [])]


def _as_lead(exhibits: Sequence[AnyExhibit]) -> list[Paragraph]:
    texts = [one for one in exhibits if isinstance(one, Paragraph)]
    return texts if sum(len(one.title + one.text + one.caption) for one in texts) <= _LEAD else []


def _fits(shown: Sequence[AnyExhibit], exhibit: AnyExhibit) -> bool:
    together = [*shown, exhibit]
    if len(texts := [one for one in together if isinstance(one, Paragraph)]) == len(together):
        return (
            sum(_text_lines(one.text + one.caption) + bool(one.title) + 0.5 for one in texts) <= _TEXT_LINES
        )
    if len(tables := [one for one in together if isinstance(one, PrintedTable)]) == len(together):
        return exhibit.beside and len(tables) <= 3 and all(len(one.columns) <= 2 for one in tables)
    has_room = max(len(one.caption) for one in together) <= _CAPTION / 2 or not shown[0].caption
    return exhibit.beside and has_room and [one.kind for one in together] == ["chart", "chart"]


def _pieces(exhibit: AnyExhibit) -> Iterator[AnyExhibit]:
    """The exhibit, cut up if it is too large for one frame."""
    if len(exhibit.caption) > _CAPTION:
        yield from _pieces(exhibit.model_copy(update={"caption": ""}))
        yield from _pieces(Paragraph(parts=[Part(exhibit.caption)], tone="quiet"))
    elif isinstance(exhibit, PrintedTable):
        yield from _table_pieces(exhibit)
    elif isinstance(exhibit, Paragraph) and len(exhibit.parts) == 1:
        lines = exhibit.text.rstrip().split("\n")
        for page in _pages(lines, list(map(_text_lines, lines)), _TEXT_LINES - 1):
            yield exhibit.model_copy(update={"parts": [exhibit.parts[0]._replace(text="\n".join(page))]})
    else:
        yield exhibit


def _text_lines(text: str) -> int:
    return sum(len(line) // _TEXT_ACROSS + 1 for line in text.split("\n"))


def _table_pieces(table: PrintedTable) -> Iterator[PrintedTable]:
    """A wide table's first columns, which name its rows, are repeated in each piece."""
    widths = _widths(table)
    naming = next((n for n, head in enumerate(table.columns) if not head.is_label), 1)
    naming = min(max(naming, 1), table.groups + 1, len(widths))
    heights = [max(map(_height, row, widths)) for row in table.rows]
    row_pages = _pages(table.rows, heights, _LINES - len(table.caption) // _CAPTION_ACROSS * 0.7)
    for own in _pages(range(naming, len(widths)), widths[naming:], _ACROSS - sum(widths[:naming])):
        kept, first = [*range(naming), *own], 1
        for rows in row_pages:
            place = f"Rows {first} to {first + len(rows) - 1} of {len(table.rows)}" * (len(row_pages) > 1)
            first += len(rows)
            yield table.model_copy(
                update={
                    "title": " · ".join(filter(None, (table.title, place))),
                    "columns": [table.columns[n] for n in kept],
                    "rows": [[row[n] for n in kept] for row in rows],
                }
            )


def _widths(table: PrintedTable) -> list[int]:
    """Each column's width in characters. Those of long texts wrap, and share what the others leave."""
    whole = [
        _PADDING + max(0, *map(len, head.text.split()), *(_width(row[n]) for row in table.rows), 0)
        for n, head in enumerate(table.columns)
    ]
    short = [width for width in whole if width <= _UNWRAPPED + _PADDING]
    share = (_ACROSS - sum(short)) // max(len(whole) - len(short), 1)
    return [min(width, max(share, _UNWRAPPED + _PADDING)) for width in whole]


def _width(cell: Cell) -> int:
    """A deviation follows its number, and an interval stands below it. Both are in smaller type."""
    text, spread = len(cell.text + cell.sign) + 6 * (cell.bar is not None), round(0.85 * len(cell.spread))
    return text + spread + 1 if cell.spread.startswith("±") else max(text, spread)


def _height(cell: Cell, width: int) -> float:
    below = bool(cell.spread and cell.text) and not cell.spread.startswith("±")
    return 1 + 0.75 * (below + len(cell.text) // (width - _PADDING + 1))


def _pages(things: Sequence[T], sizes: Sequence[float], room: float) -> list[list[T]]:
    """The things in order, on about as few pages as hold them, and about equally many on each."""
    share = sum(sizes) / max(math.ceil(sum(sizes) / max(room, 1)), 1)
    starts, used = [0], 0.0
    for place, size in enumerate(sizes):
        if used and (used >= share or used + size > room):
            starts, used = [*starts, place], 0
        used += size
    return [list(things[start:end]) for start, end in pairwise([*starts, len(things)])]
