"""String ids and their integer indices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgx.arrays import Ints
from kgx.export import unguarded


def natural_order(id_: str) -> tuple[bool, int, str, str]:
    """Numbers first and by value, then text. Ties everywhere break in this order, never by row order."""
    number = id_.lstrip("0") if id_.isdecimal() else ""
    return (not id_.isdecimal(), len(number), number, id_)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct ids in `natural_order`, each with a label that tells it from the others on screen."""

    ids: Sequence[str]
    labels: Sequence[str]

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
        return [label.casefold() for label in self.labels]

    def search(self, text: str, limit: int = 50) -> list[int]:
        """The entry with this id, then those whose label has all these words, shortest first."""
        matches = list(range(len(self)))
        for word in text.casefold().split():
            matches = [index for index in matches if word in self._searchable[index]]
        matches.sort(key=lambda index: len(self.labels[index]))
        exact = self.find(text.strip())
        return list(dict.fromkeys(([] if exact is None else [exact]) + matches[:limit]))[:limit]
