"""The interface of an explainer."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

from pydantic import Field

from kgx.core.algorithm import Algorithm
from kgx.core.arrays import Ints
from kgx.core.explanation import Explanation, Reason
from kgx.core.graph import KnowledgeGraph, Reach
from kgx.core.interactions import History
from kgx.explainers.sensitive import without_sensitive
from kgx.recommenders.base import AnyRecommender
from kgx.settings import Presets, Settings, SettingsT

# The first paper's authors leave no fact out.
ALL_FACTS = {"commonplace": 1, "sensitive": True}


class ExplainerSettings(Settings):
    sensitive: bool = Field(
        False, description="Allow gender, ethnicity, religion, sexual orientation and health as reasons."
    )


class PostHocSettings(ExplainerSettings):
    presets: ClassVar[Presets] = {"paper": ALL_FACTS}

    commonplace: float = Field(
        0.5, ge=0, le=1, description="Avoid attributes that more than this share of items have; 1 allows all."
    )

    def highest_df(self, graph: KnowledgeGraph) -> float:
        """The most items that can have an attribute which is not commonplace."""
        return self.commonplace * graph.n_described


class Explainer(Algorithm[SettingsT], ABC):
    """The base of explainers, which find paths from a history to each item of a list, in `candidates`."""

    asks_recommender: ClassVar[bool] = False  #: Make it True to get `recommender`.
    recommender: AnyRecommender  #: The fitted model whose lists it explains.
    is_quick: ClassVar[bool] = False  # if so, explaining again costs no more than the cache would
    levels: ClassVar[int] = 0  # how far up the hierarchy it looks for classes

    @classmethod
    def applies_to(cls, recommender: type[AnyRecommender]) -> bool:
        """Whether it can explain this recommender. One that asks needs answers about other histories."""
        return not cls.asks_recommender or recommender.serves_new_histories

    @cached_property
    def graph(self) -> KnowledgeGraph:
        """The facts that it may give as reasons, which by default are the dataset's less the sensitive ones."""
        if isinstance(self.settings, ExplainerSettings) and not self.settings.sensitive:
            return without_sensitive(self.dataset.graph)
        return self.dataset.graph

    @abstractmethod
    def candidates(self, history: History, items: Ints, limit: int) -> list[list[Explanation]]:
        """For each item, a list of up to `limit` `Explanation` objects: the chosen one, then the runners-up."""

    def explain(self, history: History, items: Ints) -> list[Explanation]:
        """One explanation for each item; where there is no path, it gives the reason."""
        history = history.without(items)  # a file may list a history item, which is no reason for itself
        found = self.candidates(history, items, 1) if len(items) else []
        return [
            best[0] if best else Explanation(item, reason=self.why_not(history, item))
            for item, best in zip(items.tolist(), found, strict=True)
        ]

    def counted(self) -> Reach:
        """Which items it counts as having each attribute, so that pages show the counts that it used."""
        return self.graph.reach(self.levels)

    def users(self) -> Ints:
        """The users whose lists it can be judged on."""
        return self.dataset.active_users

    def unknown_attributes(self) -> list[str]:
        """The attributes that it names and the graph lacks. Only outside explanations have any."""
        return []

    def why_not(self, history: History, item: int) -> Reason:
        """Why `item` has no path. The graph is blamed only for what it lacks, not for what is left out."""
        used, whole = self.graph, self.graph.part_of or self.graph
        if not whole.describes(item):
            return Reason.ITEM_HAS_NO_FACTS
        if not whole.describes(history.items):
            return Reason.HISTORY_HAS_NO_FACTS
        if not used.describes(item):
            return Reason.ITEM_FACTS_LEFT_OUT
        return Reason.NO_PATH if used is whole else Reason.NO_PATH_IN_FACTS_USED


AnyExplainer = Explainer[Any]
