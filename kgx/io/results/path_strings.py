"""An explanation in one cell, as kgx writes it: in JSON, by ids.

{"paths":[[["history","7"],["attribute","Q1","director"],["item","9","director"]]],"terms":[["IDF",4.2]]}
"""

import json
from functools import cache
from typing import Annotated, Literal, NamedTuple

import pydantic

from kgx.core.dataset import Dataset
from kgx.core.explanation import Edge, Explanation, Kind, Node, Reason
from kgx.errors import KgxError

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
