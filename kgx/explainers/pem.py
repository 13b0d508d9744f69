import numpy as np

from kgx.core.arrays import Ints, expand
from kgx.core.interactions import History
from kgx.explainers.attribute_based import AttributeExplainer, HierarchySettings, Scored, Scorer, Shared


class Pem(AttributeExplainer[HierarchySettings]):
    """Prefers attributes that are far more common in the history than in the catalogue.

    score(a) = (n(a, H)/|H|) / (df(a)/|C|) · ln df(a), counting items up to two levels below a
    (Du, Ranwez, Sutton-Charani and Ranwez 2022)
    """

    title = "PEM"
    settings_type = HierarchySettings
    levels = 2

    def scorer(self, history: History, items: Ints) -> Scorer:
        graph = self.graph
        reach = graph.reach(self.levels)
        counts = reach.count(history.items)

        def score(attributes: Ints) -> Scored:
            n, df = counts[attributes], reach.df[attributes]
            lift = (n / len(history)) / (df / graph.n_described)
            return Scored(lift * np.log(df), {"history items": n, "catalogue items": df, "lift": lift})

        return score

    def narrow(self, shared: Shared, history: History) -> Shared:
        """A class must be some item's own attribute, and cover more of the history than any child does."""
        graph = self.graph
        shared = shared.where(graph.reach().df[shared.attributes] > 0)
        counts = graph.reach(self.levels).count(history.items)
        parents, positions = expand(graph.children.indptr, shared.attributes)
        as_good = counts[graph.children.indices[positions]] >= counts[shared.attributes[parents]]
        return shared.preferring(np.bincount(parents, as_good, len(shared.attributes)) == 0)
