"""The stored tours: one file each. A change holds a lock, so two people saving at once lose nothing."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from pathlib import Path

from filelock import FileLock

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.storage.files import read_file, trying_to, write_file
from kgx.storage.fingerprint import fingerprint
from kgx.talks.tours import MOST_VIEWS, NAME_LENGTH, SavedView, Tour, checked_name, labelled

DEFAULT_TOUR = "My tour"


def folder() -> Path:
    return locations.home() / "tours"


def _path(name: str) -> Path:
    return folder() / f"{fingerprint(name.strip())}.json"  # so that any text can be a name


def read(path: Path) -> Tour:
    return _parsed(read_file(path), str(path))


@lru_cache(maxsize=32)
def _parsed(content: bytes, source: str) -> Tour:
    return Tour.from_bytes(content, source)


def stored() -> tuple[dict[str, Tour], list[str]]:
    """The tours by name, and a message for each file that can't be opened, which hides none of the others."""
    tours, problems = [], []
    for path in folder().glob("*.json"):
        try:
            tour = read(path)
        except KgxError as error:
            problems.append(str(error))
            continue
        if path == _path(tour.name):
            tours.append(tour)
        else:
            problems.append(f"{path} was not stored by kgx. Import it to use it.")
    return {tour.name: tour for tour in sorted(tours, key=lambda tour: tour.name.casefold())}, problems


def load(name: str) -> Tour:
    if not _path(name).exists():
        raise KgxError(f"There is no tour named {name!r}. The tours: {', '.join(stored()[0]) or 'none yet'}.")
    return _parsed(read_file(_path(name)), f"The tour {name!r}")


def find(name_or_file: str) -> Tour:
    """For the command line, where a tour is a stored one's name or a file."""
    is_file = not _path(name_or_file).exists() and name_or_file.lower().endswith(".json")
    return read(Path(name_or_file)) if is_file else load(name_or_file)


def add_tour(tour: Tour) -> Tour:
    """Store an imported tour. It takes a numbered name rather than replace another."""
    with _turn():
        numbered = (f"{tour.name[: NAME_LENGTH - 8]} ({number})" for number in count(2))
        name = next(n for n in numbered if not _path(n).exists()) if _path(tour.name).exists() else tour.name
        return _write(name, list(map(_with_new_id, tour.views)))


def add_view(name: str, view: SavedView) -> Tour:
    """Put the view at the end of a tour, which starts if it is new."""
    with _turn():
        views = load(name).views if _path(name).exists() else []
        if len(views) >= MOST_VIEWS:
            raise KgxError(f"A tour has at most {MOST_VIEWS} views. Start another.")
        return _write(checked_name(name, "tour"), [*views, _with_new_id(view)])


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
    with _turn():
        if new_name != name:
            if _path(new_name).exists():
                raise KgxError(f"There is already a tour named {new_name!r}.")
            _write(new_name, load(name).views)
            _path(name).unlink()
    return new_name


def remove_tour(name: str) -> None:
    with _turn():
        _path(load(name).name).unlink()


def _change(name: str, view_id: str, change: Callable[[list[SavedView], int], object]) -> None:
    """Views are found by id, since someone else may have changed their order."""
    with _turn():
        views = list(load(name).views)
        ids = [view.id for view in views]
        if view_id not in ids:
            raise KgxError("That view is no longer in the tour.")
        change(views, ids.index(view_id))
        _write(name, views)


def _with_new_id(view: SavedView) -> SavedView:
    return view.model_copy(update={"id": uuid.uuid4().hex})


def _write(name: str, views: list[SavedView]) -> Tour:
    tour = Tour(name=name, views=views)
    write_file(_path(name), tour.to_bytes())
    return tour


@contextmanager
def _turn() -> Iterator[None]:
    with trying_to(f"write in {folder()}"), FileLock(folder() / ".lock"):
        yield
