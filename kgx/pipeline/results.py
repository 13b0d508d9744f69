"""What the workspace returns. Each converts to a DataFrame, and draws itself in a notebook."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from kgx.core.dataset import Dataset
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.core.lists import Lists
from kgx.core.measurements import Summary
from kgx.explainers import AnyExplainer
from kgx.explainers.explained import COLUMNS, ExplainedList
from kgx.pipeline.stages import Explain
from kgx.text.sentences import Wording

if TYPE_CHECKING:
    import pandas as pd

_NOTEBOOK_USERS = 3


def _frame(rows: Any, columns: Sequence[str] | None = None) -> pd.DataFrame:
    import pandas as pd  # a third of a second that the app's first page need not wait for

    return pd.DataFrame(rows, columns=list(columns) if columns else None)


def summary_frame(summaries: Mapping[str, Summary]) -> pd.DataFrame:
    return _frame([(name, *summary) for name, summary in summaries.items()], ["metric", *Summary._fields])


@dataclass(frozen=True, eq=False)
class Recommendations:
    """Ranked lists, with the dataset that names their users and items."""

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
    """A sequence of `ExplainedList`. Each is worked out as it is read, so any number fits in memory."""

    recommendations: Recommendations
    explainer: AnyExplainer
    wording: Wording
    stage: Explain | None = None  # all users' lists go through it, and so through the cache

    def __len__(self) -> int:
        return len(self.recommendations)

    def __getitem__(self, row: int) -> ExplainedList:
        history = self.recommendations.history(row)
        return self._explained(
            row, history, self.explainer.explain(history, self.recommendations.lists.top(row))
        )

    def __iter__(self) -> Iterator[ExplainedList]:
        if self.stage is None:
            return map(self.__getitem__, range(len(self)))
        return (
            self._explained(row, self.recommendations.history(row), found)
            for row, found in enumerate(self.stage)
        )

    def to_frame(self) -> pd.DataFrame:
        return _frame([row for explained in self for row in explained.rows()], COLUMNS)

    def _explained(self, row: int, history: History, found: Sequence[Explanation]) -> ExplainedList:
        dataset, scores = self.recommendations.dataset, self.recommendations.lists.scores[row, : len(found)]
        return ExplainedList(dataset, self.wording, history, scores, found, self.explainer.counted())

    def _repr_html_(self) -> str:
        from kgx.figures.cards import notebook_html

        shown = "".join(notebook_html(self[row]) for row in range(min(len(self), _NOTEBOOK_USERS)))
        more = len(self) - _NOTEBOOK_USERS
        return shown + (f"<p>… and {more:,} more users.</p>" if more > 0 else "")
