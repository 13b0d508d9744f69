"""A study as it is stored. It holds the stimuli themselves, so it needs no dataset, model or cache."""

from collections.abc import Iterable, Sized
from itertools import combinations
from typing import Annotated, Self

import pandas as pd
from pydantic import AfterValidator, Field, model_validator

from kgx.figures.diagram import Diagram
from kgx.storage.store import Versioned
from kgx.study.questionnaire import CONTROL, Design, Frozen, Prompt, Questionnaire
from kgx.text.phrasebook import Part, count_of

FORMAT = 3
MAX_PARTICIPANTS, MAX_EXPLAINERS, MAX_LIKES = 5000, 6, 30

_LARGEST_PICTURE = 20_000

Sentence = tuple[Part, ...]


def _drawable(picture: Diagram) -> Diagram:
    ends = {end for link in picture.links for end in (link.source, link.target)}
    sized = all(0 < side < _LARGEST_PICTURE for side in (picture.width, picture.height))
    if not sized or not ends <= {box.id for box in picture.boxes}:
        raise ValueError("The picture can't be drawn")
    return picture


class Method(Frozen):
    name: str
    title: str


class Item(Frozen):
    id: str
    label: str


class Stimulus(Frozen):
    """One list as one explainer explains it. Under "no explanation", its sentences are empty."""

    sentences: tuple[Sentence, ...]
    explained: tuple[bool, ...]  # false where the explainer found nothing to say
    unverified: tuple[bool, ...] = ()  # rests on an edge that the graph lacks; earlier studies don't say
    picture: Annotated[Diagram, AfterValidator(_drawable)] | None  # with every label and position fixed


class Profile(Frozen):
    """A persona, or a participant's own likes, with its list."""

    source: str  # the dataset's user, or the participant's name in the file of likes
    stratum: str  # empty for a participant's own likes
    history: tuple[str, ...]  # the labels on show
    history_size: int
    items: tuple[Item, ...] = Field(min_length=1)
    stimuli: dict[str, Stimulus]  # by explainer


class Picking(Frozen):
    """How a live study makes the list of someone who picks their own likes."""

    fewest: int = Field(ge=1, le=MAX_LIKES)
    k: int = Field(ge=1)
    pictures: bool
    unexplained: str
    # A run specification less its plug-ins, since opening a study must never run code.
    dataset: str
    seed: int
    variants: dict[str, str]
    settings: dict[str, str]


class Participant(Frozen):
    """One person's part. In a live study it is a place, which goes to whoever arrives."""

    code: str = Field(pattern=r"^P\d{3,6}$")
    profile: int = Field(ge=0)
    pages: tuple[tuple[str, ...], ...]  # each page's explainers, from left to right


class Study(Frozen, Versioned):
    """A user study: its design, its questions, what each participant sees, and the key to that."""

    description = "a study's study.json, or it is damaged"

    format: int = FORMAT
    id: str = Field(pattern=r"^s[0-9a-f]*$")  # a digest of what participants see, and of nothing else
    design: Design
    explainers: tuple[Method, ...] = Field(min_length=2, max_length=MAX_EXPLAINERS)
    recommender: Method
    dataset: str
    made_with: dict[str, str]  # version, seed, settings: a record for the paper
    notes: tuple[str, ...]
    picture_address: str  # where the survey tools find the pictures; empty if they show none
    questionnaire: Questionnaire
    profiles: tuple[Profile, ...]
    participants: tuple[Participant, ...] = Field(min_length=1, max_length=MAX_PARTICIPANTS)
    picking: Picking | None = None  # with it, the profiles are only examples

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        names = set(self.titles)
        for profile in self.profiles:
            sizes = {len(part) for one in profile.stimuli.values() for part in (one.sentences, one.explained)}
            if profile.stimuli.keys() != names or sizes != {len(profile.items)}:
                raise ValueError(f"The stimuli of {profile.source} are incomplete")
        sides = 2 if self.design == "within" else 1
        for one in self.participants:
            known = all(len(page) == len(names.intersection(page)) == sides for page in one.pages)
            if not known or len(one.pages) != self.pages or one.profile >= len(self.profiles):
                raise ValueError(f"The pages of {one.code} are incomplete")
        return self

    @property
    def titles(self) -> dict[str, str]:
        return {method.name: method.title for method in self.explainers}

    def titled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, with titles beside its explainers' names if one is a variant, as "TransE (oriented)" is."""
        if not any(one.title != one.name and one.title.endswith(")") for one in self.explainers):
            return table
        naming = [column for column in ("A", "B", "explainer", "first", "second") if column in table]
        return table.assign(**{f"{column}_title": table[column].map(self.titles) for column in naming})

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.titles, 2))

    @property
    def pages(self) -> int:
        return len(self.pairs) if self.design == "within" else 1

    @property
    def has_personas(self) -> bool:
        return bool(self.profiles[0].stratum)

    @property
    def has_control(self) -> bool:
        """Whether "no explanation" is one of the conditions."""
        return CONTROL in self.titles

    @property
    def has_named_people(self) -> bool:
        """Whether each place belongs to one person, whose likes came from a file."""
        return not self.has_personas and not self.picking

    def prompts(self) -> list[list[Prompt]]:
        """What each page asks. It is the same for every participant."""
        items = self.picking.k if self.picking else max(len(one.items) for one in self.profiles)
        return [self.questionnaire.prompts(page, self.pages, items) for page in range(1, self.pages + 1)]

    def summary(self) -> str:
        """The study's design and size in words."""
        profiles = count_of(len(self.profiles), "persona") if self.has_personas else "their own likes"
        if self.picking:
            profiles = "who pick their own likes"
        return (
            f"{self.design.capitalize()} subjects: {' against '.join(self.titles.values())}, on lists from "
            f"{self.recommender.title} for {self.dataset}. "
            f"{count_of(len(self.participants), 'participant')}, {profiles}."
        )

    def to_bytes(self) -> bytes:
        return super().to_bytes() + b"\n"

    def migrated(self) -> Self:
        """In format 1, kgx's own training always oriented the vectors, and no title said so."""
        if self.format != 1:  # format 3 only adds fields
            return self.model_copy(update={"format": FORMAT})
        oriented = [
            name
            for name in ("transe", "rotate", "complex")
            if self.made_with.get(f"{name}.trainer") != "pykeen"
        ]
        explainers = tuple(
            Method(name=one.name, title=f"{one.title} (oriented)") if one.name in oriented else one
            for one in self.explainers
        )
        return self.model_copy(update={"format": FORMAT, "explainers": explainers})


def asked_of(prompts: Iterable[Prompt], items: Sized) -> list[Prompt]:
    """Those of a page's prompts that apply to a list with these items, which may be shorter than others."""
    return [prompt for prompt in prompts if prompt.rank <= len(items)]


def text_of(sentence: Sentence) -> str:
    return "".join(part.text for part in sentence)
