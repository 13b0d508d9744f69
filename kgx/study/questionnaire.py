"""The words of a study: consent, questions and attention checks, none of which may name a method."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS
from kgx.recommenders import RECOMMENDERS
from kgx.storage import locations
from kgx.storage.documents import read_toml, validated

Design = Literal["within", "between"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

DESIGNS: tuple[Design, ...] = ("within", "between")
DEFAULTS = locations.BUNDLED_DATA / "study-questionnaire.toml"

_EVERYDAY_WORDS = {"attention", "balanced", "complex", "rotate", "ease", "popular", "popularity"}
_VERSION = r"[\W_]*v?[0-9]+"
_SUFFIX = re.compile(r"( v[0-9]+)?( \(.*\))?$")
_BETWEEN_PARTS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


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


class Prompt(NamedTuple):
    """A question or a check on one page."""

    name: str  # its column in every tool's export
    text: str
    question: str = ""  # the id; empty for a check
    expected: int | None = None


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

    @model_validator(mode="after")
    def _answers_can_be_read_back(self) -> Self:
        if len({question.id for question in self.questions}) < len(self.questions):
            raise ValueError("Two questions have the same id")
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

    def prompts(self, page: int, pages: int) -> list[Prompt]:
        """What a page asks, counted from 1. The checks are dealt over the pages, among the questions."""
        asked = [Prompt(f"p{page}{one.id}", one.text, one.id) for one in self.questions]
        checks = list(enumerate(self.checks, 1))[page - 1 :: pages]
        for place, (number, check) in reversed(list(enumerate(checks, 1))):
            text = check.text.replace("{answer}", self.scale[check.answer - 1])
            at = place * len(self.questions) // (len(checks) + 1)
            asked.insert(at, Prompt(f"p{page}check{number}", text, expected=check.answer))
        return asked


def read_changes(path: Path) -> dict[str, Any]:
    """A TOML file with some of the keys of the default questionnaire, checked for both designs."""
    changes = read_toml(path)
    for design in DESIGNS:
        questionnaire(design, changes, "item", "items")
    return changes


def wording_for(design: Design, changes: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The default words of this design with the changes laid over them, placeholders and all."""
    merged: dict[str, Any] = {"words": {}}
    for layer in (read_toml(DEFAULTS), changes or {}):
        for table in (*DESIGNS, "words"):
            if not isinstance(layer.get(table, {}), Mapping):
                raise KgxError(f"In the questionnaire, {table} must be a table: [{table}].")
        words = layer.get("words", {})
        shared = {key: value for key, value in layer.items() if key not in DESIGNS}
        merged |= {**shared, **layer.get(design, {}), "words": {**merged["words"], **words}}
    return merged


def questionnaire(design: Design, changes: Mapping[str, Any] | None, noun: str, plural: str) -> Questionnaire:
    def filled(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: filled(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return list(map(filled, value))
        return value.replace("{items}", plural).replace("{item}", noun) if isinstance(value, str) else value

    return validated(Questionnaire, filled(wording_for(design, changes)), "The questionnaire can't be used. ")


def texts_in(value: object) -> Iterator[str]:
    """Every string in nested tables and lists."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(inner)


def check_blind(methods: Iterable[str], texts: Iterable[str]) -> None:
    """Refuse a text that has one of these titles or names, or a telling part of one."""
    texts = sorted(texts)
    for name in dict.fromkeys(name for method in methods for name in _names(method)):
        # `complex` is a word, and `ComplEx` a name.
        everyday = name.casefold() in _EVERYDAY_WORDS or len(name) < 3
        if everyday and name[1:] == name[1:].lower():
            continue
        spelt = r"[\W_]?".join(map(re.escape, filter(None, _BETWEEN_PARTS.split(name)))) or re.escape(name)
        pattern = re.compile(
            rf"(?<![^\W_]){spelt}(?:{_VERSION})?(?![^\W_])", 0 if everyday else re.IGNORECASE
        )
        if text := next(filter(pattern.search, texts), None):
            raise KgxError(f"Participants must not learn the methods, and would read {name} in: {text[:200]}")


def _names(method: str) -> Iterator[str]:
    """The whole, that without a suffix such as `v2` or `(oriented)`, and each word of it that is a name."""
    yield method
    yield _SUFFIX.sub("", method) or method
    for word in re.findall(r"[^\W_]+", method):
        # As in a file named ease-explod.csv.
        if known := [
            kinds[word.casefold()] for kinds in (RECOMMENDERS, EXPLAINERS) if word.casefold() in kinds
        ]:
            yield _SUFFIX.sub("", known[0].title or word)
        elif word[1:] != word[1:].lower():
            yield word
