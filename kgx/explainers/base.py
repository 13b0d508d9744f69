"""The interface of an explainer."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from pydantic import Field

from kgx.algorithm import Algorithm
from kgx.arrays import Ints
from kgx.data.graph import KnowledgeGraph
from kgx.data.interactions import History
from kgx.explainers.explanation import Explanation, Reason
from kgx.recommenders.base import AnyRecommender
from kgx.settings import Presets, Settings, SettingsT


class PostHocSettings(Settings):
    presets: ClassVar[Presets] = {"paper": {"commonplace": 1}}

    commonplace: float = Field(
        0.5, ge=0, le=1, description="Avoid attributes that more than this share of items have; 1 allows all."
    )

    def highest_df(self, graph: KnowledgeGraph) -> float:
        """The most items that can have an attribute which is not commonplace."""
        return self.commonplace * graph.n_described


class Explainer(Algorithm[SettingsT], ABC):
    """Finds paths from a history to each item of a list."""

    # The recommenders whose insides it reads. A post-hoc explainer names none, and explains any list.
    reads: ClassVar[tuple[str, ...]] = ()
    recommender: AnyRecommender  # fitted; set only if `reads` names it

    @abstractmethod
    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        """For each item of the list, up to `limit` explanations: the chosen one, then the runners-up."""

    def explain(self, history: History, items: Ints) -> list[Explanation]:
        """One explanation for each item; where there is no path, it gives the reason."""
        found = self.candidates(history, items, 1) if len(items) else []
        return [
            best[0] if best else Explanation(item, reason=self.why_not(history, item))
            for item, best in zip(items.tolist(), found, strict=True)
        ]

    def users(self) -> Ints:
        """The users whose lists it can be judged on."""
        return self.dataset.active_users

    def unknown_attributes(self) -> list[str]:
        """The attributes that it names and the graph lacks. Only outside explanations have any."""
        return []

    def why_not(self, history: History, item: int) -> Reason:
        starts = self.dataset.graph.facts.starts
        if starts[item] == starts[item + 1]:
            return Reason.ITEM_HAS_NO_FACTS
        if (starts[history.items] == starts[history.items + 1]).all():
            return Reason.HISTORY_HAS_NO_FACTS
        return Reason.NO_PATH


AnyExplainer = Explainer[Any]
