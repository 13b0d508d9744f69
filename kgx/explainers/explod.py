from typing import ClassVar

from pydantic import Field

from kgx.core.arrays import Ints
from kgx.core.graph import KnowledgeGraph
from kgx.core.interactions import History
from kgx.explainers.attribute_based import AttributeExplainer, AttributeSettings, Scored, Scorer
from kgx.explainers.base import ALL_FACTS
from kgx.settings import Presets


class ExpLODWeights(AttributeSettings):
    alpha: float = Field(0.5, ge=0, le=1, description="α: the weight of links to the history.")
    beta: float = Field(0.5, ge=0, le=1, description="β: the weight of links to the recommended list.")


class ExpLODSettings(ExpLODWeights):
    # The paper's published runs amount to β = 0.
    presets: ClassVar[Presets] = {"paper": {**ALL_FACTS, "beta": 0, "ties": True}}

    ties: bool = Field(
        False, description="Give every attribute that has the best score, not only the rarest."
    )


class ExpLOD(AttributeExplainer[ExpLODSettings]):
    """Prefers attributes that are frequent in the history and the list, and rare in the catalogue.

    score(a) = (α · links(a, H)/|H| + β · links(a, L)/|L|) · IDF(a)        (Musto et al. 2016)
    """

    title = "ExpLOD"
    settings_type = ExpLODSettings

    @property
    def cites_ties(self) -> bool:
        return self.settings.ties

    def scorer(self, history: History, items: Ints) -> Scorer:
        return explod_scorer(self.graph, self.settings, history, items)


def explod_scorer(graph: KnowledgeGraph, weights: ExpLODWeights, history: History, items: Ints) -> Scorer:
    history_links, list_links = graph.count_links(history.items), graph.count_links(items)

    def score(attributes: Ints) -> Scored:
        in_history, in_list = history_links[attributes], list_links[attributes]
        idf = graph.reach().idf[attributes]
        scores = (weights.alpha * in_history / len(history) + weights.beta * in_list / len(items)) * idf
        return Scored(scores, {"links to history": in_history, "links to list": in_list, "IDF": idf})

    return score
