"""The list that maximises (1 − weight) · mean relevance + weight · mean of the qualities, found exactly."""

from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.reranking.candidates import NO_LABEL, Candidates
from kgx.reranking.settings import DIVERSITIES, MEANS, RerankSettings

_TIE = 1e-12  # the cost of each earlier row, so that ties go by the recommender's and the explainer's order
_LEFT_OUT = 3  # more than any item can gain


class Selection(NamedTuple):
    rows: Ints  # the candidates in the list, in its order
    order: Ints  # the places of all items: those in the list, and then the others, best first


def relevance(scores: Floats) -> Floats:
    """One ranking's scores, scaled to 0..1. Ranks stand in where scores are missing, or don't fall with rank."""
    scores = scores.astype(float)
    if len(scores) > 1 and np.isfinite(scores).all() and (np.diff(scores) <= 0).all() and np.ptp(scores) > 0:
        return np.asarray((scores - scores[-1]) / np.ptp(scores))
    return np.linspace(1, 0, len(scores))


def qualities(candidates: Candidates, settings: RerankSettings) -> Floats:
    """Each candidate's part of the list's quality, apart from diversity. An undefined value counts 0."""
    columns = [MEANS.index(name) for name in settings.metrics if name in MEANS]
    return np.asarray(np.nansum(candidates.values[:, columns], axis=1) / len(settings.metrics))


def select(candidates: Candidates, scores: Floats, settings: RerankSettings, k: int) -> Selection:
    """The best `k` items, each with one of its explanations, in the order of what each gains by itself."""
    places, weight = candidates.places, settings.weight
    gains = (1 - weight) * relevance(scores)[places] + weight * qualities(candidates, settings)
    gains -= _TIE * np.arange(len(gains))
    ranked = np.argsort(-gains)
    best = ranked[np.sort(np.unique(places[ranked], return_index=True)[1])]  # each item's, best first
    rows: Ints = best[:k]
    for column, name in enumerate(DIVERSITIES):
        if name in settings.metrics and len(rows):
            reward = weight / len(settings.metrics)
            rows = _assign(places, candidates.labels[:, column], gains, reward, best, len(rows))
    rows = rows[np.argsort(-gains[rows])]
    return Selection(rows, np.append(places[rows], places[best][~np.isin(places[best], places[rows])]))


def _assign(places: Ints, labels: Ints, gains: Floats, reward: float, best: Ints, k: int) -> Ints:
    """The rows of `k` items with the highest sum of gains, plus a reward for each distinct label.

    Each item is assigned to a label, and earns its reward; or to one of `k` seats without a reward; or to one
    of the seats outside the list, which pay so well that all are taken.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    n_items, n_labels = len(best), int(labels.max()) + 1
    offers = np.full((n_items, n_labels + n_items), float(_LEFT_OUT))
    offers[:, :n_labels] = -np.inf
    labelled = labels != NO_LABEL
    np.maximum.at(offers, (places[labelled], labels[labelled]), gains[labelled] + reward)
    offers[places[best], n_labels : n_labels + k] = gains[best, None]
    seats = linear_sum_assignment(offers, maximize=True)[1]
    rows = []
    for place in np.flatnonzero(seats < n_labels + k).tolist():
        allowed = np.flatnonzero((places == place) & ((labels == seats[place]) | (seats[place] >= n_labels)))
        rows.append(allowed[gains[allowed].argmax()])
    return np.array(rows)
