"""The knowledge graph, and the counts that explainers and metrics read from it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Bools, Floats, Ints, expand, row_starts
from kgx.core.vocabulary import Vocabulary
from kgx.errors import KgxError
from kgx.storage.fingerprint import fingerprint


class Facts(NamedTuple):
    """Triples as items see them, sorted by item, attribute and relation."""

    items: Ints
    attributes: Ints
    relations: Ints
    reversed: Bools  # the triple is stored as (attribute, relation, item)
    starts: Ints  # where each item's facts begin


class AsStored(NamedTuple):
    """What the files say before repeats and inverses are removed. Other programs see the graph so."""

    inverses: dict[str, str]  # for a relation whose triples were dropped as mirrors, the id of the one kept
    degrees: Ints  # by entity, how many triples it is in


class Reach:
    """Which items have which attributes: directly, or also through broader classes."""

    def __init__(self, matrix: csr_array, n_described: int) -> None:
        self.matrix = csr_array(matrix > 0).astype(np.float32)  #: Sparse, of items by attributes.
        self.matrix.sort_indices()
        #: For each attribute, how many items have it.
        self.df: Ints = np.bincount(self.matrix.indices, minlength=matrix.shape[1])
        #: For each attribute, its inverse document frequency.
        self.idf: Floats = np.log(max(n_described, 1) / np.maximum(self.df, 1))
        self.specificity: Floats = self.idf / np.log(max(n_described, 2))
        # Explaining one history asks about its items several times in a row.
        self._links = lru_cache(maxsize=4)(self._find_links)

    @cached_property
    def by_attribute(self) -> csr_array:
        return csr_array(self.matrix.T)

    def attributes_of(self, item: int) -> Ints:
        return self.matrix.indices[self.matrix.indptr[item] : self.matrix.indptr[item + 1]]

    def items_with(self, attribute: int) -> Ints:
        starts = self.by_attribute.indptr
        return self.by_attribute.indices[starts[attribute] : starts[attribute + 1]]

    def links(self, items: Ints) -> tuple[Ints, Ints]:
        """Every attribute of each of `items`: (the item's place among them, the attribute)."""
        return self._links(items.astype(np.int32).tobytes())[:2]

    def count(self, items: Ints) -> Ints:
        """For every attribute, how many of `items` have it."""
        return self._links(items.astype(np.int32).tobytes())[2]

    def _find_links(self, items: bytes) -> tuple[Ints, Ints, Ints]:
        places, positions = expand(self.matrix.indptr, np.frombuffer(items, np.int32))
        attributes = self.matrix.indices.take(positions)
        found = places, attributes, np.bincount(attributes, minlength=len(self.df))
        for array in found:
            array.flags.writeable = False
        return found


@dataclass(frozen=True, eq=False)
class KnowledgeGraph:
    """Triples over entities. Attribute `a` is entity `a`; an item is entity `item_entities[item]`.

    In `kg.csv` an item is never an attribute, so items are numbered after the attributes. In the KGAT and
    RecBole layouts an item's entity is an attribute too, and two items may share one.
    """

    attributes: Vocabulary  #: The `Vocabulary` of attributes, broader classes included.
    relations: Vocabulary  #: The `Vocabulary` of relations.
    triples: Ints  # distinct sorted rows of (head, relation, tail)
    item_entities: Ints
    hierarchy: Ints  # distinct sorted rows of (attribute, broader class), without self-loops
    classes_by_name: bool = False  # the hierarchy was matched by name, so it holds namesakes' classes too
    stored: AsStored | None = None
    part_of: "KnowledgeGraph | None" = None  # the graph as it was read, if facts were left out of this one

    @property
    def n_items(self) -> int:
        return len(self.item_entities)

    @cached_property
    def n_entities(self) -> int:
        return max(len(self.attributes), int(self.item_entities.max(initial=-1)) + 1)

    @cached_property
    def fingerprint(self) -> str:
        names = (self.attributes.ids, self.relations.ids)
        return fingerprint(*names, self.triples, self.item_entities, self.hierarchy, self.classes_by_name)

    @cached_property
    def as_stored(self) -> AsStored:
        return self.stored or AsStored({}, np.bincount(self.triples[:, ::2].ravel()))

    @cached_property
    def facts(self) -> Facts:
        heads, relations, tails = self.triples[self.triples[:, 0] != self.triples[:, 2]].T
        by_entity = np.argsort(self.item_entities, kind="stable")
        starts = row_starts(self.item_entities[by_entity], self.n_entities)
        rows, positions = expand(starts, np.concatenate([heads, tails]))
        items = by_entity[positions]
        attributes, relations = np.concatenate([tails, heads])[rows], np.tile(relations, 2)[rows]
        keys = (items.astype(np.int64) * self.n_entities + attributes) * len(self.relations) + relations
        first = np.unique(keys, return_index=True)[1]  # a fact stored both ways counts once
        items = items[first].astype(np.int32)
        backwards = rows[first] >= len(heads)
        return Facts(items, attributes[first], relations[first], backwards, row_starts(items, self.n_items))

    @cached_property
    def triple_starts(self) -> Ints:
        """Where each head's triples begin."""
        return row_starts(self.triples[:, 0], self.n_entities)

    @cached_property
    def n_described(self) -> int:
        """|C|: how many items have an attribute."""
        return int(np.count_nonzero(np.diff(self.facts.starts)))

    @cached_property
    def relation_counts(self) -> Ints:
        """How many facts each relation has."""
        return np.bincount(self.facts.relations, minlength=len(self.relations))

    @cached_property
    def parents(self) -> csr_array:
        """Attributes by their broader classes."""
        size = len(self.attributes)
        return csr_array((np.ones(len(self.hierarchy), np.float32), tuple(self.hierarchy.T)), (size, size))

    @cached_property
    def children(self) -> csr_array:
        """Classes by the attributes one level below them."""
        return csr_array(self.parents.T)

    @cached_property
    def _reaches(self) -> dict[int, Reach]:
        pairs = (self.facts.items, self.facts.attributes)
        direct = csr_array((np.ones(len(pairs[0]), np.float32), pairs), (self.n_items, len(self.attributes)))
        return {0: Reach(direct, self.n_described)}

    def reach(self, levels: int = 0) -> Reach:
        """Which items have which attributes, and the broader classes up to `levels` above those."""
        levels = levels if len(self.hierarchy) else 0
        if levels not in self._reaches:
            below = self.reach(levels - 1).matrix
            self._reaches[levels] = Reach(below + below @ self.parents, self.n_described)
        return self._reaches[levels]

    def count_links(self, items: Ints) -> Ints:
        """For every attribute, links(a, items): a director who also acts counts twice."""
        positions = expand(self.facts.starts, items)[1]
        return np.bincount(self.facts.attributes[positions], minlength=len(self.attributes))

    def facts_between(self, item: int, attribute: int) -> range:
        """The positions in `facts` of the triples that join the two; empty if none does."""
        starts, attributes = self._plain_facts
        low = bisect_left(attributes, attribute, starts[item], starts[item + 1])
        return range(low, bisect_right(attributes, attribute, low, starts[item + 1]))

    @cached_property
    def _plain_facts(self) -> tuple[memoryview, memoryview]:
        """Views that give Python numbers: for a single look-up, a NumPy call costs more than the search."""
        return self.facts.starts.data, self.facts.attributes.data

    def without(self, relations: Collection[str]) -> "KnowledgeGraph":
        """The graph less these relations' triples. Every index keeps its meaning."""
        for name in relations:
            if self.relations.find(name) is None:
                raise KgxError(
                    f"There is no relation {name!r}. The graph has: {'; '.join(self.relations.ids)}."
                )
        return self.keeping(~np.isin(self.triples[:, 1], self.relations.indices(relations)))

    def keeping(self, triples: Bools | None = None, hierarchy: Bools | None = None) -> "KnowledgeGraph":
        """The graph with only these triples, and these rows of its hierarchy. Every index keeps its meaning."""
        graph = self
        if triples is not None and not triples.all():
            graph = replace(graph, triples=self.triples[triples], part_of=self.part_of or self)
        if hierarchy is not None and not hierarchy.all():
            graph = replace(graph, hierarchy=self.hierarchy[hierarchy])
        return graph

    def describes(self, items: Ints | int) -> bool:
        """Whether any of these items has a fact."""
        return bool(np.any(self.facts.starts[items] < self.facts.starts[items + 1]))
