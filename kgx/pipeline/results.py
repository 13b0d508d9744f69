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
from kgx.errors import KgxError
from kgx.explainers import AnyExplainer
from kgx.explainers.explained import COLUMNS, RERANKED_COLUMNS, ExplainedList
from kgx.figures import network
from kgx.figures.paths import path_diagram
from kgx.pipeline.components import Components
from kgx.pipeline.stages import Explain
from kgx.reranking.reranked import Reranked
from kgx.text.sentences import Wording

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from pyvis.network import Network

_NOTEBOOK_USERS = 3


def _frame(rows: Any, columns: Sequence[str] | None = None) -> pd.DataFrame:
    import pandas as pd  # a third of a second that the app's first page need not wait for

    return pd.DataFrame(rows, columns=list(columns) if columns else None)


def summary_frame(summaries: Mapping[str, Summary]) -> pd.DataFrame:
    return _frame([(name, *summary) for name, summary in summaries.items()], ["metric", *Summary._fields])


def with_sources(frame: pd.DataFrame, components: Components) -> pd.DataFrame:
    """The table with a `definition` beside its `metric`, if the settings give these names other meanings."""
    if "metric" not in frame or not components.settings_of("metrics").follows_hopwise:
        return frame
    return frame.assign(definition=frame["metric"].map(components.sources()).fillna(""))


@dataclass(frozen=True, eq=False)
class Recommendations:
    """The ranked lists that `Workspace.recommend` returns. A notebook shows them as a table."""

    dataset: Dataset
    lists: Lists
    edited: History | None = None  # the one history asked for, if it is not a user's own
    reranked: Reranked | None = None  # what the lists come from, if they are re-ranked

    def __len__(self) -> int:
        return len(self.lists.users)

    def history(self, row: int) -> History:
        return self.dataset.train.history(int(self.lists.users[row])) if self.edited is None else self.edited

    def to_frame(self) -> pd.DataFrame:
        """A data frame of `user,rank,item,score,label`, with a row for each recommended item."""
        rows, ranks = np.nonzero(self.lists.items >= 0)
        items, users = self.lists.items[rows, ranks].tolist(), self.lists.users[rows].tolist()
        frame = _frame(
            {
                "user": [self.dataset.users.ids[user] if user >= 0 else "" for user in users],
                "rank": ranks + 1,
                "item": [self.dataset.items.ids[item] for item in items],
                "score": self.lists.scores[rows, ranks],
                "label": [self.dataset.items.labels[item] for item in items],
            }
        )
        if self.reranked:
            frame[RERANKED_COLUMNS[0]] = self.reranked.places[rows, ranks] + 1
            frame[RERANKED_COLUMNS[1]] = self.reranked.settings.rule()
        return frame

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=20)


class DrawableList(ExplainedList):
    """One person's history, the items recommended for it, and an explanation of each."""

    def to_pyvis(self) -> Network:
        """The paths as a pyvis network, with the dashboard's shapes, colours and tooltips."""
        return network.to_pyvis(path_diagram(self))

    def to_networkx(self) -> nx.MultiGraph[str]:
        """The paths as a networkx graph, with the attributes that a GraphML file has."""
        return network.to_networkx(path_diagram(self))


@dataclass(frozen=True, eq=False)
class Explanations:
    """What `Workspace.explain` returns: a sequence with a `DrawableList` for each person.

    Each list is worked out as it is read, so any number fits in memory. A notebook draws the first three.
    """

    recommendations: Recommendations
    explainer: AnyExplainer
    wording: Wording
    stage: Explain | None = None  # all users' lists go through it, and so through the cache

    def __len__(self) -> int:
        return len(self.recommendations)

    def __getitem__(self, row: int) -> DrawableList:
        history = self.recommendations.history(row)
        if reranked := self.recommendations.reranked:
            return self._explained(row, history, reranked.explanations(row))
        return self._explained(
            row, history, self.explainer.explain(history, self.recommendations.lists.top(row))
        )

    def __iter__(self) -> Iterator[DrawableList]:
        if self.stage is None:
            return map(self.__getitem__, range(len(self)))
        return (
            self._explained(row, self.recommendations.history(row), found)
            for row, found in enumerate(self.stage)
        )

    def columns(self) -> tuple[str, ...]:
        return (*COLUMNS, *(RERANKED_COLUMNS if self.recommendations.reranked else ()))

    def to_frame(self) -> pd.DataFrame:
        """A data frame with a row for each recommended item, in the columns of `kgx explain --out`."""
        return _frame([row for explained in self for row in explained.rows()], self.columns())

    def to_pyvis(self) -> Network:
        """The paths of one person's list, as a pyvis network."""
        return self._only().to_pyvis()

    def to_networkx(self) -> nx.MultiGraph[str]:
        """The paths of one person's list, as a networkx graph."""
        return self._only().to_networkx()

    def _only(self) -> DrawableList:
        if len(self) != 1:
            raise KgxError(
                f"A graph shows one list, and these are {len(self):,}. Pass user=, or take one with [0]."
            )
        return self[0]

    def _explained(self, row: int, history: History, found: Sequence[Explanation]) -> DrawableList:
        dataset, scores = self.recommendations.dataset, self.recommendations.lists.scores[row, : len(found)]
        moves = reranked.moves(row) if (reranked := self.recommendations.reranked) else None
        return DrawableList(
            dataset, self.wording, history, scores, found, self.explainer.counted(), moves=moves
        )

    def _repr_html_(self) -> str:
        from kgx.figures.cards import notebook_html

        shown = "".join(notebook_html(self[row]) for row in range(min(len(self), _NOTEBOOK_USERS)))
        more = len(self) - _NOTEBOOK_USERS
        return shown + (f"<p>… and {more:,} more users.</p>" if more > 0 else "")
