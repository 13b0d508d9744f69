"""A dataset, as it is split here, in the native layout. Ids stay exactly as typed, so that they read back."""

from pathlib import Path

import numpy as np
import pandas as pd

from kgx.arrays import Ints
from kgx.data import manifest
from kgx.data.dataset import Dataset
from kgx.data.interactions import Interactions
from kgx.data.vocabulary import Vocabulary
from kgx.errors import KgxError
from kgx.files import trying_to, write_file


def interactions_csv(data: Dataset, part: Interactions) -> bytes:
    """`user,item`, and `timestamp` in seconds if there are times."""
    table = pd.DataFrame({"user": _ids(data.users, part.users), "item": _ids(data.items, part.items)})
    return _csv(table if np.isnan(part.times).all() else table.assign(timestamp=part.times))


def check_free(folder: Path) -> None:
    with trying_to(f"read {folder}"):
        if folder.exists() and any(folder.iterdir()):
            raise KgxError(
                f"{folder} is not an empty folder, and an export never overwrites. Name a new one."
            )


def write(data: Dataset, folder: Path) -> None:
    check_free(folder)
    graph = data.graph
    facts = {
        "item": _ids(data.items, graph.facts.items),
        "relation": _ids(graph.relations, graph.facts.relations),
        "attribute": _ids(graph.attributes, graph.facts.attributes),
    }
    narrow, broad = (_ids(graph.attributes, column) for column in graph.hierarchy.T)
    files = {
        manifest.NAME: manifest.Manifest().changed(kind=data.kind, notice=data.notice or None).to_bytes(),
        "kg.csv": _csv(pd.DataFrame(facts)),
        "items.csv": _csv(pd.DataFrame({"item": data.items.ids, "label": data.items.labels})),
        "hierarchy.csv": _csv(pd.DataFrame({"attribute": narrow, "broader": broad})),
        "test.csv": interactions_csv(data, data.test),
        "train.csv": interactions_csv(data, data.train),  # last: without it, a folder is no dataset
    }
    for name, content in files.items():
        write_file(folder / name, content)


def _ids(vocabulary: Vocabulary, indices: Ints) -> list[str]:
    return [vocabulary.ids[index] for index in indices.tolist()]


def _csv(table: pd.DataFrame) -> bytes:
    return table.to_csv(index=False, lineterminator="\n", float_format="%.17g").encode()
