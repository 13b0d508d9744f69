"""The recommender's own paths, as explanations."""

from kgx.core.arrays import Ints
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.explainers.base import Explainer
from kgx.recommenders import AnyRecommender
from kgx.settings import Settings


class OwnPaths(Explainer[Settings]):
    """The paths by which the recommender itself reached each item."""

    title = "Own paths"
    asks_recommender = True

    @classmethod
    def applies_to(cls, recommender: type[AnyRecommender]) -> bool:
        return recommender.has_paths()

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        return [list(found[:limit]) for found in self.recommender.paths(history, items)]
