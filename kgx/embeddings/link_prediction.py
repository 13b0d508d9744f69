"""Link prediction: the 80/10/10 split of a graph's triples, and filtered Hits@n and MRR for any scorer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgx import progress
from kgx.core.arrays import Floats, Ints, row_starts
from kgx.core.graph import KnowledgeGraph
from kgx.storage.cache import Record

HELD_OUT_SHARE = 0.1  # for validation, and as much again for the test
HITS = (1, 3, 5, 10)
METRICS = (*(f"hits@{n}" for n in HITS), "mrr")
NO_TEST = (
    "The graph has no test set: each of its triples is the only one of some attribute or item, "
    "so all are needed for training."
)

# Each test triple is scored against every entity, so a large graph gets a smaller sample of them.
_MOST_TRIPLES, _FEWEST_TRIPLES, _MOST_PAIRS = 20_000, 4_000, 1_200_000_000
_NUMBERS_PER_BATCH = 8_000_000

# From known entities, their relations and whether tails are asked for, to a new array of queries by entities.
Scorer = Callable[[Ints, Ints, bool], Floats]


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of (head, relation, tail). Each part is in random order, so its first rows are a fair sample.

    Entities are numbered anew, without those that have no triple: these could be neither learnt nor answers.
    """

    graph: KnowledgeGraph
    entities: Ints  # the graph's number for each
    train: Ints
    validation: Ints
    test: Ints

    @property
    def n_relations(self) -> int:
        return len(self.graph.relations)

    def table(self, entities: Floats, relations: Floats) -> Floats:
        """Vectors trained on this split, as the table of `Vectors`."""
        table = np.zeros((self.graph.n_entities + self.n_relations, entities.shape[1]), np.float32)
        table[self.entities] = entities
        used = np.unique(self.train[:, 1])
        table[self.graph.n_entities + used] = relations[used]
        return table


def split_triples(graph: KnowledgeGraph, seed: int) -> Split:
    """Keep one triple of every entity and relation for training, and hold out from the rest at random.

    PyKEEN's coverage split works the same way, but refuses a graph that can't spare a fifth of its triples.
    Here such a graph gives what it can, which may be nothing.
    """
    rng = np.random.default_rng(seed)
    triples = rng.permutation(graph.triples).astype(np.int64)
    entities, first, ends = np.unique(triples[:, [0, 2]], return_index=True, return_inverse=True)
    triples[:, [0, 2]] = ends.reshape(-1, 2)
    needed = np.zeros(len(triples), bool)
    needed[first // 2] = True
    needed[np.unique(triples[:, 1], return_index=True)[1]] = True
    held_out = rng.permutation(np.flatnonzero(~needed))[: 2 * round(HELD_OUT_SHARE * len(triples))]
    train = np.delete(triples, held_out, axis=0)
    return Split(graph, entities, train, triples[held_out[1::2]], triples[held_out[::2]])


class _Side(NamedTuple):
    """The distinct queries in one direction. Each has some answers to rank, among all of its true ones."""

    for_tails: bool
    known: Ints
    relations: Ints
    to_rank: list[Ints]
    true: list[Ints]


class LinkPrediction:
    """Asks for the head and for the tail of some held-out triples.

    `numbers_per_score` is for scorers that hold a whole vector for each query and answer.
    """

    def __init__(self, split: Split, triples: Ints, numbers_per_score: int = 1) -> None:
        self.n_queries = 2 * len(triples)
        self._batch = max(1, _NUMBERS_PER_BATCH // max(len(split.entities) * numbers_per_score, 1))
        every = np.concatenate([split.train, split.validation, split.test])
        self._sides = [_side(triples, every, split.n_relations, for_tails) for for_tails in (True, False)]

    def ranks(self, scorer: Scorer, report: Callable[[float], None]) -> Floats:
        """Each answer's place among the entities that are not true answers too; a tie takes the mean."""
        ranks: list[float] = []
        for side in self._sides:
            for first in range(0, len(side.known), self._batch):
                report(len(ranks) / self.n_queries)
                rows = slice(first, first + self._batch)
                batch = scorer(side.known[rows], side.relations[rows], side.for_tails)
                for scores, to_rank, true in zip(batch, side.to_rank[rows], side.true[rows], strict=True):
                    own = scores[to_rank]
                    scores[true] = -np.inf
                    ranks += [
                        1 + (np.count_nonzero(scores > score) + np.count_nonzero(scores >= score)) / 2
                        for score in own
                    ]
        return np.array(ranks)

    def metrics(self, scorer: Scorer, report: Callable[[float], None] = lambda _: None) -> Record:
        """`hits@n`, `mrr` and the number of `queries`. With none, a `note` says why they are None."""
        if not self.n_queries:
            return untested(NO_TEST)
        ranks = self.ranks(scorer, report)
        hits = {f"hits@{n}": float(np.mean(ranks <= n)) for n in HITS}
        return {**hits, "mrr": float(np.mean(1 / ranks)), "queries": self.n_queries}


def untested(why: str) -> Record:
    return {**dict.fromkeys(METRICS), "queries": 0, "note": why}


def measure(split: Split, triples: Ints, scorer: Scorer, title: str, numbers_per_score: int = 1) -> Record:
    """The metrics of one scorer, with progress."""
    size = min(max(_MOST_PAIRS // max(len(split.entities), 1), _FEWEST_TRIPLES), _MOST_TRIPLES)
    queries = LinkPrediction(split, triples[:size], numbers_per_score)
    return queries.metrics(scorer, lambda done: progress.report(f"Testing {title}", done))


def most_frequent(split: Split) -> Scorer:
    """The baseline: whatever is asked, the answers that the relation has most often in training."""
    counts = np.zeros((2, split.n_relations, len(split.entities)), np.float32)
    heads, relations, tails = split.train.T
    np.add.at(counts[0], (relations, heads), 1)
    np.add.at(counts[1], (relations, tails), 1)
    return lambda _known, asked, for_tails: counts[int(for_tails)][asked]


def _side(triples: Ints, every: Ints, n_relations: int, for_tails: bool) -> _Side:
    known, answer = (0, 2) if for_tails else (2, 0)
    queries = np.unique(triples[:, known] * n_relations + triples[:, 1])

    def answers(rows: Ints) -> list[Ints]:
        keys = rows[:, known] * n_relations + rows[:, 1]
        asked = np.flatnonzero(np.isin(keys, queries))
        asked = asked[keys[asked].argsort(kind="stable")]
        return np.split(
            rows[asked, answer], row_starts(queries.searchsorted(keys[asked]), len(queries))[1:-1]
        )

    return _Side(for_tails, queries // n_relations, queries % n_relations, answers(triples), answers(every))
