"""Why, and why not: the fewest changes to a history that move an item out of a list, or into it."""

from dataclasses import dataclass, replace

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import History
from kgx.explainers.influence import best_items
from kgx.recommenders import AnyRecommender, Queries
from kgx.recommenders.ranking import ranks_of

MOST_REMOVED, MOST_ADDED = 20, 3

_HOLDING_DOWN = 3
_WATCHED = 20  # items below the list whose scores the search follows
_POOL, _BEAM = 80, 200  # the changes that it combines, and the sets that it keeps of each size
_CONFIRMED = 8  # the sets of each size that it puts to the model in full
_ADDITIONS = 400  # the items that a model which is not linear is asked about


@dataclass(frozen=True)
class Counterfactual:
    """What would change for one item. Every set here was confirmed by asking the model; empty if none was found."""

    item: int
    rank: int | None  # None if it can't be recommended
    remove: tuple[int, ...] = ()  # for an item in the list: history items without which it leaves,
    instead: int | None = None  # and the item that then comes in
    holding_down: tuple[int, ...] = ()  # for an item outside: the history items that count most against it,
    add: tuple[int, ...] = ()  # and items with which it enters
    new_rank: int | None = None  # after `remove` or `add`


def counterfactual(model: AnyRecommender, history: History, item: int, k: int) -> Counterfactual:
    """Why `item` is in the top `k` for this history, or why not."""
    (scores,) = model.ask(history, [()])
    if not np.isfinite(scores[item]):
        return Counterfactual(item, None)
    found = Counterfactual(item, int(ranks_of(scores[None], np.array([item]))[0]))
    search, listed = _Search(model, history, scores, item, k), best_items(scores, k)
    if len(search.columns) <= k:  # everything that is left is in the list
        return found
    changes = model.score_changes(history, history.items, search.columns)
    if item in listed:
        if answer := search.smallest(
            history.items, changes, min(MOST_REMOVED, len(history) - 1), leaving=True
        ):
            removed, after, rank = answer
            instead = next(other for other in best_items(after, k).tolist() if other not in listed)
            return replace(found, remove=removed, instead=instead, new_rank=rank)
        return found
    gains = changes[:, 0] - changes[:, k]  # on the last item of the list
    worst = np.lexsort((history.items, -gains))[:_HOLDING_DOWN]
    found = replace(found, holding_down=tuple(history.items[worst[gains[worst] > 0]].tolist()))
    additions = _additions(model, np.setdiff1d(np.flatnonzero(np.isfinite(scores)), [item, *listed]), item)
    changes = model.score_changes(history, additions, search.columns)
    if answer := search.smallest(additions, changes, MOST_ADDED, leaving=False):
        return replace(found, add=answer[0], new_rank=answer[2])
    return found


def _additions(model: AnyRecommender, eligible: Ints, item: int) -> Ints:
    """The items worth adding: all, if asking is cheap, or else those whose users are most like the item's."""
    if model.is_linear or len(eligible) <= _ADDITIONS:
        return eligible
    train = model.dataset.train
    together = train.matrix[train.users_of(item)].sum(axis=0)[eligible]
    return eligible[np.argsort(-together / np.sqrt(train.item_counts[eligible]), kind="stable")[:_ADDITIONS]]


class _Search:
    """A beam search over sets of changes, one size at a time, so that the first answer is the smallest found.

    A set's scores are estimated as the sum of its single changes. For a linear model that is exact. Any other
    is asked about the sets that are kept, and the next size goes on from its answers.
    """

    def __init__(self, model: AnyRecommender, history: History, scores: Floats, item: int, k: int) -> None:
        self.model, self.history, self.item, self.k = model, history, item, k
        others = best_items(scores, k + _WATCHED + 1)
        # The scores that are followed, the item's first.
        self.columns = np.append([item], others[others != item])
        self.start = scores[self.columns].astype(float)

    def smallest(
        self, toggled: Ints, changes: Floats, most: int, leaving: bool
    ) -> tuple[tuple[int, ...], Floats, int] | None:
        """Up to `most` of `toggled` that move the item out of the list or into it, all scores then, and its rank."""
        sign = 1 if leaving else -1
        pool = self._pool(toggled, changes, sign)
        toggled, changes = toggled[pool], changes[pool]
        sets, scores = np.zeros((1, 0), int), self.start[None]
        for _ in range(min(most, len(toggled))):
            parents, extra = np.nonzero(~(sets[:, :, None] == np.arange(len(toggled))).any(axis=1))
            sets, scores = np.column_stack([sets[parents], extra]), scores[parents] + changes[extra]
            order = np.argsort(sign * self._margins(toggled[sets], scores), kind="stable")[
                : _BEAM * sets.shape[1]
            ]
            # The same set is reached in every order of its members.
            kept = order[np.sort(np.unique(np.sort(sets[order]), axis=0, return_index=True)[1])[:_BEAM]]
            sets, scores = sets[kept], scores[kept]
            if not self.model.is_linear:
                queries = Queries.of_edits(
                    self.history, toggled[sets].tolist(), len(self.model.dataset.items)
                )
                scores = self.model.scores_of(queries, self.columns).astype(float)
            gaps = sign * self._margins(toggled[sets], scores)
            best = np.argsort(gaps, kind="stable")[:_CONFIRMED]
            # Items that are not followed can pass it too, so the nearest miss of a removal is also worth asking.
            likely = best[(gaps[best] <= 1e-6 * abs(self.start[0])) | (leaving & (best == best[0]))]
            if len(likely) and (answer := self._confirmed(toggled[sets[likely]].tolist(), leaving)):
                return answer
        return None

    def _pool(self, toggled: Ints, changes: Floats, sign: int) -> Ints:
        """The changes that do most against any of the items near the list's end."""
        effects = sign * (changes[:, :1] - changes[:, max(self.k - 2, 1) : self.k + 8])
        effects = np.column_stack([effects, sign * self._margins(toggled[:, None], self.start + changes)])
        places = effects.argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
        return np.argsort(places, kind="stable")[:_POOL]

    def _margins(self, sets: Ints, scores: Floats) -> Floats:
        """How far the item is above the k-th best of the others. Those that a set adds no longer compete."""
        others = np.where((sets[:, :, None] == self.columns[1:]).any(axis=1), -np.inf, scores[:, 1:])
        return np.asarray(scores[:, 0] + np.partition(-others, self.k - 1, axis=1)[:, self.k - 1])

    def _confirmed(self, sets: list[list[int]], leaving: bool) -> tuple[tuple[int, ...], Floats, int] | None:
        scores = self.model.ask(self.history, sets)
        ranks = ranks_of(scores, np.full(len(sets), self.item)).tolist()
        answers = zip(map(tuple, sets), scores, ranks, strict=True)
        return next((answer for answer in answers if (answer[2] > self.k) == leaving), None)
