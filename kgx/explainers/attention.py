"""Explanations from inside KGAT and BGANR."""

from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints, expand
from kgx.core.explanation import INTERACTED, Edge, Explanation, Kind, Node, Path
from kgx.core.interactions import History
from kgx.core.paths import edges_between
from kgx.explainers.base import Explainer, ExplainerSettings
from kgx.explainers.sensitive import sensitive
from kgx.recommenders import AnyRecommender, Queries
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.kgat import Kgat


class AttentionSettings(ExplainerSettings):
    through_users: bool = Field(True, description="Allow paths that run through another user.")


class _Front(NamedTuple):
    """For each node, the best product of a walk of one length from the user, and that walk's last edge."""

    products: Floats
    arrivals: Ints


class Attention(Explainer[AttentionSettings]):
    """The path from the user to the item with the highest product of the model's own attention weights.

    After the user and a history item h, a path is h – i, h – x – i or h – x – m – y – i, where m is an item,
    and x and y are attributes or other users. The maximum is exact: this is Viterbi's algorithm.
    """

    title = "Attention"
    settings_type = AttentionSettings
    asks_recommender = True

    @classmethod
    def applies_to(cls, recommender: type[AnyRecommender]) -> bool:
        return issubclass(recommender, Kgat)

    @cached_property
    def edges(self) -> Edges:
        return cast(Kgat, self.recommender).edges

    @cached_property
    def weights(self) -> Floats:
        """The attention on each edge; 0 on those that it may not give as reasons, so that no path takes them."""
        weights, edges = np.array(self.recommender.learnt["attention"], np.float64), self.edges
        if not self.settings.sensitive:
            relations, attributes = sensitive(self.dataset.graph)
            barred = np.flatnonzero(attributes[edges.entities])
            weights[np.isin(edges.heads, barred) | np.isin(edges.tails, barred)] = 0
            weights[np.isin(edges.relations // 2, np.flatnonzero(relations))] = 0
        return weights

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        edges, user = self.edges, None if history.user is None else self.edges.first_user + history.user
        start = self._start(history)
        # A walk begins with any edge into its history item, which stands for the user's own.
        linked = history.items[np.diff(edges.starts)[history.items] > 0]
        fronts = [self._arrive(edges.inverse[edges.starts[linked]], start[linked])]

        def product(walk: list[int]) -> float:
            return float(start[edges.tails[walk[0]]] * self.weights[walk[1:]].prod())

        fronts.append(self._middles(fronts[0], user, 0))
        # Edges into an item are the inverses of those out of it.
        last = [edges.inverse[edges.starts[item] : edges.starts[item + 1]] for item in items.tolist()]
        found = [self._walks(fronts, (1, 2), into, limit) for into in last]
        floors = [
            self._floor(list(map(product, walks)), into, limit)
            for walks, into in zip(found, last, strict=True)
        ]
        if min(floors) < np.inf:
            fronts.append(self._spread(fronts[1], min(floors)))
            fronts[2].products[self.dataset.graph.n_items :] = 0
            fronts.append(self._middles(fronts[2], user, min(floors)))
        for walks, into, floor in zip(found, last, floors, strict=True):
            if floor < np.inf:
                walks += self._walks(fronts, (4,), into, limit)
                walks.sort(key=product, reverse=True)
        return [[self._explanation(walk, history, start) for walk in walks[:limit]] for walks in found]

    def _start(self, history: History) -> Floats:
        """By item, the user's attention: as trained, or for another history as the model works it out."""
        model, edges, start = cast(Kgat, self.recommender), self.edges, np.zeros(self.dataset.graph.n_items)
        if history.user is not None:
            own = slice(*edges.starts[edges.first_user + history.user :][:2])
            if np.array_equal(edges.tails[own], np.sort(history.items)):
                start[edges.tails[own]] = self.weights[own]
                return start
        queries = Queries.of_histories([history], len(start))
        items, attention = model.attention_to(queries, model.edited_parameters(queries))
        start[items] = attention[0]
        return start

    def _floor(self, short: list[float], into: Ints, limit: int) -> float:
        """The product that a walk needs before its last edge, to have a chance against the `short` ones' products."""
        if not len(into):
            return np.inf
        return float(short[-1] / self.weights[into].max()) if len(short) == limit else 0

    def _middles(self, items: _Front, user: int | None, floor: float) -> _Front:
        front = self._spread(items, floor)
        if not self.settings.through_users:
            front.products[self.edges.first_user :] = 0
        elif user is not None:
            front.products[user] = 0
        return front

    def _spread(self, front: _Front, floor: float) -> _Front:
        """One edge further. No weight exceeds 1, so a walk that falls to `floor` can be given up."""
        nodes = np.flatnonzero(front.products * self._strongest > floor)
        owners, steps = expand(self.edges.starts, nodes)
        products = front.products[nodes][owners] * self.weights[steps]
        alive = np.flatnonzero(products > floor)
        return self._arrive(steps[alive], products[alive])

    def _arrive(self, steps: Ints, products: Floats) -> _Front:
        tails = self.edges.tails[steps]
        front = _Front(np.zeros(self.edges.n_nodes), np.full(self.edges.n_nodes, len(self.weights)))
        np.maximum.at(front.products, tails, products)
        best = products == front.products[tails]
        np.minimum.at(front.arrivals, tails[best], steps[best])
        return front

    @cached_property
    def _strongest(self) -> Floats:
        """Each node's highest weight."""
        strongest = np.zeros(self.edges.n_nodes)
        np.maximum.at(strongest, self.edges.heads, self.weights)
        return strongest

    def _walks(
        self, fronts: list[_Front], lengths: tuple[int, ...], into: Ints, limit: int
    ) -> list[list[int]]:
        """The best walks that take any of `lengths` edges, and then one of the edges `into` an item."""
        heads, walks = self.edges.heads, []
        products = np.array(
            [fronts[length - 1].products[heads[into]] * self.weights[into] for length in lengths]
        )
        rows, columns = np.nonzero(products)
        for place in np.argsort(-products[rows, columns], kind="stable"):
            walk = [int(into[columns[place]])]
            for front in reversed(fronts[: lengths[rows[place]]]):
                walk.insert(0, int(front.arrivals[heads[walk[0]]]))
            # A walk with a loop has a better shortcut.
            if len(set(self.edges.tails[walk].tolist())) == len(walk):
                walks.append(walk)
            if len(walks) == limit:
                break
        return walks

    def _explanation(self, walk: list[int], history: History, start: Floats) -> Explanation:
        stops = self.edges.tails[walk].tolist()
        nodes = [
            self._middle(stop)
            if place % 2 and place < len(stops) - 1
            else Node(Kind.HISTORY if stop in history.items else Kind.ITEM, stop)
            for place, stop in enumerate(stops)
        ]
        path = Path(
            tuple(nodes), tuple(self._edge(step, place % 2 == 0) for place, step in enumerate(walk[1:]))
        )
        first, rest = float(start[stops[0]]), float(self.weights[walk[1:]].prod())
        terms = (("attention to the history item", first), ("attention along the path", rest))
        return Explanation(stops[-1], (path,), first * rest, terms)

    def _middle(self, node: int) -> Node:
        if node >= self.edges.first_user:
            return Node(Kind.USER, node - self.edges.first_user)
        return Node(Kind.ATTRIBUTE, int(self.edges.entities[node]))

    def _edge(self, step: int, leaves_item: bool) -> Edge:
        edges = self.edges
        weights = (float(self.weights[step]), float(self.weights[edges.inverse[step]]))
        if edges.relations[step] >= edges.interacts:
            return Edge(INTERACTED, weights=weights)
        fact = step if leaves_item else edges.inverse[step]
        parallel = edges_between(
            self.dataset.graph, int(edges.heads[fact]), int(edges.entities[edges.tails[fact]])
        )
        return next(edge for edge in parallel if edge.relation == edges.relations[fact] // 2)._replace(
            weights=weights
        )
