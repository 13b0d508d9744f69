"""Finding the items that people name. What could mean two items gives both, so that no guess is made."""

import difflib
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from typing import Literal

from kgx.core.escaping import split_ids
from kgx.core.vocabulary import Vocabulary
from kgx.io.labels import movielens_title

# What a column holds. `either` has no header to tell, and `mixed` is such a column in a file with titles.
Naming = Literal["ids", "titles", "either", "mixed"]

_WITH_ID = re.compile(r"(.*) \(id (.+)\)")
_YEAR = re.compile(r" \(\d{4}\)$")
_BRACKETS = re.compile(r"( \([^()]*\))+$")
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")  # other scripts' marks are parts of their letters
_SEPARATOR = re.compile("[|;\n]")
_LISTED_AT_MOST = 5


def spelling(name: str) -> str:
    """A name without its case, accents, spaces and punctuation. Numbers, and parts of a list, stay apart."""
    text = unicodedata.normalize("NFKD", movielens_title(name).casefold().replace("´", "'"))
    text = re.sub(r"(?<=\d),(?=\d{3})", "", _LATIN_ACCENTS.sub("", text))
    text = re.sub(r"(?<=\d)[\W_]+(?=\d)|[;\n]", "|", text)
    return "".join(one for one in text if one != "`" and unicodedata.category(one)[0] in "LMNS")


def _title(label: str) -> str:
    """The label without the id that tells it from a namesake."""
    return found[1] if (found := _WITH_ID.fullmatch(label)) else label


class Catalogue:
    """A dataset's items, by id and by title."""

    def __init__(self, items: Vocabulary) -> None:
        self.items = items

    @cached_property
    def _by_label(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.items.labels)}

    @cached_property
    def _by_spelling(self) -> dict[str, list[int]]:
        """Items by their title: whole, without what it has in brackets, and with only the year of that."""
        index = defaultdict(list)
        for number, title in enumerate(map(_title, self.items.labels)):
            bare, year = _BRACKETS.sub("", title), _YEAR.search(title)
            for name in {spelling(name) for name in {title, bare, bare + (year[0] if year else "")}} - {""}:
                index[name].append(number)
        return dict(index)

    def titled(self, typed: str) -> list[int]:
        """The items that may have this title. `Title (id 7)` picks one of several."""
        exact = self._by_label.get(typed)
        if exact is None and (stated := _WITH_ID.fullmatch(typed)):
            number = self.items.find(stated[2])
            return [one for one in self._by_spelling.get(spelling(stated[1]), []) if one == number]
        alike = self._by_spelling.get(spelling(typed), [])
        if exact is None:
            return alike
        # A label that lacks its year is no surer a match than its namesakes that have one.
        return [exact, *(one for one in alike if one != exact and self._is_dated(one, typed))]

    def _is_dated(self, number: int, typed: str) -> bool:
        return bool(_YEAR.search(_title(self.items.labels[number]))) and not _YEAR.search(typed)

    def find(self, typed: str, naming: Naming) -> list[int]:
        """Every item that this may stand for. It names an item only if there is exactly one."""
        by_id = None if naming == "titles" else self.items.find(typed)
        titled = [] if naming == "ids" and by_id is not None else self.titled(typed)
        if naming == "ids" and by_id is None and typed.isdecimal():
            return []
        if by_id is None or by_id in titled:
            return titled
        # Among titles, 1917 is more likely a film that the dataset lacks than the film with that id.
        return [] if naming == "mixed" and typed.isdecimal() and not titled else [*titled, by_id]

    def names_in(self, cell: str) -> list[str]:
        """The names in a cell that may list several between bars or semicolons, or on lines."""

        def is_one(name: str) -> bool:
            found = self.find(name, "either")
            return any(_SEPARATOR.search(self.items.ids[one] + self.items.labels[one]) for one in found)

        if not _SEPARATOR.search(cell) or is_one(cell):
            return [cell]
        names = [[name] if is_one(name) else re.split(r"[;\n]", name) for name in split_ids(cell)]
        return [name.strip() for group in names for name in group if name.strip()]

    def why_not(self, typed: str, naming: Naming) -> str:
        """Why this names no single item, and what would."""
        labels, found = self.items.labels, self.find(typed, naming)
        by_id = self.items.find(typed) if naming in ("either", "mixed") else None
        if by_id is not None and by_id not in self.titled(typed):
            titles = self._listed(self.titled(typed)) or "a title that the dataset lacks"
            return (
                f"{typed!r} could be {titles}, or the id of {labels[by_id]}. "
                "Write the whole title, or head the column title or item_id."
            )
        if found:
            return f"{typed!r} could be {self._listed(found)}."
        close = difflib.get_close_matches(spelling(typed[:200]), self._by_spelling, 1, 0.75)
        hint = f" The nearest is {labels[self._by_spelling[close[0]][0]]}." if close else ""
        return f"{typed!r} is not in the dataset.{hint}"

    def _listed(self, numbers: list[int]) -> str:
        """The items, each as it can be written to mean only that one."""
        ids, labels = self.items.ids, self.items.labels
        return " or ".join(
            labels[one] if self.titled(labels[one]) == [one] else f"{labels[one]} (id {ids[one]})"
            for one in numbers[:_LISTED_AT_MOST]
        )
