"""A URL's query parameters: reading their text, and what each belongs to, so that it is dropped with that."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlencode

from kgx.core.escaping import join_ids, split_ids
from kgx.errors import KgxError

Parameters = Mapping[str, str]
Changes = Mapping[str, str | Sequence[str] | None]  # None removes a parameter

LIST_PAGES = ("explore", "side_by_side")  # the pages that show one person's explained list
RERANKING_PAGES = ("explore", "compare")  # the others are about a recommender's own lists

_OF_A_USER = ("item", "add", "remove", "hide", "why")
_OF_A_DATASET = (
    "user",
    *_OF_A_USER,
    "data.*",
    "fold",
    "metrics.sample",
    "find",
    "node",
    "entity",
    "table",
    "by",
)

# When the parameter on the left changes, those on the right are dropped.
_DEPENDENTS = {
    "dataset": _OF_A_DATASET,
    "user": _OF_A_USER,
    "recommender": ("item",),
    **dict.fromkeys(("data.split", "data.folds", "data.fold"), ("fold",)),
}
# These are dropped on the way to any other page. The rest go along, to be there on the way back.
_PAGES = {"fold": (*LIST_PAGES, "present"), "start": ("present",)}


def changed(parameters: Parameters, changes: Changes) -> dict[str, str]:
    """The parameters after these changes, without those that belonged to what changed."""
    texts = {
        name: new if new is None or isinstance(new, str) else join_ids(new) for name, new in changes.items()
    }
    dropped = [
        pattern
        for name, new in texts.items()
        if new != parameters.get(name)
        for pattern in _DEPENDENTS.get(name, ())
    ]
    kept = {
        name: old for name, old in parameters.items() if not any(fnmatchcase(name, one) for one in dropped)
    }
    return {name: value for name, value in {**kept, **texts}.items() if value is not None}


def on_page(parameters: Parameters, page: str) -> dict[str, str]:
    """The parameters without those that belong to other pages."""
    pages = _PAGES | {"present": ("present", parameters.get("present", ""))}  # it names the page that plays
    return {name: value for name, value in parameters.items() if page in pages.get(name, (page,))}


def link(page: str, parameters: Parameters) -> str:
    """The URL of a page with these parameters, relative to the app's root."""
    return ("" if page == "explore" else page) + "?" * bool(parameters) + urlencode(parameters)


def names(parameters: Parameters, name: str, default: Sequence[str] = ()) -> list[str]:
    """The values of a parameter that holds several, each once."""
    return list(dict.fromkeys(split_ids(parameters[name]) if name in parameters else default))


def whole_number(parameters: Parameters, name: str, default: int, low: int, high: int) -> int:
    typed = parameters.get(name, str(default))
    if not (typed.isdecimal() and len(typed) < 12 and low <= int(typed) <= high):
        raise KgxError(f"{name} must be a whole number from {low} to {high}, and is {typed!r}.")
    return int(typed)
