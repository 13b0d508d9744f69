"""What the recommenders that walk the graph have in common: lists and paths from a beam search."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints
from kgx.core.explanation import Explanation, Path
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History, Interactions
from kgx.core.lists import Lists
from kgx.recommenders.collaborative import Edges, entity_edges
from kgx.recommenders.folding import FoldingIn
from kgx.recommenders.networks.settings import GraphSettings, LoopSettings
from kgx.recommenders.ranking import Queries, in_batches
from kgx.recommenders.walks import Askers, Walks, as_path
from kgx.settings import default
from kgx.storage.cache import Record
from kgx.storage.memory import Recent

MOST_PATHS = 10  # for one item
_TERMS = ("log p of the first hop", "of the second", "of the third")


class WalkSettings(LoopSettings):
    validation_users: int = default(LoopSettings, "validation_users", 200)
    min_links: int = default(GraphSettings, "min_links", 2)
    commonplace: float = Field(
        0.5,
        ge=0,
        le=1,
        description="Walk no attribute that more than this share of items have; 1 allows all.",
    )
    through_users: bool = Field(True, description="Allow paths that run through another user.")

    def edges(self, graph: KnowledgeGraph, train: Interactions) -> Edges:
        """What walks follow after their first hop. Every user has a node, even if no edge leads there."""
        edges, first = entity_edges(graph, self.min_links), graph.n_items
        is_barred = np.zeros(edges.n_nodes, bool)
        is_barred[first:] = graph.reach().df[edges.entities[first:]] > self.commonplace * graph.n_described
        kept = ~(is_barred[edges.heads] | is_barred[edges.tails])
        edges = replace(
            edges, heads=edges.heads[kept], relations=edges.relations[kept], tails=edges.tails[kept]
        )
        return edges.with_users(train if self.through_users else train.select(np.empty(0, int)))


WalkT = TypeVar("WalkT", bound=WalkSettings)


class Search(Protocol):
    edges: Edges
    width: int  # about how many numbers it holds at once for one asker

    def __call__(self, askers: Askers) -> Walks:
        """The walks that the beam ends with. Not all of them need end at an unseen item."""


class PathReasoner(FoldingIn[WalkT]):
    """Recommends the items that a beam search reaches from the user, each with the paths that led there.

    Those items score above zero. The others score below it, so they only fill a list that would be too short.
    """

    asking_speed = "slow"

    @abstractmethod
    def search(self, arrays: Record, edges: Edges) -> Search:
        """The model's beam search over these edges."""

    @abstractmethod
    def item_scores(self, arrays: Record, vectors: Floats, probabilities: Floats) -> Floats:
        """Askers by items, from their vectors and from the probability of each item's best path, or 0."""

    def scores(self, queries: Queries) -> Floats:
        return self._walked(self._search, self.learnt, queries, self._vectors(queries))

    def scores_of(self, queries: Queries, items: Ints) -> Floats:
        return self.scores(queries)[:, items]

    def scorer(self, arrays: Record, fitting: Interactions) -> Callable[[Queries], Floats]:
        """Only the items that a path reaches count, or a beam that finds nothing could look good."""
        search = self.search(arrays, self.settings.edges(self.dataset.graph, fitting))

        def reached(queries: Queries) -> Floats:
            scores = self._walked(search, arrays, queries, arrays["user_vectors"][queries.users])
            return np.where(scores > 0, scores, -np.inf)

        return reached

    def recommend(self, users: Ints | None, k: int, task: str | None = None) -> Lists:
        lists = super().recommend(users, k, task)
        is_filled = lists.scores <= 0
        if len(lists.users) == 1 or not is_filled.any():  # one person's list says it beside each such item
            return lists
        note = (
            f"{self.title} found paths to fewer than {k} items for {is_filled.any(axis=1).sum():,} of "
            f"{len(is_filled):,} users. Items without a path, which score below zero, fill those lists."
        )
        return replace(lists, notes=[*lists.notes, note])

    def paths(self, history: History, items: Ints) -> list[list[Explanation]]:
        walks = self._recent_walks.get(
            (history.user, history.items.tobytes()), lambda: self._walks_of(history)
        )
        return [list(self._explanations(walks, item)) for item in items.tolist()]

    @cached_property
    def _recent_walks(self) -> Recent[Walks]:
        """Re-ranking asks for the paths of one history's candidates a few items at a time."""
        return Recent(2)

    def _walks_of(self, history: History) -> Walks:
        queries, edges = Queries.of_histories([history], len(self.dataset.items)), self._search.edges
        return self._search(Askers.of(edges, queries.histories, queries.users, self._vectors(queries)))

    @cached_property
    def _search(self) -> Search:
        return self.search(self.learnt, self.settings.edges(self.dataset.graph, self.dataset.train))

    def _vectors(self, queries: Queries) -> Floats:
        if queries.as_trained or self._is_own_history(queries):
            return np.asarray(self.learnt["user_vectors"][queries.users])
        return np.asarray(self.edited_arrays(queries)["user_vectors"])

    def _is_own_history(self, queries: Queries) -> bool:
        """Whether one user asks with their history unchanged, which needs no folding in."""
        if len(queries) != 1 or (user := int(queries.users[0])) < 0:
            return False
        train = self.dataset.train
        return np.array_equal(
            queries.histories.indices, train.items[train.starts[user] : train.starts[user + 1]]
        )

    def _walked(self, search: Search, arrays: Record, queries: Queries, vectors: Floats) -> Floats:
        best = np.full(queries.histories.shape, -np.inf)
        for rows in in_batches(len(queries), search.width):
            walks = search(
                Askers.of(search.edges, queries.histories[rows], queries.users[rows], vectors[rows])
            )
            ends = np.flatnonzero(walks.last.nodes < best.shape[1])
            cells = walks.owners[ends] * best.shape[1] + walks.last.nodes[ends]
            np.maximum.at(best[rows].ravel(), cells, walks.log_probabilities[ends])
        return self.item_scores(arrays, vectors, np.exp(best))

    def _explanations(self, walks: Walks, item: int) -> Iterator[Explanation]:
        """The most probable distinct paths to an item."""
        rows = np.flatnonzero(walks.last.nodes == item)
        rows = rows[walks.hops(rows)[1].nodes != item]  # not those that merely stayed at a history item
        rows = rows[np.argsort(-walks.log_probabilities[rows], kind="stable")[:MOST_PATHS]]
        hops, told = walks.hops(rows)[1:], set[Path]()
        relations = np.column_stack([hop.relations for hop in hops]).tolist()
        nodes = np.column_stack([hop.nodes for hop in hops]).tolist()
        for place, parts in enumerate(np.diff(walks.log_probabilities_so_far(rows)).tolist()):
            path = as_path(self._search.edges, relations[place], nodes[place])
            if path not in told:
                told.add(path)
                yield Explanation(
                    item,
                    (path,),
                    float(walks.log_probabilities[rows[place]]),
                    tuple(zip(_TERMS, parts, strict=True)),
                )
