"""What re-ranking chooses from: each of a recommender's best items, with its explanations and their qualities.

None of it depends on the weight or on the qualities that are sought, so it is worked out once.
"""

import zlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.explanation import Explanation, decode, encode
from kgx.core.interactions import History
from kgx.core.lists import in_runs
from kgx.explainers import AnyExplainer
from kgx.metrics import defined_by
from kgx.metrics.base import Case, MetricSettings, measure_list
from kgx.reranking.settings import DIVERSITIES, MEANS
from kgx.storage.cache import Record
from kgx.storage.memory import Recent

NO_LABEL = -1

_unpacked = Recent[Explanation](32_768)  # a moved weight keeps most items of each list


@dataclass(frozen=True, eq=False)
class Candidates:
    """One person's candidates: a row for each pair of an item and an explanation, in order of preference."""

    places: Ints  # the item's place in the recommender's ranking, rising from 0
    values: Floats  # rows by `MEANS`; NaN where undefined
    labels: Ints  # rows by `DIVERSITIES`
    packed: bytes  # the explanations, compressed, since few of them are ever read

    def explanations(self, rows: Ints) -> list[Explanation]:
        lines = cache(lambda: zlib.decompress(self.packed).splitlines())

        def unpacked(row: int) -> Explanation:
            return decode(lines()[row])[0]

        return [_unpacked.get((self.packed, row), partial(unpacked, row)) for row in rows.tolist()]


class Judging:
    """Explains and measures candidates, up to `limit` explanations for each item."""

    def __init__(self, explainer: AnyExplainer, settings: MetricSettings, k: int, limit: int) -> None:
        self._explainer, self._settings, self._k, self._limit = explainer, settings, k, limit
        self._graph_applies = not explainer.unknown_attributes()
        self._metrics = {name: defined_by(settings, name) for name in MEANS}

    def candidates(self, history: History, ranking: Ints) -> Candidates:
        # Some explainers look at the whole list, so each item is explained within one of the usual length.
        by_item = [found for run in in_runs(ranking, self._k) for found in self._explanations(history, run)]
        every = [found for own in by_item for found in own]
        cases = [Case.of(self._explainer.dataset, self._settings, history, [found]) for found in every]
        values = [list(measure_list(self._metrics, case, self._graph_applies).values()) for case in cases]
        labels = [_numbered(list(map(label, cases))) for label in DIVERSITIES.values()]
        return Candidates(
            np.arange(len(by_item), dtype=np.int32).repeat([len(own) for own in by_item]),
            np.array(values, float).reshape(len(every), len(MEANS)),
            np.array(labels, np.int32).T,
            zlib.compress(b"\n".join(encode([found]) for found in every), 1),
        )

    def _explanations(self, history: History, items: Ints) -> list[list[Explanation]]:
        if self._limit == 1:
            return [[found] for found in self._explainer.explain(history, items)]
        several = self._explainer.candidates(history := history.without(items), items, self._limit)
        return [
            found or [Explanation(item, reason=self._explainer.why_not(history, item))]
            for item, found in zip(items.tolist(), several, strict=True)
        ]


def _numbered(labels: Sequence[Hashable | None]) -> list[int]:
    numbers: dict[Hashable, int] = {None: NO_LABEL}
    return [numbers.setdefault(label, len(numbers) - 1) for label in labels]


def to_record(people: Sequence[Candidates]) -> Record:
    """Many people's candidates as a few arrays, for the cache."""
    return {
        "sizes": np.array([(len(one.places), len(one.packed)) for one in people], np.int64).reshape(-1, 2),
        "packed": np.frombuffer(b"".join(one.packed for one in people), np.uint8),
        **{
            name: np.concatenate([getattr(one, name) for one in people] or [[]])
            for name in ("places", "values", "labels")
        },
    }


def from_record(record: Record) -> list[Candidates]:
    rows, sizes = record["sizes"].cumsum(axis=0).T
    columns = [np.split(record[name], rows)[:-1] for name in ("places", "values", "labels")]
    packed = [part.tobytes() for part in np.split(record["packed"], sizes)[:-1]]
    return list(map(Candidates, *columns, packed))
