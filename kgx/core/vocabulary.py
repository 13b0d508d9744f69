"""String ids and their integer indices."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.escaping import unguarded

# Letters whose accent is part of the character, and marks that people type in several ways or leave out.
_LETTERS = dict(zip("øłđðħıŧ", "olddhit", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_MARKS = {"'": "'‘’‚‛ʼʻ`´′", '"': '"“”„«»', "-": "-‐‑‒–—―−"}
_AS_TYPED = str.maketrans(_LETTERS | {mark: key for key, marks in _MARKS.items() for mark in marks})
_PLAIN = _AS_TYPED | {ord(mark): " " * (key == "-") for key, marks in _MARKS.items() for mark in marks}
_OUT_OF_SIGHT = "\n" + " " * 300  # a menu shows one line, and its text field, which has no lines, is narrower
_ACCENTS = re.compile("[\u0300-\u036f]")


def search_key(text: str) -> str:
    """The text as a search compares it: without case, accents, apostrophes, quotation marks and dashes."""
    text = text.casefold().translate(_PLAIN)
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def searchable(label: str) -> str:
    """The label for a menu that the browser filters letter by letter. Its plain spellings follow it."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", label.casefold().translate(_AS_TYPED)))
    spellings = dict.fromkeys(
        unicodedata.normalize("NFC", bare).replace("'", mark) for mark in ("'", "’", "")
    )
    others = "\n".join(one for one in spellings if one != label.lower())
    return label + (others and _OUT_OF_SIGHT + others)


def natural_order(id_: str) -> tuple[bool, int, str, str]:
    """Numbers first and by value, then text. Ties everywhere break in this order, never by row order."""
    number = id_.lstrip("0") if id_.isdecimal() else ""
    return (not id_.isdecimal(), len(number), number, id_)


def in_natural_order(ids: set[str]) -> list[str]:
    """The ids sorted by `natural_order`. Only leading zeros need its slow key."""
    numbers = set(filter(str.isdecimal, ids))
    if any(id_[0] == "0" for id_ in numbers - {"0"}):
        return sorted(numbers, key=natural_order) + sorted(ids - numbers)
    return sorted(sorted(numbers), key=len) + sorted(ids - numbers)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The distinct ids of users, items or attributes in natural order, each with a label of its own."""

    ids: Sequence[str]  #: The ids as the files have them, by index.
    labels: Sequence[str]  #: The names on screen, by index.

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {id_: index for index, id_ in enumerate(self.ids)}

    def find(self, id_: str) -> int | None:
        """The index of this id, as typed or as an exported table has it."""
        index = self._index.get(id_)
        return self._index.get(unguarded(id_)) if index is None else index

    def indices(self, ids: Iterable[str]) -> Ints:
        """The index of each id, or -1 for one that is not here."""
        return np.array([-1 if index is None else index for index in map(self.find, ids)], np.int32)

    def find_outside(self, id_: str) -> int | None:
        """`find` for another program's file, where one missing value turns every `12` into `12.0`."""
        index = self.find(id_)
        return self.find(id_[:-2]) if index is None and id_.endswith(".0") and id_[:-2].isdecimal() else index

    def outside_indices(self, ids: Iterable[str]) -> Ints:
        """`indices` by `find_outside`."""
        return np.array([-1 if index is None else index for index in map(self.find_outside, ids)], np.int32)

    @cached_property
    def _searchable(self) -> list[str]:
        return list(map(search_key, self.labels))

    def search(self, text: str, limit: int = 50) -> list[int]:
        """The entry with this id, then those whose label has all these words, shortest first."""
        words = search_key(text).split()
        matches = [index for index, label in enumerate(self.labels) if words or text.strip() in label]
        for word in words:
            matches = [index for index in matches if word in self._searchable[index]]
        matches.sort(key=lambda index: len(self.labels[index]))
        exact = self.find(text.strip())
        return list(dict.fromkeys(([] if exact is None else [exact]) + matches[:limit]))[:limit]
