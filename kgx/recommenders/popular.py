import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.interactions import History
from kgx.recommenders.base import Recommender
from kgx.recommenders.ranking import Queries
from kgx.settings import Settings


class Popular(Recommender[Settings]):
    """The items that most users have, the same for everyone."""

    title = "Popular"
    uses_graph = False
    is_linear = True
    asking_speed = "quick"

    def scores(self, queries: Queries) -> Floats:
        return np.tile(self.dataset.train.item_counts.astype(np.float32), (len(queries), 1))

    def score_changes(self, history: History, toggled: Ints, items: Ints) -> Floats:
        return np.zeros((len(toggled), len(items)))
