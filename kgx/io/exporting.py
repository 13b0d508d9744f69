"""A dataset, as it is split here, in the native layout."""

from pathlib import Path

import pandas as pd

from kgx.core.arrays import Ints
from kgx.core.dataset import Dataset
from kgx.core.interactions import Interactions
from kgx.core.vocabulary import Vocabulary
from kgx.io import manifest
from kgx.io.tables.writing import csv_bytes
from kgx.storage.files import check_free, write_file


def interactions_csv(data: Dataset, part: Interactions) -> bytes:
    """`user,item`, and `timestamp` in seconds if there are times."""
    table = pd.DataFrame({"user": _ids(data.users, part.users), "item": _ids(data.items, part.items)})
    times = pd.Series(part.times).convert_dtypes()  # whole seconds get no decimal point
    return csv_bytes(table if times.isna().all() else table.assign(timestamp=times))


def split_files(data: Dataset) -> dict[str, Interactions]:
    """The rows of each file of the split. Validation rows have a file of their own, if there are any."""
    validation = {"valid.csv": data.validation} if len(data.validation) else {}
    return {"train.csv": data.train.without(data.validation), **validation, "test.csv": data.test}


def write(data: Dataset, folder: Path) -> None:
    check_free(folder)
    graph = data.graph
    facts = {
        "item": _ids(data.items, graph.facts.items),
        "relation": _ids(graph.relations, graph.facts.relations),
        "attribute": _ids(graph.attributes, graph.facts.attributes),
    }
    narrow, broad = (_ids(graph.attributes, column) for column in graph.hierarchy.T)
    stated = manifest.Manifest(guarded=True, verbatim=True).changed(
        kind=data.kind, notice=data.notice or None, classes_by_name=graph.classes_by_name
    )
    if data.validation_is_apart:
        stated = stated.changed(settings={"validation": "apart"})
    users = pd.DataFrame(dict(data.user_columns))
    users.insert(0, "user", pd.Series(data.users.ids), allow_duplicates=True)
    files = {
        manifest.NAME: stated.to_bytes(),
        "kg.csv": csv_bytes(pd.DataFrame(facts)),
        "items.csv": csv_bytes(pd.DataFrame({"item": data.items.ids, "label": data.items.labels})),
        "hierarchy.csv": csv_bytes(pd.DataFrame({"attribute": narrow, "broader": broad})),
        **({"users.csv": csv_bytes(users)} if data.user_columns else {}),
        **{name: interactions_csv(data, part) for name, part in reversed(split_files(data).items())},
    }
    for name, content in files.items():
        write_file(folder / name, content)  # train.csv comes last: without it, a folder is no dataset


def _ids(vocabulary: Vocabulary, indices: Ints) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(indices, pd.Index(vocabulary.ids, dtype=str))  # so each is guarded once
