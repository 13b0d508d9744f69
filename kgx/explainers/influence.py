"""Influence: how much each history item does for a recommended one, found by asking the model without it."""

from dataclasses import dataclass
from functools import lru_cache
from weakref import ref

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import History
from kgx.recommenders import AnyRecommender
from kgx.recommenders.ranking import best_columns

RIVALS = 3  # the first items outside a list, whose mean score a listed item's lead is measured from


@dataclass(frozen=True, eq=False)
class Influence:
    """What a history does for each item of a list."""

    leads: Floats  # for each item: its score less its rivals' mean score
    # History by items: how much each lead shrinks without that history item; negative if it grows.
    pushes: Floats

    def shares(self, place: int) -> Floats:
        """One item's pushes, as shares of the strongest one in either direction."""
        pushes = self.pushes[:, place]
        return np.asarray(pushes / (np.abs(pushes).max(initial=0) or 1))


def influence(model: AnyRecommender, history: History, items: Ints, rivals: int = RIVALS) -> Influence:
    """The influence of each history item, in the history's order, on each of `items`."""
    own, asked = (array.astype(np.int32).tobytes() for array in (history.items, items))
    return _influence(ref(model), history.user, history.excluded, own, asked, rivals)


@lru_cache(maxsize=8)  # a page asks for the explanations, the edges and the History panel in turn
def _influence(
    asked_model: ref[AnyRecommender],  # weak, or an answer would keep a whole model and its dataset in memory
    user: int | None,
    excluded: tuple[int, ...],
    own: bytes,
    asked: bytes,
    n_rivals: int,
) -> Influence:
    model = asked_model()
    assert model is not None
    history_items, items = np.frombuffer(own, np.int32), np.frombuffer(asked, np.int32)
    history = History(history_items, np.full(len(history_items), np.nan), user, excluded)
    (scores,) = model.ask(history, [()])
    own_scores, scores[items] = scores[items].astype(float), -np.inf
    rivals = best_items(scores, n_rivals)
    changes = model.score_changes(history, history_items, np.concatenate([items, rivals]))
    # A catalogue with nothing outside the list leaves no rival, and the lead is then the score itself.
    theirs = changes[:, len(items) :].sum(axis=1, keepdims=True) / max(len(rivals), 1)
    return Influence(
        own_scores - scores[rivals].sum() / max(len(rivals), 1), theirs - changes[:, : len(items)]
    )


def best_items(scores: Floats, k: int) -> Ints:
    """The `k` items with the highest finite scores, best first."""
    return best_columns(scores[None], k)[2] if k else np.zeros(0, int)
