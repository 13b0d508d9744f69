"""Reading sentences.toml: its schema, the user's overlay, and templates that fill into parts."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from string import Formatter
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PlainValidator

from kgx.errors import KgxError
from kgx.storage.documents import read_toml, validated
from kgx.storage.locations import BUNDLED_DATA

Role = Literal["text", "history", "attribute", "item"]


class Part(NamedTuple):
    """A piece of a sentence: plain text, or the name of a node."""

    text: str
    role: Role = "text"


Parts = Sequence[Part]


class _Ending(NamedTuple):
    """The letters that a choice adds to a placeholder, as in {name}{|s}. They belong to its highlight."""

    text: str


class Template:
    """Text with {placeholders} and {singular|plural} choices. Values are never parsed, so braces stay."""

    def __init__(self, text: object, placeholders: Sequence[str]) -> None:
        if not isinstance(text, str):
            raise ValueError("should be text in quotes")
        self._forms: tuple[list[Part | _Ending | str], list[Part | _Ending | str]] = ([], [])
        for literal, field, spec, conversion in Formatter().parse(text):
            choices = (field or "").split("|")
            if spec or conversion or not (field is None or field in placeholders or len(choices) == 2):
                allowed = ", ".join(f"{{{name}}}" for name in placeholders)
                raise ValueError(f"unknown placeholder in {text!r}; it may use {allowed}")
            for plural, form in enumerate(self._forms):
                if words := literal + (choices[plural] if len(choices) == 2 else ""):
                    form.append(_Ending(words) if form and not literal and words.isalpha() else Part(words))
                if field and field in placeholders:
                    form.append(field)

    def fill(self, plural: bool = False, /, **values: Parts) -> list[Part]:
        parts: list[Part] = []
        for piece in self._forms[plural]:
            if isinstance(piece, str):
                parts += values[piece]
            elif isinstance(piece, _Ending) and parts:
                parts[-1] = parts[-1]._replace(text=parts[-1].text + piece.text)
            else:
                parts.append(Part(*piece))
        return parts

    def text(self, **values: str) -> str:
        """The template filled with plain text."""
        return "".join(part.text for part in self.fill(**{key: [Part(v)] for key, v in values.items()}))


def takes(placeholders: str) -> PlainValidator:
    return PlainValidator(lambda text: Template(text, placeholders.split()))


Fact = Annotated[Template, takes("name relation")]
Alike = Annotated[Template, takes("items subject fact")]
Pair = Annotated[Template, takes("first second")]
Unexplained = Annotated[Template, takes("noun plural history")]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class KindWords(Table):
    """How to speak of one kind of item."""

    noun: str
    plural: str
    subject: str
    object: str
    verb: str
    history: str


class Sentences(Table):
    alike: Alike
    onward: Alike
    plain: Annotated[Template, takes("subject fact")]
    linked: Annotated[Template, takes("clause links")]
    contrast: Pair
    kind_of: Annotated[Template, takes("clause class")]
    direct: Annotated[Template, takes("clause history")]
    user: Annotated[Template, takes("count of user verb items object")]
    only_user: Annotated[Template, takes("count of verb items object user")]
    more_users: Annotated[Template, takes("count of verb items")]
    user_list: Annotated[Template, takes("first others")]
    crowd: Annotated[Template, takes("count of")]
    only_person: Annotated[Template, takes("count of")]
    unverified_user: Annotated[Template, takes("subject items")]
    through: Annotated[Template, takes("subject items nodes")]
    unseen: Annotated[Template, takes("name")]
    unknown: Annotated[Template, takes("name")]
    numbered_item: Annotated[Template, takes("noun name")]
    numbered_entity: Annotated[Template, takes("name")]
    comma: str
    conjunction: str
    clause_conjunction: str
    stop: str
    space: str


class Reasons(Table):
    item_has_no_facts: Unexplained
    history_has_no_facts: Unexplained
    no_path: Unexplained
    item_facts_left_out: Unexplained
    no_path_in_facts_used: Unexplained
    not_in_file: Unexplained
    path_not_shown: Unexplained
    history_played_no_part: Annotated[Template, takes("noun plural history count of verb object")]
    no_influence: Unexplained
    not_reached: Unexplained


Answer = Annotated[Template, takes("item items instead rank k most noun plural verb history")]


class Answers(Table):
    listed: Answer
    removal: Answer
    no_removal: Answer
    unlisted: Answer
    holding_down: Answer
    addition: Answer
    no_addition: Answer
    in_history: Answer
    held_out: Answer
    reranked_in: Answer
    reranked_out: Answer
    own_ranking: Answer


class Dates(Table):
    format: Annotated[Template, takes("day month year")]
    months: Annotated[list[str], Field(min_length=12, max_length=12)]


class Phrases(Table):
    says: Fact
    names: str = ""
    link: Annotated[Template, takes("items")] | None = None
    reversed: Fact | None = None


class Relation(Phrases):
    label: str = ""
    reversed_label: str = ""
    head: str = "entity"
    tail: str = "entity"
    also: list[str] = Field(default_factory=list)
    inverse: list[str] = Field(default_factory=list)
    kinds: dict[str, Phrases] = Field(default_factory=dict)


class Special(Table):
    fallback: Fact
    fallback_reversed: Fact
    reversed_label: Annotated[Template, takes("relation")]
    unverified: Fact
    unverified_label: str
    broader_label: str
    numbered_label: Annotated[Template, takes("relation")]


class Phrasebook(Table):
    sentences: Sentences
    unexplained: Reasons
    why: Answers
    kinds: dict[str, KindWords]
    dates: Dates
    edges: Special
    names: dict[str, list[tuple[re.Pattern[str], Annotated[Template, takes("name")]]]]
    unnamed: dict[str, Annotated[Template, takes("name")]]
    relations: dict[str, Relation]

    @cached_property
    def _index(self) -> dict[str, tuple[str, bool]]:
        index: dict[str, tuple[str, bool]] = {}
        for key, relation in self.relations.items():
            index |= {_key(name): (key, False) for name in relation.also}
            index |= {_key(name): (key, True) for name in relation.inverse}
        return index | {plain_name(key): (key, False) for key in self.relations}

    def key_of(self, id_: str, label: str) -> tuple[str, bool] | None:
        """The key of a graph's relation, and whether the relation is that key's inverse."""
        return self.find(id_, exactly=True) or self.find(label) or self.find(id_)

    def find(self, name: str, exactly: bool = False) -> tuple[str, bool] | None:
        """The key of the relation that goes by `name`, and whether `name` is its inverse.

        With `exactly`, only a URI or a prefixed name that is listed whole is found.
        """
        whole = self._index.get(_key(name)) if ":" in name else None
        return whole if whole or exactly else self._index.get(plain_name(name))


def _key(name: str) -> str:
    """A prefixed name or a URI is listed whole, since `dct:subject` is not any "subject"."""
    return re.sub(r"^https?://", "", name.strip("<>")) if ":" in name else plain_name(name)


def plain_name(name: str) -> str:
    """`http://x.org/musicComposer`, `dbo:musicComposer` and `music_composer` are all "music composer"."""
    if "://" in name:
        name = re.split(r"[/#]", name.rstrip("/#>"))[-1]
    elif name.startswith("/"):  # Freebase's other spelling of film.film.genre
        name = name[1:].replace("./", ".").replace("/", ".")
    else:
        name = re.sub(r"^[a-z]+:(?=[A-Za-z]\w*$)", "", name)
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split())


def load_phrasebook(path: Path | None) -> Phrasebook:
    built_in = BUNDLED_DATA / "sentences.toml"
    tables = read_toml(built_in) if path is None else overlaid(read_toml(built_in), read_toml(path))
    book = validated(Phrasebook, tables, f"In {path or built_in}, ")
    for key, relation in book.relations.items():
        if not {relation.head, relation.tail} <= book.unnamed.keys():
            known = ", ".join(book.unnamed)
            raise KgxError(f"In {path or built_in}, relations.{key}: head and tail should be among {known}.")
        for phrases in (relation, *relation.kinds.values()):
            if phrases.names and phrases.names not in book.names:
                known = ", ".join(book.names)
                raise KgxError(f"In {path or built_in}, relations.{key}.names: should be one of {known}.")
    return book


def overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with these changes, table by table and key by key."""
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlaid(base[key], value) if both_tables else value
    return merged


def count_of(count: int, singular: str, plural: str = "") -> str:
    """Such as "1 film" or "1,200 films"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
