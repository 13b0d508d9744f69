import numpy as np

from kgx.arrays import Ints, expand
from kgx.data.interactions import History
from kgx.explainers.attribute_based import Scored, Scorer
from kgx.explainers.explod import ExpLOD


class ExpLOD2(ExpLOD):
    """ExpLOD, with the classes one level above the attributes as further candidates.

    score(b) = explod(b) + IDF(b) · Σ explod(c) over the children c of b        (Musto et al. 2019)
    """

    title = "ExpLOD v2"
    levels = 1

    def scorer(self, history: History, items: Ints) -> Scorer:
        graph, explod = self.dataset.graph, super().scorer(history, items)

        def score(attributes: Ints) -> Scored:
            own = explod(attributes).scores
            parents, positions = expand(graph.children.indptr, attributes)
            below = np.bincount(parents, explod(graph.children.indices[positions]).scores, len(attributes))
            idf = graph.reach(1).idf[attributes]
            return Scored(own + idf * below, {"own score": own, "children's scores": below, "IDF": idf})

        return score
