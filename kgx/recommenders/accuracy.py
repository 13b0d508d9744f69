"""How well lists predict held-out items."""

from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import Interactions
from kgx.recommenders.ranking import Lists


class Accuracy(NamedTuple):
    users: Ints  # those with a list and held-out items
    per_user: dict[str, Floats]
    overall: dict[str, float]  # metrics that are not a mean over users


def accuracy(lists: Lists, train: Interactions, held_out: Interactions, k: int) -> Accuracy:
    """Precision, recall and NDCG at `k`, with the pooled recall and the share of the catalogue shown."""
    judged = held_out.user_counts[lists.users] > 0
    users, items = lists.users[judged], lists.items[judged, :k]
    n_items, relevant = held_out.shape[1], held_out.user_counts[users]
    pairs = held_out.users.astype(np.int64) * n_items + held_out.items
    hits = np.isin(users[:, None].astype(np.int64) * n_items + items, pairs) & (items >= 0)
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
    return Accuracy(users, per_user, overall)
