"""RecBole's atomic files: `.inter`, and optionally `.kg`, `.link`, `.item` and `.user`."""

from collections.abc import Callable

import pandas as pd

from kgx.errors import KgxError
from kgx.io import joining
from kgx.io.labels import movielens_title, resource_name
from kgx.io.layouts import interaction_tables, item_tables, triple_tables
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.raw import TRIPLE
from kgx.io.tables import attribute_cells, columns
from kgx.io.tables.columns import Columns

_TRIPLE = Columns({end: [f"{end}id", end] for end in TRIPLE}, required=TRIPLE)


def read(reader: Reader) -> None:
    raw = reader.raw
    interaction_tables.read(reader)
    for items in reader.tables("items"):
        (item_tables.add_names if reader.sources("graph") else _add_features)(reader, items)
        if columns.plain(items.columns.get("label", "")) == "movietitle":
            raw.kind, raw.item_labels = "film", _film_titles(items, raw.item_labels)
    for source in reader.sources("graph"):
        if not reader.sources("link"):
            raise KgxError(f"{source.name} needs a .link file beside it, to say which entity each item is.")
        graph = reader.table("graph", source, _TRIPLE)
        raw.triples = [pd.DataFrame({end: graph[end] for end in TRIPLE})]
        triple_tables.finish_links(reader, triple_tables.read_links(reader))
        entities = joining.distinct(graph["head"]) | joining.distinct(graph["tail"])
        raw.entity_labels = {entity: resource_name(entity) for entity in entities}


def _film_titles(items: DataTable, titles: dict[str, str]) -> dict[str, str]:
    """RecBole moves MovieLens's years to a column of their own."""
    header = next((name for name in items.other_columns if columns.plain(name) == "releaseyear"), None)
    years = dict(sorted(zip(items["item"], items.frame[header], strict=True))) if header else {}
    if header and header not in items.account.used:
        items.account.use(header, "label")
    return {
        item: movielens_title(f"{title} ({years[item]})" if years.get(item, "").isdecimal() else title)
        for item, title in titles.items()
    }


def _add_features(reader: Reader, items: DataTable) -> None:
    """The token columns of an `.item` file as facts. A `token_seq` has spaces between its values."""

    def splitter(header: str) -> Callable[[str], tuple[str, ...]] | None:
        if header.partition(":")[2] != "token_seq":
            return (lambda cell: (cell,)) if reader.verbatim else None
        if reader.verbatim or not items.frame[header].str.contains(", ", regex=False).any():
            return lambda cell: tuple(cell.split())
        # RecBole's Amazon and Yelp files list their categories between commas, and may quote each.
        return lambda cell: attribute_cells.listed(f"[{cell}]") or (cell,)

    item_tables.add_labels(reader, items)
    reasons = item_tables.reasons_against_facts(items, reader.verbatim)
    for header in reasons:
        kind = header.partition(":")[2]
        if not kind.startswith("token") and (kind or reader.verbatim):
            reasons[header] = "not tokens"
    item_tables.add_facts(reader, items, reasons, splitter, lambda header: header.partition(":")[0])
