"""The native layout: a user's own tables. Other layouts reuse these steps."""

from collections.abc import Callable

import pandas as pd

from kgx.io import recognition
from kgx.io.layouts import amazon, interaction_tables, item_tables, triple_tables
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.tables import columns
from kgx.io.tables.reading import Table


def _add_items(reader: Reader, table: DataTable) -> None:
    table = _only_reviewed(reader, table)
    item_tables.add_labels(reader, table)
    if table.has_header and not (reader.verbatim and reader.sources("graph")):
        item_tables.add_facts(reader, table)


def read(reader: Reader, add_items: Callable[[Reader, DataTable], None] = _add_items) -> None:
    logs = interaction_tables.read(reader)
    for table in reader.tables("items"):
        add_items(reader, table)
    add_graph(reader)
    interaction_tables.check_ids(reader, logs)  # last, since the items' titles show better what rounding did


def add_graph(reader: Reader) -> None:
    """Add the tables of facts, with the links to their entities and the class hierarchy."""
    link = triple_tables.read_links(reader)
    for source in reader.sources("graph"):
        if recognition.is_rdf(source.name) and not reader.verbatim:
            from kgx.io.layouts import rdf

            rdf.add(reader, source)
        elif is_wide(table := reader.table("graph", source)):
            table = _only_reviewed(reader, table)
            if not (reader.verbatim and reader.sources("items")):
                item_tables.add_labels(reader, table)
            item_tables.add_facts(reader, table)
        else:
            triple_tables.add(reader, table)
    triple_tables.finish_links(reader, link)
    for classes in reader.tables("hierarchy"):
        reader.raw.hierarchy.append(pd.DataFrame({end: classes[end] for end in ("attribute", "broader")}))


def is_wide(table: Table) -> bool:
    """Whether a table of facts has a column for each relation."""
    if not table.has_header or triple_tables.is_long(table):
        return False
    relation, attribute = (columns.plain(table.columns.get(name, "")) for name in ("relation", "attribute"))
    if len(relation + attribute) == 1:  # `r` or `t` names a triple's part only beside the other
        return True
    return bool(table.other_columns) and not relation and attribute != "attribute"


def _only_reviewed(reader: Reader, table: DataTable) -> DataTable:
    if reader.verbatim or not amazon.is_amazon(table) or not table["item"].isin(reader.used_items).any():
        return table
    kept = amazon.reviewed(table, reader.used_items)
    reader.raw.dropped["rows of metadata that repeat, or whose product nobody reviewed"] += len(
        table.frame
    ) - len(kept.frame)
    reader.title = "Amazon"
    return kept
