"""A dataset's statistics: counts, coverage and degree distributions."""

from dataclasses import dataclass

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset


@dataclass(frozen=True)
class Relation:
    name: str
    triples: int
    items: int  # that have it
    attributes: int  # that it leads to from an item
    commonest: str  # of those attributes


@dataclass(frozen=True)
class Statistics:
    """A dataset's counts. Items are those that someone used, and entities the nodes that have a triple."""

    users: int
    items: int
    training: int
    validation: int
    validation_is_apart: bool
    test: int
    dated: int
    test_only_users: int
    entities: int
    triples: int
    hierarchy_links: int
    described_items: int
    described_interactions: int
    unused_items: int  # in the graph alone
    relations: list[Relation]  # largest first
    history_lengths: Ints
    item_popularity: Ints
    item_degrees: Ints
    attribute_degrees: Ints

    @property
    def interactions(self) -> int:
        return self.training + self.test + self.validation * self.validation_is_apart

    def interaction_rows(self) -> list[tuple[str, str]]:
        """Names and values, as people read them."""
        validation = "In validation" if self.validation_is_apart else "Of those, for validation"
        return [
            ("Users", f"{self.users:,}"),
            ("Items", f"{self.items:,}"),
            ("Interactions", f"{self.interactions:,}"),
            ("In training", _share(self.training, self.interactions)),
            *[(validation, _share(self.validation, self.interactions))] * bool(self.validation),
            ("In test", _share(self.test, self.interactions)),
            ("With a time", _share(self.dated, self.interactions)),
            ("Density", f"{100 * self.interactions / (self.users * self.items):.3g}%"),
            ("Users only in test", f"{self.test_only_users:,}"),
        ]

    def graph_rows(self) -> list[tuple[str, str]]:
        return [
            ("Entities", f"{self.entities:,}"),
            ("Triples", f"{self.triples:,}"),
            ("Relations", f"{len(self.relations):,}"),
            ("Hierarchy links", f"{self.hierarchy_links:,}"),
            ("Items with facts", _share(self.described_items, self.items)),
            ("Interactions with those items", _share(self.described_interactions, self.interactions)),
            ("Items only in the graph", f"{self.unused_items:,}"),
        ]


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.1%})"


def statistics(dataset: Dataset) -> Statistics:
    train, test, graph = dataset.train, dataset.test, dataset.graph
    parts = [train, test, *[dataset.validation] * dataset.validation_is_apart]
    uses = np.sum([part.item_counts for part in parts], axis=0)
    degrees = np.diff(graph.facts.starts)
    attribute_degrees = graph.reach().df
    return Statistics(
        users=len(dataset.users),
        items=int(np.count_nonzero(uses)),
        training=len(train),
        validation=len(dataset.validation),
        validation_is_apart=dataset.validation_is_apart,
        test=len(test),
        dated=sum(int(np.isfinite(part.times).sum()) for part in parts),
        test_only_users=len(dataset.users) - len(dataset.active_users),
        entities=int(np.count_nonzero(np.bincount(graph.triples[:, ::2].ravel()))),
        triples=len(graph.triples),
        hierarchy_links=len(graph.hierarchy),
        described_items=int(np.count_nonzero(uses[degrees > 0])),
        described_interactions=int(uses[degrees > 0].sum()),
        unused_items=int(np.count_nonzero(degrees[uses == 0])),
        relations=sorted(_relations(dataset), key=lambda relation: -relation.triples),
        history_lengths=train.user_counts[dataset.active_users],
        item_popularity=uses[uses > 0],
        item_degrees=degrees[degrees > 0],
        attribute_degrees=attribute_degrees[attribute_degrees > 0],
    )


def _relations(dataset: Dataset) -> list[Relation]:
    graph, facts = dataset.graph, dataset.graph.facts
    sizes = np.bincount(graph.triples[:, 1], minlength=len(graph.relations))
    groups = np.split(np.argsort(facts.relations, kind="stable"), np.cumsum(graph.relation_counts))
    found = []
    for index in np.flatnonzero(sizes).tolist():
        attributes, counts = np.unique(facts.attributes[groups[index]], return_counts=True)
        commonest = graph.attributes.labels[attributes[counts.argmax()]] if len(counts) else ""
        n_items = int(np.count_nonzero(np.diff(facts.items[groups[index]], prepend=-1)))
        found.append(
            Relation(graph.relations.ids[index], int(sizes[index]), n_items, len(attributes), commonest)
        )
    return found
