"""A file of the items that each participant likes, by id or by name."""

import difflib
import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgx.data import values
from kgx.data.columns import INTERACTIONS, ITEMS, Columns, plain
from kgx.data.id_lists import split_ids
from kgx.data.labels import movielens_title
from kgx.data.settings import DataSettings
from kgx.data.tables import Table, read_table
from kgx.data.vocabulary import Vocabulary, natural_order
from kgx.errors import KgxError

_PEOPLE = ("participant", "respondent", "subject")
_LIKES = ("likes", "like", "likeditems", "likeditem", "items", "favourites", "favorites", "films", "movies")
LIKES = Columns(
    {
        "participant": (
            *(word + end for word in _PEOPLE for end in ("", "id", "code")),
            *INTERACTIONS.names["user"],
            *("prolificpid", "pid", "code", "responseid", "id", "email", "emailaddress", "name"),
        ),
        "item": (*INTERACTIONS.names["item"], *_LIKES, *ITEMS.names["label"]),
        "rating": ("rating", "liked", "stars"),
        "timestamp": INTERACTIONS.names["timestamp"],
    },
    required=("participant", "item"),
)
_NAMED_AT_MOST = 10


class Likes(NamedTuple):
    histories: dict[str, list[str]]  # each participant's item ids, oldest first
    notes: list[str]


def read_likes(path: Path, items: Vocabulary, settings: DataSettings, skip_unknown: bool = False) -> Likes:
    """A row for each like, several in one cell between bars, or numbered columns such as `film 1`."""
    table = read_table(path, LIKES, settings.encoding)
    columns = _item_columns(table)
    _check_names(table)
    catalogue, problems = _Catalogue(items), []
    histories: dict[str, list[str]] = {}
    silent: dict[str, int] = {}
    rows = table.frame.iloc[_liked_rows(table, settings)][[table.columns["participant"], *columns]]
    for line, person, *cells in rows.itertuples():
        if not any(cells):
            if person:
                silent.setdefault(person, line)
            continue
        if not person:
            raise KgxError(f"{table.name}, line {line}, has no participant.")
        history = histories.setdefault(person, [])
        for typed in (name for cell in cells if cell for name in catalogue.names_in(cell)):
            if len(found := catalogue.find(typed)) == 1:
                history.append(items.ids[found[0]])
            else:
                problems.append((line, person, typed))
    problems += [(line, person, "") for person, line in silent.items() if person not in histories]
    described = [
        f"line {line}: {catalogue.why_not(who, typed)}" for line, who, typed in problems[:_NAMED_AT_MOST]
    ]
    described += [f"and {len(problems) - _NAMED_AT_MOST:,} more"] * (len(problems) > _NAMED_AT_MOST)
    if problems and not skip_unknown:
        heading = f"{table.name} has likes that can't be used. Correct them, or skip them (--skip-unknown)."
        raise KgxError("\n".join([heading, *described]))
    notes = [f"Skipped in {table.name}, {problem}" for problem in described]
    if empty := [person for person, history in histories.items() if not history]:
        notes.append(f"Left out, with no like that the dataset knows: {', '.join(empty)}.")
    kept = {person: histories[person] for person in sorted(histories, key=natural_order) if histories[person]}
    if not kept:
        raise KgxError(f"{table.name} has no likes that the dataset knows.")
    return Likes(kept, notes)


def _check_names(table: Table) -> None:
    """One person typed in two ways would silently become two, each with half the likes."""
    first_seen: dict[str, str] = {}
    for line, name in table["participant"].drop_duplicates().items():
        other = first_seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip(". "), name)
        if other != name:
            raise KgxError(
                f"{table.name}, line {line}: are {name!r} and {other!r} one participant? "
                "Write them alike, or more differently."
            )


def _item_columns(table: Table) -> list[str]:
    numbered = [name for name in table.other_columns if re.search(r"\d\W*$", name)]
    if "item" not in table and "participant" in table and numbered:
        return numbered
    item = table.require(LIKES).columns["item"]
    if not table.has_header:
        if len(table.frame.columns) > 2:
            raise KgxError(
                f"{table.name} has no header to say what its columns are, such as participant,item."
            )
        return [item]
    return [item, *(name for name in numbered if plain(name).startswith(plain(item)))]


def _liked_rows(table: Table, settings: DataSettings) -> list[int]:
    """The places of the rows that count, oldest first. Without times, that is the file's own order."""
    places = np.arange(len(table.frame))
    # One time for all of a person's likes, as a form gives, orders nothing, and needs no reading.
    if "timestamp" in table and table["participant"].duplicated().any():
        places = np.argsort(values.times(table["timestamp"], table.name, settings.date_order), kind="stable")
    if "rating" in table:
        ratings = values.numbers(table["rating"], table.name)
        lowest = 1 if np.isin(ratings[~np.isnan(ratings)], (0, 1)).all() else settings.threshold
        places = places if lowest is None else places[~(ratings[places] < lowest)]
    return list(places)


def _spelling(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    return plain(unicodedata.normalize("NFKD", movielens_title(name).replace(":", " ")))


class _Catalogue:
    def __init__(self, items: Vocabulary) -> None:
        self.items = items

    @cached_property
    def _by_name(self) -> list[dict[str, list[int]]]:
        """Items by their label, by its spelling, and by that without the year or id in brackets."""
        indexes: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
        for number, label in enumerate(self.items.labels):
            indexes[0][label].append(number)
            indexes[1][_spelling(label)].append(number)
            for shorter in {re.sub(r" \(id .*\)$", "", label), re.sub(r"( \([^()]*\))+$", "", label)}:
                indexes[2][_spelling(shorter)].append(number)
        return indexes

    def find(self, typed: str) -> list[int]:
        if (number := self.items.find(typed)) is not None:
            return [number]
        exact, spelt, shortened = self._by_name
        spelling = _spelling(typed) or typed
        return exact.get(typed) or sorted({*spelt.get(spelling, []), *shortened.get(spelling, [])})

    def names_in(self, cell: str) -> list[str]:
        if self.find(cell):
            return [cell]
        names = [[name] if self.find(name) else re.split(r"[;\n]", name) for name in split_ids(cell)]
        return [name.strip() for group in names for name in group if name.strip()]

    def why_not(self, person: str, typed: str) -> str:
        if not typed:
            return f"{person} names nothing."
        if found := self.find(typed):
            return f"{typed!r} could be {' or '.join(self.items.labels[number] for number in found[:5])}."
        shortened = self._by_name[2]
        close = difflib.get_close_matches(_spelling(typed), shortened, 1, 0.75)
        hint = f" The nearest is {self.items.labels[shortened[close[0]][0]]}." if close else ""
        return f"{typed!r} is not in the dataset.{hint}"
