"""The stages that measure: Accuracy of lists, and Measure and Faithfulness of explanations."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.explanation import Explanation
from kgx.core.interactions import History
from kgx.core.measurements import Measurements
from kgx.explainers import AnyExplainer
from kgx.explainers.explained import ExplainedList
from kgx.metrics.base import Case, Metric, MetricSettings, Row, as_measurements, measure_list
from kgx.metrics.faithfulness import FAITHFULNESS, measure_faithfulness
from kgx.pipeline.stage import Stage
from kgx.pipeline.stages import Explain, Fit, Recommend
from kgx.recommenders.accuracy import accuracy
from kgx.storage.cache import Record
from kgx.storage.fingerprint import fingerprint
from kgx.storage.memory import Recent

Values = Callable[[Case], Mapping[str, float]]  # one user's metrics, by name

_log = logging.getLogger("kgx")
_rows = Recent[Row](8192)  # a moved slider changes few users' paths, and only those are measured again


@dataclass(frozen=True, eq=False)
class Accuracy(Stage[Measurements]):
    """Accuracy at `k`. It covers no user if the lists are shorter than that, or were made for another split."""

    lists: Recommend
    k: int

    @property
    def title(self) -> str:
        return f"judging {self.lists.model.component.title}"

    @property
    def is_task(self) -> bool:
        return False

    def parameters(self) -> tuple[object, ...]:
        return (self.k,)

    def compute(self) -> Record:
        return self.among(None).to_record()

    def among(self, users: Ints | None) -> Measurements:
        """The accuracy of these users' lists, or of all."""
        lists, dataset = self.lists.result().part(users=users), self.data.dataset
        if lists.deepest_cutoff is not None and self.k > lists.deepest_cutoff:
            lists = lists.part(users=lists.users[:0])
        # A file of explanations keeps its validation items, to be shown as it was made.
        lists = lists.without(dataset.validation)
        return accuracy(lists, dataset.train, dataset.test, self.k)

    def load(self, record: Record) -> Measurements:
        return Measurements.from_record(record)


@dataclass(frozen=True, eq=False)
class _UserByUser(Stage[Measurements]):
    """Metrics of each explained list."""

    folder = "quality"

    explanations: Explain
    settings: MetricSettings

    def parameters(self) -> tuple[object, ...]:
        # The lists already say who is measured, so a sample of everyone is the same as none.
        return (self.settings.model_dump(exclude={"sample"}),)

    def load(self, record: Record) -> Measurements:
        if record["note"]:
            _log.warning(record["note"])
        return Measurements.from_record(record)

    def _case(self, history: History, found: Sequence[Explanation]) -> Case:
        return Case.of(self.data.dataset, self.settings, history, found)

    def _of_everyone(self, names: Iterable[str], values: Values, *inputs: object) -> Measurements:
        """`values` for each user. `inputs` are all that these depend on, besides the parameters and the paths."""
        dataset, users, k = self.data.dataset, self.explanations.lists.result().users, self.explanations.k
        judged = np.isin(users, self.explanations.explainer.result().users()).tolist()
        common = fingerprint(type(self).__name__, dataset.fingerprint, k, *self.parameters(), *inputs)

        def row(user: int, found: Sequence[Explanation]) -> Row:
            case = self._case(dataset.train.history(user), found)
            return Row.of(case, values(case), k)

        rows = [
            _rows.get((common, user, *[(one.item, one.paths) for one in found]), partial(row, user, found))
            for user, is_judged, found in zip(users.tolist(), judged, self.explanations, strict=True)
            if is_judged
        ]
        return as_measurements(rows, k, names)


@dataclass(frozen=True, eq=False)
class Measure(_UserByUser):
    """Every explanation metric, for each user."""

    metrics: dict[str, Metric]
    code: str  # the fingerprint of the metrics' functions

    @property
    def title(self) -> str:
        return self.explanations.title

    def parameters(self) -> tuple[object, ...]:
        return (*super().parameters(), self.code, *self.settings.further_inputs(self.data.dataset))

    def compute(self) -> Record:
        unknown = self._unknown_attributes()
        # A user's own metric may read an explanation's score too.
        reads_paths_only = all(one.is_built_in for one in self.metrics.values())
        found = self._of_everyone(self.metrics, self._values(), bool(unknown), reads_paths_only or self.key)
        if unknown:
            needing = ", ".join(name for name, metric in self.metrics.items() if metric.needs_graph)
            lacking = f"Attributes of these explanations that are not in the graph: {len(unknown):,}"
            found = replace(found, note=f"{lacking}, such as {unknown[0]!r}. So {needing} are n/a.")
        return found.to_record()

    def of_person(self, shown: ExplainedList) -> Mapping[str, float]:
        """The metrics of one list, whose history may be new or edited."""
        return self._values()(self._case(shown.history, shown.explanations))

    def _values(self) -> Values:
        return partial(measure_list, self.metrics, graph_applies=not self._unknown_attributes())

    def _unknown_attributes(self) -> list[str]:
        explainer: AnyExplainer = self.explanations.explainer.result()
        return explainer.unknown_attributes()


@dataclass(frozen=True, eq=False)
class Faithfulness(_UserByUser):
    """What happens to each item without the history that its explanation cites. The model is asked again.

    Of re-ranked lists, only the items in the top `k` of the recommender's `own` lists count.
    """

    version = 2

    model: Fit
    own: Recommend | None = None

    @property
    def title(self) -> str:
        return self.explanations.title.replace("explaining", "probing", 1)

    def parameters(self) -> tuple[object, ...]:
        return (*super().parameters(), self.data.seed)

    def compute(self) -> Record:
        model, tops = self.model.result(), dict[int | None, list[int]]()
        if self.own:
            lists, k = self.own.result(), self.explanations.k
            tops = {user: lists.top(row, k).tolist() for row, user in enumerate(lists.users.tolist())}

        def values(case: Case) -> dict[str, float]:
            return measure_faithfulness(model, case, self.data.seed, tops.get(case.history.user))

        inputs = self.model.key, self.model.component.settings, bool(self.own)
        return self._of_everyone(FAITHFULNESS, values, *inputs).to_record()

    def of_person(self, shown: ExplainedList) -> Mapping[str, float]:
        """The faithfulness of one list, whose history may be new or edited."""
        case = self._case(shown.history, shown.explanations)
        top = shown.moves.own_top.tolist() if shown.moves else None
        return measure_faithfulness(self.model.result(), case, self.data.seed, top)
