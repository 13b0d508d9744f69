"""Whether the items that an explanation cites matter to the recommender."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.metrics.base import Case, mean
from kgx.recommenders import AnyRecommender, Queries
from kgx.recommenders.ranking import eligible_scores

FAITHFULNESS = ("faithfulness", "fall_cited", "fall_random")


class Fall(NamedTuple):
    """One item's ranks, among the items that the whole history left eligible."""

    before: int
    without_cited: int
    without_random: float


def falls(
    model: AnyRecommender, history: History, explanations: Sequence[Explanation], draws: int, seed: int
) -> list[Fall]:
    """One for each explanation that cites some of the history. The model is asked again, not trained again."""
    masks = {
        found.item: np.isin(history.items, [node.number for node in found.cited]) for found in explanations
    }
    masks = {item: cited for item, cited in masks.items() if cited.any()}
    if not masks:
        return []
    removals = [np.zeros(len(history), bool)]
    for item, cited in masks.items():
        # Seeded by user and item, so that explainers which cite as many items face the same draws.
        random = np.random.default_rng([seed, history.user or 0, item])
        removals += [cited, *(random.permutation(len(history)) < cited.sum() for _ in range(draws))]
    histories = [History(history.items[~out], history.times[~out], history.user) for out in removals]
    eligible = model.dataset.train.item_counts > 0
    eligible[history.items] = False  # or the removed items would come back on top and push the rest down
    scores = eligible_scores(model.scores_to_rank, Queries.of_histories(histories, len(eligible)), eligible)

    def rank(row: int, item: int) -> int:
        own = scores[row, item]
        return int(1 + np.count_nonzero(scores[row] > own) + np.count_nonzero(scores[row, :item] == own))

    return [
        Fall(rank(0, item), rank(row, item), mean(rank(row + 1 + draw, item) for draw in range(draws)))
        for item, row in zip(masks, range(1, len(removals), draws + 1), strict=True)
    ]


def measure_faithfulness(model: AnyRecommender, case: Case, seed: int) -> dict[str, float]:
    """One user's means over the explained items; n/a if there are none."""
    found = falls(model, case.history, case.explanations, case.settings.random_draws, seed)
    cited = mean(fall.without_cited - fall.before for fall in found)
    random = mean(fall.without_random - fall.before for fall in found)
    return {"faithfulness": cited - random, "fall_cited": cited, "fall_random": random}
