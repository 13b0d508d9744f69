from typing import ClassVar

import numpy as np
from pydantic import Field

from kgx.core.arrays import Ints, expand
from kgx.core.interactions import History
from kgx.explainers.attribute_based import AttributeExplainer, HierarchySettings, Scored, Scorer
from kgx.explainers.explod import ExpLODWeights, explod_scorer
from kgx.settings import Presets


class ExpLOD2Settings(ExpLODWeights, HierarchySettings):
    presets: ClassVar[Presets] = {
        "paper": {**HierarchySettings.presets["paper"], "beta": 0, "classes": False}
    }

    classes: bool = Field(
        True, description="Cite broader classes. If off, they only add to the scores of shared attributes."
    )


class ExpLOD2(AttributeExplainer[ExpLOD2Settings]):
    """ExpLOD, with the classes one level above the attributes as further candidates.

    score(b) = explod(b) + IDF(b) · Σ explod(c) over the children c of b        (Musto et al. 2019)
    """

    title = "ExpLOD v2"
    settings_type = ExpLOD2Settings
    levels = 1

    @property
    def cited_levels(self) -> int:
        return self.levels if self.settings.classes else 0

    def scorer(self, history: History, items: Ints) -> Scorer:
        graph, explod = self.graph, explod_scorer(self.graph, self.settings, history, items)

        def score(attributes: Ints) -> Scored:
            own = explod(attributes).scores
            parents, positions = expand(graph.children.indptr, attributes)
            below = np.bincount(parents, explod(graph.children.indices[positions]).scores, len(attributes))
            idf = graph.reach(1).idf[attributes]
            return Scored(own + idf * below, {"own score": own, "children's scores": below, "IDF": idf})

        return score
