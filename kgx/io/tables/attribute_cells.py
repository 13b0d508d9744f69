"""The values in a cell about an item: one, none, or a list in one of the ways that people write them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from kgx.core.escaping import split_ids
from kgx.io.tables.columns import words
from kgx.io.tables.typed_files import literal

_EMPTY = re.compile(
    r"(?i)\[ *\]|\{ *\}|\( *\)|[-–—?]+|#?n/a|<na>|\\N|none|unknown|\(no genres listed\)|na|nan|null"
)
_NAMES_TOO = {"NA", "nan", "null"}  # missing in most tables, but Namibia among countries' codes
_NAME_KEYS = ("name", "label", "title", "value")
_TAGS = (
    r"genres?|tags?|categor(y|ies)|keywords?|subjects?|topics?|themes?|styles?|languages?|platforms?|listed"
)
_PEOPLE = (
    r"(author|director|actor|writer|artist|composer|producer|creator|editor|star|narrator)s?|cast|starring"
)
# Not the comma in 1,000, before Jr. or Inc., or inside brackets.
_COMMA = re.compile(
    r",(?![0-9]{3}\b)(?! *(?:Jr|Sr|II|III|Inc|Ltd|LLC|Co|Ph\.?D|M\.D|D\.C|The$)\b)(?![^(]*\))"
)
_SEMICOLON = re.compile(r"(?<!&amp)(?<!&quot);")


def _flattened(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        named = [value[key] for key in _NAME_KEYS if key in value]
        yield from _flattened(named[:1] or list(value.values()))
    elif isinstance(value, list | tuple | set):
        for part in value:
            yield from _flattened(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value).encode(errors="replace").decode().strip()


def listed(cell: str) -> tuple[str, ...] | None:
    """The values of a JSON or Python list, however nested, with each record as its name. None if it is no list."""
    if cell[:1] + cell[-1:] not in ("[]", "{}", "()"):
        return None
    try:
        # NumPy prints its arrays without commas.
        value = literal(re.sub(r"'\s+'", "', '", cell) if "," not in cell else cell)
        return (
            tuple(filter(None, _flattened(value))) if isinstance(value, list | tuple | set | dict) else None
        )
    except (ValueError, RecursionError):
        return _parts(cell[1:-1].split(",")) if "," in cell and cell[0] != "(" else None


def _parts(pieces: Sequence[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, pieces)))


def empty_markers(cells: Collection[str]) -> set[str]:
    """Those of a column's distinct cells that only say that there is no value."""
    markers = set(filter(_EMPTY.fullmatch, cells))
    # A table spells a missing value in one way.
    are_names = len(markers & _NAMES_TOO) > 1 or any(re.fullmatch("(?!NA)[A-Z]{2}", cell) for cell in cells)
    return markers - _NAMES_TOO if are_names else markers


def splitter(header: str, cells: Collection[str]) -> Callable[[str], tuple[str, ...]]:
    """A function from a cell to its values, with one separator chosen from the column's distinct `cells`."""
    lists = {cell: found for cell in cells if (found := listed(cell)) is not None}
    split: Callable[[str], tuple[str, ...]] = split_ids
    if not any(lists.values()) and not any("|" in cell for cell in cells):
        if any(map(_SEMICOLON.search, cells)):
            split = lambda cell: _parts(_SEMICOLON.split(cell))  # noqa: E731
        else:
            split = _by_commas(words(header), cells)
    return lambda cell: lists[cell] if cell in lists else split(cell)


def _by_commas(header: list[str], cells: Collection[str]) -> Callable[[str], tuple[str, ...]]:
    """A splitter that cuts `Heist, Noir` and `Ada Stone, Ben Marsh`, but not `Austen, Jane` or `Little, Brown`."""
    parts = {cell: _parts(_COMMA.split(cell)) for cell in cells}
    several = [values for values in parts.values() if len(values) > 1]
    if any(re.fullmatch(_PEOPLE, word) for word in header):
        parts = {
            cell: names
            for cell, names in parts.items()
            if 2 * sum(" " in name for name in names) > len(names)
        }
    elif not any(re.fullmatch(_TAGS, word) for word in header):
        # In a list, what follows a comma in one cell comes first in another.
        first = {values[0] for values in parts.values() if values}
        if 3 * sum(not first.isdisjoint(values[1:]) for values in several) < len(several):
            parts = {}
    return lambda cell: parts.get(cell) or split_ids(cell)
