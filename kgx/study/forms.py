"""Participants' codes, and their forms: a study with the key taken out, so that no file can name a method."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from kgx.figures.diagram import Diagram
from kgx.study.model import Participant, Profile, Sentence, Study
from kgx.study.questionnaire import Prompt, Questionnaire

LETTERS = "AB"
LONGEST_COMMENT = 5000

_AS_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnqrstvz")
# A longer number is an id from elsewhere, such as a student's, which no code resembles or should reveal.
_NUMBERED = re.compile(r"[^\d@]*0*([0-9]{1,4})(?:\.0)?\W*")


class Side(NamedTuple):
    letter: str  # empty if it stands alone
    sentences: tuple[Sentence, ...]
    picture: Diagram | None
    picture_name: str


class Form(NamedTuple):
    """One participant's stimuli."""

    code: str
    name: str  # of their files: the code, unless that could be taken for someone's own name
    history: tuple[str, ...]
    unseen_history: int
    items: tuple[str, ...]
    pages: list[list[Side]]

    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


class Survey(NamedTuple):
    """What all participants share."""

    id: str
    text: Questionnaire
    about_history: str
    prompts: list[list[Prompt]]
    picture_address: str
    has_control: bool


class LiveStep(NamedTuple):
    """What a live study shows someone now: a step to answer, or a notice."""

    nonce: str  # lets the page's own style and script past its security policy
    step: str = ""  # consent, likes, page1 and so on, or comment
    number: int = 0  # of the step, from 1
    steps: int = 0
    code: str = ""  # empty until they have agreed to take part
    id: str = ""  # from their link
    fewest: int = 0  # likes to pick
    most: int = 0
    notice: str = ""  # one of `LiveWords`, by name
    onward: str = ""  # the address that the notice leads to


def survey(study: Study) -> Survey:
    text = study.questionnaire
    about = text.persona if study.has_personas else text.own_likes
    return Survey(study.id, text, about, study.prompts(), study.picture_address, study.has_control)


def form(
    study: Study, participant: Participant, named_by_code: bool = True, picked: Profile | None = None
) -> Form:
    """`picked` is the profile of someone who picked their likes, which the study does not hold."""
    profile, code = picked or study.profiles[participant.profile], participant.code
    # Pictures lie on the web, so their names must not be guessed by anyone who lacks these very stimuli.
    own = (
        study.id,
        code,
        profile.history,
        [[profile.stimuli[e].sentences for e in p] for p in participant.pages],
    )
    secret = hashlib.sha256(json.dumps(own).encode()).hexdigest()
    name = code if named_by_code else secret[-10:].translate(_AS_LETTERS)

    def side(page: int, letter: str, explainer: str) -> Side:
        shown = profile.stimuli[explainer]
        picture = f"{name}-{page}{letter}-{secret[:20]}.png" if shown.picture else ""
        return Side(letter, shown.sentences, shown.picture, picture)

    pages = [
        [side(page, LETTERS[at] if len(names) > 1 else "", explainer) for at, explainer in enumerate(names)]
        for page, names in enumerate(participant.pages, 1)
    ]
    labels = tuple(item.label for item in profile.items)
    return Form(code, name, profile.history, profile.history_size - len(profile.history), labels, pages)


def forms(study: Study) -> list[Form]:
    named_by_code = not codes_can_be_mistaken(study)
    return [form(study, participant, named_by_code) for participant in study.participants]


def _number(name: str) -> int | None:
    return int(found[1]) if (found := _NUMBERED.fullmatch(name)) else None


def codes_in_order(participants: int) -> list[str]:
    """P001, P002 and so on."""
    return _codes(range(1, participants + 1))


def codes_for_names(names: Sequence[str], left_out: Sequence[str]) -> list[str]:
    """A code for each name: the name's own number if it has one to itself, else one that nobody's has.

    Where people are named P3 or 17 already, a code must not pass for another's name.
    """
    uses = Counter(number for number in map(_number, [*names, *left_out]) if number is not None)
    free = count(max(uses, default=0) + 1)
    numbers = map(_number, names)
    return _codes([number if number is not None and uses[number] == 1 else next(free) for number in numbers])


def _codes(numbers: Sequence[int]) -> list[str]:
    digits = max(3, len(str(max(numbers))))
    return [f"P{number:0{digits}}" for number in numbers]


def codes_can_be_mistaken(study: Study) -> bool:
    """Whether someone's name has another number than their code. Their files are then not named by code."""
    return study.has_named_people and any(
        _number(study.profiles[one.profile].source) not in (None, int(one.code[1:]))
        for one in study.participants
    )
