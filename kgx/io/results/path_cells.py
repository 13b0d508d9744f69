"""A path from a user to an item, written in one cell as path-reasoning programs write it.

    self_loop user 42 watched movie 328 produced_by producer 197 produced_by movie 998
    [('self_loop', 'user', 1), (np.int64(25), 'entity', np.int64(220)), (np.int64(4), 'entity', np.int64(1702)), …]

The first is Balloccu et al.'s. The second is hopwise's, whose numbers are places in its id lists.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from kgx.errors import KgxError
from kgx.io.results.path_strings import Stop
from kgx.storage.documents import parse_json

ID_LISTS_FILE = "tokens.json"
_FIELDS = ("user_id", "item_id", "entity_id", "relation_id")
_HOPWISE_TYPES = {"user", "item", "entity"}
_STAYS = "self_loop"  # the relation of a step that goes nowhere
# A quoted text or a whole number. The first choice passes over an argument, as in tensor(7, device='cuda:0').
_VALUE = re.compile(r"""\w=(?:'[^']*'|[\w.]+)|("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|(?<![\w.])(-?\d+)""")


class Step(NamedTuple):
    """A node, and the relation that leads to it. A value that is written as a bare number is an `int`."""

    relation: str | int
    type: str | int
    id: str | int


def steps_in(cell: str) -> list[Step]:
    """The path's steps, from the user on. Empty if the cell is in neither form."""
    values: Sequence[str | int]
    if cell.startswith(("[", "(")):
        found = _VALUE.findall(cell) if cell.endswith(("]", ")")) else []
        values = [_unquoted(text) if text else int(number) for text, number in found if text or number]
    else:
        values = cell.split()
    if len(values) % 3 or len(values) < 6:
        return []
    return list(map(Step, values[::3], values[1::3], values[2::3]))


def _unquoted(text: str) -> str:
    if "\\" not in text:
        return text[1:-1]
    from kgx.io.tables.typed_files import literal

    try:
        return str(literal(text))
    except ValueError:  # a backslash that escapes nothing
        return text[1:-1]


def is_numbered(steps: Sequence[Step]) -> bool:
    """Whether these are hopwise's own numbers, and not the dataset's ids."""
    return bool(steps) and all(isinstance(step.id, int) and step.type in _HOPWISE_TYPES for step in steps)


def in_words(cell: str) -> str:
    """A cell's path in Balloccu's form, which a person can read, whatever form it is stored in."""
    return " ".join(str(part) for step in steps_in(cell) for part in step)


def as_cell(steps: Sequence[Step]) -> str:
    """The steps as JSON, which `steps_in` reads back whatever the ids hold."""
    return json.dumps(steps, ensure_ascii=False, separators=(",", ":"))


def stops_of(steps: Sequence[Step]) -> tuple[Stop, ...]:
    """The nodes after the user. Empty for a path that does not lead from one of their items to another item."""
    user_type, item_type = steps[0].type, steps[-1].type
    moves = [step for step in steps[1:] if step.relation != _STAYS]
    if len(moves) < 2 or moves[0].type != item_type:
        return ()
    stops = [Stop("history", str(moves[0].id))]
    for place, (relation, type_, id_) in enumerate(moves[1:], 1):
        # Where items and attributes are all of the type "entity", they alternate.
        is_item = type_ == item_type and not (type_ == "entity" and place % 2 and place < len(moves) - 1)
        kind = "item" if is_item else "user" if type_ == user_type else "attribute"
        stops.append(Stop(kind, str(id_), str(relation)))  # type: ignore[arg-type]
    return tuple(stops)


class MissingIdListsError(KgxError):
    """hopwise's paths came without the lists that say what their numbers mean."""


def id_lists_beside(paths: Path) -> Path | None:
    """The id lists of `pgpr.csv`: `pgpr.tokens.json`, or else `tokens.json`, in the same folder."""
    names = (f"{paths.name.partition('.')[0]}.{ID_LISTS_FILE}", ID_LISTS_FILE)
    return next((file for name in names if (file := paths.parent / name).is_file()), None)


class IdLists(NamedTuple):
    """hopwise's `field2id_token`: the id that each of its numbers stands for."""

    name: str
    users: list[str]
    items: list[str]
    entities: list[str]
    relations: list[str]

    @classmethod
    def read(cls, paths_name: str, file: Path | None) -> Self:
        from kgx.io.tables import limits

        if file is None:
            raise MissingIdListsError(
                f"{paths_name} has hopwise's own numbers in place of ids, so it needs hopwise's id lists too: "
                f"dataset.field2id_token, saved as {ID_LISTS_FILE} in the same folder."
            )
        lists = list(map(parse_json(limits.read_bytes(file), file.name).get, _FIELDS))
        if lacking := [field for field, ids in zip(_FIELDS, lists, strict=True) if not isinstance(ids, list)]:
            raise KgxError(
                f"{file.name} does not hold hopwise's id lists: it must be a JSON object with a list under "
                f"each of {', '.join(_FIELDS)}, and it has none under {lacking[0]}."
            )
        return cls(file.name, *(list(map(str, ids or ())) for ids in lists))

    def translated(self, steps: Sequence[Step]) -> list[Step]:
        """The steps by the dataset's ids. Raises LookupError, with the cause, for a number that has no id."""
        return [Step(self._relation(step.relation), *self.node(step.type, int(step.id))) for step in steps]

    def node(self, type_: str | int, number: int) -> tuple[str, str]:
        """The type and the id. hopwise numbers its items first among its entities."""
        if type_ == "user":
            return "user", self._id("user", self.users, number)
        if type_ == "item" or number < len(self.items):
            return "item", self._id("item", self.items, number)
        return "entity", self._id("entity", self.entities, number)

    def _relation(self, relation: str | int) -> str:
        return relation if isinstance(relation, str) else self._id("relation", self.relations, relation)

    def _id(self, kind: str, ids: list[str], number: int) -> str:
        if not 0 <= number < len(ids):
            raise LookupError(f"{self.name} has no {kind} number {number}")
        return ids[number]
