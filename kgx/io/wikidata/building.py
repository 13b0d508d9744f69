"""Building a graph from Wikidata: the user's ids, the queries, and the files that their answers become."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from kgx.core.escaping import spreadsheet_text
from kgx.core.vocabulary import natural_order
from kgx.errors import KgxError
from kgx.io import manifest
from kgx.io.folders import file_names
from kgx.io.recognition import recognise
from kgx.io.tables import limits
from kgx.io.tables.cells import is_delimited
from kgx.io.tables.columns import ITEMS, Columns
from kgx.io.tables.reading import read_table
from kgx.io.tables.writing import csv_bytes
from kgx.io.wikidata.service import Row, Service, short
from kgx.storage.files import write_file

JOURNAL = ".wikidata-progress.jsonl"

# The properties that Zanon et al. took.
PROPERTIES = {
    "film": "P57 P58 P86 P136 P161 P162 P166 P170 P175 P179 P272 P344 P495 P725 P840 P915 P921 P1040 P1411 "
    "P1431 P1476 P2515 P2554",
    "artist": "P17 P19 P21 P27 P69 P101 P103 P106 P136 P140 P166 P264 P412 P463 P495 P527 P551 P569 P571 "
    "P641 P710 P737 P740 P800 P937 P1037 P1303 P1344 P1411 P1412 P1875 P2031 P3828",
}

_COLUMNS = Columns({"item": ITEMS.names["item"]}, required=()).widened(
    wikidata="wikidata wikidataid wikiid qid", imdb="imdb imdbid tconst"
)
_ID = re.compile(
    r"(?:https?://[^\s,;]*/|wd:)?(?:(Q[1-9][0-9]*)|((?:tt|nm)[0-9]{7,}))(?:[/?][^\s,;]*)?", re.IGNORECASE
)
_MATCH = "SELECT ?key ?value WHERE { VALUES ?key { KEYS } ?value wdt:P345 ?key }"
_FACTS = "SELECT ?key ?p ?value WHERE { VALUES ?key { KEYS } VALUES ?p { PROPERTIES } ?key ?p ?value }"
_CLASSES = "SELECT ?key ?value WHERE { VALUES ?key { KEYS } ?key wdt:P279 ?value }"
_LABELS = """SELECT ?key ?value WHERE { VALUES ?key { KEYS } ?key rdfs:label ?value
FILTER(LANG(?value) = "en" || LANG(?value) = "mul") }"""
_ENTITY = re.compile(r"http://www\.wikidata\.org/entity/Q[0-9]+")


@dataclass(frozen=True)
class Built:
    triples: set[tuple[str, str, str]]
    hierarchy: set[tuple[str, str]]
    labels: dict[str, str]  # of the items
    missing: list[str]  # the items of which Wikidata has no fact


def read_ids(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    """A Wikidata id (`Q42`) or an IMDb id (`tt0114709`) for each item, or "" where the file gives none.

    The file is a table such as MovieLens's links.csv, or one id a line, which is then the item's id too.
    """
    lines = limits.read_text(path, encoding).strip().split("\n") if is_delimited(path) else [""]
    if _ID.fullmatch(lines[0].strip()):
        ids = [_checked(text.strip(), path, line) for line, text in enumerate(lines, 1) if text.strip()]
        return {id_: id_ for id_ in ids}
    table = read_table(path, _COLUMNS, encoding)
    sources = [name for name in ("wikidata", "imdb", "item") if name in table]
    if not sources or table.frame.empty:
        raise KgxError(
            f"{path.name} needs one id a line, or rows under a header such as item,imdb or item,wikidata."
        )
    sources = sources[:-1] if len(sources) > 1 and "item" in table else sources
    found: dict[str, str] = {}
    for line, row in zip(table.frame.index, table.frame.to_dict("records"), strict=True):
        source, text = next(
            ((name, row[table.columns[name]]) for name in sources if row[table.columns[name]]), ("", "")
        )
        if text.isdecimal() and (source == "imdb" or not table.has_header):
            text = f"tt{text.zfill(7)}"  # MovieLens leaves out the prefix, and spreadsheets the zeros
        external = _checked(text, path, line) if text else ""
        item = row[table.columns["item"]] if "item" in table else external
        found[item] = max(external, found.get(item, ""))
    if not any(found.values()):
        raise KgxError(f"{path.name} has no IMDb or Wikidata id.")
    found.pop("", None)
    return found


def _checked(text: str, path: Path, line: int) -> str:
    """Only these two shapes ever reach a query, so a file can't add to one."""
    if not (found := _ID.fullmatch(text)) or not text.isascii():
        raise KgxError(
            f"{path.name}, line {line}: {text[:40]!r} is no IMDb id (tt0114709) or Wikidata id (Q42)."
        )
    return found[1].upper() if found[1] else found[2].lower()


def properties(choice: str) -> list[str]:
    """`film`, `artist`, or ids such as `P50,P136`."""
    ids = re.split(r"[\s,|]+", PROPERTIES.get(choice, choice).strip().upper())
    if not all(re.fullmatch(r"P[1-9][0-9]*", id_) for id_ in ids):
        raise KgxError(f"The properties must be film, artist, or ids such as P50,P136; they are {choice!r}.")
    return sorted(set(ids))


def build(service: Service, ids: Mapping[str, str], wanted: Sequence[str], levels: int) -> Built:
    """The facts of each item in `ids`, and the classes up to `levels` above their attributes."""
    matches = service.ask("Matching IMDb ids", _MATCH, (id_ for id_ in ids.values() if id_[:1].islower()))
    # Where two entries claim one IMDb id, the older is nearly always the work itself.
    matched = {
        id_: min(_entities(rows), key=lambda q: int(q[1:]), default="") for id_, rows in matches.items()
    }
    entities = {item: entity for item, id_ in ids.items() if (entity := matched.get(id_, id_))}
    query = _FACTS.replace("PROPERTIES", " ".join(f"wdt:{id_}" for id_ in wanted))
    facts = service.ask("Fetching facts", query, entities.values())

    attributes = {entity for rows in facts.values() for entity in _entities(rows)}
    links: set[tuple[str, str]] = set()
    newest = set(attributes)
    for level in range(levels):
        classes = service.ask(f"Fetching classes, level {level + 1}", _CLASSES, newest)
        links |= {(entity, broader) for entity, rows in classes.items() for broader in _entities(rows)}
        newest = {broader for _, broader in links} - attributes
        attributes |= newest

    answers = service.ask("Fetching labels", _LABELS, {*attributes, *entities.values(), *wanted})
    labels = {entity: _label(entity, rows) for entity, rows in answers.items()}
    # In kg.csv an attribute's name is its id, so two people of one name must not share it.
    namesakes = Counter(labels[entity] for entity in attributes)
    names = {q: labels[q] if namesakes[labels[q]] == 1 else f"{labels[q]} ({q})" for q in attributes}
    triples = {
        (item, labels[short(row["p"])], name)
        for item, entity in entities.items()
        for row in facts[entity]
        if (name := _value(row["value"], names))
    }
    return Built(
        triples,
        {(names[narrow], names[broad]) for narrow, broad in links if narrow != broad},
        {item: labels[entity] for item, entity in entities.items()},
        sorted(ids.keys() - {item for item, _, _ in triples}, key=natural_order),
    )


def _entities(rows: Iterable[Row]) -> list[str]:
    terms = [row["value"] for row in rows]
    return [short(term) for term in terms if term["type"] == "uri" and _ENTITY.fullmatch(term["value"])]


def _label(entity: str, rows: list[Row]) -> str:
    by_language = {row["value"].get("xml:lang"): row["value"]["value"] for row in rows}
    return by_language.get("en") or by_language.get("mul") or entity


def _value(term: dict[str, str], names: Mapping[str, str]) -> str | None:
    """The attribute's name, or None for Wikidata's "unknown value"."""
    if term["type"] == "literal":
        return term["value"]
    return names.get(short(term)) if term["type"] == "uri" else None


def check_target(folder: Path) -> None:
    """Refuse before the first request, not after the last."""
    present = recognise(file_names(folder))[1] if folder.is_dir() else {}
    if "graph" in present or ("hierarchy" in present and not (folder / JOURNAL).exists()):
        name = (present.get("graph") or present["hierarchy"])[0]
        raise KgxError(f"{folder} already has {name}. Move it away, or choose another folder.")


def write(built: Built, folder: Path) -> None:
    """Write the native files. The graph comes last, since it marks the work as done."""
    if not built.triples:
        raise KgxError("Wikidata has no facts for these ids. Check the ids, and the choice of properties.")
    _write_rows(folder / "hierarchy.csv", ("attribute", "broader"), built.hierarchy)
    if "items" not in recognise(file_names(folder))[1]:
        _write_rows(folder / "items.csv", ("item", "label"), built.labels.items())
    _write_rows(folder / "kg.csv", ("item", "relation", "attribute"), built.triples)
    (folder / JOURNAL).unlink(missing_ok=True)


def _write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    ordered = sorted(rows, key=lambda row: (natural_order(row[0]), row))
    if any(spreadsheet_text(cell) != cell for row in ordered for cell in row):  # anyone can edit these names
        stated = manifest.read_manifest(path.parent).changed(guarded=True)
        write_file(path.parent / manifest.NAME, stated.to_bytes())
    write_file(path, csv_bytes(pd.DataFrame(ordered, columns=list(header))))
