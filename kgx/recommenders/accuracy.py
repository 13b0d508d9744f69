"""How well lists predict held-out items."""

import numpy as np

from kgx.core.interactions import Interactions
from kgx.core.lists import Lists
from kgx.core.measurements import Measurements

CUTOFFS = (5, 20)  # the lengths at which experiments always measure it


def cutoffs(k: int) -> list[int]:
    """The lengths at which a run with lists of `k` items measures accuracy."""
    return sorted({*CUTOFFS, k})


def accuracy(lists: Lists, train: Interactions, held_out: Interactions, k: int) -> Measurements:
    """Precision, recall, NDCG, pooled recall and catalogue coverage at `k`, of the users with held-out items."""
    judged = held_out.user_counts[lists.users] > 0
    users, items = lists.users[judged], lists.items[judged, :k]
    relevant = held_out.user_counts[users]
    hits = held_out.select(np.isin(held_out.users, users)).holds(users[:, None], items)
    gains = 1 / np.log2(np.arange(k) + 2)
    per_user = {
        f"precision@{k}": hits.sum(axis=1) / k,
        f"recall@{k}": hits.sum(axis=1) / relevant,
        f"ndcg@{k}": hits @ gains[: hits.shape[1]] / np.cumsum(gains)[np.minimum(relevant, k) - 1],
    }
    shown = len(np.unique(items[items >= 0]))
    overall = {
        f"recall_micro@{k}": float(hits.sum() / relevant.sum()) if len(users) else np.nan,
        f"catalog_coverage@{k}": shown / int(np.count_nonzero(train.item_counts)) if len(users) else np.nan,
    }
    return Measurements(users, per_user, overall)
