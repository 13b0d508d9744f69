"""Escaping in a table's cells: several ids in one, and text that a spreadsheet would run."""

import re
from collections.abc import Iterable

_ID = re.compile(r"(?:\\[\\|]|[^|])+")
_ESCAPE = re.compile(r"\\([\\|])")

# What a spreadsheet would run as a formula. Leading apostrophes count too, so that the guard can be undone.
_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?$)'*[=+\-@\t\r]")
GUARD = r"^'('*[=+\-@\t\r])"  # the apostrophe put before one, and what follows it


def join_ids(ids: Iterable[str]) -> str:
    """Ids with `|` between them. A backslash escapes a bar or a backslash inside one."""
    return "|".join(id_.replace("\\", "\\\\").replace("|", "\\|") for id_ in ids)


def split_ids(text: str) -> tuple[str, ...]:
    """The ids that `join_ids` joined, without any spaces typed around the bars."""
    parts = [_ESCAPE.sub(r"\1", part) for part in _ID.findall(text)] if "\\" in text else text.split("|")
    return tuple(filter(None, map(str.strip, parts)))


def spreadsheet_text(value: object) -> object:
    """The value as a spreadsheet cell that stays text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(text: str) -> str:
    """The text that `spreadsheet_text` was given."""
    return re.sub(GUARD, r"\1", text) if text.startswith("'") else text
