"""What a snapshot is of, and what it found."""

from dataclasses import dataclass
from itertools import count
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from kgx.talks.slides import file_stem
from kgx.talks.tours import Data, SavedView, Tour, page_title, pages

Stem = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,80}$")]  # of a picture's name; never a path
Pixels = Annotated[int, Field(ge=320, le=4000)]


class Plan(Data):
    """All that is needed to take the same snapshot again."""

    dataset: str = "demo"
    lists: list[str] = Field([])
    plugins: list[str] = Field([])
    settings: dict[str, str] = Field({})
    seed: int = 0
    views: dict[Stem, SavedView] | None = None  # a tour's, without their content; None for every page
    size: tuple[Pixels, Pixels] = (1440, 900)
    scale: float = Field(1, ge=0.5, le=4)
    theme: Literal["light", "dark"] = "light"
    whole_page: bool = True
    pictures: bool = True

    def shots(self) -> dict[str, SavedView]:
        if self.views is not None:
            return self.views
        views = [SavedView(name=page_title(page), page=page) for page in pages()]
        return by_stem(
            [*views, SavedView(name="Presentation", page="present", choices={"present": "explore"})]
        )


def views_of_tour(tour: Tour) -> dict[str, SavedView]:
    """Only the addresses: a check is for what the app computes today."""
    return by_stem([view.model_copy(update={"id": "", "note": "", "content": None}) for view in tour.views])


def by_stem(views: list[SavedView]) -> dict[str, SavedView]:
    named: dict[str, SavedView] = {}
    for view in views:
        stem = file_stem(view.name)
        named[next(s for n in count(1) if (s := stem if n == 1 else f"{stem}-{n}") not in named)] = view
    return named


@dataclass(frozen=True)
class Shot:
    explanations: list[dict[str, Any]]  # a row for each item and explainer
    picture: bytes | None = None  # a PNG
    text: tuple[str, ...] = ()  # the page's lines, which help to say what changed in the picture
    error: str = ""  # what the page said in place of its content


@dataclass(frozen=True)
class Snapshot:
    plan: Plan
    browser: str  # its version; empty without pictures
    shots: dict[str, Shot]

    def contents(self) -> str:
        """What it holds, in words."""
        if self.plan.pictures:
            return ", ".join(self.shots)
        explained = [stem for stem, shot in self.shots.items() if shot.explanations]
        return f"the explanations of {', '.join(explained) or 'no view'}"
