"""A graph's vectors, whoever trained them, and the `.npz` file that `kgx embed` writes and users bring."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.dataset import Dataset
from kgx.core.graph import KnowledgeGraph
from kgx.core.vocabulary import Vocabulary
from kgx.errors import KgxError
from kgx.storage.cache import Record

FORMAT = 1
_ARRAYS = "items, item_vectors, attributes, attribute_vectors, relations and relation_vectors"
_LARGEST = 1e12


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row for each entity, then one for each relation. Rows of those without a triple are zero.

    A complex vector is its real parts followed by its imaginary parts.
    """

    graph: KnowledgeGraph
    table: Floats  # single precision

    @property
    def entities(self) -> Floats:
        return self.table[: self.graph.n_entities]

    @property
    def relations(self) -> Floats:
        return self.table[self.graph.n_entities :]

    @cached_property
    def in_graph(self) -> Ints:
        """The entities that have a triple, and so a vector."""
        return np.unique(self.graph.triples[:, [0, 2]])

    def user_vector(self, items: Ints) -> Floats:
        """The sum of these items' vectors."""
        rows = self.table[self.graph.item_entities[np.sort(items)]]
        vector: Floats = rows.sum(axis=0, dtype=np.float64)
        return vector

    def nearest(self, entity: int, among: Ints, limit: int) -> tuple[Ints, Floats]:
        """The positions in `among` of the other entities with the highest cosines, and those cosines."""
        others = np.flatnonzero(np.isin(among, self.in_graph) & (among != entity))
        found = cosines(self.entities, self.entities[entity])[among[others]]
        best = np.argsort(-found, kind="stable")[:limit]
        return others[best], found[best]


def cosines(vectors: Floats, other: Floats) -> Floats:
    """Of each row with `other`, in the rows' precision; 0 where either is the zero vector."""
    direction = (other / (np.linalg.norm(other) or 1)).astype(vectors.dtype)
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    found: Floats = np.vecdot(vectors, direction) / np.maximum(lengths, np.finfo(lengths.dtype).tiny)
    return found


def is_usable(table: Floats) -> bool:
    """Whether every value is a number, and small enough for sums of its squares to be numbers too."""
    return float(table.min(initial=0)) > -_LARGEST and float(table.max(initial=0)) < _LARGEST


def _groups(dataset: Dataset) -> dict[str, tuple[Vocabulary, Ints]]:
    """For each kind of id, the row that each has in the table of vectors."""
    graph = dataset.graph
    return {
        "item": (dataset.items, graph.item_entities),
        "attribute": (graph.attributes, np.arange(len(graph.attributes))),
        "relation": (graph.relations, graph.n_entities + np.arange(len(graph.relations))),
    }


def _rows_in_use(dataset: Dataset) -> Ints:
    graph = dataset.graph
    return np.unique(graph.triples + np.array([0, graph.n_entities, 0]))


def vectors_file(dataset: Dataset, vectors: Vectors, model: str, test_metrics: Record) -> bytes:
    """Every item, attribute and relation that has a triple, with its vector."""
    arrays: Record = {
        "format": np.array(FORMAT),
        "model": np.array(model),
        "test_metrics": np.array(json.dumps(test_metrics)),
    }
    in_use = _rows_in_use(dataset)
    for kind, (vocabulary, rows) in _groups(dataset).items():
        kept = np.flatnonzero(np.isin(rows, in_use))
        arrays[f"{kind}s"] = np.array([vocabulary.ids[index] for index in kept.tolist()], np.str_)
        arrays[f"{kind}_vectors"] = vectors.table[rows[kept]]
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def read_vectors(path: Path, dataset: Dataset) -> Floats:
    """The table of `Vectors`. The file may hold more than the graph has, but not less."""
    arrays = _arrays(path)
    groups = _groups(dataset)
    given = {kind: _checked(path, arrays, kind) for kind in groups}
    widths = {values.shape[1] for _, values in given.values()}
    if len(widths) > 1 or widths == {0}:
        found = ", ".join(f"{kind}s {values.shape[1]}" for kind, (_, values) in given.items())
        raise KgxError(f"A path's vectors are summed, so all need one length. {path.name} has: {found}.")
    table = np.zeros((dataset.graph.n_entities + len(dataset.graph.relations), widths.pop()), np.float32)
    lacking = np.zeros(len(table), bool)
    lacking[_rows_in_use(dataset)] = True
    in_use = lacking.copy()
    for kind, (vocabulary, rows) in groups.items():
        ids, values = given[kind]
        indices = vocabulary.indices(ids)
        table[rows[indices[indices >= 0]]] = values[indices >= 0]
        lacking[rows[indices[indices >= 0]]] = False
    for kind, (vocabulary, rows) in groups.items():
        if len(missing := np.flatnonzero(lacking[rows])):
            examples = ", ".join(repr(vocabulary.ids[index]) for index in missing[:3])
            raise KgxError(
                f"{path.name} has no vector for {len(missing):,} of the graph's {kind}s, such as {examples}. "
                f"Its own look like: {', '.join(map(repr, given[kind][0][:3])) or 'nothing'}."
            )
    table[~in_use] = 0
    return table


def _arrays(path: Path) -> Record:
    names = [name for kind in ("item", "attribute", "relation") for name in (f"{kind}s", f"{kind}_vectors")]
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if absent := [name for name in names if name not in archive]:
                raise KgxError(f"{path.name} has no array {absent[0]!r}. It needs {_ARRAYS}.")
            if "format" in archive and archive["format"].tolist() != FORMAT:
                raise KgxError(f"{path.name} was written by a newer kgx. Upgrade to read it.")
            return {name: archive[name] for name in names}
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise KgxError(
            f"{path.name} is not a .npz file of plain arrays. It needs {_ARRAYS}, "
            "with ids saved as strings and not as Python objects."
        ) from error


def _checked(path: Path, arrays: Record, kind: str) -> tuple[list[str], Floats]:
    ids, values = arrays[f"{kind}s"], arrays[f"{kind}_vectors"]
    if ids.ndim != 1 or ids.dtype.kind not in "Uiu" or len(np.unique(ids)) < len(ids):
        raise KgxError(f"In {path.name}, {kind}s must be a list of distinct strings.")
    if values.ndim != 2 or len(values) != len(ids) or values.dtype.kind not in "fciu":
        raise KgxError(f"In {path.name}, {kind}_vectors must have a row of numbers for each of its {kind}s.")
    if values.dtype.kind == "c":
        values = np.hstack([values.real, values.imag])
    if not is_usable(values):
        raise KgxError(f"In {path.name}, {kind}_vectors holds NaN, infinite or enormous values.")
    return ids.astype(str).tolist(), values
