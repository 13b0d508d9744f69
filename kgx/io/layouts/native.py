"""The native layout: a user's own tables. Other layouts reuse these steps."""

from collections.abc import Callable

import pandas as pd

from kgx.io import joining, recognition
from kgx.io.layouts import amazon, interaction_tables, item_tables, triple_tables
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.tables import columns
from kgx.io.tables.reading import Table

# MovieLens's user tables have no header.
_MOVIELENS_USERS = {
    "u.user": ("age", "gender", "occupation", "zip"),
    "users.dat": ("gender", "age", "occupation", "zip"),
}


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


def add_users(reader: Reader) -> None:
    """Keep the table with a row for each user, so that users can be grouped. Every layout may have one."""
    for source in reader.sources("users"):
        table = reader.table("users", source, strict=False)
        if "user" not in table:
            table.account.skip_table("no column names a user")
            continue
        names = {header: header.partition(":")[0] or header for header in table.other_columns}
        published = _MOVIELENS_USERS.get(source.path.name.lower().removesuffix(".gz"), ())
        if not table.has_header and len(published) == len(names):
            names = dict(zip(names, published, strict=True))
        frame = table.frame[table["user"] != ""].drop_duplicates().set_index(table.columns["user"])
        users = joining.distinct(reader.raw.interactions["user"])
        if not frame.index.is_unique:
            table.account.skip_table(
                f"it has several rows for user {frame.index[frame.index.duplicated()][0]!r}"
            )
        elif users.isdisjoint(joining.spellings(frame.index.tolist())):
            table.account.skip_table(
                f"none of its users, such as {joining.examples(frame.index)}, has an interaction"
            )
        else:
            for header, name in names.items():
                table.account.use(header, "kept" if table.has_header else name)
            frame = frame.rename(columns=names)
            reader.raw.users = frame.loc[:, ~frame.columns.duplicated()]
