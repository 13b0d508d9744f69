"""RecBole's atomic files: `.inter`, and optionally `.kg`, `.link` and `.item`."""

from typing import Any

import pandas as pd

from kgx.data import columns
from kgx.data.columns import Columns
from kgx.data.folders import Folder
from kgx.data.labels import movielens_title, resource_name
from kgx.data.layouts import native
from kgx.data.raw import Raw
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, read_table
from kgx.errors import KgxError

_TRIPLE = {"head": ["headid", "head"], "relation": ["relationid", "relation"], "tail": ["tailid", "tail"]}
_LINK = {"item": columns.INTERACTIONS.names["item"], "entity": ["entityid", "entity"]}


def read(folder: Folder, settings: DataSettings) -> Raw:
    files = folder.files

    def frame(role: str, wanted: Columns) -> pd.DataFrame:
        found = read_table(files[role], wanted, settings.encoding).require(wanted)
        return pd.DataFrame({column: found[column] for column in wanted.required})

    raw = Raw(native.interactions(folder, settings))
    if "items" in files:
        items = native.table(folder, "items", settings)
        raw.item_labels = native.labels(items)
        if columns.plain(items.columns.get("label", "")) == "movietitle":
            raw.kind, raw.item_labels = "film", _film_titles(items, raw.item_labels)
        if "graph" not in files:
            raw.triples = _item_features(items)
    if "graph" in files:
        if "link" not in files:
            raise KgxError(
                f"{files['graph'].name} needs a .link file beside it, to say which entity each item is."
            )
        raw.triples = frame("graph", Columns(_TRIPLE, tuple(_TRIPLE)))
        links = frame("link", Columns(_LINK, tuple(_LINK)))
        raw.links = links[(links != "").all(axis=1)].drop_duplicates()
        entities = pd.concat([raw.triples["head"], raw.triples["tail"]]).unique()
        _check_links(raw.links["entity"], pd.Series(entities), files["link"].name, files["graph"].name)
        raw.entity_labels = {entity: resource_name(entity) for entity in entities.tolist()}
    return raw


def _check_links(
    linked: "pd.Series[str]", entities: "pd.Series[str]", link_file: str, graph_file: str
) -> None:
    if len(entities) and not linked.isin(entities).any():
        first, second = (", ".join(map(repr, sorted(ids)[:3])) or "none" for ids in (linked, entities))
        raise KgxError(
            f"No entity in {link_file} is in {graph_file}. The links have {first}; the graph has {second}."
        )


def _film_titles(items: Table, titles: dict[str, str]) -> dict[str, str]:
    """RecBole moves MovieLens's years to a column of their own."""
    header = next((name for name in items.other_columns if columns.plain(name) == "releaseyear"), None)
    years = dict(sorted(zip(items["item"], items.frame[header], strict=True))) if header else {}
    return {
        item: movielens_title(f"{title} ({years[item]})" if years.get(item, "").isdecimal() else title)
        for item, title in titles.items()
    }


def _item_features(items: Table) -> pd.DataFrame:
    """The token columns of an `.item` file as triples. A `token_seq` has spaces between its values."""
    relations: list[tuple[str, pd.Series[Any]]] = []
    for header in items.other_columns:
        (relation, _, kind), cells = header.partition(":"), items.frame[header]
        if kind.startswith("token"):
            relations.append(
                (relation, cells.str.split() if kind == "token_seq" else cells.where(cells != ""))
            )
    return native.column_triples(items, relations)
