"""The columns that each kind of table has, and the names that people give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_THINGS = ("item", "movie", "film", "artist", "book", "product", "track", "song", "game", "business", "anime")
_PEOPLE = ("user", "customer", "viewer", "listener", "reader", "member", "person", "visitor", "reviewer")


def _with_ids(words: Sequence[str]) -> tuple[str, ...]:
    return (words[0], *(word + "id" for word in words), *words[1:])


_USER = (*_with_ids(_PEOPLE), "uid", "username")
_ITEM_IDS = (*(word + "id" for word in _THINGS), "iid", "asin", "isbn")
_ITEM = ("item", *_ITEM_IDS, *_THINGS[1:])
_ROW_ITEM = ("item", *_ITEM_IDS, "id", *_THINGS[1:])  # in a table about items, `id` is the item
_TITLE = ("label", "title", *(word + end for word in _THINGS for end in ("title", "name")))


def plain(name: str) -> str:
    """A header without its spelling: `User ID`, `userId` and `user_id:token` are all `userid`."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.casefold())


def words(name: str) -> list[str]:
    """The words of a header or a file's name, in lower case: `imdbPictureURL` has three."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.partition(":")[0])]


@dataclass(frozen=True)
class Columns:
    """Each column's accepted names, best first. A file without a header has them in this order."""

    names: Mapping[str, Sequence[str]]
    required: Sequence[str]

    def guess(self, header: Sequence[str]) -> dict[str, str]:
        """For each column that `header` seems to have, its name there."""
        free = {plain(name): name for name in reversed(header)}
        found = {}
        for column, names in self.names.items():
            if match := next((name for name in names if name in free), None):
                found[column] = free.pop(match)
        return found

    def widened(self, **more: Sequence[str]) -> "Columns":
        """With further names for some columns."""
        names = {column: (*known, *more.get(column, ())) for column, known in self.names.items()}
        return Columns(names | {"item": (*_FINEST_ITEMS, *names["item"])}, self.required)


INTERACTIONS = Columns(
    {
        "user": _USER,
        "item": _ITEM,
        "rating": (
            "rating",
            "ratings",
            "stars",
            "score",
            "bookrating",
            "overall",
            "label",
            "liked",
            "weight",
        ),
        "timestamp": (
            *("timestamp", "datetime", "date", "time", "ts", "unixtime", "unixreviewtime", "eventtime"),
            *("createdat", "ratedat", "watchedat", "when"),
        ),
    },
    required=("user", "item"),
)
GRAPH = Columns(
    {
        "item": (*_ROW_ITEM, "head", "headid", "subject", "source"),
        "relation": ("relation", "relationid", "prop", "property", "predicate", "rel", "relationship"),
        "attribute": (
            "attribute",
            "attributeid",
            "obj",
            "object",
            "tail",
            "tailid",
            "value",
            "target",
            "entity",
        ),
        "label": _TITLE,
    },
    required=("item",),  # without relation and attribute it is a wide table
)
ITEMS = Columns(
    {
        "item": _ROW_ITEM,
        "label": (*_TITLE, "name"),
    },
    required=("item",),
)
HIERARCHY = Columns(
    {
        "attribute": ("attribute", "obj", "child", "narrower", "subclass"),
        "broader": ("broader", "superobj", "parent", "superclass", "class"),
    },
    required=("attribute", "broader"),
)
LISTS = Columns(
    {
        "user": _USER,
        "item": _ITEM,
        "score": ("score", "prediction", "predictedrating", "pred", "est", "rating"),
        "rank": ("rank", "position", "pos"),
    },
    required=("user", "item"),
)
EXPLANATIONS = Columns(
    {
        "user": _USER,
        "rank": LISTS.names["rank"],
        "item": _ITEM,
        "history_items": ("historyitems", "history"),
        "attributes": ("attributes", "attribute"),
        "score": ("score",),
        "via": ("via",),
    },
    required=("user", "rank", "item", "history_items", "attributes"),
)
PARTS = ("interactions", "train", "valid", "test")  # the tables that hold interactions

# A dataset's tables also know the names below, unless they are read verbatim.
_MORE_USERS = tuple(
    word + end
    for word in (*_PEOPLE, "client", "buyer", "player", "student", "patron", "borrower", "account", "card")
    for end in ("id", "no", "number", "name")
)
_MORE_THINGS = ("bookmark", "app", "recipe", "article", "news", "video", "course", "venue", "album", "show")
_MORE_ITEMS = ("pid", "sku", "isbn13", "isbn10", "productcode", *(word + "id" for word in _MORE_THINGS))
_FINEST_ITEMS = ("item", "itemid", "parentasin", "trackid", "songid")  # a track's row may name its artist too
_FEEDBACK = ("like", "recommend", "recommended", "isrecommended", "votedup", "thumbs", "thumb", "thumbsup")
LINKS = Columns(
    {
        "item": (*_ROW_ITEM, *_MORE_ITEMS, "itemindex"),
        "entity": ("entityid", "entity", "eid", "kgid", "freebaseid", "mid", "dbpediauri", "uri", "iri"),
    },
    required=("item", "entity"),
)
USERS = Columns({"user": (*_USER, *_MORE_USERS, "id")}, required=("user",))
VERBATIM = {
    **dict.fromkeys(PARTS, INTERACTIONS),
    "graph": GRAPH,
    "items": ITEMS,
    "hierarchy": HIERARCHY,
    "link": LINKS,
    "users": USERS,
}
_LOG = INTERACTIONS.widened(
    user=(*_MORE_USERS, "client", "patron", "borrower", "sessionid"),
    item=_MORE_ITEMS,
    rating=(*_FEEDBACK, "myrating", "userrating", "starrating"),
    timestamp=(
        "dateread",
        "daterated",
        "datewatched",
        "watcheddate",
        "ratingdate",
        "reviewdate",
        "orderdate",
    ),
)
BY_ROLE = VERBATIM | {
    **dict.fromkeys(PARTS, _LOG),
    "graph": GRAPH.widened(
        item=(*_MORE_ITEMS, "entityhead", "headentity", "h", "s"),
        relation=("r", "p"),
        attribute=("entitytail", "tailentity", "t", "o"),
        label=("name",),
    ),
    "items": ITEMS.widened(item=_MORE_ITEMS),
    "lists": LISTS,
    "explanations": EXPLANATIONS,
}
