"""A study with the key taken out. Participants' files are written from this, so none can name a method."""

import hashlib
from typing import NamedTuple

from kgx.figures.diagram import Diagram
from kgx.study.model import Participant, Sentence, Study
from kgx.study.questionnaire import Prompt, Questionnaire

LETTERS = "AB"


class Side(NamedTuple):
    letter: str  # empty if it stands alone
    sentences: tuple[Sentence, ...]
    picture: Diagram | None
    picture_name: str


class Form(NamedTuple):
    """One participant's stimuli."""

    code: str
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


def survey(study: Study) -> Survey:
    text = study.questionnaire
    about = text.persona if study.has_personas else text.own_likes
    return Survey(study.id, text, about, study.prompts(), study.picture_address)


def form(study: Study, participant: Participant) -> Form:
    profile = study.profiles[participant.profile]

    def side(page: int, letter: str, explainer: str) -> Side:
        shown = profile.stimuli[explainer]
        name = f"{participant.code}-{page}{letter}.png" if shown.picture else ""
        return Side(letter, shown.sentences, shown.picture, name)

    pages = [
        [side(page, LETTERS[at] if len(names) > 1 else "", name) for at, name in enumerate(names)]
        for page, names in enumerate(participant.pages, 1)
    ]
    labels = tuple(item.label for item in profile.items)
    return Form(participant.code, profile.history, profile.history_size - len(profile.history), labels, pages)


def forms(study: Study) -> list[Form]:
    return [form(study, participant) for participant in study.participants]
