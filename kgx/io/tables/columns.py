"""The columns that each kind of table has, and the headers that people give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

DateOrder = Literal["auto", "dmy", "mdy"]  # in a column of dates


def plain(name: str) -> str:
    """A header without its spelling: `User ID`, `userId` and `user_id:token` are all `userid`."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    """The words of a header or a file's name, in lower case: `imdbPictureURL` has three."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.partition(":")[0])]


@dataclass(frozen=True)
class Columns:
    """Each column's accepted `plain` headers, best first. A file without a header has the columns in this order."""

    names: Mapping[str, Sequence[str]]
    required: Sequence[str]

    @classmethod
    def of(cls, required: str, **names: str) -> "Columns":
        """From names between spaces."""
        return cls({column: known.split() for column, known in names.items()}, required.split())

    def widened(self, **more: str) -> "Columns":
        """With further names or columns. They come after the known ones."""
        added = {column: [*self.names.get(column, ()), *new.split()] for column, new in more.items()}
        return Columns({**self.names, **added}, self.required)

    def guess(self, header: Sequence[str]) -> dict[str, str]:
        """For each column that `header` seems to have, its name there."""
        free = {plain(name): name for name in reversed(header)}
        found = {}
        for column, names in self.names.items():
            if match := next((name for name in names if name in free), None):
                found[column] = free.pop(match)
        return found


def _with(stems: str, *endings: str) -> str:
    return " ".join(stem + ending for stem in stems.split() for ending in endings)


_PEOPLE = "user customer viewer listener reader member person visitor reviewer"
_THINGS = "movie film artist book product track song game business anime"
_ITEM_IDS = f"item itemid {_with(_THINGS, 'id')} iid asin isbn"
_ROW_ITEM = f"{_ITEM_IDS} id {_THINGS}"  # in a table about items, `id` is the item
_TITLE = f"label title itemtitle itemname {_with(_THINGS, 'title', 'name')}"
USER, ITEM = f"user {_with(_PEOPLE, 'id')} {_PEOPLE} uid username", f"{_ITEM_IDS} {_THINGS}"
RANK = "rank position pos"

INTERACTIONS = Columns.of(
    "user item",
    user=USER,
    item=ITEM,
    rating="rating ratings stars score bookrating overall label liked weight",
    timestamp="timestamp datetime date time ts unixtime unixreviewtime eventtime createdat ratedat watchedat when",
)
GRAPH = Columns.of(
    "item",  # without relation and attribute it is a wide table
    item=f"{_ROW_ITEM} head headid subject source",
    relation="relation relationid prop property predicate rel relationship",
    attribute="attribute attributeid obj object tail tailid value target entity",
    label=_TITLE,
)
ITEMS = Columns.of("item", item=_ROW_ITEM, label=f"{_TITLE} name")
HIERARCHY = Columns.of(
    "attribute broader",
    attribute="attribute obj child narrower subclass",
    broader="broader superobj parent superclass class",
)
PARTS = ("interactions", "train", "valid", "test")  # the roles of tables that hold interactions
VERBATIM = dict.fromkeys(PARTS, INTERACTIONS) | {"graph": GRAPH, "items": ITEMS, "hierarchy": HIERARCHY}

# Tables that are read verbatim don't know the names below, so that stored datasets keep their columns.
_CUSTOMERS = f"{_PEOPLE} client buyer player student patron borrower account card"
_MORE_USERS = _with(_CUSTOMERS, "id", "no", "number", "name")
_MORE_THINGS = "bookmark app recipe article news video course venue album show"
_MORE_ITEMS = f"pid sku isbn13 isbn10 productcode {_with(_MORE_THINGS, 'id')}"
_FINEST_FIRST = "item itemid parentasin trackid songid"  # a track's row may name its artist too


def _everyday(columns: Columns, item: str = "", **more: str) -> Columns:
    items = [*_FINEST_FIRST.split(), *columns.names["item"], *f"{_MORE_ITEMS} {item}".split()]
    return Columns({**columns.names, "item": items}, columns.required).widened(**more)


LINKS = Columns.of(
    "item entity",
    item=f"{_ROW_ITEM} {_MORE_ITEMS} itemindex",
    entity="entityid entity eid kgid freebaseid mid dbpediauri uri iri",
)
USERS = Columns.of("user", user=f"{USER} {_MORE_USERS} id")
VERBATIM |= {"link": LINKS, "users": USERS}
_LOG = _everyday(
    INTERACTIONS,
    user=f"{_MORE_USERS} client patron borrower sessionid",
    rating="like recommend recommended isrecommended votedup thumbs thumb thumbsup myrating userrating starrating",
    timestamp="dateread daterated datewatched watcheddate ratingdate reviewdate orderdate",
)
_FACTS = _everyday(
    GRAPH, "entityhead headentity h s", relation="r p", attribute="entitytail tailentity t o", label="name"
)
BY_ROLE = VERBATIM | dict.fromkeys(PARTS, _LOG) | {"graph": _FACTS, "items": _everyday(ITEMS)}
