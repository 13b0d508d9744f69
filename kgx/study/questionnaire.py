"""The words of a study: consent, questions and attention checks."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.storage.documents import read_toml, validated

Design = Literal["within", "between"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

DESIGNS: tuple[Design, ...] = ("within", "between")
DEFAULTS = locations.BUNDLED_DATA / "study-questionnaire.toml"
CONTROL = "none"  # stands among a study's explainers for the list without explanations

_TABLES_OF_WORDS = ("words", "live")
_LONGEST_ITEM_ID = 12  # the item's rank takes the rest of LimeSurvey's limit


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Question(Frozen):
    id: str
    text: Text

    @model_validator(mode="after")
    def _fits_survey_tools(self) -> Self:
        # With its page in front, this is LimeSurvey's limit for a question's code.
        if not re.fullmatch(r"(?!check\d)[a-z][a-z0-9]{0,16}", self.id):
            raise ValueError(
                f"{self.id!r} can't be an id. Use up to 17 small letters and digits, as in trust2"
            )
        return self


class Check(Frozen):
    text: Text
    answer: int = Field(ge=1)  # the point of the scale that passes


class Words(Frozen):
    """Buttons, headings and messages."""

    code: Text
    consent: Text
    agree: Text
    decline: Text
    declined: Text
    more: Text
    recommended: Text
    explanation: Text
    picture: Text
    step: Text
    next: Text
    back: Text
    missing: Text
    finish: Text
    send: Text
    save: Text
    saved: Text
    thanks: Text
    no_script: Text
    unexplained: str = Field(default="", exclude=True)  # a study stores it among its sentences


class LiveWords(Frozen):
    """What only a live study says."""

    privacy: Text
    pick: Text
    pick_help: Text
    search: Text
    suggested: Text
    found: Text
    not_found: Text
    chosen: Text
    remove: Text
    too_few: Text
    too_many: Text
    no_list: Text
    finish: Text
    done: Text
    complete: Text
    declined: Text
    leave: Text
    leave_confirm: Text
    left: Text
    full: Text
    expired: Text
    taken: Text
    no_id: Text
    no_cookie: Text
    no_script: Text
    busy: Text
    unsent: Text


def _default_live_words() -> LiveWords:
    """For a study that was stored before there were any."""
    return LiveWords(**_filled(read_toml(DEFAULTS)["live"], "item", "items"))


class Prompt(NamedTuple):
    """A question or a check on one page."""

    name: str  # its column in every tool's export
    text: str
    question: str = ""  # the id; empty for a check
    expected: int | None = None
    rank: int = 0  # of the item that it asks about, from 1; 0 for the whole list


class Questionnaire(Frozen):
    title: Text
    language: str = Field(pattern=r"^[a-z]{2,3}(-[A-Za-z]+)*$")
    consent: Text
    persona: Text
    own_likes: Text
    comment: str
    instruction: Text
    scale: tuple[Text, ...] = Field(min_length=3, max_length=9)
    questions: tuple[Question, ...] = Field(min_length=1, max_length=40)
    checks: tuple[Check, ...] = Field(max_length=10)
    words: Words
    item_questions: tuple[Question, ...] = Field(default=(), max_length=5)
    about_item: Text = "{rank}. {question}"
    live: LiveWords = Field(default_factory=_default_live_words)

    @model_validator(mode="after")
    def _answers_can_be_read_back(self) -> Self:
        if len({question.id for question in self.all_questions}) < len(self.all_questions):
            raise ValueError("Two questions have the same id")
        if any(len(question.id) > _LONGEST_ITEM_ID for question in self.item_questions):
            raise ValueError(
                f"The id of a question about each item has {_LONGEST_ITEM_ID} characters at most"
            )
        if self.item_questions and any(re.match(r"i\d", question.id) for question in self.questions):
            raise ValueError("An id that starts like i1 would be taken for a question about an item")
        for labels in (self.scale, (self.words.agree, self.words.decline)):
            if len({label.casefold() for label in labels}) < len(labels):
                raise ValueError(f"Two answers have the same label: {', '.join(labels)}")
        for point, label in enumerate(self.scale, 1):
            if re.fullmatch(r"[Aa+]?\d+", label) and label != str(point):
                raise ValueError(
                    f"In an export, the label {label!r} would look like a code. Add a word to it"
                )
        if any(check.answer > len(self.scale) for check in self.checks):
            raise ValueError(f"A check's answer must be a point of the scale, from 1 to {len(self.scale)}")
        return self

    @property
    def all_questions(self) -> tuple[Question, ...]:
        return (*self.questions, *self.item_questions)

    def prompts(self, page: int, pages: int, items: int) -> list[Prompt]:
        """What a page asks, counted from 1: first about each of its items, then about the list.

        The checks are dealt over the pages, among the questions about the list.
        """
        of_items = [
            Prompt(
                f"p{page}i{rank}{one.id}",
                self.about_item.replace("{rank}", str(rank)).replace("{question}", one.text),
                one.id,
                rank=rank,
            )
            for rank in range(1, items + 1)
            for one in self.item_questions
        ]
        asked = [Prompt(f"p{page}{one.id}", one.text, one.id) for one in self.questions]
        checks = list(enumerate(self.checks, 1))[page - 1 :: pages]
        for place, (number, check) in reversed(list(enumerate(checks, 1))):
            text = check.text.replace("{answer}", self.scale[check.answer - 1])
            at = place * len(self.questions) // (len(checks) + 1)
            asked.insert(at, Prompt(f"p{page}check{number}", text, expected=check.answer))
        return of_items + asked


def read_changes(path: Path) -> dict[str, Any]:
    """A TOML file with some of the keys of the default questionnaire, checked for every kind of study."""
    changes = read_toml(path)
    for design, has_control in product(DESIGNS, (False, True)):
        questionnaire(design, changes, "item", "items", has_control)
    return changes


def wording_for(
    design: Design, changes: Mapping[str, Any] | None = None, has_control: bool = False
) -> dict[str, Any]:
    """The default words of this design with the changes laid over them, placeholders and all."""
    defaults, changes = read_toml(DEFAULTS), changes or {}
    usual = _keys(defaults, design)
    merged = usual | _keys(changes, design)
    if has_control:
        neutral = _keys(defaults[CONTROL], design)
        # The defaults for "no explanation" never replace words that the researcher wrote.
        merged |= {
            key: value
            for key, value in (neutral | _keys(changes.get(CONTROL, {}), design)).items()
            if merged.get(key) == usual.get(key) or value != neutral.get(key)
        }
    nested: dict[str, Any] = {table: {} for table in _TABLES_OF_WORDS}
    for (table, key), value in merged.items():
        (nested[table] if table else nested)[key] = value
    return nested


def _keys(layer: Mapping[str, Any], design: Design) -> dict[tuple[str, str], Any]:
    """The values that a file gives for this design, by their table of words, if any, and key."""
    tables = (*DESIGNS, CONTROL, *_TABLES_OF_WORDS)
    for table in tables:
        if not isinstance(layer.get(table, {}), Mapping):
            raise KgxError(f"In the questionnaire, {table} must be a table: [{table}].")
    found = {("", key): value for key, value in layer.items() if key not in tables}
    found |= {(table, key): text for table in _TABLES_OF_WORDS for key, text in layer.get(table, {}).items()}
    return found | (_keys(layer[design], design) if design in layer else {})


def questionnaire(
    design: Design,
    changes: Mapping[str, Any] | None,
    noun: str,
    plural: str,
    has_control: bool = False,
    rate_items: bool = False,
) -> Questionnaire:
    """The words of one study. It asks about each item if told to `rate_items`, or given questions for that."""
    words = wording_for(design, changes, has_control)
    if not rate_items and words["item_questions"] == wording_for(design, None, has_control)["item_questions"]:
        words["item_questions"] = []
    return validated(Questionnaire, _filled(words, noun, plural), "The questionnaire can't be used. ")


def _filled(value: Any, noun: str, plural: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _filled(inner, noun, plural) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_filled(inner, noun, plural) for inner in value]
    return value.replace("{items}", plural).replace("{item}", noun) if isinstance(value, str) else value


def texts_in(value: object) -> Iterator[str]:
    """Every string in nested tables and lists."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(inner)
