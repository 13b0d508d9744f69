import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csc_array, csr_array, diags_array, hstack

from kgx.core.arrays import Bools, Floats, Ints
from kgx.recommenders.base import Recommender
from kgx.recommenders.ranking import Queries, single
from kgx.settings import Settings

_TOLERANCE = 1e-7
_QUERIES_PER_SOLVE = 32  # few enough for the iterates to stay in the processor's cache


class PageRankSettings(Settings):
    damping: float = Field(0.85, gt=0, le=0.99, description="The chance of following an edge at each step.")
    history_mass: float = Field(0.8, ge=0, le=1, description="The share of restarts that go to the history.")


class _Walk(NamedTuple):
    """Two steps of the walk, from items to users and attributes and back to items."""

    out: csr_array
    back: csc_array  # by column, so that both products jump about among the items, which are fewer
    returning: Floats  # the share that comes straight back from nodes with one neighbour
    from_others: Floats  # what reaches each item from a unit on every user and attribute
    degrees: Floats  # of the items
    n_nodes: int


class PageRank(Recommender[PageRankSettings]):
    """A random walk over users, items and attributes that keeps restarting at the history.

    Every edge has an item at exactly one end, so with W for two steps the items' ranks solve
    (I − d²W) p = (1 − d)(restart on items + d · restart arriving from the other nodes).
    """

    title = "PageRank"
    settings_type = PageRankSettings
    version = 2

    @cached_property
    def _walk(self) -> _Walk:
        edges = csr_array(hstack([self.dataset.train.matrix.T, self.dataset.graph.reach().matrix]))
        item_degree, other_degree = edges.sum(axis=1), edges.sum(axis=0)
        leaving_item = diags_array(1 / np.maximum(item_degree, 1))
        shared = edges[:, other_degree > 1]
        return _Walk(
            out=csr_array(diags_array(1 / other_degree[other_degree > 1]) @ shared.T @ leaving_item),
            back=csc_array(shared),
            returning=leaving_item @ (edges @ (other_degree == 1)),
            from_others=edges @ (1 / np.maximum(other_degree, 1)),
            degrees=item_degree.astype(float),
            n_nodes=int(np.count_nonzero(item_degree) + np.count_nonzero(other_degree)),
        )

    def scores(self, queries: Queries) -> Floats:
        on_history, elsewhere = self._restarts(queries)
        sources = elsewhere * self._unit_elsewhere + on_history.toarray()
        blocks = np.array_split(sources, math.ceil(len(sources) / _QUERIES_PER_SOLVE))
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # sparse products release the interpreter
            return single(np.vstack(list(pool.map(self._solve, blocks))))

    def scores_of(self, queries: Queries, items: Ints) -> Floats:
        """One solve for each item in place of one for each query.

        The walk is reversible: what h sends to i is what i sends to h, times degree(i) / degree(h).
        """
        (on_history, elsewhere), sent = self._restarts(queries), self._sent(tuple(items.tolist()))
        return np.asarray(elsewhere * (self._unit_elsewhere @ sent) + on_history @ sent)

    @cached_property
    def _sent(self) -> Callable[[tuple[int, ...]], Floats]:
        """All items by these few: what a unit on one sends to the other. A search asks for the same many times."""
        degrees = np.maximum(self._walk.degrees, 1)

        def sent(items: tuple[int, ...]) -> Floats:
            wanted = np.array(items)
            return np.asarray(
                self._solve(np.arange(len(degrees)) == wanted[:, None]).T * degrees[wanted] / degrees[:, None]
            )

        return lru_cache(maxsize=2)(sent)

    def _restarts(self, queries: Queries) -> tuple[csr_array, Floats]:
        """Each query's restarts: what its history items get beyond other nodes, and what every node gets."""
        mass, kept = self.settings.history_mass, 1 - self.settings.damping
        history = csr_array(queries.histories.multiply(self._walk.degrees > 0))
        size = history.sum(axis=1).astype(float)[:, None]
        elsewhere = (1 - mass) / np.maximum(self._walk.n_nodes - size, 1)
        return csr_array(history.multiply(kept * (mass / np.maximum(size, 1) - elsewhere))), kept * elsewhere

    @cached_property
    def _unit_elsewhere(self) -> Floats:
        """What each item receives from one unit of restart on every node."""
        return np.asarray((self._walk.degrees > 0) + self.settings.damping * self._walk.from_others)

    def _solve(self, sources: Floats | Bools) -> Floats:
        """Chebyshev iteration: the eigenvalues lie in [1 − d², 1], so it needs a third of the usual steps."""
        walk, kept = self._walk, self.settings.damping**2
        centre, radius = 1 - kept / 2, kept / 2
        staying = 1 - kept * walk.returning[:, None]
        residual = np.array(sources.T, np.float32, order="C")
        step, ratio = residual / centre, radius / centre
        ranks = step.copy()
        for _ in range(math.ceil(math.acosh(1 / _TOLERANCE) / math.acosh(centre / radius))):
            residual -= staying * step - kept * (walk.back @ (walk.out @ step))
            previous, ratio = ratio, 1 / (2 * centre / radius - ratio)
            step = ratio * previous * step + 2 * ratio / radius * residual
            ranks += step
        return np.asarray(ranks.T)
