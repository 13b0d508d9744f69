"""A small graph in columns, and where its nodes go. The page's canvas and the SVG export both draw this."""

import textwrap
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from statistics import fmean
from typing import Literal, NamedTuple

Role = Literal["history", "recommended", "attribute", "class", "item", "user"]

FONT_SIZE, LINE_HEIGHT, CAPTION_HEIGHT = 14, 16, 15
MARK = 11  # half the width of a recommended item's mark
_ROW_GAP, _COLUMN_GAP, _HEADING_HEIGHT, _MARGIN = 10, 26, 34, 10
_SWEEPS = 4


class Style(NamedTuple):
    """How the nodes of one role look."""

    shape: Literal["dot", "square", "box"]  # vis-network's names; a box holds its label
    colour: str  # a name in the palette
    size: int = 0  # half the width of a dot or a square
    rounding: int = 0
    opacity: float = 1  # of the fill
    dashes: tuple[int, ...] = ()  # of the border


STYLES: dict[Role, Style] = {
    "history": Style("dot", "history", size=7),
    "recommended": Style("square", "recommended", size=MARK, rounding=4),
    "attribute": Style("box", "attribute", rounding=13),
    "class": Style("box", "attribute", rounding=13, opacity=0.16, dashes=(5, 3)),
    "item": Style("box", "neutral", rounding=3, opacity=0.16),
    "user": Style("box", "neutral", rounding=8, opacity=0.16),
}


@dataclass(eq=False)
class Box:
    """A node. A history node belongs in the first column, and a recommended one in the last."""

    id: str
    role: Role
    label: str
    column: int
    tooltip: str = ""
    caption: str = ""  # small text above the shape
    mark: str = ""  # the rank inside a recommended item's mark
    picks: list[str] = field(default_factory=list)  # the choices that light it; a click makes the first
    # Set by `arrange`; x and y are the centre of the mark or shape.
    lines: list[str] = field(default_factory=list)
    notes: list[tuple[str, list[str]]] = field(default_factory=list)  # its links' labels, and their picks
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0


@dataclass(eq=False)
class Link:
    """An edge. `source` and `target` only say where it is drawn, and `fact` says which way it runs."""

    source: str
    target: str
    label: str = ""  # worded for the box that it is written over
    tooltip: str = ""
    labelled: bool = False  # whether to draw the label, which a caption may already give
    weight: float = 1  # the line's thickness, relative to the usual
    dashed: bool = False
    picks: list[str] = field(default_factory=list)
    fact: tuple[str, str, str] | None = None  # the head's box, the relation and the tail's box, if known
    # Set by `arrange`: the gap that it takes through each column between its ends, as (x, y, half the width).
    lanes: list[tuple[float, float, float]] = field(default_factory=list)


@dataclass(eq=False)
class Diagram:
    boxes: list[Box]
    links: list[Link]
    headings: tuple[str, ...] = ()  # over the left, the middle and the right
    width: float = 0
    height: float = 0


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """A generous estimate for a sans-serif font. Drawing squeezes any line that turns out wider."""
    return size * sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " iljtfrI.,:;'!|()-":
        return 0.32
    if character in "mwMW" or unicodedata.east_asian_width(character) in "WF":
        return 0.9 if character.isascii() else 1.0
    return 0.66 if character.isupper() else 0.55


def arrange(boxes: list[Box], links: list[Link], headings: tuple[str, ...] = ()) -> Diagram:
    """Wrap the labels and place the boxes: none overlap, few links cross, the last column keeps its order."""
    columns = [[box for box in boxes if box.column == number] for number in sorted({b.column for b in boxes})]
    by_id = {box.id: box for box in boxes}
    for link in links:
        if link.labelled:
            source = by_id[link.source]
            (source if source.role == "history" else by_id[link.target]).notes.append(
                (link.label, link.picks)
            )
    for box in boxes:
        _measure(box, narrow=len(columns) > 3)
    routes = _routes(columns, links, by_id)
    top = _HEADING_HEIGHT if headings else _MARGIN
    height = max((sum(map(_pitch, column)) for column in columns), default=0)
    _untangle(columns, list(dict.fromkeys(pair for route in routes for pair in pairwise(route))), height)
    for box in (box for column in columns for box in column):
        box.y = round(box.y + top + (CAPTION_HEIGHT / 2 if box.caption or box.notes else 0), 1)
    left_heading = text_width(headings[0].upper(), 11) if headings else 0
    width = _place_columns(columns, left_heading)
    halves = {column[0].column: round(max(box.width for box in column) / 2, 1) for column in columns}
    for link, route in zip(links, routes, strict=True):
        link.lanes = [(lane.x, lane.y, halves[lane.column]) for lane in route[1:-1]]
    return Diagram(boxes, links, headings, width, top + height + _MARGIN)


def widen(diagram: Diagram, width: float) -> None:
    """Spread the columns over this width, so that pictures which are shown equally wide have one scale."""
    xs = sorted({box.x for box in diagram.boxes}, reverse=True)
    step = (width - diagram.width) / max(len(xs) - 1, 1)
    moved = {x: round(x + width - diagram.width - step * place, 1) for place, x in enumerate(xs)}
    for box in diagram.boxes:
        box.x = moved[box.x]
    for link in diagram.links:
        link.lanes = [(moved[x], y, half) for x, y, half in link.lanes]
    diagram.width = width


def _routes(columns: list[list[Box]], links: list[Link], by_id: dict[str, Box]) -> list[list[Box]]:
    """Each link's boxes. One that skips a column gets an empty box there, or it would run behind a stranger."""
    lanes: dict[tuple[int, Box], Box] = {}  # links to the same box share theirs
    routes = []
    for link in links:
        source, target = by_id[link.source], by_id[link.target]
        skipped = [column for column in columns if source.column < column[0].column < target.column]
        for column in skipped:
            if (key := (column[0].column, target)) not in lanes:
                lanes[key] = Box("", "item", "", column[0].column)
                column.append(lanes[key])
        route = [source, *(lanes[column[0].column, target] for column in skipped), target]
        routes.append(sorted(route, key=lambda box: box.column))
    return routes


def _measure(box: Box, narrow: bool) -> None:
    outside = STYLES[box.role].shape != "box"
    room = {"history": 170, "recommended": 130}.get(box.role, 130) * (0.72 if narrow else 1)
    characters = max(int(room * len(box.label) / max(text_width(box.label), 1)), 4)
    characters = max(characters, min(max(map(len, box.label.split()), default=0), 24) * box.label.isascii())
    lines = 2 if box.role == "history" else 4
    box.lines = textwrap.wrap(box.label, characters, max_lines=lines, placeholder="…") or [box.label]
    box.caption = textwrap.shorten(box.caption, 20 if narrow else 30, placeholder="…")
    widest = max(map(text_width, box.lines)) * (1.05 if box.role == "recommended" else 1)
    box.width = round(widest + (0 if outside else 22), 1)
    box.height = max(len(box.lines) * LINE_HEIGHT + (0 if outside else 10), 2 * MARK if box.mark else 0)


def _pitch(box: Box) -> float:
    return box.height + _ROW_GAP + (CAPTION_HEIGHT if box.caption or box.notes else 0)


def extent(box: Box) -> tuple[float, float]:
    """How far the box reaches to the left and to the right of its x."""
    if box.role == "history":
        return box.width + MARK + 2, MARK / 2
    if box.role == "recommended":
        return MARK, box.width + MARK + 7
    half = max(box.width, text_width(box.caption, 11)) / 2
    return half, half


def _place_columns(columns: list[list[Box]], left_heading: float) -> float:
    edge: float = _MARGIN
    gap = _COLUMN_GAP * (2.2 if len(columns) <= 3 else 1)
    for column in columns:
        left, right = (max(side) for side in zip(*map(extent, column), strict=True))
        left = max(left, left_heading) if column is columns[0] else left
        for box in column:
            box.x = round(edge + left, 1)
        edge += left + right + gap
    return round(edge - gap + _MARGIN, 1)


def _untangle(columns: list[list[Box]], pairs: list[tuple[Box, Box]], height: float) -> None:
    """Move each box towards the mean of its neighbours, column by column, and keep the best sweep."""
    neighbours: dict[Box, list[Box]] = defaultdict(list)
    for left, right in pairs:
        neighbours[left].append(right)
        if right.id:  # a lane follows only what it leads to, so that its link bends once
            neighbours[right].append(left)
    for column in columns:
        _spread(column, height)
    attempts = []
    for _ in range(_SWEEPS):
        for column in [*columns[-2::-1], *columns[1:-1]]:
            wanted = {box: fmean(other.y for other in neighbours[box] or [box]) for box in column}
            column.sort(key=wanted.__getitem__)
            if column is columns[0]:
                _spread(column, height)
            else:
                _pack(column, wanted, height)
        attempts.append((_crossings(pairs), {box: box.y for column in columns for box in column}))
    for box, y in min(attempts, key=lambda attempt: attempt[0])[1].items():
        box.y = y


def _spread(column: list[Box], height: float) -> None:
    spare, y = (height - sum(map(_pitch, column))) / len(column), 0.0
    for box in column:
        box.y = y + (_pitch(box) + spare) / 2
        y += _pitch(box) + spare


def _pack(column: list[Box], wanted: dict[Box, float], height: float) -> None:
    """As near to the wanted heights as fits: the mean of pushing overlaps down and pushing them up."""
    spare = height - sum(map(_pitch, column))
    tight, y = [], 0.0
    for box in column:
        tight.append(y + _pitch(box) / 2)
        y += _pitch(box)
    shifts = [min(max(wanted[box] - at, 0), spare) for box, at in zip(column, tight, strict=True)]
    for place, box in enumerate(column):
        box.y = tight[place] + (max(shifts[: place + 1]) + min(shifts[place:])) / 2


def _crossings(pairs: list[tuple[Box, Box]]) -> int:
    return sum(
        (a.column, b.column) == (c.column, d.column) and (a.y - c.y) * (b.y - d.y) < 0
        for (a, b), (c, d) in combinations(pairs, 2)
    )
