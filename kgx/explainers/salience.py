"""Salience: how readily a person takes a fact for a reason, by its relation and by who stands out."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from kgx.core.arrays import Floats
from kgx.core.graph import KnowledgeGraph
from kgx.storage import locations
from kgx.storage.documents import read_toml, validated
from kgx.text.lexicon import unnamed_attributes
from kgx.text.phrasebook import load_phrasebook, overlaid, plain_name

BUILT_IN = locations.BUNDLED_DATA / "salience.toml"

_LEADS = 3  # of those listed for an item, about this many are leads

Weight = Annotated[float, Field(ge=0, le=1)]


class AttributeRule(BaseModel, extra="forbid"):
    pattern: re.Pattern[str]
    weight: Weight


class Weights(BaseModel, extra="forbid"):
    """The keys of salience.toml."""

    unknown: Weight
    unnamed: Weight
    crowds: list[str]
    relations: dict[str, Weight]
    attributes: list[AttributeRule]

    @classmethod
    def read(cls, file: Path | None) -> "Weights":
        """The built-in weights, overlaid key by key with this file."""
        return validated(
            cls, overlaid(read_toml(BUILT_IN), read_toml(file) if file else {}), f"In {file or BUILT_IN}, "
        )

    def name_for(self, id_: str, label: str) -> str:
        """The name under which a relation is listed here, if it is."""
        known = _phrasebook().key_of(id_, label)
        names = (id_, label, plain_name(id_), plain_name(label), known and known[0])
        return next((name for name in names if name in self.relations), None) or label


def fact_salience(graph: KnowledgeGraph, weights: Weights) -> Floats:
    """For each of `graph.facts`, from 0 to 1."""
    names = list(map(weights.name_for, graph.relations.ids, graph.relations.labels))
    by_relation = np.array([weights.relations.get(name, weights.unknown) for name in names])
    by_attribute = np.where(unnamed_attributes(graph), weights.unnamed, 1.0)
    shared = np.flatnonzero(graph.reach().df > 1).tolist()  # no other can be a reason
    for rule in weights.attributes:
        by_attribute[[at for at in shared if rule.pattern.search(graph.attributes.labels[at])]] *= rule.weight
    facts, is_crowd = graph.facts, np.isin(names, weights.crowds)
    prominence = np.where(is_crowd[facts.relations], _prominence(graph), 1)
    return np.asarray(by_relation[facts.relations] * by_attribute[facts.attributes] * prominence)


def _prominence(graph: KnowledgeGraph) -> Floats:
    """For each fact, how far its attribute stands out among the item's others under that relation, from 0 to 1.

    Graphs don't give the billing. But a short cast list names only leads, while bit parts occur only in long
    ones. So each list hands out one point in equal parts, and those with most points in all are its leads.
    """
    facts, n_relations = graph.facts, len(graph.relations)
    lists = np.unique(facts.items.astype(np.int64) * n_relations + facts.relations, return_inverse=True)[1]
    people = np.unique(
        facts.attributes.astype(np.int64) * n_relations + facts.relations, return_inverse=True
    )[1]
    points = np.bincount(people, 1 / np.bincount(lists)[lists])[people] ** 2
    return np.asarray(np.minimum(_LEADS * points / np.bincount(lists, points)[lists], 1))


_phrasebook = lru_cache(lambda: load_phrasebook(None))
