"""Several ids in one cell."""

import re
from collections.abc import Iterable

_ID = re.compile(r"(?:\\[\\|]|[^|])+")
_ESCAPE = re.compile(r"\\([\\|])")


def join_ids(ids: Iterable[str]) -> str:
    """Ids with `|` between them. A backslash escapes a bar or a backslash inside one."""
    return "|".join(id_.replace("\\", "\\\\").replace("|", "\\|") for id_ in ids)


def split_ids(text: str) -> tuple[str, ...]:
    """The ids that `join_ids` joined, without any spaces typed around the bars."""
    parts = [_ESCAPE.sub(r"\1", part) for part in _ID.findall(text)] if "\\" in text else text.split("|")
    return tuple(filter(None, map(str.strip, parts)))
