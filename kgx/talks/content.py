"""What a saved view holds: an explained list, or a page's charts, tables, graphs and text.

It is plain data and never HTML. A tour's file may come from anyone, so every field has a type and a bound.
"""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, Field

from kgx.figures.diagram import Box, Diagram, Link, Role, arrange
from kgx.figures.inert import inert_figure
from kgx.text.sentences import Part
from kgx.views.view import MAX_K

MOST_ROWS, MOST_EXHIBITS = 200, 100

Colour = Annotated[str, Field(pattern=r"^(#[0-9a-fA-F]{3,8})?$")]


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


class Exhibit(Data):
    """One of the things that a page showed."""

    title: str = ""
    caption: str = ""
    beside: bool = False  # whether it stood to the right of the exhibit before it


class Chart(Exhibit):
    kind: Literal["chart"] = "chart"
    figure: Annotated[dict[str, Any], AfterValidator(inert_figure)]  # Plotly's `data` and `layout`


class Heading(Data):
    """The head of a table's column."""

    text: str
    is_label: bool = False  # a column of text, not of numbers
    colour: Colour = ""


class Cell(Data):
    """A table's entry, as it was printed."""

    parts: list[Part] = Field([], max_length=200)
    spread: str = ""
    mark: Literal["", "bold", "underlined"] = ""
    sign: str = ""
    bar: float | None = Field(None, ge=0, le=1)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


class PrintedTable(Exhibit):
    kind: Literal["table"] = "table"
    columns: list[Heading] = Field(min_length=1, max_length=100)
    rows: list[list[Cell]] = Field(max_length=MOST_ROWS)
    groups: int = Field(0, ge=0, le=10)  # so many first columns are left blank where they repeat

    @pydantic.model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("every row needs a cell for each column")
        return self


class Picture(Exhibit):
    kind: Literal["graph"] = "graph"
    graph: Graph


class Paragraph(Exhibit):
    kind: Literal["text"] = "text"
    parts: list[Part] = Field(max_length=1000)
    tone: Literal["plain", "quiet", "code"] = "plain"

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


AnyExhibit = Annotated[Chart | PrintedTable | Picture | Paragraph, Field(discriminator="kind")]


class Screen(Data):
    """What a page showed, from top to bottom, without its controls."""

    about: str = ""  # the dataset, and what the page's menus had chosen
    notice: str = ""  # the dataset's
    warnings: list[str] = Field([], max_length=200)
    exhibits: list[AnyExhibit] = Field([], max_length=MOST_EXHIBITS)
    notes: list[str] = Field([], max_length=500)  # the tables' definitions, notes and departures
