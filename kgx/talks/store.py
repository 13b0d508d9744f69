"""The stored tours: one file each. A change holds a lock, so two people saving at once lose nothing."""

import uuid
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count
from pathlib import Path

from kgx.errors import KgxError
from kgx.storage.files import read_file, trying_to
from kgx.storage.fingerprint import fingerprint
from kgx.storage.store import Store
from kgx.talks.tours import MOST_VIEWS, NAME_LENGTH, SavedView, Tour, checked_name, labelled

DEFAULT_TOUR = "My tour"

_parsed = lru_cache(maxsize=32)(Tour.from_bytes)


def read(path: Path) -> Tour:
    return _parsed(read_file(path), str(path))


# A file is named by a digest, so that any text can be a tour's name.
TOURS = Store(
    "tour",
    "tours",
    "*.json",
    lambda name: f"{fingerprint(name.strip())}.json",
    lambda path: read(path).name,
    _parsed,
)
load, remove_tour = TOURS.load, TOURS.delete


def stored() -> tuple[dict[str, Tour], list[str]]:
    """The tours by name, and a message for each file that can't be opened."""
    read_once = cache(read)
    files, problems = TOURS.listing(lambda path: read_once(path).name)
    return {name: read_once(file) for name, file in files.items()}, problems


def damaged() -> dict[str, str]:
    """The files that can't be opened, by name, each with the reason."""
    found = {}
    for path in sorted(TOURS.folder().glob(TOURS.pattern)):
        try:
            read(path)
        except KgxError as error:
            found[path.name] = str(error)
    return found


def remove_damaged(file_name: str) -> None:
    """Delete one of those files. Its tour's name may be past reading."""
    with TOURS.lock(), trying_to(f"delete {file_name}"):
        if file_name not in damaged():
            raise KgxError(f"There is no damaged tour in a file named {file_name}.")
        (TOURS.folder() / file_name).unlink()


def find(name_or_file: str) -> Tour:
    """The stored tour of this name, or the one in this file."""
    is_file = name_or_file not in TOURS and name_or_file.lower().endswith(".json")
    return read(Path(name_or_file)) if is_file else load(name_or_file)


def add_tour(tour: Tour) -> Tour:
    """Store an imported tour. It takes a numbered name rather than replace another."""
    with TOURS.lock():
        numbered = (f"{tour.name[: NAME_LENGTH - 8]} ({number})" for number in count(2))
        name = next(n for n in numbered if n not in TOURS) if tour.name in TOURS else tour.name
        return _write(name, list(map(_with_new_id, tour.views)))


def add_view(name: str, view: SavedView) -> Tour:
    """Put the view at the end of a tour, which starts if it is new."""
    with TOURS.lock():
        views = load(name).views if name in TOURS else []
        if len(views) >= MOST_VIEWS:
            raise KgxError(f"A tour has at most {MOST_VIEWS} views. Start another.")
        return _write(checked_name(name, "tour"), [*views, _with_new_id(view)])


def fill_in(tour: Tour) -> None:
    """Give the blank views of the stored tour of this name, if there is one, what they hold in this copy."""
    drawn = {
        view.id: {"content": view.content, "screen": view.screen}
        for view in tour.views
        if view.id and not view.is_blank
    }
    if not drawn or tour.name not in TOURS:
        return
    with TOURS.lock():
        views = load(tour.name).views
        filled = [view.model_copy(update=drawn.get(view.id)) if view.is_blank else view for view in views]
        if filled != views:
            _write(tour.name, filled)


def move_view(name: str, view_id: str, by: int) -> None:
    _change(name, view_id, lambda views, place: views.insert(max(place + by, 0), views.pop(place)))


def remove_view(name: str, view_id: str) -> None:
    _change(name, view_id, lambda views, place: views.pop(place))


def relabel_view(name: str, view_id: str, view_name: str, note: str) -> None:
    def relabel(views: list[SavedView], place: int) -> None:
        views[place] = labelled(views[place], view_name, note)

    _change(name, view_id, relabel)


def rename_tour(name: str, new_name: str) -> str:
    new_name = checked_name(new_name, "tour")
    with TOURS.lock():
        if new_name != name:
            TOURS.check_unused(new_name)
            _write(new_name, load(name).views)
            TOURS.delete(name)
    return new_name


def _change(name: str, view_id: str, change: Callable[[list[SavedView], int], object]) -> None:
    """Apply `change` to the views and one's place. It is found by id, since others may have moved it."""
    with TOURS.lock():
        views = list(load(name).views)
        ids = [view.id for view in views]
        if view_id not in ids:
            raise KgxError("That view is no longer in the tour.")
        change(views, ids.index(view_id))
        _write(name, views)


def _with_new_id(view: SavedView) -> SavedView:
    return view.model_copy(update={"id": uuid.uuid4().hex})


def _write(name: str, views: list[SavedView]) -> Tour:
    return TOURS.save(name, Tour(name=name, views=views))
