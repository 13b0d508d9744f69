"""Tables with a row for each item: its name, and the facts that the other columns hold."""

import re
from collections import Counter
from collections.abc import Callable

import pandas as pd

from kgx.core.escaping import split_ids
from kgx.errors import KgxError
from kgx.io import joining
from kgx.io.layouts import amazon
from kgx.io.layouts.reader import DataTable, Reader
from kgx.io.tables import attribute_cells, columns, values
from kgx.io.tables.reading import Table

BESIDE_A_GRAPH = "the published graph is kept as it is"
FLAG_RELATION = "feature"

# The words in a header that say that a column holds no facts.
_IDS = {"id", "ids", "isbn", "asin", "ean", "upc", "sku", "uuid", "mbid", "index", "idx", "unnamed", "slug"}
_LINKS = {
    *("url", "urls", "uri", "link", "homepage", "website"),
    *("image", "images", "img", "poster", "thumbnail"),
}
_TEXTS = {
    *("description", "overview", "summary", "synopsis", "plot", "tagline", "abstract", "text"),
    *("comment", "comments", "remark", "remarks"),
}
_MEASURES = {
    *("count", "counts", "num", "number", "n", "total", "votes", "rating", "ratings", "reviews", "score"),
    *("rank", "average", "avg", "mean", "popularity", "members", "views", "plays", "listeners"),
    *("price", "revenue", "budget", "gross", "sales", "runtime", "duration", "length", "pages", "weight"),
    *("timestamp", "created", "updated"),
}
_OTHER_NAME = re.compile(
    r"(original|orig|alt|alternative|english|spanish|sort|short|full|primary)?(title|name)"
)
_YES, _NO = (*values.YES, "x", "✓", "✔"), values.NO
_YEAR, _NUMBER = r"1[0-9]{3}|20[0-9]{2}", r"[-+]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?"


def is_link(header: str) -> bool:
    return bool(_LINKS.intersection(columns.words(header)[-1:])) and "wikiPageWiki" not in header


def reason_against_facts(header: str, cells: "pd.Series[str]") -> str:
    """Why a column holds no facts, going by its header and its values. Empty if it does."""
    words, held = columns.words(header), cells.unique().tolist()
    cells = cells[~cells.isin(["", *attribute_cells.empty_markers(held)])]

    def mostly(pattern: str) -> bool:
        return bool(cells.str.fullmatch(pattern).mean() > 0.8)

    if not len(cells):
        return "empty"
    if _IDS.intersection(words[-1:]) or words[:1] == ["id"]:
        return "ids"
    # A column of DBpedia's or Wikidata's URLs names things.
    is_url = mostly(r"(?is)\W*(https?://|www\.).*|\S+\.(jpe?g|png|gif)") and not mostly(
        r"\S+/(resource|entity)/\S+"
    )
    if is_url or is_link(header):
        return "URLs"
    if _OTHER_NAME.fullmatch(columns.plain(header)):
        return "another name of the item"
    if _TEXTS.intersection(words) or mostly(r"(?s)[^\[{][^|,;]{120}.*"):
        return "free text"
    if _MEASURES.intersection(words) and "year" not in words and mostly(r"\D?[0-9].*"):
        return "counts or measures"
    if mostly(_NUMBER) and cells.str.contains(r"[.,][0-9]*[1-9]").any() and not mostly(r"[0-9]+(,[0-9]+)*"):
        return "counts or measures"
    is_distinct = len(cells) > 3 and cells.nunique() > 0.9 * len(cells)
    if is_distinct and mostly(r"[0-9]+(\.0)?|[A-Za-z]{1,3}[0-9]{5,}") and not mostly(rf"({_YEAR})(\.0)?"):
        return "ids or counts"
    return ""


def reasons_against_facts(table: Table, verbatim: bool) -> dict[str, str]:
    """For each column beside the item and its label, why it holds no facts; empty if it does."""
    published = amazon.NOT_FACTS if amazon.is_amazon(table) else {}
    return {
        header: ""
        if verbatim
        else published.get(columns.plain(header)) or reason_against_facts(header, table.frame[header])
        for header in other_headers(table)
    }


def add_facts(
    reader: Reader,
    table: DataTable,
    reasons: dict[str, str] | None = None,
    split: Callable[[str], Callable[[str], tuple[str, ...]] | None] = lambda _: None,
    relation: Callable[[str], str] = str,
) -> None:
    """Add a relation for each column that holds facts.

    A layout may know the `reasons` against each header, how to `split` its cells, or the name of its `relation`.
    """
    reasons = reasons_against_facts(table, reader.verbatim) if reasons is None else reasons
    reader.fact_columns.update(reasons)
    stated, found = reader.folder.manifest.facts, []
    for header, reason in reasons.items():
        if stated.get(header, not reason):
            table.account.use(header, "facts")
            found.append(_triples(reader, table, header, relation(header), split(header)))
        else:
            table.account.skip(header, reason or "not chosen as facts")
    if found:
        facts = pd.concat(found, ignore_index=True)
        check_items(reader, table, joining.distinct(facts["head"]))
        reader.raw.facts.append(facts)


def other_headers(table: Table) -> list[str]:
    """The columns beside the item and its label."""
    return [
        h for h in table.frame.columns if h not in (table.columns.get("item"), table.columns.get("label"))
    ]


def _triples(
    reader: Reader, table: Table, header: str, relation: str, split: Callable[[str], tuple[str, ...]] | None
) -> pd.DataFrame:
    cells = table.frame[header]
    held = set(cells.unique().tolist()) - {""}
    if reader.verbatim:
        found = {cell: (split or split_ids)(cell) for cell in held}
    else:
        held -= (empty := attribute_cells.empty_markers(held))
        reader.raw.dropped["cells that only say that there is no value"] += int(cells.isin(empty).sum())
        if _is_yes_or_no(held):
            relation, attribute = _flag(relation, table)
            found = {cell: (attribute,) for cell in held if cell.lower() in _YES}
        elif all(re.fullmatch(r"[0-9]+\.0", cell) for cell in held):  # years, in a column with gaps
            found = {cell: (cell[:-2],) for cell in held}
        else:
            split = split or attribute_cells.splitter(relation, held)
            found = {cell: split(cell) for cell in held}
    tails = pd.Series([found.get(cell, ()) for cell in cells.tolist()], table["item"].tolist(), object)
    tails = tails.explode().dropna()
    return pd.DataFrame({"head": tails.index, "relation": relation, "tail": tails.array}, dtype=str)


def _is_yes_or_no(held: set[str]) -> bool:
    spelt = {cell.lower() for cell in held}
    return spelt <= {*_YES, *_NO} and spelt != {"f"}  # F alone is a letter


def _flag(header: str, table: Table) -> tuple[str, str]:
    """The relation and the attribute that a yes stands for. `genre_Drama` beside `genre_War` names both."""
    prefix, _, rest = header.partition("_")
    shared = Counter(other.partition("_")[0] for other in table.frame.columns)[prefix] > 1
    if rest and prefix.lower() in ("is", "has"):
        return FLAG_RELATION, rest
    return (prefix, rest) if rest and shared else (FLAG_RELATION, header)


def check_items(reader: Reader, table: Table, described: set[str]) -> None:
    """Refuse a table of facts that doesn't join the interactions, or does so better by another column."""
    if reader.verbatim or not reader.used_items:
        return
    reader.check_ids(table, "item")
    matched = len(joining.distinct(table["item"]) & reader.used_spellings)
    is_chosen = any(
        table.columns["item"] == own.get("item") for own in reader.folder.manifest.columns.values()
    )
    for header in () if is_chosen or 2 * matched > len(reader.used_items) else table.other_columns:
        better = len(joining.distinct(table.frame[header]) & reader.used_spellings)
        if better > max(2 * matched, len(reader.used_items) / 2) and "item" in columns.BY_ROLE["items"].guess(
            [header]
        ):
            raise KgxError(
                f"{table.name} names {matched:,} of the {len(reader.used_items):,} items in its column "
                f"{table.columns['item']}, but {better:,} in {header}. Say which is the item column."
            )
    if not matched:
        joining.check_overlap(reader.used_items, described - {""}, table.name)


def add_labels(reader: Reader, table: Table, tidy: Callable[[str], str] = str) -> None:
    """Name the items that an earlier table has not named. One id can't have two names."""
    if "label" not in table:
        return
    pairs = pd.DataFrame({"item": table["item"], "label": table["label"]}).drop_duplicates()
    labels: dict[str, str] = {}
    for item, label in sorted(pairs[pairs["label"] != ""].to_numpy().tolist()):
        if labels.setdefault(item, label).casefold() != label.casefold() and item and not reader.verbatim:
            cause = (
                joining.ROUNDING
                if re.fullmatch(joining.ROUNDED, item)
                else "Give each item an id of its own."
            )
            raise KgxError(
                f"{table.name} has several titles for the one id {item!r}, "
                f"such as {labels[item]!r} and {label!r}. {cause}"
            )
    reader.raw.item_labels = {item: tidy(label) for item, label in labels.items()} | reader.raw.item_labels


def add_names(reader: Reader, table: DataTable, tidy: Callable[[str], str] = str) -> None:
    """Take only the names from a table that comes with a published graph, unless the user asks for more."""
    add_labels(reader, table, tidy)
    add_facts(reader, table, dict.fromkeys(other_headers(table), BESIDE_A_GRAPH))
