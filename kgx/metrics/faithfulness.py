"""Whether the items that an explanation cites matter to the recommender. The model is asked again, not retrained."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.metrics.base import Case, mean
from kgx.recommenders import AnyRecommender
from kgx.recommenders.ranking import ranks_of

NECESSITY = ("necessity", "necessity_random")
FAITHFULNESS = (*NECESSITY, "faithfulness", "fall_cited", "fall_random")


class Fall(NamedTuple):
    """One item's ranks, among the items that the whole history left eligible."""

    before: int
    without_cited: int
    without_random: list[int]  # for each draw


def falls(
    model: AnyRecommender, history: History, explanations: Sequence[Explanation], draws: int, seed: int
) -> list[Fall]:
    """One for each explanation that cites some of the history."""
    own, items, removals = set(history.items.tolist()), [], list[Sequence[int]]([()])
    for found in explanations:
        if cited := [node.number for node in found.cited if node.number in own]:
            # Seeded by user and item, so that explainers which cite as many items face the same draws.
            random = np.random.default_rng([seed, history.user or 0, found.item])
            removals += [
                cited,
                *(history.items[random.permutation(len(own)) < len(cited)].tolist() for _ in range(draws)),
            ]
            items.append(found.item)
    if not items:
        return []
    scores, asked = model.ask(history, removals), np.array(items)
    before = ranks_of(scores[[0] * len(items)], asked).tolist()
    after = ranks_of(scores[1:], asked.repeat(draws + 1)).reshape(len(items), -1).tolist()
    return [Fall(rank, cited, random) for rank, (cited, *random) in zip(before, after, strict=True)]


def measure_faithfulness(
    model: AnyRecommender, case: Case, seed: int, own_top: Collection[int] | None = None
) -> dict[str, float]:
    """One user's necessity over the whole list, and their mean falls over its explained items.

    Of a re-ranked list, only the items in the recommender's `own_top` count: the others have no top to leave.
    """
    probed = [one for one in case.explanations if own_top is None or one.item in own_top]
    found, k = falls(model, case.history, probed, case.settings.random_draws, seed), len(case.explanations)
    cited = mean(fall.without_cited - fall.before for fall in found)
    random = mean(mean(fall.without_random) - fall.before for fall in found)
    size = len(probed) or math.nan
    return {
        "necessity": sum(fall.without_cited > k for fall in found) / size,
        "necessity_random": sum(mean(rank > k for rank in fall.without_random) for fall in found) / size,
        "faithfulness": cited - random,
        "fall_cited": cited,
        "fall_random": random,
    }
