"""HetRec 2011's three datasets: Last.fm, MovieLens with IMDb and Rotten Tomatoes, and Delicious."""

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats
from kgx.io.labels import movielens_title
from kgx.io.layouts import interaction_tables, item_tables, native
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.tables import values
from kgx.io.tables.columns import Columns, plain

_ITEM = ["artistid", "movieid", "bookmarkid"]
_CLOCK = ("year", "month", "day", "hour", "minute", "second")
_DATED = {"user": ["userid"], "item": _ITEM, **{part: [part] for part in _CLOCK[:3]}}
DATED_TAGS = Columns(_DATED, required=tuple(_DATED))
_TAGGING = Columns({"item": _ITEM, "tag": ["tagid"]}, required=("item", "tag"))
_TAGS = Columns({"tag": ["tagid", "id"], "name": ["tagvalue", "value"]}, required=("tag", "name"))
_FEATURES = Columns({"item": _ITEM}, required=("item",))
_RELATIONS = {
    "genre": "genre",
    "directorname": "director",
    "actorname": "actor",
    "country": "country of origin",
    **{f"location{level}": "filming location" for level in (1, 2, 3)},  # the fourth is a street or a house
}


def read(reader: Reader) -> None:
    raw, (log, *_) = reader.raw, interaction_tables.read(reader)
    raw.kind = {"artistid": "artist", "movieid": "film"}.get(plain(log.columns["item"]), "item")
    if "timestamp" not in log and len(raw.interactions) == len(log.frame):
        raw.interactions["time"] = times(log)
    for items in reader.tables("items", literal_quotes=True):
        item_tables.add_labels(reader, items, movielens_title if raw.kind == "film" else str)
        reasons = item_tables.reasons_against_facts(items, reader.verbatim)
        # Beside the year, the published columns are ids, URLs and Rotten Tomatoes' figures.
        reasons |= {
            header: reasons[header] or "ids or measures" for header in reasons if header[:2] in ("rt", "md")
        }
        item_tables.add_facts(reader, items, reasons)
    for table in reader.tables("features", _FEATURES, literal_quotes=True):
        for header in table.other_columns:
            if relation := _RELATIONS.get(plain(header)):
                _add(reader, table, header, relation, table.frame[header])
    names = {}
    for tags in reader.tables("tags", _TAGS, literal_quotes=True) if reader.sources("tagging") else ():
        names = dict(zip(tags["tag"].tolist(), tags["name"].tolist(), strict=True))
    for table in reader.tables("tagging", _TAGGING):
        _add(
            reader, table, table.columns["tag"], "tag", table["tag"].map(names).fillna("tag " + table["tag"])
        )
    native.add_graph(reader)


def _add(reader: Reader, table: DataTable, header: str, relation: str, tails: "pd.Series[str]") -> None:
    table.account.use(header, "facts")
    facts = pd.DataFrame({"head": table["item"], "relation": relation, "tail": tails}, dtype=str)
    facts = facts[facts["tail"] != ""].drop_duplicates()  # many users give an item the same tag
    is_known = facts["head"].isin(reader.used_spellings | reader.raw.item_labels.keys())
    reader.raw.dropped["facts about items that are nowhere else"] += int((~is_known).sum())
    reader.raw.facts.append(facts[is_known])


def times(table: DataTable) -> Floats:
    """Unix seconds from the columns for the year, the month and so on. NaN if there are none."""
    headers = {plain(header).removeprefix("date"): header for header in table.frame.columns}
    if not headers.keys() >= set(_CLOCK[:3]):
        return np.full(len(table.frame), np.nan)
    parts = pd.DataFrame(
        {part: values.numbers(table.frame[headers[part]], table.name) for part in _CLOCK if part in headers}
    )
    for part in parts.columns:
        table.account.use(headers[part], "timestamp")
    moments = pd.to_datetime(parts.where(parts.abs() < 10_000), errors="coerce")
    return (moments - pd.Timestamp("1970")).dt.total_seconds().to_numpy(np.float64)
