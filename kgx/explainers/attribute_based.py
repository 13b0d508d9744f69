"""What explainers that score attributes share: the candidates, the citations and the fallback."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import groupby, islice, zip_longest
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from kgx.core.arrays import Bools, Floats, Ints, expand, row_starts
from kgx.core.explanation import Explanation, Kind, Node, Path
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History
from kgx.core.paths import MAX_CLIMB, alternating_path, shared_paths
from kgx.errors import KgxError
from kgx.explainers.base import ALL_FACTS, Explainer, PostHocSettings
from kgx.explainers.bridges import best_bridges
from kgx.explainers.namesakes import without_namesakes
from kgx.settings import Presets

_BITS = 40  # scores that agree in this many are ties: they differ only by rounding noise


class AttributeSettings(PostHocSettings):
    """The base of an `AttributeExplainer`'s settings, with `citations`, `commonplace` and `sensitive`."""

    citations: int = Field(3, ge=1, le=3, description="The most history items that an explanation cites.")


class HierarchySettings(AttributeSettings):
    presets: ClassVar[Presets] = {"paper": {**ALL_FACTS, "namesakes": True}}

    namesakes: bool = Field(
        False,
        description="In a hierarchy that was matched by name, keep the classes that may be a namesake's.",
    )


class Scored(NamedTuple):
    """Scores of some attributes, and the named terms they were made from."""

    scores: Floats  #: One for each attribute. The highest is chosen.
    terms: dict[str, Floats | Ints]  #: Arrays of the same length, which "Why this path?" shows by name.


class Shared(NamedTuple):
    """Candidates: each is an attribute that one item of the list shares with the history."""

    places: Ints  # the item's place in the list, rising
    attributes: Ints
    history_levels: Ints  # how far a history item may climb to it

    def where(self, keep: Bools | Ints) -> "Shared":
        return Shared(*(column[keep] for column in self))

    def preferring(self, wanted: Bools) -> "Shared":
        """Only the wanted candidates, except for items that would have none left."""
        return self.where(wanted | (np.bincount(self.places, wanted)[self.places] == 0))


Scorer = Callable[[Ints], Scored]
AttributeSettingsT = TypeVar("AttributeSettingsT", bound=AttributeSettings)


class AttributeExplainer(Explainer[AttributeSettingsT], ABC):
    """Chooses the shared attribute with the best score, and cites the latest history items that have it."""

    settings_type: ClassVar = AttributeSettings

    @cached_property
    def graph(self) -> KnowledgeGraph:
        graph = super().graph
        keeps_namesakes = isinstance(self.settings, HierarchySettings) and self.settings.namesakes
        return (
            without_namesakes(graph)
            if self.levels and graph.classes_by_name and not keeps_namesakes
            else graph
        )

    @property
    def cited_levels(self) -> int:
        """How far up the hierarchy the classes that it may cite are."""
        return self.levels

    @property
    def cites_ties(self) -> bool:
        """Whether an explanation gives every attribute that has the best score, and not only one."""
        return False

    @abstractmethod
    def scorer(self, history: History, items: Ints) -> Scorer:
        """A function that takes an array of attribute indices and returns their `Scored`, for this list."""

    def narrow(self, shared: Shared, history: History) -> Shared:
        """The candidates that the method admits."""
        return shared

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        score, shared = self.scorer(history, items), self.shared(history, items)
        scored = score(shared.attributes)
        order = self.best_first(shared, scored.scores)
        starts = row_starts(shared.places, len(items)).tolist()
        recency = history.places(len(self.dataset.items))
        return [
            [
                self.explanation(item, shared, scored, rows, recency)
                for rows in self._grouped(order[first:last], scored.scores, limit)
            ]
            or self.bridges(history, item, score, limit)
            for item, first, last in zip(items.tolist(), starts, starts[1:], strict=False)
        ]

    def best_first(self, shared: Shared, scores: Floats) -> Ints:
        """The rows, item by item. Of equal scores the rarer attribute wins, and then the lower id."""
        df = self.graph.reach(self.levels).df[shared.attributes]
        return np.lexsort((df, -_rounded(scores), shared.places))

    def shared(self, history: History, items: Ints) -> Shared:
        """Every candidate of every item, less commonplace ones where there is another."""
        graph = self.graph
        places, positions = expand(self._heights.indptr, items)
        attributes = self._heights.indices[positions]
        history_levels = np.minimum(self.cited_levels, MAX_CLIMB - self._heights.data[positions])
        reached = np.zeros(len(places), bool)
        for levels in range(self.cited_levels + 1):
            if (allowed := history_levels == levels).any():
                reached |= allowed & (graph.reach(levels).count(history.items)[attributes] > 0)
        shared = self.narrow(Shared(places, attributes, history_levels).where(reached), history)
        return shared.preferring(
            graph.reach(self.cited_levels).df[shared.attributes] <= self.settings.highest_df(graph)
        )

    def citations(self, attribute: int, levels: int, recency: Ints) -> Ints:
        """The latest history items that have the attribute."""
        holders = self.graph.reach(levels).items_with(attribute)
        holders = holders[recency[holders] >= 0]
        return holders[recency[holders].argsort()[: self.settings.citations]]

    @cached_property
    def _heights(self) -> csr_array:
        """Items by what they reach: 0 for their own attributes, 1 for those attributes' classes, and so on."""
        heights = self.graph.reach().matrix
        for levels in range(1, self.cited_levels + 1):
            heights = heights + self.graph.reach(levels).matrix
        heights = heights.astype(np.int8).sorted_indices()
        heights.data = self.cited_levels + 1 - heights.data
        return heights

    def _grouped(self, rows: Ints, scores: Floats, limit: int) -> list[list[int]]:
        """One item's best `limit` explanations, each as the rows of its candidates."""
        if not self.cites_ties:
            return [[row] for row in rows[:limit].tolist()]
        ties = groupby(zip(rows.tolist(), _rounded(scores[rows]).tolist(), strict=True), lambda pair: pair[1])
        return [[row for row, _ in tied] for _, tied in islice(ties, limit)]

    def explanation(
        self, item: int, shared: Shared, scored: Scored, rows: list[int], recency: Ints
    ) -> Explanation:
        """The explanation by these candidates, which are several only if they tie."""
        holders = {
            int(shared.attributes[row]): self.citations(
                int(shared.attributes[row]), int(shared.history_levels[row]), recency
            ).tolist()
            for row in rows
        }
        # Tied attributes share the citations: each one's latest item comes before any one's second.
        in_turn = (holder for turn in zip_longest(*holders.values()) for holder in turn if holder is not None)
        cited = list(dict.fromkeys(in_turn))[: self.settings.citations]
        paths: list[Path] = []
        for attribute, items in reversed(holders.items()):  # the last is the key attribute
            if starts := [Node(Kind.HISTORY, holder) for holder in items if holder in cited]:
                paths += shared_paths(self.graph, starts, Node(Kind.ATTRIBUTE, attribute), item)
        terms = tuple((name, float(values[rows[0]])) for name, values in scored.terms.items())
        return Explanation(item, tuple(paths), float(scored.scores[rows[0]]), terms)

    def bridges(self, history: History, item: int, score: Scorer, limit: int) -> list[Explanation]:
        """The explanations of an item that shares nothing with the history."""
        recency = history.places(len(self.dataset.items))

        def scores(attributes: Ints) -> Floats:
            return _rounded(score(attributes).scores)

        explanations, highest_df = [], self.settings.highest_df(self.graph)
        for bridge in best_bridges(self.graph, self.dataset.train, history, item, scores, highest_df, limit):
            nodes = [
                Node(Kind.HISTORY, int(self.citations(bridge.first, 0, recency)[0])),
                Node(Kind.ATTRIBUTE, bridge.first),
                Node(Kind.ITEM, bridge.middle),
                Node(Kind.ATTRIBUTE, bridge.second),
                Node(Kind.ITEM, item),
            ]
            terms = (("first attribute", bridge.first_score), ("second attribute", bridge.second_score))
            mean = (bridge.first_score + bridge.second_score) / 2
            explanations.append(Explanation(item, (alternating_path(self.graph, nodes),), mean, terms))
        return explanations


def _rounded(scores: Floats) -> Floats:
    """The scores, of whatever size, without their rounding noise."""
    if np.isnan(scores).any():
        raise KgxError("The explainer must give a number, never NaN, for every attribute.")
    fractions, exponents = np.frexp(np.asarray(scores, float))
    return np.asarray(np.ldexp(np.rint(np.ldexp(fractions, _BITS)), exponents - _BITS))
