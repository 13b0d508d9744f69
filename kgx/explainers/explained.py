"""One person's list with its explanations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.dataset import Dataset
from kgx.core.escaping import join_ids
from kgx.core.explanation import Explanation
from kgx.core.graph import Reach
from kgx.core.interactions import History
from kgx.core.lists import Moves
from kgx.explainers.influence import Influence, influence
from kgx.io.results.path_strings import to_json
from kgx.recommenders import AnyRecommender
from kgx.text.sentences import Wording

COLUMNS = (
    "user",
    "rank",
    "item",
    "history_items",
    "attributes",
    "score",
    "sentence",
    "via",
    "label",
    "item_score",
    "explanation_json",
)
RERANKED_COLUMNS = ("own_rank", "reranked")  # what the rows of a re-ranked list end with


@dataclass(frozen=True, eq=False)
class ExplainedList:
    """A history, the items recommended for it, and an explanation of each."""

    dataset: Dataset
    wording: Wording
    history: History
    scores: Floats  # the recommender's
    explanations: Sequence[Explanation]  #: An `Explanation` for each item, best item first.
    counted: Reach  # the items that the explainer counted for each attribute
    influence: Influence | None = None  # of the history on each item, if the recommender was asked
    moves: Moves | None = None  # if the list is re-ranked

    @property
    def user(self) -> str:
        """The user's id; empty for a new person."""
        return "" if self.history.user is None else self.dataset.users.ids[self.history.user]

    @property
    def item_ids(self) -> list[str]:
        """The ids of the recommended items, best first."""
        return [self.dataset.items.ids[found.item] for found in self.explanations]

    def chosen(self, asked: str) -> str:
        """The item asked for, if it is in the list; otherwise the first that has paths to show."""
        ids = self.item_ids
        explained = [item for item, found in zip(ids, self.explanations, strict=True) if found.paths]
        return asked if asked in ids else (explained or ids)[0]

    def with_influence(self, model: AnyRecommender) -> Self:
        """A copy that knows what each history item does for each item, from asking the recommender."""
        # An item's rivals are those that the explainer gave it, which re-ranking leaves as they were.
        among = map(self.explained_among, range(len(self.explanations)))
        if not (parts := [(influence(model, self.history, items), place) for items, place in among]):
            return self
        leads = np.array([part.leads[place] for part, place in parts])
        pushes = np.column_stack([part.pushes[:, place] for part, place in parts])
        return replace(self, influence=Influence(leads, pushes))

    def explained_among(self, place: int) -> tuple[Ints, int]:
        """The list in which the explainer saw one of the items, and the item's place there."""
        items = np.array([found.item for found in self.explanations])
        among = self.moves.explained_among(int(items[place])) if self.moves else items
        return among, among.tolist().index(items[place])

    def columns(self) -> tuple[str, ...]:
        return (*COLUMNS, *(RERANKED_COLUMNS if self.moves else ()))

    def sentences(self) -> list[str]:
        """Each item's explanation in words, best item first."""
        return [self.wording.sentence(self.dataset, found) for found in self.explanations]

    def rows(self) -> Iterator[tuple[object, ...]]:
        """One row of `columns` for each item. Read back from a file, they give an equal list."""
        for rank, (found, sentence) in enumerate(zip(self.explanations, self.sentences(), strict=True), 1):
            cited, attributes, via = (
                join_ids([node.id(self.dataset) for node in nodes])
                for nodes in (found.citations, found.attributes, found.via)
            )
            item, label = self.dataset.items.ids[found.item], self.dataset.items.labels[found.item]
            whole = float(self.scores[rank - 1]), to_json(self.dataset, found)
            moved = (self.moves.own_rank(found.item), self.moves.rule) if self.moves else ()
            yield self.user, rank, item, cited, attributes, found.score, sentence, via, label, *whole, *moved
