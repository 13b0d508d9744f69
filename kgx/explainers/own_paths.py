"""The recommender's own paths, as explanations."""

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.explanation import Explanation, Kind, Reason
from kgx.core.interactions import History
from kgx.explainers.base import Explainer, ExplainerSettings
from kgx.explainers.sensitive import sensitive
from kgx.recommenders import AnyRecommender


class OwnPaths(Explainer[ExplainerSettings]):
    """The paths by which the recommender itself reached each item."""

    title = "Own paths"
    settings_type = ExplainerSettings
    asks_recommender = True
    version = 2

    @classmethod
    def applies_to(cls, recommender: type[AnyRecommender]) -> bool:
        return recommender.has_paths()

    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        return [
            list(filter(self._may_show, found))[:limit] for found in self.recommender.paths(history, items)
        ]

    def why_not(self, history: History, item: int) -> Reason:
        withholds = self.graph is not self.dataset.graph
        if withholds and self.recommender.paths(history, np.array([item]))[0]:
            return Reason.NO_PATH_IN_FACTS_USED
        return Reason.NOT_REACHED

    def _may_show(self, found: Explanation) -> bool:
        """Whether it is free of sensitive facts, or those are allowed."""
        if self.graph is self.dataset.graph:
            return True
        relations, attributes = sensitive(self.dataset.graph)
        edges = (edge for path in found.paths for edge in path.edges)
        return not (
            any(relations[edge.relation] for edge in edges if edge.relation >= 0)
            or any(attributes[node.number] for node in found.nodes_of(Kind.ATTRIBUTE) if node.number >= 0)
        )
