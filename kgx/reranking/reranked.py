"""Re-ranked lists, with the explanations that they were chosen for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.explanation import Explanation
from kgx.core.lists import Lists, Moves
from kgx.metrics import describe
from kgx.reranking.candidates import Candidates
from kgx.reranking.selection import select
from kgx.reranking.settings import MEANS, RerankSettings


class Reranked:
    """The recommender's `own` lists after re-ranking. `people` are the candidates, row by row."""

    def __init__(self, own: Lists, people: Sequence[Candidates], settings: RerankSettings, k: int) -> None:
        self.own, self.people, self.settings, self.k = own, people, settings, k
        self._depth = max(settings.depth, k)
        self.selections = [
            select(one, own.scores[row, : len(own.top(row, self._depth))], settings, k)
            for row, one in enumerate(people)
        ]
        # Items below the candidates stay where they were.
        self.places = np.tile(np.arange(own.items.shape[1]), (len(people), 1))
        for row, selection in enumerate(self.selections):
            self.places[row, : len(selection.order)] = selection.order

    def at(self, weight: float) -> "Reranked":
        """The same candidates under another weight."""
        return Reranked(self.own, self.people, self.settings.model_copy(update={"weight": weight}), self.k)

    def listed(self, row: int) -> Ints:
        """One list, as places in the recommender's own."""
        return self.selections[row].order[: self.k]

    def lists(self) -> Lists:
        """As deep as the recommender's, and with its scores."""
        own = self.own
        items, scores = (
            np.take_along_axis(own.items, self.places, 1),
            np.take_along_axis(own.scores, self.places, 1),
        )
        return replace(own, items=items, scores=scores, notes=[*own.notes, *self.notes()])

    def explanations(self, row: int) -> list[Explanation]:
        return self.people[row].explanations(self.selections[row].rows)

    def moves(self, row: int) -> Moves:
        return Moves(self.own.top(row, self._depth), self.k, self.settings.rule())

    def notes(self) -> Iterator[str]:
        """Where there was less to choose from, or to choose by, than the settings say."""
        if 0 < (deepest := max((len(one.order) for one in self.selections), default=0)) < self._depth:
            yield f"Some lists end at rank {deepest}, so re-ranking chooses among no more items than that."
        for name in (name for name in self.settings.metrics if name in MEANS):
            undefined = [np.isnan(one.values[:, MEANS.index(name)]) for one in self.people]
            if deepest and all(one.all() for one in undefined):
                yield f"{describe(name).title} is n/a for every candidate, so it plays no part in re-ranking."
            elif any(one.any() and not one.all() for one in undefined):
                yield f"An item with no {describe(name).title} counts 0 in re-ranking, and is left out of the metric."
