"""The layout of KGCN, RippleNet and MKR: triples of numbered entities, and a table that links items to them."""

import pandas as pd

from kgx.io import joining
from kgx.io.labels import movielens_title
from kgx.io.layouts import interaction_tables, item_tables, triple_tables
from kgx.io.layouts.reader import Reader
from kgx.io.raw import TRIPLE, stacked

NUMBERED = "These files number their entities and don't name them, so explanations cite each by its number."

_KINDS = {"music": "artist", "film": "film", "book": "book"}  # by the first word of the commonest relation
# What a Freebase relation leads to, where its last part doesn't say so.
_NOUNS = {
    **dict.fromkeys(("origin", "place_of_birth", "place_of_death", "contained_by"), "place"),
    **dict.fromkeys(("country_of_origin", "nationality"), "country"),
    **dict.fromkeys(("subject_key", "key"), "entity"),
    "instruments_played": "instrument",
    "games_published": "game",
    "tracks_produced": "track",
    "awards_won": "award",
    "award_nominations": "nomination",
}
_ITEM_FILES = {"artist": "artists.dat", "film": "movies.csv or movies.dat", "book": "BX-Books.csv"}


def read(reader: Reader) -> None:
    raw, (log, *_) = reader.raw, interaction_tables.read(reader)
    raw.triples = [triple_tables.entity_triples(reader, table) for table in reader.tables("graph")]
    if link := triple_tables.read_links(reader):
        triple_tables.finish_links(reader, link)
    else:  # preprocessed: the items are the first entities, and label 0 marks a sampled negative
        items = sorted(reader.used_items)
        raw.links = pd.DataFrame({"item": items, "entity": items}, dtype=str)
    triples = stacked(raw.triples, *TRIPLE)
    # Last.fm's artists are mostly described as actors.
    domain = "music" if "artist" in log.columns["item"].lower() else [*triples["relation"].mode(), ""][0]
    raw.kind = _KINDS.get(domain.partition(".")[0], "item")
    for source in reader.sources("items"):
        table = reader.table("items", source, literal_quotes=raw.kind == "artist")
        item_tables.add_names(reader, table, movielens_title if raw.kind == "film" else str)
    if triples["tail"].str.fullmatch("[0-9]*").all():
        _name_by_number(reader, triples)


def _name_by_number(reader: Reader, triples: pd.DataFrame) -> None:
    """Label an entity by what it is, as its relation tells: `film 3847`, `place 3846`."""
    raw = reader.raw
    ends = {name: name.rpartition(".")[2] for name in joining.distinct(triples["relation"])}
    nouns = {name: _NOUNS.get(end, end.replace("_", " ")) for name, end in ends.items()}
    counts = triples.value_counts(["tail", "relation"]).reset_index()
    counts = counts.sort_values(["count", "relation"]).drop_duplicates("tail", keep="last")
    labels = {id_: f"entity {id_}" for id_ in joining.distinct(triples["head"])}
    for id_, relation in zip(counts["tail"].tolist(), counts["relation"].tolist(), strict=True):
        labels[id_] = f"{'entity' if relation.isdecimal() else nouns[relation]} {id_}"
    raw.entity_labels = labels
    raw.notices.append(NUMBERED)
    if not raw.item_labels and raw.kind in _ITEM_FILES and raw.links is not None:
        items = reader.used_items | joining.distinct(raw.links["item"])
        raw.item_labels = {item: f"{raw.kind.capitalize()} {item}" for item in items}
        raw.notices.append(f"For the {raw.kind}s' own names, add {_ITEM_FILES[raw.kind]}.")
