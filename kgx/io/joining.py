"""Joining a dataset's tables by their ids, and refusing tables that share none."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from kgx.core.vocabulary import natural_order
from kgx.errors import KgxError
from kgx.io.labels import resource_name
from kgx.io.raw import TRIPLE, Raw, stacked

ROUNDED = r"[1-9](?:[.,][0-9]+)?E\+[0-9]{2}"
ROUNDING = (
    "A spreadsheet rounded these ids, so different ones have become one. "
    "Export them again from the original, with the column formatted as text."
)
_RESOURCE = re.compile(r"https?://\S+|(dbr|dbc|dbpedia|Category):\S+")
_UNDERSCORED = re.compile(r"(?=.*[a-z])[^\Wa-z_]\S*_\S+")


def examples(ids: Iterable[str]) -> str:
    return ", ".join(map(repr, sorted(ids, key=natural_order)[:3])) or "none"


def distinct(column: pd.Series) -> set[str]:
    return set(map(str, column.unique().tolist()))


def spellings(ids: Collection[str]) -> set[str]:
    """These ids, each whole number also as a column of floats has it: `12` and `12.0`."""
    numbers = [number for id_ in ids if (number := id_.removesuffix(".0")).isdecimal()]
    return {*ids, *numbers, *(f"{number}.0" for number in numbers)}


def check_overlap(used: Collection[str], described: set[str], where: str = "the graph") -> None:
    if described and described.isdisjoint(used):
        raise KgxError(
            f"No item id in {where} matches one in the interactions. {'The graph' if where == 'the graph' else where} "
            f"has {examples(described)}; the interactions have {examples(used)}."
        )


def join_floats(raw: Raw) -> None:
    """Read `12.0` as `12` where another table has that, unless one file of interactions has both."""
    links = [] if raw.links is None else [raw.links]
    rows = raw.interactions
    items = _joined(
        [(rows, "item"), *((t, "head") for t in raw.facts), *((t, "item") for t in links)], raw.item_labels
    )
    raw.item_labels = {items.get(id_, id_): label for id_, label in raw.item_labels.items()}
    users = _joined([(rows, "user")], [] if raw.users is None else raw.users.index.tolist())
    if raw.users is not None and users:
        raw.users = raw.users.rename(index=users)
    _joined(
        [*((t, "entity") for t in links), *((t, end) for t in raw.triples for end in ("head", "tail"))], []
    )


def _joined(columns: list[tuple[pd.DataFrame, str]], listed: Collection[str]) -> dict[str, str]:
    """Respell the ids in these columns, given those that are `listed` elsewhere. Returns the changes."""
    columns = [(frame, name) for frame, name in columns if pd.api.types.is_string_dtype(frame[name])]
    floats = {id_ for id_ in listed if id_.endswith(".0")}
    floats = floats.union(*(frame[name][frame[name].str.endswith(".0")].unique() for frame, name in columns))
    if not floats:
        return {}
    known = set(listed).union(*(distinct(frame[name]) for frame, name in columns))
    changes = {id_: id_[:-2] for id_ in floats if id_[:-2].isdecimal() and id_[:-2] in known}
    for frame, name in columns:
        for _, part in frame.groupby(["in_valid", "in_test"])[name] if "in_test" in frame else ():
            own = distinct(part)
            changes = {old: new for old, new in changes.items() if not {old, new} <= own}
    for frame, name in columns:
        frame[name] = frame[name].mask(frame[name].isin(changes), frame[name].str.removesuffix(".0"))
    return changes


def one_graph(raw: Raw) -> pd.DataFrame:
    """All triples. If some join entities, then the facts about items start at those items' entities too."""
    facts = stacked(raw.facts, *TRIPLE)
    if raw.links is None:
        return facts
    if not len(facts):
        return stacked(raw.triples, *TRIPLE)
    triples, links = stacked(raw.triples, *TRIPLE).astype(str), raw.links.astype(str)
    taken = distinct(triples["head"]) | distinct(triples["tail"]) | distinct(links["entity"])
    unlinked = sorted(distinct(facts["head"]) - distinct(links["item"]) - {""})
    own = pd.DataFrame({"item": unlinked, "entity": [f"item {item}" for item in unlinked]}, dtype=str)
    raw.links = pd.concat([links, own], ignore_index=True)
    entities = raw.links.sort_values("entity", key=lambda ids: ids.map(natural_order)).drop_duplicates("item")
    heads = facts["head"].map(entities.set_index("item")["entity"]).fillna("")
    return pd.concat([triples, with_numbers_qualified(facts.assign(head=heads), taken)], ignore_index=True)


def with_numbers_qualified(facts: pd.DataFrame, entities: Collection[str]) -> pd.DataFrame:
    """The facts, with `1995 (year)` for a value 1995 that is also an entity's id."""
    clash = facts["tail"].isin(entities) & facts["tail"].str.isdecimal()
    return facts.assign(tail=facts["tail"].mask(clash, facts["tail"] + " (" + facts["relation"] + ")"))


def readable(ids: Collection[str]) -> dict[str, str]:
    """Labels for the ids that are URIs or DBpedia's names. Underscores stay if other ids have spaces."""
    odd = [id_ for id_ in ids if "_" in id_ or ":" in id_]
    spaced = bool(odd) and any(" " in id_ for id_ in ids)
    return {
        id_: resource_name(id_)
        for id_ in odd
        if _RESOURCE.fullmatch(id_) or (not spaced and _UNDERSCORED.fullmatch(id_))
    }
