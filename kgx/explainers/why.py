"""The answer to "Why this item?" or "Why not?", in ids and in words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from kgx.core.explanation import Kind, Node
from kgx.explainers.counterfactuals import MOST_ADDED, MOST_REMOVED, Counterfactual
from kgx.explainers.explained import ExplainedList
from kgx.text.phrasebook import Part


@dataclass(frozen=True, eq=False)
class Why:
    """One item's rank, its paths, and the fewest changes found that move it out of the top `k` or into it.

    Printing it gives the answer in words.
    """

    explained: ExplainedList  #: A `DrawableList` of this item alone; empty if it can't be recommended.
    found: Counterfactual
    k: int
    reranked_list: tuple[int, ...] | None = None  # the items that re-ranking makes of the top `k`

    @property
    def rank(self) -> int | None:
        """The item's rank from 1, or None if it can't be recommended, as one in the history can't."""
        return self.found.rank

    @property
    def is_listed(self) -> bool:
        """Whether the item is in the recommender's top `k`."""
        return self.rank is not None and self.rank <= self.k

    @property
    def reranked_rank(self) -> int | None:
        """Its rank in the re-ranked list, if there is one and it is in it."""
        items = self.reranked_list or ()
        return items.index(self.found.item) + 1 if self.found.item in items else None

    @property
    def is_shown(self) -> bool:
        """Whether it is in the list that the person gets, after any re-ranking."""
        return self.is_listed if self.reranked_list is None else self.reranked_rank is not None

    @property
    def remove(self) -> list[str]:
        """For an item in the list, the ids of history items without which it leaves. Empty if none were found."""
        return self._ids(self.found.remove)

    @property
    def add(self) -> list[str]:
        """For an item outside the list, the ids of items with which it enters. Empty if none were found."""
        return self._ids(self.found.add)

    def to_dict(self) -> dict[str, object]:
        """The whole answer, as `kgx why --out` writes it."""
        found = self.found
        return {
            "user": self.explained.user,
            "item": self._ids([found.item])[0],
            "k": self.k,
            "rank": self.rank,
            **({} if self.reranked_list is None else {"reranked_rank": self.reranked_rank}),
            "remove": self.remove,
            "instead": None if found.instead is None else self._ids([found.instead])[0],
            "holding_down": self._ids(found.holding_down),
            "add": self.add,
            "new_rank": found.new_rank,
            "explanation": " ".join(self.explained.sentences()),
            "answer": str(self),
        }

    def parts(self) -> list[Part]:
        """The answer in pieces, so that names can be emphasised."""
        return [part for sentence in self._sentences() for part in (Part(" "), *sentence)][1:]

    def __str__(self) -> str:
        return "".join(part.text for part in self.parts())

    def __repr__(self) -> str:
        return str(self)

    def _sentences(self) -> Iterator[list[Part]]:
        found, history = self.found, self.explained.history

        def say(
            key: str, items: Iterable[int] = (), kind: Kind = Kind.HISTORY, **values: int | list[Node]
        ) -> list[Part]:
            usual = {"item": [Node(Kind.ITEM, found.item)], "items": [Node(kind, item) for item in items]}
            words: dict[str, Any] = {
                **usual,
                "rank": found.rank or 0,
                "k": self.k,
                "most": 0,
                "instead": [],
                **values,
            }
            return self.explained.wording.answer(self.explained.dataset, key, **words)

        if found.rank is not None and self.reranked_list is not None:
            yield say("reranked_in", rank=self.reranked_rank) if self.reranked_rank else say("reranked_out")
            yield say("own_ranking")
        if found.rank is None:
            yield say("in_history" if found.item in history.items else "held_out")
        elif self.is_listed:
            yield say("listed")
            if found.instead is None:
                yield say("no_removal", most=MOST_REMOVED)
            else:
                yield say("removal", found.remove, instead=[Node(Kind.ITEM, found.instead)])
        else:
            yield say("unlisted")
            if found.holding_down:
                yield say("holding_down", found.holding_down)
            if found.new_rank is None:
                yield say("no_addition", most=MOST_ADDED)
            else:
                yield say("addition", found.add, Kind.ITEM, rank=found.new_rank)

    def _ids(self, items: Iterable[int]) -> list[str]:
        return [self.explained.dataset.items.ids[item] for item in items]
