"""The layout of KGGLM, PEARLM and the path-reasoning surveys: numbered triples, and maps that name them."""

from kgx.io import joining
from kgx.io.labels import disambiguated, movielens_title, resource_name
from kgx.io.layouts import interaction_tables, item_tables, triple_tables
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.raw import stacked
from kgx.io.tables.columns import Columns

_NAMED = {"name": ["name"], "uri": ["entity", "kbrelation"]}
_LINKS = Columns(
    {"entity": ["eid", "entityid"], "item": ["pid", "productid", "itemid"], **_NAMED}, ("entity", "item")
)
_ENTITIES = Columns({"id": ["eid", "entityid", "id"], **_NAMED}, required=("id",))
_RELATIONS = Columns({"id": ["id", "rid", "relationid"], **dict(reversed(_NAMED.items()))}, required=("id",))


def read(reader: Reader) -> None:
    raw = reader.raw
    interaction_tables.read(reader)
    triples = stacked([triple_tables.entity_triples(reader, table) for table in reader.tables("graph")])
    relations = _names(reader.tables("relations", _RELATIONS), "id")
    numbers = sorted(joining.distinct(triples["relation"]))
    names = disambiguated(numbers, [relations.get(number) or number for number in numbers])
    raw.triples = [triples.assign(relation=triples["relation"].map(dict(zip(numbers, names, strict=True))))]
    link = triple_tables.read_links(reader, _LINKS)
    triple_tables.finish_links(reader, link)
    if "watched" in relations.values() or any(name.startswith("directed_by") for name in names):
        raw.kind = "film"
    for products in reader.tables("items"):
        item_tables.add_names(reader, products, movielens_title if raw.kind == "film" else str)
    entities, items = (
        _names(reader.tables("entities", _ENTITIES), "id"),
        _names([link] if link else [], "item"),
    )
    raw.entity_labels = {id_: resource_name(name) for id_, name in entities.items()}
    raw.item_labels = {id_: resource_name(name) for id_, name in items.items()} | raw.item_labels


def _names(tables: list[DataTable], key: str) -> dict[str, str]:
    """Each id's name, or else its URI."""
    found: dict[str, str] = {}
    for table in tables:
        for column in filter(table.__contains__, ("uri", "name")):
            found |= {
                id_: name
                for id_, name in sorted(zip(table[key].tolist(), table[column].tolist(), strict=True))
                if name
            }
    return found
