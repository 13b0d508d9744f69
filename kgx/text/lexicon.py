"""What one dataset's items, attributes and relations are called in a sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Bools
from kgx.core.dataset import Dataset
from kgx.core.explanation import BROADER, INTERACTED, ITEM_KINDS, Kind, Node
from kgx.core.graph import KnowledgeGraph
from kgx.core.vocabulary import Vocabulary
from kgx.io.labels import FREEBASE_ID, movielens_title
from kgx.text.phrasebook import Part, Parts, Phrasebook, Role, Template, plain_name

YEAR = re.compile(r"(?<=\S) \((\d{4}|(\d{4} ([\w-]+ )*)?film)\)\s*$")  # or Wikipedia's "(1925 film)"
OTHER_TITLES = re.compile(r"(?<=\S)( \([^()]*\))+$")
# How Wikipedia tells namesakes apart, where the sentence says as much: "edited by Michael Kahn (film editor)".
OCCUPATION = re.compile(
    r"(?<=\S) \(([\w-]+ ){0,3}(act(or|ress)|artist|animator|author|band|cinematographer|comedian|company|composer|"
    r"designer|director|editor|filmmaker|musician|producer|rapper|singer|\w*writer)(, born \d{4})?\)$"
)
WIKIDATA_ID = re.compile(r"Q[1-9]\d{2,}")
DATE = re.compile(r"\+?(\d{4})-(0\d|1[0-2])-([0-3]\d)T00:00:00Z?")
ROLES: dict[Kind, Role] = {
    Kind.HISTORY: "history",
    Kind.ITEM: "item",
    Kind.MISCITED: "item",
    Kind.ATTRIBUTE: "attribute",
}


def short_titles(labels: Sequence[str], kind: str) -> list[str]:
    """Titles for prose: "Matrix, The (1999)" becomes "The Matrix". Two that would read alike stay long."""
    full = list(map(movielens_title, labels))
    short = []
    for label in full:
        title, had_year = YEAR.subn("", label) if ")" in label else (label, 0)
        # MovieLens puts original and alternative titles in brackets before the year.
        short.append(OTHER_TITLES.sub("", title) if had_year and kind == "film" and ")" in title else title)
    uses = Counter(map(str.casefold, short))
    return [title if uses[title.casefold()] == 1 else label for title, label in zip(short, full, strict=True)]


def without_ids(vocabulary: Vocabulary) -> list[str]:
    """The labels, less the ids that tell namesakes apart in menus. They mean nothing to a reader."""
    pairs = zip(vocabulary.ids, vocabulary.labels, strict=True)
    return [label.removesuffix(f" (id {id_})") if label.endswith(")") else label for id_, label in pairs]


def is_numbered(graph: KnowledgeGraph) -> bool:
    """Whether the graph has numbers in place of names, as KGCN's has. In any other, 1994 may be a value."""
    labels = np.delete(
        np.array(graph.attributes.labels, object),
        graph.item_entities[graph.item_entities < len(graph.attributes)],
    )
    return len(labels) < len(graph.attributes) and sum(map(str.isdecimal, labels)) > 0.9 * len(labels)


def unnamed_attributes(graph: KnowledgeGraph) -> Bools:
    """Which attributes have only an id."""
    numbered = is_numbered(graph)
    return np.array([is_id(label, numbered) for label in graph.attributes.labels], bool)


def is_id(label: str, numbered: bool = False) -> bool:
    """Whether a label is an id and no name. In a `numbered` graph, any number is."""
    return bool(FREEBASE_ID.fullmatch(label) or WIKIDATA_ID.fullmatch(label)) or (
        numbered and label.isdecimal()
    )


class Predicate(NamedTuple):
    """One way to state an edge. Edges with equal predicates say the same, whatever their relations' ids."""

    says: Template
    label: str
    names: str = ""
    link: Template | None = None
    reversed_label: str = ""  # set if the subject is the tail of `label`: "sequel of" for "sequel"
    other_end: str = "entity"  # the key in [unnamed] of what the subject is joined to


class Lexicon:
    """Remembers each name and fact it has worded. It keeps no reference to the dataset itself."""

    def __init__(self, book: Phrasebook, dataset: Dataset) -> None:
        self.book = book
        self.kind = book.kinds.get(dataset.kind, book.kinds["item"])
        self._kind_name = dataset.kind
        self._relations = dataset.graph.relations
        titles = short_titles(without_ids(dataset.items), dataset.kind)
        self._labels = {
            **dict.fromkeys(ITEM_KINDS, titles),
            Kind.ATTRIBUTE: without_ids(dataset.graph.attributes),
            Kind.USER: dataset.users.labels,
        }
        self._numbered = is_numbered(dataset.graph)
        self.train = dataset.train
        self._item_ids = dataset.items.ids
        self._names: dict[Node, Part] = {}
        self._predicates: dict[tuple[int, bool], Predicate] = {}
        self._facts: dict[tuple[Predicate, Node, bool], Parts] = {}

    def name(self, node: Node) -> Part:
        if (name := self._names.get(node)) is None:
            name = self._names[node] = Part(node.foreign_id or self._text(node), ROLES.get(node.kind, "text"))
        return name

    def predicate(self, relation: int, reversed_: bool) -> Predicate:
        """What a triple says of its head, or of its tail if `reversed_`."""
        if (predicate := self._predicates.get((relation, reversed_))) is None:
            predicate = self._predicates[relation, reversed_] = self._find_predicate(relation, reversed_)
        return predicate

    def fact(self, predicate: Predicate, node: Node, plural: bool = False) -> Parts:
        """A verb phrase, such as "was directed by Christopher Nolan"."""
        if (fact := self._facts.get((predicate, node, plural))) is None:
            name = self.mention(predicate, node)
            for pattern, template in self.book.names.get(predicate.names, ()):
                if pattern.search(name[0].text):
                    name = template.fill(plural, name=name)
                    break
            fact = predicate.says.fill(plural, name=name, relation=[Part(predicate.label)])
            self._facts[predicate, node, plural] = fact
        return fact

    def mention(self, predicate: Predicate, node: Node) -> list[Part]:
        """The node as the object of a fact: its name, or the like of "an unnamed person (m.0mc86)"."""
        name = [self.name(node)]
        return self.book.unnamed[predicate.other_end].fill(name=name) if self._is_unnamed(node) else name

    def _text(self, node: Node) -> str:
        label, say = self._labels[node.kind][node.number], self.book.sentences
        if (
            node.kind in ITEM_KINDS
            and self._numbered
            and label == self._item_ids[node.number]
            and label.isdecimal()
        ):
            return say.numbered_item.text(noun=self.kind.noun, name=label)
        if node.kind is not Kind.ATTRIBUTE:
            return label
        if self._numbered and label.isdecimal():
            return say.numbered_entity.text(name=label)
        short = OCCUPATION.sub("", label) if label.endswith(")") else label
        return short if short != label and self._namesakes[short] == 1 else self._read_date(label)

    @cached_property
    def _namesakes(self) -> Counter[str]:
        """How many attributes have each name, less any bracket after it."""
        return Counter(label.partition(" (")[0] for label in self._labels[Kind.ATTRIBUTE])

    def _is_unnamed(self, node: Node) -> bool:
        label = node.foreign_id or self._labels[node.kind][node.number]
        return is_id(label, self._numbered)

    def _find_predicate(self, index: int, reversed_: bool) -> Predicate:
        edges = self.book.edges
        if index < 0:
            label = {BROADER: edges.broader_label, INTERACTED: self.kind.verb}.get(index)
            return (
                Predicate(edges.fallback, label)
                if label
                else Predicate(edges.unverified, edges.unverified_label)
            )
        id_, label = self._relations.ids[index], self._relations.labels[index]
        found = self.book.key_of(id_, label)
        if found is None:
            label = edges.numbered_label.text(relation=label) if label.isdecimal() else _readable(label)
            return self._reversed(label) if reversed_ else Predicate(edges.fallback, label)
        key, inverse = found
        relation = self.book.relations[key]
        phrases = relation.kinds.get(self._kind_name, relation)
        if reversed_ != inverse:
            backwards = self._reversed(relation.label or key, phrases.reversed, relation.reversed_label)
            return backwards._replace(other_end=relation.head)
        return Predicate(
            phrases.says, relation.label or key, phrases.names, phrases.link, other_end=relation.tail
        )

    def _reversed(self, label: str, says: Template | None = None, reversed_label: str = "") -> Predicate:
        edges = self.book.edges
        reversed_label = reversed_label or edges.reversed_label.text(relation=label)
        return Predicate(says or edges.fallback_reversed, label, reversed_label=reversed_label)

    def _read_date(self, label: str) -> str:
        if not (match := DATE.fullmatch(label)):
            return label
        year, month, day = map(int, match.groups())
        if (month, day) == (1, 1) or not month * day:  # how Wikidata stores a bare year
            return str(year)
        dates = self.book.dates
        return dates.format.text(day=str(day), month=dates.months[month - 1], year=str(year))


def _readable(relation: str) -> str:
    """An id such as `book.written_work.subjects` or a URI gives its last words; other text stays as typed."""
    if "://" in relation or re.fullmatch(
        r"[\w./:]*([a-z][._:][a-z]|[a-z][A-Z])[\w./:]*|(/\w+){2,}", relation
    ):
        *kinds, last = plain_name(relation).split(".")
        # In Freebase's `film.set_decorator.film`, the last word alone says nothing.
        return (
            f"{kinds[-1]} {last}"
            if len(kinds) > 1 and last in (kinds[0], f"{kinds[0]}s")
            else last or relation
        )
    return relation
