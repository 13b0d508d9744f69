"""The exact search of the first paper's algorithm 1: every candidate, scored by its cosine with the user.

A candidate is a row of positions in `graph.facts`, one for each of its edges, so parallel edges are
separate candidates. They are made by joining facts, a batch at a time, and only the best so far are kept.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgx.core.arrays import Bools, Floats, Ints, expand, row_starts, spread
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History
from kgx.embeddings.vectors import Vectors, cosines

_NUMBERS_PER_BATCH = 400_000  # in a batch's path vectors: few enough to stay in the processor's cache
_ROUNDING = 1e-4  # far more than single precision can be wrong by in a cosine
_DECIMALS = 12  # cosines that agree this far in double precision are ties

# A fact gives (item, relation, attribute), and neighbouring facts share a node: these are a path's parts.
_PARTS = {2: np.array([0, 1, 2, 4, 3]), 4: np.array([0, 1, 2, 4, 3, 7, 8, 10, 9])}


class Found(NamedTuple):
    cosine: float
    facts: Ints  # two or four, from the history item to the recommended one


class PathSpace:
    """Sums the vectors of the nodes and relations on paths through `graph`, which may be a part of theirs."""

    def __init__(self, vectors: Vectors, graph: KnowledgeGraph) -> None:
        self.vectors, self.graph = vectors, graph
        facts = self.graph.facts
        rows = [
            self.graph.item_entities[facts.items],
            self.graph.n_entities + facts.relations,
            facts.attributes,
        ]
        self._rows = np.stack(rows, axis=1).astype(np.int32)

    def parts(self, paths: Ints) -> Ints:
        """For each path, the rows in the vectors' table of its nodes and edges, in path order."""
        return self._rows.take(paths, axis=0).reshape(len(paths), -1).take(_PARTS[paths.shape[1]], axis=1)

    def sums(self, parts: Ints) -> Floats:
        """The paths' vectors. As a sparse product, the sum needs no copy of each part."""
        table = self.vectors.table
        starts = np.arange(0, parts.size + 1, parts.shape[1], dtype=np.int32)
        chosen = csr_array(
            (np.ones(parts.size, table.dtype), parts.ravel(), starts), (len(parts), len(table))
        )
        return np.asarray(chosen @ table)


class CosineSearch:
    """The best paths from one history to any item."""

    def __init__(self, space: PathSpace, history: History) -> None:
        self.space = space
        self.user = space.vectors.user_vector(history.items)
        self.recency = history.places(space.graph.n_items)
        self._facts = space.graph.facts
        self._known = self._facts_of(history.items)
        self._batch = max(1, _NUMBERS_PER_BATCH // len(self.user))

    def best(self, item: int, limit: int, rare: Bools) -> list[Found]:
        """The `limit` best paths to `item`: through `rare` attributes only, if there is such a path."""
        if not len(self._known.positions):
            return []
        found = self._best_of(self.candidates(item, rare), limit)
        return found or self._best_of(self.candidates(item, np.ones_like(rare)), limit)

    def candidates(self, item: int, allowed: Bools) -> Iterator[Ints]:
        """Batches of each history item's shortest paths to `item`, less those through other attributes."""
        facts, known = self._facts, self._known
        middles, endings = known, self._endings(known, item)
        shares = np.zeros(len(self.recency), bool)
        shares[facts.items[endings[:, 0]]] = True
        if not len(endings):  # with nothing shared, any item of the catalogue may be the bridge
            middles = self._facts_of(self._neighbours(item, allowed))
            endings = self._endings(middles, item)
        endings = endings[allowed[facts.attributes[endings[:, 0]]]]
        if middles is known:
            yield from (endings[first : first + self._batch] for first in range(0, len(endings), self._batch))
        openings = known.where(~shares[known.items] & allowed[known.attributes])
        if len(openings.positions) and len(endings):
            yield from self._bridges(openings, middles, endings)

    def _endings(self, middles: "_SortedFacts", item: int) -> Ints:
        """Every m – b – item whose first edge is among `middles`."""
        own = np.arange(self._facts.starts[item], self._facts.starts[item + 1])
        ours, theirs = spread(*middles.runs(self._facts.attributes[own]))
        return np.column_stack([middles.positions[theirs], own[ours]])

    def _bridges(self, openings: "_SortedFacts", middles: "_SortedFacts", endings: Ints) -> Iterator[Ints]:
        """Every h – a – m – b – item that joins an opening h – a, an edge a – m and an ending."""
        endings = endings[endings[:, 0].argsort()]
        starts = row_starts(self._facts.items[endings[:, 0]], len(self.recency))
        counts = np.diff(starts)
        entries = middles.where(counts[middles.items] > 0)
        for opening, entry in _in_batches(*entries.runs(openings.attributes), self._batch):
            middle = entries.items[entry]
            steps = np.column_stack([openings.positions[opening], entries.positions[entry]])
            for step, ending in _in_batches(starts[middle], counts[middle], self._batch):
                yield np.hstack([steps.take(step, axis=0), endings.take(ending, axis=0)])

    def _facts_of(self, items: Ints) -> "_SortedFacts":
        positions = expand(self._facts.starts, items)[1]
        positions = positions[self._facts.attributes[positions].argsort()]
        columns = (self._facts.items[positions], self._facts.attributes[positions])
        return _SortedFacts(positions, *(column.astype(np.intp) for column in columns))

    def _neighbours(self, item: int, allowed: Bools) -> Ints:
        """The other items that share an allowed attribute with `item`."""
        reach = self.space.graph.reach()
        own = reach.attributes_of(item)
        positions = expand(reach.by_attribute.indptr, own[allowed[own]])[1]
        return np.setdiff1d(reach.by_attribute.indices[positions], [item])

    def _best_of(self, batches: Iterable[Ints], limit: int) -> list[Found]:
        """Single precision rules out the paths that can't win, and double precision ranks the others."""
        best: list[Found] = []
        for paths in batches:
            parts = self.space.parts(paths)
            rough = cosines(self.space.sums(parts), self.user)
            to_beat = best[-1].cosine if len(best) == limit else -1.0
            if len(rough) > limit:
                to_beat = max(to_beat, np.partition(rough, -limit)[-limit])
            close = np.flatnonzero(rough >= to_beat - _ROUNDING)
            if len(close):
                sums = self.space.vectors.table[parts[close]].sum(axis=1, dtype=np.float64)
                exact = cosines(sums, self.user).round(_DECIMALS).tolist()
                best = sorted([*best, *map(Found, exact, paths[close])], key=self._preference)[:limit]
        return best

    def _preference(self, found: Found) -> tuple[float, int, int, list[int]]:
        """Of equal cosines, the shorter path wins, then the later history item, then the lower ids."""
        start = self._facts.items[found.facts[0]]
        return -found.cosine, len(found.facts), self.recency[start], found.facts.tolist()


class _SortedFacts(NamedTuple):
    """Some of the graph's facts, sorted by attribute."""

    positions: Ints
    items: Ints
    attributes: Ints

    def where(self, keep: Bools) -> "_SortedFacts":
        rows = np.flatnonzero(keep)
        return _SortedFacts(self.positions[rows], self.items[rows], self.attributes[rows])

    def runs(self, attributes: Ints) -> tuple[Ints, Ints]:
        """Where the facts with each of these attributes begin, and how many there are."""
        first = self.attributes.searchsorted(attributes, "left")
        return first, self.attributes.searchsorted(attributes, "right") - first


def _in_batches(first: Ints, counts: Ints, size: int) -> Iterator[tuple[Ints, Ints]]:
    """As `spread`, in whole runs of about `size` members at a time."""
    ends, low, done = counts.cumsum(), 0, 0
    while done < ends[-1]:
        high = int(ends.searchsorted(done + size)) + 1
        owners, positions = spread(first[low:high], counts[low:high])
        yield owners + low, positions
        low, done = high, done + len(owners)
