"""The tour format. A saved view holds a page's query parameters, and what they showed."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, StringConstraints

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.storage.store import Versioned
from kgx.talks.content import Content, Data, Screen

NAME_LENGTH, NOTE_LENGTH, MOST_VIEWS = 80, 500, 200

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=NAME_LENGTH)]


def pages() -> list[str]:
    """The app's pages, by their names in its URLs, with the home page first."""
    names = sorted(script.stem for script in (locations.APP_ROOT / "pages").glob("*.py"))
    return sorted(names, key=lambda name: name != "explore")


def page_title(page: str) -> str:
    return page.replace("_", " ").capitalize()


class SavedView(Data):
    """A page with its query parameters, the `choices`, and what it showed: a list, a `screen`, or both."""

    id: str = Field("", pattern=r"^[0-9a-f]{0,32}$")  # given when it is stored
    name: Name
    note: str = Field("", max_length=NOTE_LENGTH)
    page: str = "explore"
    choices: dict[str, str] = Field({})
    content: Content | None = None
    screen: Screen | None = None

    @property
    def is_blank(self) -> bool:
        """Whether it holds only its choices, as format 1 did for every page without a list."""
        return self.content is None and self.screen is None

    @property
    def shown_page(self) -> str:
        """Its page, or if that is the Tours page, the one that it presents."""
        return self.choices.get("present", "") if self.page == "present" else self.page

    def blank(self) -> "SavedView":
        """A copy with only its name, page and choices, from which the page can be drawn again."""
        return SavedView(name=self.name, page=self.page, choices=self.choices)

    @pydantic.field_validator("page")
    @classmethod
    def _exists(cls, page: str) -> str:
        if page not in pages():
            raise ValueError(f"the pages are {', '.join(pages())}")
        return page


class Tour(Data, Versioned):
    """A named sequence of saved views, made as `Tour(name=..., views=[...])`."""

    description = "a tour. Tours are the JSON files that kgx exports"

    format: Literal["kgx-tour"] = "kgx-tour"
    version: Literal[1, 2] = 2
    name: Name
    views: list[SavedView] = Field([], max_length=MOST_VIEWS)

    def migrated(self) -> Self:
        """Format 2 only adds `screen`. Format 1's blank views get theirs from `rehearsal.completed`."""
        return self.model_copy(update={"version": 2})


def checked_name(name: str, of: str) -> str:
    if not 0 < len(name := name.strip()) <= NAME_LENGTH:
        raise KgxError(f"Give the {of} a name of 1 to {NAME_LENGTH} characters.")
    return name


def labelled(view: SavedView, name: str, note: str) -> SavedView:
    """The view under a name and a note that someone typed."""
    if len(note) > NOTE_LENGTH:
        raise KgxError(f"A note has at most {NOTE_LENGTH} characters, and this one has {len(note):,}.")
    return view.model_copy(update={"name": checked_name(name, "view"), "note": note.strip()})
