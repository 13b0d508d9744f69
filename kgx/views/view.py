"""A view: whose list is on show, from which algorithms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from kgx.core.arrays import Ints
from kgx.explainers.explained import ExplainedList
from kgx.explainers.why import Why
from kgx.metrics import PAPER_METRICS
from kgx.metrics.faithfulness import FAITHFULNESS
from kgx.pipeline.measuring import Faithfulness, Measure
from kgx.pipeline.pipeline import Pipeline
from kgx.reranking.reranked import Reranked
from kgx.reranking.settings import WEIGHT
from kgx.workspace import Workspace

MAX_K = 20
SAMPLE = "metrics.sample"
PAGE_SAMPLE = 2000  # users enough for steady means, and few enough to measure in a second or two
_SLOW_SAMPLE = 200


def sampled(workspace: Workspace) -> Workspace:
    """The workspace as pages measure it: on a sample of a large dataset's users, unless it says otherwise."""
    if SAMPLE in workspace.spec.settings or len(workspace.dataset.active_users) <= PAGE_SAMPLE:
        return workspace
    return workspace.changed({SAMPLE: PAGE_SAMPLE})


def browsed_users(workspace: Workspace, recommender: str) -> Ints:
    """The users in the menu: those with a list. If a file has none, choosing any user says so."""
    users = workspace.pipeline.listed_users(recommender)
    return users if len(users) else workspace.dataset.active_users


@dataclass(frozen=True)
class View:
    workspace: Workspace
    recommender: str
    explainer: str
    k: int
    user: str | None  # None for a new person
    added: tuple[str, ...] = ()  # what if the history had these too,
    removed: tuple[str, ...] = ()  # and not these?
    ignored: tuple[str, ...] = ()  # why some edits in the URL change nothing
    hides_removed: bool = False  # whether what is taken out stays off the list

    def edited(self, added: Sequence[str], removed: Sequence[str]) -> "View":
        """A copy with those of the edits that change the history, so that counting them says something true."""
        if not added and not removed:
            return self
        data, own = self.workspace.dataset, set(self.own_items())
        added = list(dict.fromkeys(data.items.ids[data.item_index(item)] for item in added))
        idle = {
            "In the history already, and so not added": [
                item for item in added if item in own and item not in removed
            ],
            "Not in the history, and so not taken out": [
                item for item in removed if item not in own and item not in added
            ],
        }
        return replace(
            self,
            added=tuple(item for item in added if item not in own and item not in removed),
            removed=tuple(item for item in dict.fromkeys(removed) if item in own),
            ignored=tuple(f"{reason}: {', '.join(items)}." for reason, items in idle.items() if items),
        )

    @property
    def is_edited(self) -> bool:
        return self.user is None or bool(self.added or self.removed)

    @property
    def has_list(self) -> bool:
        """Whether there is a list. An empty history has none, nor an edited one that the model can't serve."""
        return not self.is_edited or (
            bool(self.items()) and self.workspace.components.serves_new_histories(self.recommender)
        )

    def own_items(self) -> list[str]:
        """The user's real history, latest first."""
        data = self.workspace.dataset
        items = [] if self.user is None else data.train.history(data.user_index(self.user)).items.tolist()
        return [data.items.ids[item] for item in items]

    def items(self) -> list[str]:
        """The history after the edits, oldest first."""
        return [item for item in [*reversed(self.own_items()), *self.added] if item not in self.removed]

    @property
    def can_ask(self) -> bool:
        """Whether the recommender can be asked about other histories."""
        return self.workspace.components.serves_new_histories(self.recommender)

    def asking(self) -> dict[str, Any]:
        """The arguments with which the workspace gives this list."""
        history, exclude = self.items() if self.is_edited else None, self.removed * self.hides_removed
        return {"user": self.user, "history": history, "exclude": exclude, "k": self.k}

    def explain(self) -> ExplainedList:
        """The list, with the influence of each history item where the recommender can be asked."""
        shown = self.workspace.explain(self.recommender, self.explainer, **self.asking())[0]
        return shown.with_influence(self.workspace.recommender(self.recommender)) if self.can_ask else shown

    def reranked(self) -> Reranked:
        """The list's candidates and the choice among them, even at weight 0."""
        workspace, weight = self.workspace.changed({WEIGHT: 1}), self.workspace.pipeline.reranking.weight
        found = workspace.recommend(self.recommender, explainer=self.explainer, **self.asking()).reranked
        return cast(Reranked, found).at(weight)

    def why(self, item: str) -> Why:
        return self.workspace.why(self.recommender, self.explainer, item=item, **self.asking())

    def notes(self) -> Sequence[str]:
        """Who or what the recommender's lists leave out."""
        return (
            ()
            if self.is_edited
            else self.workspace.recommend(
                self.recommender, user=self.user, k=self.k, explainer=self.explainer
            ).lists.notes
        )

    @property
    def main_metrics(self) -> list[str]:
        """The metrics that stand beside the list wherever it is shown."""
        return [*["necessity"] * self.can_ask, *PAPER_METRICS]

    def metrics(self, explained: ExplainedList) -> dict[str, float]:
        """Every metric of this list. Faithfulness is NaN if the recommender can't be asked."""
        pipeline, pair = self.workspace.pipeline, (self.recommender, self.explainer)
        values = {
            **pipeline.quality(*pair, self.k).of_person(explained),
            **dict.fromkeys(FAITHFULNESS, math.nan),
        }
        if self.can_ask:
            values |= pipeline.faithfulness(*pair, self.k).of_person(explained)
        return values

    def _sample(self) -> Pipeline:
        """A small histogram needs only some users, and fewer still if each is slow to ask about or re-rank."""
        pipeline = self.workspace.pipeline
        is_slow = pipeline.reranking.weight or pipeline.components.asking_speed(self.recommender) in (
            "usual",
            "slow",
        )
        return pipeline.changed({SAMPLE: _SLOW_SAMPLE if is_slow else PAGE_SAMPLE})

    def population(self) -> Measure:
        """The metrics of the users that this one is set against."""
        return self._sample().quality(self.recommender, self.explainer, self.k)

    def population_faithfulness(self) -> Faithfulness:
        """The necessity of the same users."""
        return self._sample().faithfulness(self.recommender, self.explainer, self.k)

    def populations(self) -> list[Measure | Faithfulness]:
        """All that Explore draws its histograms from."""
        return [self.population(), *([self.population_faithfulness()] if self.can_ask else [])]
