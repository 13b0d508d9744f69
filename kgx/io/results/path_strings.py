"""Paths as Balloccu et al. write them: `self_loop user 42 watched movie 328 produced_by producer 197 ...`."""

from itertools import pairwise
from typing import Literal, NamedTuple

_TOKENS = 3  # for each node: the relation that leads to it, its type and its id


class Stop(NamedTuple):
    kind: Literal["item", "user", "attribute"]
    id: str


def path_ends(path: str) -> tuple[str, str] | None:
    """The ids of the user and the recommended item, or None if the text is not such a path."""
    tokens = path.split()
    if len(tokens) % _TOKENS or len(tokens) < 2 * _TOKENS or path.startswith(("[", "(")):
        return None
    return tokens[2], tokens[-1]


def path_stops(path: str) -> list[Stop]:
    """The nodes after the user. Empty for a path that an explanation can't hold.

    It holds one that starts at an item, and never takes two steps without passing another.
    """
    tokens = path.split()
    types, ids = tokens[1::_TOKENS], tokens[2::_TOKENS]
    stops: list[Stop] = []
    for place, (type_, id_) in enumerate(zip(types[1:], ids[1:], strict=True)):
        # Where items and attributes are all of the type "entity", they alternate.
        is_item = type_ == types[-1] and not (type_ == "entity" and place % 2 and place < len(ids) - 2)
        stops.append(Stop("item" if is_item else "user" if type_ == types[0] else "attribute", id_))
    held = (
        len(stops) > 1
        and stops[0].kind == "item"
        and all("item" in (a.kind, b.kind) for a, b in pairwise(stops))
    )
    return stops if held else []
