"""The native layout: tables with headers. The other layouts that have tables read them with these pieces."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from kgx import progress
from kgx.data import columns, values
from kgx.data.folders import Folder
from kgx.data.id_lists import split_ids
from kgx.data.raw import Raw, interaction_rows, no_rows
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, read_table
from kgx.errors import KgxError

_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Sum")


def read(folder: Folder, settings: DataSettings) -> Raw:
    raw = Raw(interactions(folder, settings))
    if "items" in folder.files:
        items = table(folder, "items", settings)
        raw.item_labels = labels(items)
        if "graph" not in folder.files and items.has_header:
            raw.triples = wide_triples(items)
    add_graph(raw, folder, settings)
    return raw


def table(folder: Folder, role: str, settings: DataSettings, literal_quotes: bool = False) -> Table:
    progress.report(
        f"Reading {folder.files[role].name}", list(folder.files).index(role) / len(folder.files) / 2
    )
    wanted = columns.BY_ROLE[role]
    chosen = folder.manifest.chosen(role)
    found = read_table(folder.files[role], wanted, settings.encoding, chosen, literal_quotes).require(wanted)
    return found.unguarded() if folder.manifest.guarded else found


def add_graph(raw: Raw, folder: Folder, settings: DataSettings) -> None:
    if "graph" in folder.files:
        graph = table(folder, "graph", settings)
        raw.triples = triples(graph)
        if "label" in graph and graph.has_header and "items" not in folder.files:
            per_item = graph["label"].groupby(graph["item"]).nunique()
            is_wide = "relation" not in graph  # in a long table the labels might be the attributes'
            raw.item_labels = labels(graph) if is_wide or per_item.max() == 1 else {}
    if "hierarchy" in folder.files:
        classes = table(folder, "hierarchy", settings)
        raw.hierarchy = pd.DataFrame({"attribute": classes["attribute"], "broader": classes["broader"]})


def interactions(folder: Folder, settings: DataSettings) -> pd.DataFrame:
    """The rows of all interaction files. Validation rows are training data: models set aside their own."""
    roles = [role for role in columns.PARTS if role in folder.files]
    tables = {role: _complete(table(folder, role, settings)) for role in roles}
    for role, found in tables.items():
        if not found.has_header and found.other_columns and not folder.manifest.chosen(role):
            raise KgxError(
                f"{found.name} has {len(found.frame.columns)} columns and no header. Add one, such as "
                "user,item,rating,timestamp. If its lines are `user item item ...`, add KGAT's kg_final.txt."
            )
    stamps = {role: _stamps(found) for role, found in tables.items() if "timestamp" in found}
    order = values.date_order(stamps.values(), settings.date_order)
    return pd.concat(
        interaction_rows(
            found["user"],
            found["item"],
            part=role,
            ratings=values.numbers(found["rating"], found.name) if _has_ratings(found) else None,
            times=values.times(stamps[role], found.name, order) if role in stamps else None,
        )
        for role, found in tables.items()
    )


def _complete(found: Table) -> Table:
    """The table with its notes and totals blanked, so that they are counted as dropped but not parsed."""
    whole = (found["user"] != "") & (found["item"] != "")
    if (is_total := found["user"].isin(_TOTALS)).sum() == 1:  # a real user's item would come again
        whole &= ~is_total | found["item"].isin(found["item"][~is_total])
    return found if whole.all() else replace(found, frame=found.frame.where(whole, "", axis=0))


def _has_ratings(found: Table) -> bool:
    if "rating" not in found:
        return False
    # A `label` column holds 0 and 1 in some files, and the item's title in others.
    is_label = columns.plain(found.columns["rating"]) == "label"
    return not is_label or bool(found["rating"].str.fullmatch(r"(?i)[-0-9.,]*|true|false").all())


def _stamps(found: Table) -> "pd.Series[str]":
    """The time column, with the time of day added if that has a column of its own."""
    stamps = found["timestamp"]
    for name in found.other_columns:
        is_clock = columns.plain(name) == "time" and found.frame[name].str.match(r"\d\d?:\d\d|$").all()
        if is_clock and columns.plain(str(stamps.name)) == "date":
            return stamps.mask(stamps != "", (stamps + " " + found.frame[name]).str.strip())
    return stamps


def triples(graph: Table) -> pd.DataFrame:
    """The triples of a long table, or of a wide one."""
    if "relation" in graph and "attribute" in graph:
        return pd.DataFrame(
            {"head": graph["item"], "relation": graph["relation"], "tail": graph["attribute"]}
        )
    is_half_long = "relation" in graph or columns.plain(graph.columns.get("attribute", "")) == "attribute"
    if is_half_long or not graph.has_header or not graph.other_columns:
        raise KgxError(
            f"{graph.name} needs the columns item, relation and attribute, or item and one column for each "
            f"relation. Its columns are: {', '.join(graph.frame.columns[:12])}."
        )
    return wide_triples(graph)


def wide_triples(wide: Table) -> pd.DataFrame:
    """One relation for each column, with `|` between the values in a cell."""
    relations = wide.frame.columns.difference([wide.columns["item"], wide.columns.get("label", "")])
    return column_triples(
        wide, [(name, wide.frame[name].astype(object).map(split_ids)) for name in relations]
    )


def column_triples(wide: Table, relations: Iterable[tuple[str, "pd.Series[Any]"]]) -> pd.DataFrame:
    """The triples of each relation's column, whose cells hold an attribute or a list of them."""
    parts = [no_rows("head", "relation", "tail")]
    for relation, cells in relations:
        tails = cells.set_axis(pd.Index(wide["item"])).explode().dropna()
        parts.append(
            pd.DataFrame({"head": tails.index, "relation": relation, "tail": tails.array}, dtype=str)
        )
    return pd.concat(parts)


def labels(items: Table) -> dict[str, str]:
    """Of several labels for one item, the first in the alphabet, so that row order has no say."""
    if "label" not in items:
        return {}
    pairs = pd.DataFrame({"item": items["item"], "label": items["label"]}).drop_duplicates()
    return {item: label for item, label in sorted(pairs.to_numpy().tolist(), reverse=True) if label}
