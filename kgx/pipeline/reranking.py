"""The stages that re-ranking puts between recommending and explaining:

    Recommend → Judge → Rerank → ExplainReranked

Judging is the slow one, and is the same for every weight.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kgx import progress
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.core.lists import Lists
from kgx.metrics.base import MetricSettings
from kgx.pipeline.stage import Stage
from kgx.pipeline.stages import Explain, Fit, Recommend
from kgx.reranking import candidates
from kgx.reranking.candidates import Candidates
from kgx.reranking.reranked import Reranked
from kgx.reranking.settings import QUALITIES, RerankSettings
from kgx.storage import cache
from kgx.storage.cache import Record


@dataclass(frozen=True, eq=False)
class Judge(Stage[list[Candidates]]):
    """The top `depth` of each list, each item with up to `limit` explanations and their qualities."""

    folder = "candidates"

    lists: Recommend
    explainer: Fit
    settings: MetricSettings
    code: str  # the fingerprint of the metrics' functions
    k: int
    depth: int
    limit: int

    @property
    def title(self) -> str:
        return (
            f"judging {self.lists.model.component.title}'s candidates with {self.explainer.component.title}"
        )

    def parameters(self) -> tuple[object, ...]:
        measuring = (QUALITIES, self.code, self.settings.model_dump(exclude={"sample"}))
        explaining = (self.data.dataset.fingerprint, self.explainer.component.settings)
        further = self.settings.further_inputs(self.data.dataset)
        return (*measuring, *further, *explaining, self.k, self.depth, self.limit)

    def compute(self) -> Record:
        lists, judge, train, people = self.lists.result(), self._judge(), self.data.dataset.train, []
        with self.explainer.reading():
            for row, user in enumerate(lists.users.tolist()):
                progress.report(self.progress_title, row / len(lists.users))
                people.append(judge.candidates(train.history(user), lists.top(row, self.depth)))
        return candidates.to_record(people)

    def load(self, record: Record) -> list[Candidates]:
        return candidates.from_record(record)

    def of_person(self, history: History, own: Lists) -> Candidates:
        """The candidates of one list, whose history may be new or edited. They are kept in memory."""
        ranking = own.top(0, self.depth)
        person = (history.user, history.excluded, history.items.tobytes(), history.times.tobytes())
        return cache.remember(
            "results",
            (self.key, *person, ranking.tobytes()),
            lambda: self._judge().candidates(history, ranking),
        )

    def _judge(self) -> candidates.Judging:
        return candidates.Judging(self.explainer.result(), self.settings, self.k, self.limit)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rerank(Recommend):
    """The lists that are best for one explainer, under one weight."""

    judged: Judge
    settings: RerankSettings

    @property
    def title(self) -> str:
        return f"re-ranking {self.model.component.title}"

    @property
    def is_task(self) -> bool:
        return False

    def inputs(self) -> list[Stage[Any]]:
        return [self.judged.lists, self.judged]  # not the model, which may have left the cache

    def parameters(self) -> tuple[object, ...]:
        return (self.settings.weight, self.settings.metrics)

    def reranked(self) -> Reranked:
        judged = self.judged
        return cache.remember(
            "results",
            (self.key, "reranked"),
            lambda: Reranked(judged.lists.result(), judged.result(), self.settings, judged.k),
        )

    def compute(self) -> Record:
        return dict(vars(self.reranked().lists()))


@dataclass(frozen=True, eq=False)
class ExplainReranked(Explain):
    """The explanations that the items were chosen for. Explaining the new list again could give others."""

    lists: Rerank

    def __iter__(self) -> Iterator[list[Explanation]]:
        reranked = self.lists.reranked()
        for row in range(len(reranked.people)):
            progress.report(self.progress_title, row / len(reranked.people))
            yield reranked.explanations(row)
