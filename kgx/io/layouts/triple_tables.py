"""Tables with a row for each triple, and the tables that link items to a graph's entities."""

from collections.abc import Collection

import pandas as pd

from kgx.errors import KgxError
from kgx.io import joining
from kgx.io.layouts import interaction_tables, item_tables
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.raw import TRIPLE, stacked
from kgx.io.tables import attribute_cells, columns
from kgx.io.tables.reading import Table

_HEADS = ("head", "headid", "subject", "source", "entityhead", "headentity", "h", "s")


def is_long(table: Table) -> bool:
    return "relation" in table and "attribute" in table


def triples(reader: Reader, table: DataTable) -> pd.DataFrame:
    """The table's head, relation and tail. Without a header, the values must fit those positions."""
    if not is_long(table):
        raise KgxError(
            f"{table.name} needs the columns item, relation and attribute, or item and one column for each "
            f"relation. Its columns are: {', '.join(table.frame.columns[:12])}."
        )
    is_chosen = any("relation" in chosen for chosen in reader.folder.manifest.columns.values())
    if not (table.has_header or reader.verbatim or is_chosen):
        advice = "Add a header, such as head,relation,tail."
        if len(table.frame.columns) > 3:
            spare = " Its first only numbers the rows." * interaction_tables.counts_rows(table["item"])
            raise KgxError(
                f"{table.name} has {len(table.frame.columns)} columns and no header.{spare} {advice}"
            )
        if table["relation"].nunique() > max(20, 2 * table["attribute"].nunique()):
            raise KgxError(
                f"{table.name} has no header, and its relations seem to be in its last column. {advice}"
            )
    return pd.DataFrame({"head": table["item"], "relation": table["relation"], "tail": table["attribute"]})


def entity_triples(reader: Reader, table: DataTable) -> pd.DataFrame:
    """The rows of a published graph, whose heads and tails are entities."""
    rows = triples(reader, table)
    _name_ends(table)
    return rows


def _name_ends(table: DataTable) -> None:
    table.account.use(table.columns["item"], "head")
    table.account.use(table.columns["attribute"], "tail")


def add(reader: Reader, table: DataTable) -> None:
    """Add a user's own triples: as facts about items, unless some lead to items or start at attributes."""
    rows, raw = triples(reader, table), reader.raw
    if "label" in table:
        # In a long table, the labels might be the attributes'.
        is_items = table.has_header and table["label"].groupby(table["item"]).nunique().max() == 1
        if is_items and not reader.sources("items"):
            item_tables.add_labels(reader, table)
        else:
            table.account.skip(table.columns["label"], "not needed")
    if reader.verbatim:
        raw.facts.append(rows)
        return
    rows = _with_lists_exploded(rows, reader)
    heads_are_items = table.has_header and columns.plain(table.columns["item"]) not in _HEADS
    known = reader.used_spellings | raw.item_labels.keys()
    if not reader.sources("link") and not table.has_header:
        _check_not_numbered(table)
    if raw.links is not None and (not heads_are_items or rows["head"].isin(raw.links["entity"]).any()):
        raw.triples.append(rows)
    elif not heads_are_items and (linked := _between_entities(rows, known, table.has_header)) is not None:
        _name_ends(table)
        raw.triples.append(linked)
    else:
        item_tables.check_items(reader, table, joining.distinct(rows["head"]))
        raw.facts.append(rows)


def _with_lists_exploded(rows: pd.DataFrame, reader: Reader) -> pd.DataFrame:
    """A row for each value of a JSON or Python list. Anything else in a triple is one attribute."""
    bracketed = rows["tail"][rows["tail"].str.startswith("[")].unique().tolist()
    lists = {cell: found for cell in bracketed if (found := attribute_cells.listed(cell)) is not None}
    if not lists:
        return rows
    is_list = rows["tail"].isin(lists)
    apart = rows[is_list].assign(tail=rows["tail"][is_list].astype(object).map(lists.get)).explode("tail")
    reader.raw.dropped["cells that only say that there is no value"] += int(apart["tail"].isna().sum())
    return pd.concat([rows[~is_list], apart.dropna().astype(str)], ignore_index=True)


def _check_not_numbered(table: Table) -> None:
    is_numbered = all(table[column].str.isdecimal().all() for column in ("item", "attribute"))
    if is_numbered and table["relation"].str.fullmatch(r"\w+(\.\w+){2,}").all():
        raise KgxError(
            f"{table.name} joins numbered entities, as KGCN's graphs do, and an item's id is not its entity's. Add "
            "item_index2entity_id.txt. If the first column does hold item ids, add the header item,relation,attribute."
        )


def _between_entities(rows: pd.DataFrame, items: Collection[str], has_header: bool) -> pd.DataFrame | None:
    """The triples if some lead to items or go on from attributes, or else None.

    This is judged for each relation as a whole, since one tail may equal an item's id by chance.
    """
    from_item, to_item = rows["head"].isin(items), rows["tail"].isin(items)
    is_number = rows["tail"].str.isdecimal()
    at_items = to_item.groupby(rows["relation"]).transform("mean") > 0.5
    elsewhere = from_item.groupby(rows["relation"]).transform("mean") < 0.5
    goes_on = elsewhere & ~from_item & rows["head"].isin(rows["tail"][from_item & ~is_number])
    if not (to_item & at_items & (elsewhere | (has_header & ~is_number))).any() and not goes_on.any():
        return None
    is_value = ~at_items & ~elsewhere
    return pd.concat(
        [rows[~is_value], joining.with_numbers_qualified(rows[is_value], items)], ignore_index=True
    )


def read_links(reader: Reader, wanted: columns.Columns | None = None) -> DataTable | None:
    """Put the link table, if there is one, in the reader's `raw`."""
    for table in reader.tables("link", wanted):
        entities = table["entity"]
        if not table.has_header and table.other_columns:
            entities = table.frame.iloc[:, -1]
            if not entities.str.match("<?http").all():  # DBpedia's lists of films are id, title, URI
                raise KgxError(
                    f"{table.name} has {len(table.frame.columns)} columns and no header. Add item,entity."
                )
            table.account.skip(table.columns["entity"], "no header")
            table.account.use(str(entities.name), "entity")
        reader.check_ids(table, "item")
        links = pd.DataFrame({"item": table["item"], "entity": entities})
        reader.raw.links = links[(links != "").all(axis=1)].drop_duplicates()
        return table
    return None


def finish_links(reader: Reader, link: DataTable | None) -> None:
    """Check that the links lead into the graph. Without a link table, an item is the entity of the same id."""
    raw = reader.raw
    graph = stacked(raw.triples, *TRIPLE)
    entities = joining.distinct(graph["head"]) | joining.distinct(graph["tail"])
    if link is not None and raw.links is not None:
        linked = joining.distinct(raw.links["entity"])
        if not raw.triples:
            link.account.skip_table("no table of triples has these entities")
            raw.links = None
        elif entities and entities.isdisjoint(linked) and entities.isdisjoint(joining.spellings(linked)):
            graphs = " or ".join(source.name for source in reader.sources("graph"))
            raise KgxError(
                f"No entity in {link.name} is in {graphs}. The links have {joining.examples(linked)}; "
                f"the graph has {joining.examples(entities)}."
            )
    elif raw.triples:
        items = reader.used_items | raw.item_labels.keys()
        pairs = [(item, same[0]) for item in sorted(items) if (same := _matching_entities(item, entities))]
        pairs = pairs or [(item, raw.short_names[item]) for item in sorted(items) if item in raw.short_names]
        if not pairs:
            joining.check_overlap(reader.used_items, joining.distinct(graph["head"]))
        raw.links = pd.DataFrame(pairs, columns=["item", "entity"], dtype=str)
    if raw.links is not None:  # an item without a name takes its entity's
        names = (
            joining.readable(raw.links["entity"].tolist()) | raw.entity_labels if not reader.verbatim else {}
        )
        raw.item_labels = {
            i: names[e] for i, e in sorted(raw.links.to_numpy().tolist()) if e in names
        } | raw.item_labels


def _matching_entities(item: str, entities: set[str]) -> list[str]:
    return [id_ for id_ in (item, item.strip("<>"), *joining.spellings([item])) if id_ in entities]
