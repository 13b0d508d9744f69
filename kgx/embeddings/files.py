"""Vectors as a `.npz` file: what `kgx embed` writes, and what users bring."""

import io
import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from kgx.core.arrays import Floats, Ints
from kgx.core.dataset import Dataset
from kgx.core.vocabulary import Vocabulary
from kgx.embeddings.vectors import Vectors, is_usable
from kgx.errors import KgxError
from kgx.storage.cache import Record

FORMAT = 1
_ARRAYS = "items, item_vectors, attributes, attribute_vectors, relations and relation_vectors"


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
