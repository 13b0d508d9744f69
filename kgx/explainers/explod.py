from typing import ClassVar

from pydantic import Field

from kgx.arrays import Ints
from kgx.data.interactions import History
from kgx.explainers.attribute_based import AttributeExplainer, AttributeSettings, Scored, Scorer
from kgx.settings import Presets


class ExpLODSettings(AttributeSettings):
    # The paper's published runs amount to β = 0.
    presets: ClassVar[Presets] = {"paper": {"commonplace": 1, "beta": 0}}

    alpha: float = Field(0.5, ge=0, le=1, description="α: the weight of links to the history.")
    beta: float = Field(0.5, ge=0, le=1, description="β: the weight of links to the recommended list.")


class ExpLOD(AttributeExplainer[ExpLODSettings]):
    """Prefers attributes that are frequent in the history and the list, and rare in the catalogue.

    score(a) = (α · links(a, H)/|H| + β · links(a, L)/|L|) · IDF(a)        (Musto et al. 2016)
    """

    title = "ExpLOD"
    settings_type = ExpLODSettings

    def scorer(self, history: History, items: Ints) -> Scorer:
        graph, alpha, beta = self.dataset.graph, self.settings.alpha, self.settings.beta
        history_links, list_links = graph.count_links(history.items), graph.count_links(items)

        def score(attributes: Ints) -> Scored:
            in_history, in_list = history_links[attributes], list_links[attributes]
            idf = graph.reach().idf[attributes]
            scores = (alpha * in_history / len(history) + beta * in_list / len(items)) * idf
            return Scored(scores, {"links to history": in_history, "links to list": in_list, "IDF": idf})

        return score
