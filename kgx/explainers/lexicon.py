"""What one dataset's items, attributes and relations are called in a sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kgx.data.dataset import Dataset
from kgx.explainers.explanation import BROADER, INTERACTED, ITEM_KINDS, Kind, Node
from kgx.explainers.phrasebook import Part, Parts, Phrasebook, Role, Template, plain_name

YEAR = re.compile(r"(?<=\S) \((\d{4}|(\d{4} )?film)\)\s*$")  # or Wikipedia's "(1925 film)"
OTHER_TITLES = re.compile(r"(?<=\S)( \([^()]*\))+$")
TRAILING_ARTICLE = re.compile(r"^(.+?), (The|An?|Les?|La|Il|El|Das|Der)(?=$| \(|: )")
DATE = re.compile(r"\+?(\d{4})-(0\d|1[0-2])-([0-3]\d)T00:00:00Z?")
ROLES: dict[Kind, Role] = {
    Kind.HISTORY: "history",
    Kind.ITEM: "item",
    Kind.MISCITED: "item",
    Kind.ATTRIBUTE: "attribute",
}


def short_titles(labels: Sequence[str], kind: str) -> list[str]:
    """Titles for prose: "Matrix, The (1999)" becomes "The Matrix". Two that would read alike stay long."""
    full = [TRAILING_ARTICLE.sub(r"\2 \1", label) if ", " in label else label for label in labels]
    short = []
    for label in full:
        title, had_year = YEAR.subn("", label) if ")" in label else (label, 0)
        # MovieLens puts original and alternative titles in brackets before the year.
        short.append(OTHER_TITLES.sub("", title) if had_year and kind == "film" and ")" in title else title)
    uses = Counter(map(str.casefold, short))
    return [title if uses[title.casefold()] == 1 else label for title, label in zip(short, full, strict=True)]


class Predicate(NamedTuple):
    """One way to state an edge. Edges with equal predicates say the same, whatever their relations' ids."""

    says: Template
    label: str
    names: str = ""
    link: Template | None = None
    reversed_label: str = ""  # set if the subject is the tail of `label`: "sequel of" for "sequel"


class Lexicon:
    """Remembers each name and fact it has worded. It keeps no reference to the dataset itself."""

    def __init__(self, book: Phrasebook, dataset: Dataset) -> None:
        self.book = book
        self.kind = book.kinds.get(dataset.kind, book.kinds["item"])
        self._kind_name = dataset.kind
        self._relations = dataset.graph.relations
        titles = short_titles(dataset.items.labels, dataset.kind)
        self._labels = {
            **dict.fromkeys(ITEM_KINDS, titles),
            Kind.ATTRIBUTE: dataset.graph.attributes.labels,
            Kind.USER: dataset.users.labels,
        }
        self._names: dict[Node, Part] = {}
        self._predicates: dict[tuple[int, bool], Predicate] = {}
        self._facts: dict[tuple[Predicate, Node, bool], Parts] = {}

    def name(self, node: Node) -> Part:
        if (name := self._names.get(node)) is None:
            label = node.foreign_id or self._labels[node.kind][node.number]
            text = self._read_date(label) if node.kind is Kind.ATTRIBUTE else label
            name = self._names[node] = Part(text, ROLES.get(node.kind, "text"))
        return name

    def predicate(self, relation: int, reversed_: bool) -> Predicate:
        """What a triple says of its head, or of its tail if `reversed_`."""
        if (predicate := self._predicates.get((relation, reversed_))) is None:
            predicate = self._predicates[relation, reversed_] = self._find_predicate(relation, reversed_)
        return predicate

    def fact(self, predicate: Predicate, node: Node, plural: bool = False) -> Parts:
        """A verb phrase, such as "was directed by Christopher Nolan"."""
        if (fact := self._facts.get((predicate, node, plural))) is None:
            name = [self.name(node)]
            for pattern, template in self.book.names.get(predicate.names, ()):
                if pattern.search(name[0].text):
                    name = template.fill(plural, name=name)
                    break
            fact = predicate.says.fill(plural, name=name, relation=[Part(predicate.label)])
            self._facts[predicate, node, plural] = fact
        return fact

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
        found = self.book.find(label) or self.book.find(id_)
        if found is None:
            label = _readable(label)
            return self._reversed(label) if reversed_ else Predicate(edges.fallback, label)
        key, inverse = found
        relation = self.book.relations[key]
        phrases = relation.kinds.get(self._kind_name, relation)
        if reversed_ != inverse:
            return self._reversed(relation.label or key, phrases.reversed, relation.reversed_label)
        return Predicate(phrases.says, relation.label or key, phrases.names, phrases.link)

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
    if "://" in relation or re.fullmatch(r"[\w.]*([a-z][._][a-z]|[a-z][A-Z])[\w.]*", relation):
        return plain_name(relation).rpartition(".")[2] or relation
    return relation
