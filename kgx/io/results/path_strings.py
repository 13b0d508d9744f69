"""Paths written in one cell: as kgx writes them, in JSON, and as Balloccu et al. do, between spaces.

{"paths":[[["history","7"],["attribute","Q1","director"],["item","9","director"]]],"terms":[["IDF",4.2]]}
self_loop user 42 watched movie 328 produced_by producer 197 produced_by movie 998
"""

import json
from functools import cache
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

import pydantic

from kgx.core.dataset import Dataset
from kgx.core.explanation import Edge, Explanation, Kind, Node, Reason
from kgx.errors import KgxError

_TOKENS = 3  # for each node of Balloccu's: the relation that leads to it, its type and its id
_as_json = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda number: number.item()
).encode


class Stop(NamedTuple):
    """A node of a written path, with the edge that leads to it."""

    kind: Literal["history", "item", "user", "attribute"]
    id: str
    relation: str | None = None
    weights: tuple[float, float] | None = None


class Written(NamedTuple):
    """What the JSON says of one explanation."""

    paths: tuple[Annotated[tuple[Stop, ...], pydantic.Field(min_length=2)], ...] = ()
    terms: tuple[tuple[str, float], ...] = ()
    reason: Reason | None = None


def to_json(dataset: Dataset, found: Explanation) -> str:
    """All of an explanation but its item and its score, by ids."""

    def stop(node: Node, edge: Edge | None) -> tuple[object, ...]:
        kind, name = "history" if node.kind is Kind.MISCITED else node.kind, edge and edge.name(dataset.graph)
        if edge and edge.weights:
            return kind, node.id(dataset), name, edge.weights
        return (kind, node.id(dataset)) if name is None else (kind, node.id(dataset), name)

    if not found.paths:
        return _as_json({"reason": found.reason and found.reason.value})
    return _as_json(
        {
            "paths": [list(map(stop, nodes, (None, *edges))) for nodes, edges in found.paths],
            "terms": found.terms,
        }
    )


def parse_json(text: str, file: str) -> Written:
    try:
        return _reader().validate_json(text)
    except pydantic.ValidationError:
        raise KgxError(
            f"In {file}, {text[:60]!r} is not an explanation as kgx writes it. "
            "Delete the column explanation_json, and the others will be read."
        ) from None


@cache
def _reader() -> pydantic.TypeAdapter[Written]:
    return pydantic.TypeAdapter(Written)


def path_ends(path: str) -> tuple[str, str] | None:
    """The ids of the user and the recommended item, or None if the text is not in Balloccu's form."""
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
