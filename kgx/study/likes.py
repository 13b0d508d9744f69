"""A file of the items that each participant likes, by id or by name."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgx import progress
from kgx.core.arrays import Bools
from kgx.core.vocabulary import Vocabulary, natural_order
from kgx.errors import KgxError, Remedy
from kgx.io.settings import DataSettings
from kgx.io.tables import values
from kgx.io.tables.columns import INTERACTIONS, ITEMS, Columns, plain
from kgx.io.tables.reading import Table, read_table
from kgx.study import ratings
from kgx.study.catalogue import Catalogue, Naming

_PEOPLE = ("participant", "respondent", "subject")
_TITLES = ("title", *ITEMS.names["label"])
_LISTS = ("likeditems", "likeditem", "items", "films", "movies")
_LIKES = ("likes", "like", "favourites", "favorites", "favourite", "favorite")  # or a column of yes and no
LIKES = Columns(
    {
        "participant": (
            *(word + end for word in _PEOPLE for end in ("", "id", "code")),
            *INTERACTIONS.names["user"],
            *("prolificpid", "pid", "code", "responseid", "id", "email", "emailaddress", "name"),
        ),
        "item": (*INTERACTIONS.names["item"], *_LISTS, *_TITLES[:-1], *_LIKES, _TITLES[-1]),
        "title": tuple(name for name in _TITLES if name.endswith("title")),
        "year": ("year", "releaseyear", "released"),
        "timestamp": INTERACTIONS.names["timestamp"],
    },
    required=("participant", "item"),
)
_EXPLAINED_AT_MOST = 10  # finding the nearest title is slow


class Likes(NamedTuple):
    histories: dict[str, list[str]]  # each participant's item ids, oldest first
    notes: list[str]
    left_out: list[str]  # those who are in the file, but have no like that can be used


class _Entry(NamedTuple):
    """One item as someone named it."""

    line: int
    person: str
    typed: str
    naming: Naming
    title: str  # from a second column, which must name the same item
    is_liked: bool


def read_likes(
    path: Path,
    items: Vocabulary,
    settings: DataSettings,
    skip_unknown: bool = False,
    lowest_rating: float | None = None,
) -> Likes:
    """A row for each like, several in one cell between bars, or numbered columns such as `film 1`."""
    table = read_table(path, LIKES, settings.encoding)
    columns, catalogue = _item_columns(table), Catalogue(items)
    _check_names(table)
    others = [name for name in table.other_columns if name not in columns]
    rated = ratings.rating_columns(table, others)
    liked = {column: np.ones(len(table.frame), bool) for column in columns}
    for rating in rated:
        for column in _rated_by(rating, columns, table.name):
            liked[column] &= ratings.liked(table, rating, lowest_rating, settings.threshold)
    entries = list(_entries(table, liked, catalogue, settings))
    if any(items.find(one.typed) is None for one in entries if one.naming == "either"):
        entries = [one._replace(naming="mixed") if one.naming == "either" else one for one in entries]

    people = sorted(set(table["participant"]) - {""}, key=natural_order)
    histories, problems = _histories(entries, catalogue)
    described = [f"line {one.line}: {_why_not(one, catalogue)}" for one in problems[:_EXPLAINED_AT_MOST]]
    heard, rest = {one.person for one in entries} | {""}, problems[_EXPLAINED_AT_MOST:]
    silent = table["participant"].drop_duplicates()[lambda names: ~names.isin(heard)]
    described += [f"line {line}: {person} names nothing." for line, person in silent.items()]
    if described and not skip_unknown:
        raise KgxError(
            f"{table.name} has likes that can't be used. Correct them, or skip them with ",
            Remedy("argument", "skip_unknown", True),
            "\n".join([".", *described, *[f"and {len(rest):,} more"] * bool(rest)]),
        )
    if not histories:
        raise KgxError(f"{table.name} has no likes that the dataset knows.")

    left_out = [person for person in people if person not in histories]
    notes = [f"Skipped in {table.name}, {problem}" for problem in described]
    for what, listed in {
        "Also skipped": [f"{one.typed!r} (line {one.line})" for one in rest],
        "Not likes, by their ratings": dict.fromkeys(
            f"line {one.line}" for one in entries if not one.is_liked
        ),
        f"Columns of {table.name} that are not used": [name for name in others if name not in rated],
        "Left out, with no like that the dataset knows": left_out,
    }.items():
        notes += [f"{what}: {', '.join(listed)}."] * bool(listed)
    return Likes({person: histories[person] for person in people if person in histories}, notes, left_out)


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


def _stem(heading: str) -> str:
    return re.sub(r"\d", "", plain(heading))


def _item_columns(table: Table) -> list[str]:
    """The item column, and the numbered columns that continue it or stand in its place."""
    numbered = [
        name
        for name in table.other_columns
        if re.search(r"\d\W*$", name) and not ratings.DISLIKE.search(plain(name))
    ]
    if "item" not in table and "participant" in table and numbered:
        stems = list(dict.fromkeys(map(_stem, numbered)))
        known = [stem for name in LIKES.names["item"] for stem in stems if stem.endswith(name)]
        if not known and len(stems) > 1:
            raise KgxError(
                f"Which columns of {table.name} hold the likes? Head them item 1, item 2 and so on."
            )
        return [name for name in numbered if _stem(name) == (known or stems)[0]]
    item = table.require(LIKES).columns["item"]
    if not table.has_header:
        if len(table.frame.columns) > 2:
            raise KgxError(
                f"{table.name} has no header to say what its columns are, such as participant,item."
            )
        return [item]
    # A heading that repeats is told apart as `film (column 3)`.
    return [item, *(name for name in numbered if _stem(name) in (plain(item), plain(item) + "column"))]


def _rated_by(rating: str, columns: list[str], file: str) -> list[str]:
    """The item columns that a column of ratings is about: `stars 2` is about `film 2`."""
    number = re.findall(r"\d+", rating)[:1]
    if found := [name for name in columns if len(columns) == 1 or re.findall(r"\d+", name)[:1] == number]:
        return found
    raise KgxError(f"In {file}, which item does {rating!r} rate? Number it like that item's column.")


def _naming(heading: str) -> Naming:
    stem = _stem(heading)
    if stem.endswith(("title", "name", "label")):
        return "titles"
    return "ids" if stem.endswith(("id", "asin", "isbn")) else "either"


def _entries(
    table: Table, liked: dict[str, Bools], catalogue: Catalogue, settings: DataSettings
) -> Iterator[_Entry]:
    """Every item that is named, oldest first. Without times, that is the file's own order."""
    places = np.arange(len(table.frame))
    # One time for all of a person's likes, as a form gives, orders nothing, and needs no reading.
    if "timestamp" in table and table["participant"].duplicated().any():
        places = np.argsort(values.times(table["timestamp"], table.name, settings.date_order), kind="stable")
    lines, people = table.frame.index.tolist(), table["participant"].tolist()
    titles, years = (
        table[name].tolist() if name in table and len(liked) == 1 else [""] * len(lines)
        for name in ("title", "year")
    )
    cells = {column: table.frame[column].tolist() for column in liked}
    for done, at in enumerate(places):
        progress.report("Reading the likes", done / len(places))
        for column in (column for column in liked if cells[column][at]):
            if not people[at]:
                raise KgxError(f"{table.name}, line {lines[at]}, has no participant.")
            naming = _naming(column)
            for typed in catalogue.names_in(cells[column][at]):
                is_title = naming == "titles" or (naming == "either" and catalogue.titled(typed))
                if years[at] and is_title and not typed.endswith(")"):
                    typed = f"{typed} ({years[at].removesuffix('.0')})"
                yield _Entry(lines[at], people[at], typed, naming, titles[at], bool(liked[column][at]))


def _item(entry: _Entry, catalogue: Catalogue) -> int | None:
    found = catalogue.find(entry.typed, entry.naming)
    if entry.title:  # or the ids of another catalogue would pass for this one's
        found = [one for one in catalogue.find(entry.typed, "either") if one in catalogue.titled(entry.title)]
    return found[0] if len(found) == 1 else None


def _histories(entries: list[_Entry], catalogue: Catalogue) -> tuple[dict[str, list[str]], list[_Entry]]:
    """The item ids of each person who has any, and the likes that name no single item."""
    found = [(entry, _item(entry, catalogue)) for entry in entries]
    disliked = {(entry.person, item) for entry, item in found if not entry.is_liked}
    histories: dict[str, list[str]] = {}
    for entry, item in found:
        if item is not None and (entry.person, item) not in disliked:
            histories.setdefault(entry.person, []).append(catalogue.items.ids[item])
    return histories, [entry for entry, item in found if item is None and entry.is_liked]


def _why_not(entry: _Entry, catalogue: Catalogue) -> str:
    if entry.title and len(found := catalogue.find(entry.typed, entry.naming)) == 1:
        return f"{entry.typed!r} is {catalogue.items.labels[found[0]]} in the dataset, not {entry.title!r}."
    return catalogue.why_not(entry.typed, entry.naming)
