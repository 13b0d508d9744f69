"""What the workspace returns. Each converts to a DataFrame and draws itself in a notebook."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kgx import progress
from kgx.core.dataset import Dataset
from kgx.core.interactions import History
from kgx.explainers import AnyExplainer
from kgx.explainers.explained import COLUMNS, ExplainedList
from kgx.metrics.quality import Summary
from kgx.recommenders.ranking import Lists
from kgx.text.sentences import Wording

if TYPE_CHECKING:
    import pandas as pd

_NOTEBOOK_USERS = 3


def _frame(rows: object, columns: Sequence[str] | None = None) -> pd.DataFrame:
    import pandas as pd  # a third of a second that the app's first page need not wait for

    return pd.DataFrame(rows, columns=columns)  # type: ignore[call-overload,no-any-return,unused-ignore]


def summary_frame(summaries: Mapping[str, Summary]) -> pd.DataFrame:
    return _frame([(name, *summary) for name, summary in summaries.items()], ["metric", *Summary._fields])


@dataclass(frozen=True, eq=False)
class Recommendations:
    dataset: Dataset
    lists: Lists
    edited: History | None = None  # the one history asked for, if it is not a user's own

    def __len__(self) -> int:
        return len(self.lists.users)

    def history(self, row: int) -> History:
        return self.dataset.train.history(int(self.lists.users[row])) if self.edited is None else self.edited

    def to_frame(self) -> pd.DataFrame:
        rows, ranks = np.nonzero(self.lists.items >= 0)
        items, users = self.lists.items[rows, ranks].tolist(), self.lists.users[rows].tolist()
        return _frame(
            {
                "user": [self.dataset.users.ids[user] if user >= 0 else "" for user in users],
                "rank": ranks + 1,
                "item": [self.dataset.items.ids[item] for item in items],
                "score": self.lists.scores[rows, ranks],
                "label": [self.dataset.items.labels[item] for item in items],
            }
        )

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=20)


@dataclass(frozen=True, eq=False)
class Explanations:
    """Explained lists, worked out as they are read, so that any number of users fits in memory."""

    recommendations: Recommendations
    explainer: AnyExplainer
    wording: Wording
    task: str = "Explaining"

    def __len__(self) -> int:
        return len(self.recommendations)

    def __getitem__(self, row: int) -> ExplainedList:
        lists, history = self.recommendations.lists, self.recommendations.history(row)
        items = lists.top(row, lists.items.shape[1])
        explanations = self.explainer.explain(history, items)
        scores = lists.scores[row, : len(items)]
        data = self.recommendations.dataset
        return ExplainedList(data, self.wording, history, scores, explanations, self.explainer.counted())

    def __iter__(self) -> Iterator[ExplainedList]:
        for row in range(len(self)):
            progress.report(self.task, row / len(self))
            yield self[row]

    def to_frame(self) -> pd.DataFrame:
        return _frame(self.rows(), COLUMNS)

    def rows(self) -> list[tuple[object, ...]]:
        return [row for explained in self for row in explained.rows()]

    def _repr_html_(self) -> str:
        from kgx.figures.cards import notebook_html

        shown = "".join(notebook_html(self[row]) for row in range(min(len(self), _NOTEBOOK_USERS)))
        more = len(self) - _NOTEBOOK_USERS
        return shown + (f"<p>… and {more:,} more users.</p>" if more > 0 else "")
