from typing import Any

import numpy as np
from pydantic import Field

from kgx.core.arrays import Bools, Floats, Ints, row_starts
from kgx.core.interactions import History
from kgx.explainers.attribute_based import AttributeExplainer, AttributeSettings, Scored, Scorer, Shared
from kgx.explainers.qualities import SMOOTHING, history_recency, popularity


def _weight(default: float, description: str) -> Any:
    return Field(default, ge=0, le=2, description=description, json_schema_extra={"prominent": True})


class BalancedSettings(AttributeSettings):
    recency: float = _weight(1, "The weight of citing recent items (LIR).")
    popularity: float = _weight(1, "The weight of well-known attributes (SEP).")
    specificity: float = _weight(1, "The weight of attributes that few items have.")
    diversity: float = _weight(1, "The reward for each distinct attribute in the list (ETD).")
    smoothing: float = Field(
        SMOOTHING, gt=0, le=1, description="As metrics.smoothing, for what it optimises."
    )


class Balanced(AttributeExplainer[BalancedSettings]):
    """Optimises LIR, SEP, ETD and specificity directly, which proves nothing about what people prefer.

    Maximises Σ (w₁ · recency + w₂ · popularity + w₃ · specificity) + w₄ · distinct attributes over the whole
    list, exactly. A runner-up with a higher score lost because another item has its attribute.
    """

    title = "Balanced"
    settings_type = BalancedSettings

    def scorer(self, history: History, items: Ints) -> Scorer:
        # Popularity and specificity are of the whole graph, as the metrics take them.
        known = popularity(self.dataset.graph, self.settings.smoothing).of_attribute
        return lambda attributes: self._scored(
            attributes, self._citation_recency(history, attributes), known[attributes]
        )

    def choose(self, shared: Shared, items: Ints, score: Scorer) -> tuple[Scored, Ints]:
        # Now that the item is known, so is the relation that an attribute's popularity depends on.
        known = popularity(self.dataset.graph, self.settings.smoothing).of_links(
            items[shared.places], shared.attributes
        )
        scored = self._scored(shared.attributes, score(shared.attributes).terms["recency"], known)
        order = self.best_first(shared, scored.scores)
        assigned = self._assign(shared.where(order), scored.scores[order], len(items))
        return scored, order[np.lexsort((~assigned, shared.places[order]))]

    def _scored(self, attributes: Ints, recency: Floats | Ints, known: Floats) -> Scored:
        weights, specificity = self.settings, self.dataset.graph.reach().specificity[attributes]
        scores = weights.recency * recency + weights.popularity * known + weights.specificity * specificity
        return Scored(scores, {"recency": recency, "popularity": known, "specificity": specificity})

    def _citation_recency(self, history: History, attributes: Ints) -> Floats:
        """For each attribute, the mean recency of the items that it would cite; 0 if none has a time."""
        recency = history_recency(history, self.settings.smoothing)
        places, had = self.graph.reach().links(history.items)
        slots = np.full(len(self.dataset.graph.attributes), -1, np.int32)
        slots[attributes] = np.arange(len(attributes))  # an attribute that is asked for twice has one slot
        found = slots.take(had)
        wanted = np.flatnonzero(found >= 0)
        keys = np.sort(found[wanted].astype(np.int64) * len(history) + places[wanted])
        owners, places = np.divmod(keys, len(history))  # each attribute's items, the latest first
        cited, most = ~np.isnan(recency[places]), self.settings.citations
        cited[most:] &= owners[most:] != owners[:-most]
        totals = np.bincount(owners[cited], recency[places[cited]], len(attributes))
        counts = np.bincount(owners[cited], minlength=len(attributes))
        return np.asarray((totals / np.maximum(counts, 1))[slots[attributes]])

    def _assign(self, ranked: Shared, scores: Floats, n_items: int) -> Bools:
        """Which candidates claim an attribute and its reward. An item with none takes its best, unrewarded."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        attributes, columns = np.unique(ranked.attributes, return_inverse=True)
        starts = row_starts(ranked.places, n_items)
        gains = np.full((n_items, len(attributes) + n_items), -np.inf)
        gains[:, len(attributes) :] = 0  # measured from each item's best score
        gains[ranked.places, columns] = (
            scores - scores[starts[ranked.places]] + self.settings.diversity
        ).round(12)
        return np.asarray(linear_sum_assignment(gains, maximize=True)[1][ranked.places] == columns)
