"""The tour format. A saved view holds its query parameters and what they showed, as plain data and never as HTML.

A tour's file may come from anyone, so every field has a type and a bound.
"""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, StringConstraints

from kgx.errors import KgxError
from kgx.figures.diagram import Box, Diagram, Link, Role, arrange
from kgx.storage import locations
from kgx.storage.store import Versioned
from kgx.text.sentences import Part
from kgx.views.view import MAX_K

NAME_LENGTH, NOTE_LENGTH, MOST_VIEWS = 80, 500, 200

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=NAME_LENGTH)]


def pages() -> list[str]:
    """The app's pages, by their names in its URLs, with the home page first."""
    names = sorted(script.stem for script in (locations.APP_ROOT / "pages").glob("*.py"))
    return sorted(names, key=lambda name: name != "explore")


def page_title(page: str) -> str:
    return page.replace("_", " ").capitalize()


class Data(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_max_length=1_000_000,  # with a bound, half a surrogate pair is refused too
        from_attributes=True,
        defer_build=True,
    )


class Node(Data):
    id: str
    role: Role
    label: str
    column: int = Field(ge=0, le=4)
    tooltip: str = ""
    caption: str = ""
    mark: str = ""
    picks: list[str] = []


class Edge(Data):
    source: str
    target: str
    label: str = ""
    tooltip: str = ""
    labelled: bool = False
    weight: float = Field(1, gt=0, le=10)
    dashed: bool = False
    picks: list[str] = []
    fact: tuple[str, str, str] | None = None


class Graph(Data):
    """A diagram without its positions, which follow from the rest."""

    boxes: list[Node] = Field(min_length=1, max_length=1000)
    links: list[Edge] = Field(max_length=1500)
    headings: tuple[str, ...] = Field((), max_length=3)

    @pydantic.model_validator(mode="after")
    def _is_a_graph(self) -> Self:
        ids = {box.id for box in self.boxes}
        if len(ids) < len(self.boxes) or any({link.source, link.target} - ids for link in self.links):
            raise ValueError("nodes need ids of their own, and edges need both their nodes")
        return self

    def diagram(self) -> Diagram:
        boxes, links = [Box(**dict(box)) for box in self.boxes], [Link(**dict(link)) for link in self.links]
        return arrange(boxes, links, self.headings)


class Item(Data):
    """A recommended item, with its sentence and the graph of its own paths."""

    id: str
    label: str
    parts: list[Part]
    explained: bool
    hit: bool = False
    graph: Graph


class Panel(Data):
    """The list as one explainer explains it."""

    explainer: str
    title: str
    metrics: dict[str, float | None] = Field(max_length=8)  # by title; None where one does not apply
    items: list[Item] = Field(min_length=1, max_length=MAX_K)
    graph: Graph


class Content(Data):
    person: str
    recommender: str
    notice: str = ""  # the dataset's, such as that its people are simulated
    panels: list[Panel] = Field(min_length=1, max_length=32)

    @pydantic.model_validator(mode="after")
    def _is_one_list(self) -> Self:
        if len({tuple(item.id for item in panel.items) for panel in self.panels}) > 1:
            raise ValueError("all explainers must explain the same items")
        return self


class SavedView(Data):
    """A page with its query parameters, the `choices`. Without `content`, the running app must draw it."""

    id: str = Field("", pattern=r"^[0-9a-f]{0,32}$")  # given when it is stored
    name: Name
    note: str = Field("", max_length=NOTE_LENGTH)
    page: str = "explore"
    choices: dict[str, str] = {}
    content: Content | None = None

    @pydantic.field_validator("page")
    @classmethod
    def _exists(cls, page: str) -> str:
        if page not in pages():
            raise ValueError(f"the pages are {', '.join(pages())}")
        return page


class Tour(Data, Versioned):
    description = "a tour. Tours are the JSON files that kgx exports"

    format: Literal["kgx-tour"] = "kgx-tour"
    version: Literal[1] = 1
    name: Name
    views: list[SavedView] = Field([], max_length=MOST_VIEWS)


def checked_name(name: str, of: str) -> str:
    if not 0 < len(name := name.strip()) <= NAME_LENGTH:
        raise KgxError(f"Give the {of} a name of 1 to {NAME_LENGTH} characters.")
    return name


def labelled(view: SavedView, name: str, note: str) -> SavedView:
    """The view under a name and a note that someone typed."""
    if len(note) > NOTE_LENGTH:
        raise KgxError(f"A note has at most {NOTE_LENGTH} characters, and this one has {len(note):,}.")
    return view.model_copy(update={"name": checked_name(name, "view"), "note": note.strip()})
