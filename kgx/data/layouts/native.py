"""The native layout: tables with headers. A plain MovieLens folder is one, under other names."""

import pandas as pd

from kgx.data import columns, values
from kgx.data.folders import Folder
from kgx.data.labels import movielens_title
from kgx.data.raw import Raw, interaction_rows
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, read_table


def read(folder: Folder, settings: DataSettings) -> Raw:
    def table(role: str) -> Table:
        wanted = columns.BY_ROLE[role]
        return read_table(folder.files[role], wanted, settings.encoding).require(wanted)

    parts = [role for role in ("interactions", "train", "test") if role in folder.files]
    raw = Raw(pd.concat([interactions(table(role), role == "test", settings) for role in parts]))
    if "graph" in folder.files:
        raw.triples = triples(table("graph"))
    if "items" in folder.files:
        raw.item_labels = labels(table("items"))
    if "hierarchy" in folder.files:
        raw.hierarchy = hierarchy(table("hierarchy"))
    return raw


def interactions(table: Table, in_test: bool, settings: DataSettings) -> pd.DataFrame:
    ratings = values.numbers(table["rating"], table.name) if "rating" in table else None
    times = (
        values.times(table["timestamp"], table.name, settings.date_order) if "timestamp" in table else None
    )
    return interaction_rows(table["user"], table["item"], in_test, ratings, times)


def triples(table: Table) -> pd.DataFrame:
    return pd.DataFrame({"head": table["item"], "relation": table["relation"], "tail": table["attribute"]})


def hierarchy(table: Table) -> pd.DataFrame:
    return pd.DataFrame({"attribute": table["attribute"], "broader": table["broader"]})


def labels(table: Table) -> dict[str, str]:
    """Of several labels for one item, the first in the alphabet, so that row order has no say."""
    pairs = sorted(zip(table["item"].tolist(), table["label"].tolist(), strict=True), reverse=True)
    return {item: label for item, label in pairs if label}


def film_titles(table: Table) -> dict[str, str]:
    return {item: movielens_title(title) for item, title in labels(table).items()}
