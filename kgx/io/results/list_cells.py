"""A ranked list written in one cell, in the ways that Python, NumPy, Spark and JSON print one."""

import re
from typing import NamedTuple

from kgx.core.escaping import split_ids
from kgx.io.results.columns import LISTS

NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)", re.IGNORECASE)

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_BETWEEN_GROUPS = re.compile(r"([\s,;|\[\](){}]|Row|WrappedArray|List)*")
_INNERMOST = re.compile(rf"""[\[({{]((?:{_QUOTED}|[^\[\](){{}}"'])*+)[\])}}]""")
SCALAR = re.compile(r"\b(?:np|numpy)\.\w+\(([^()]*)\)|\btensor\(([^()\[\],]*)\)")
_ARRAY = re.compile(r"(?:tensor|array)\((\[.*\])[^\[\]]*\)", re.DOTALL)
_BARE_PAD = re.compile(r"""(?<!["'])\[PAD\]""")
_PAIR = re.compile(rf"({_QUOTED}|.+?)\s*[:=]\s*({_QUOTED}|[^:=]+)", re.DOTALL)
_CUTS = {mark: re.compile(rf"(?:\s*{_QUOTED}|[^{mark}])+") for mark in "|\t;,"}
_WORDS = re.compile(rf"(?:{_QUOTED}|\S)+")
_FIELDS = LISTS.widened(item="id")


class Entry(NamedTuple):
    item: str
    score: str = ""
    rank: str = ""


def is_bracketed(cell: str) -> bool:
    return cell.startswith(("[", "(", "{", "array(", "tensor(")) and cell.endswith(("]", ")", "}"))


def entries(cell: str) -> list[Entry]:
    """The items of `4 3`, `[4, 3]`, `4:0.9 3:0.6`, `{4: 0.9}`, `[(4, 0.9)]` or `[{"item": 4, "score": 0.9}]`.

    Raises ValueError, with the cause, for a structure that does not say which value is the item.
    """
    if "(" in cell:
        cell = SCALAR.sub(r"\1\2", cell)
        cell = array[1] if (array := _ARRAY.fullmatch(cell)) else cell
    cell = _BARE_PAD.sub('"[PAD]"', cell) if "[PAD]" in cell else cell
    groups = _INNERMOST.findall(cell)
    if not groups or not _BETWEEN_GROUPS.fullmatch(_INNERMOST.sub("", cell)):  # any brackets are in names
        return _flat(_parts(cell[1:-1] if cell.startswith("[") and cell.endswith("]") else cell))
    if len(groups) == 1:
        parts = _parts(groups[0])
        return [named] if (named := _named(parts)) else _flat(parts)
    return [_record(_parts(group)) for group in groups]


def _parts(text: str) -> list[str]:
    """The text cut at its first kind of separator, or else at spaces. Quoted values stay whole."""
    bare = re.sub(_QUOTED, "", text) if "'" in text or '"' in text else text
    mark = next((mark for mark in _CUTS if mark in bare), None)
    if bare is text:
        parts = split_ids(text) if mark == "|" else text.split(mark)
    else:
        parts = (_CUTS[mark] if mark else _WORDS).findall(text)
    return list(filter(None, map(str.strip, parts)))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _pairs(parts: list[str]) -> list[tuple[str, str]]:
    """The two sides of each `a: b` or `a=b`; none unless every part is one."""
    pairs = []
    for part in parts:
        if not (found := _PAIR.fullmatch(part.replace("|", ":"))):
            return []
        pairs.append((_unquoted(found[1]), _unquoted(found[2])))
    return pairs


def _flat(parts: list[str]) -> list[Entry]:
    pairs = _pairs(parts)
    # In `movie:4 movie:3`, the colon is part of the id.
    if len({item for item, _ in pairs}) >= min(len(parts), 2) and all(NUMBER.fullmatch(n) for _, n in pairs):
        return [Entry(*pair) for pair in pairs]
    return [Entry(_unquoted(part)) for part in parts]


def _named(parts: list[str]) -> Entry | None:
    """The entry, if these are named fields and one of them is the item."""
    fields = dict(_pairs(parts))
    found = _FIELDS.guess(list(fields))
    if "item" not in found or len(fields) < len(parts):
        return None
    return Entry(**{column: fields[name] for column, name in found.items() if column in Entry._fields})


def _record(parts: list[str]) -> Entry:
    if named := _named(parts):
        return named
    values = list(map(_unquoted, parts))
    if _pairs(parts) or not 0 < len(values) < 3 or not all(map(NUMBER.fullmatch, values[1:])):
        raise ValueError(
            f"({', '.join(parts)[:60]}) is not an item and its score, nor has it a field named item"
        )
    return Entry(*values)
