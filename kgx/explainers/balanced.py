from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from kgx.core.arrays import Floats, Ints, row_starts
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.explainers.attribute_based import AttributeExplainer, AttributeSettings, Scored, Scorer, Shared
from kgx.explainers.qualities import SMOOTHING, history_recency, popularity
from kgx.storage.fingerprint import code_fingerprint, fingerprint
from kgx.storage.memory import Recent

WEIGHTS = ("diversity", "popularity", "specificity", "recency")
_NEVER = np.array([-np.inf])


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


class _Options(NamedTuple):
    """One list's candidates, with all about them that no weight changes."""

    shared: Shared
    attributes: list[int]
    terms: dict[str, Floats | Ints]
    starts: list[int]  # where each item's candidates begin
    rows: Ints  # items by attributes: the candidate, or -1. As many columns again as items stand for no claim
    built: dict[int, Explanation]  # by candidate, as far as they have been asked for


_recent_options = Recent[_Options](4096)  # so that a moved slider only has to weigh them again


class Balanced(AttributeExplainer[BalancedSettings]):
    """Optimises LIR, SEP, ETD and specificity directly, which proves nothing about what people prefer.

    Maximises Σ (w₁ · recency + w₂ · popularity + w₃ · specificity) + w₄ · distinct attributes over the whole
    list, exactly. A path's score loses w₄ if another item of the list is given the same attribute.
    """

    title = "Balanced"
    settings_type = BalancedSettings
    version = 2
    is_quick = True

    def scorer(self, history: History, items: Ints) -> Scorer:
        # Popularity and specificity are of the whole graph, as the metrics take them.
        known = popularity(self.dataset.graph, self.settings.smoothing).of_attribute
        return lambda attributes: self._scored(self._terms(history, attributes, known[attributes]))

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        key = (self._unweighted, history.items.tobytes(), history.times.tobytes(), items.tobytes())
        options = _recent_options.get(key, lambda: self._options(history, items))
        scored = self._scored(options.terms)
        ranked = self.best_first(options.shared, scored.scores)
        chosen = [
            claim if claim >= 0 else int(ranked[first]) if first < last else -1
            for claim, (first, last) in zip(
                self._assign(options, scored.scores), pairwise(options.starts), strict=True
            )
        ]
        given = [options.attributes[row] if row >= 0 else -1 for row in chosen]

        def explanation(place: int, row: int) -> Explanation:
            if (built := options.built.get(row)) is None:
                recency = history.places(len(self.dataset.items))
                built = self.explanation(int(items[place]), options.shared, scored, [row], recency)
                options.built[row] = built
            is_given = float(given.count(options.attributes[row]) > (given[place] == options.attributes[row]))
            score = float(scored.scores[row]) - self.settings.diversity * is_given
            return Explanation(built.item, built.paths, score, (*built.terms, ("already given", is_given)))

        def best(place: int, row: int) -> list[Explanation]:
            if row < 0:
                return self.bridges(history, int(items[place]), self.scorer(history, items), limit)
            if limit == 1:
                return [explanation(place, row)]
            # Only as many candidates as there are other items can fall behind for being given already.
            rivals = ranked[slice(*options.starts[place : place + 2])][: limit + len(items)].tolist()
            others = [explanation(place, other) for other in rivals if other != row]
            return [explanation(place, row), *sorted(others, key=lambda one: -round(one.score, 9))][:limit]

        return [best(place, row) for place, row in enumerate(chosen)]

    @cached_property
    def _unweighted(self) -> str:
        """Names all that the options depend on, besides the history and the list."""
        settings = self.settings.model_dump(exclude=set(WEIGHTS))
        return fingerprint(code_fingerprint(type(self)), self.dataset.fingerprint, settings)

    def _options(self, history: History, items: Ints) -> _Options:
        shared = self.shared(history, items)
        # Now that the item is known, so is the relation that an attribute's popularity depends on.
        known = popularity(self.dataset.graph, self.settings.smoothing).of_links(
            items[shared.places], shared.attributes
        )
        attributes, columns = np.unique(shared.attributes, return_inverse=True)
        rows = np.full((len(items), len(attributes) + len(items)), -1, np.int32)
        rows[shared.places, columns] = np.arange(len(columns))
        starts = row_starts(shared.places, len(items)).tolist()
        terms = self._terms(history, shared.attributes, known)
        return _Options(shared, shared.attributes.tolist(), terms, starts, rows, {})

    def _terms(self, history: History, attributes: Ints, known: Floats) -> dict[str, Floats | Ints]:
        return {
            "recency": self._citation_recency(history, attributes),
            "popularity": known,
            "specificity": self.dataset.graph.reach().specificity[attributes],
        }

    def _scored(self, terms: dict[str, Floats | Ints]) -> Scored:
        weights = self.settings
        scores = weights.recency * terms["recency"] + weights.popularity * terms["popularity"]
        return Scored(scores + weights.specificity * terms["specificity"], terms)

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

    def _assign(self, options: _Options, scores: Floats) -> list[int]:
        """For each item, the candidate that claims an attribute and its reward; -1 to take the best, unrewarded."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        n_items = len(options.rows)
        gains = np.concatenate([scores, _NEVER])[options.rows]
        gains -= gains.max(axis=1, keepdims=True, initial=0)  # measured from each item's best score
        gains = (gains + self.settings.diversity).round(12)
        gains[:, -n_items:] = 0
        return list(options.rows[linear_sum_assignment(gains, maximize=True)].tolist())
