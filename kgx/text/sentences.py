"""Explanations as sentences. Every word comes from data/sentences.toml, or from the user's changes to it.

A path is cut at its items into hops, and told backwards from the recommended item. Hops that arrive at the
same item by the same fact make one sentence: "Like Inception and Memento, it was directed by ...".
"""

import pathlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import SupportsInt
from weakref import WeakKeyDictionary

import numpy as np

from kgx.core.dataset import Dataset
from kgx.core.explanation import (
    BROADER,
    ITEM_KINDS,
    UNNAMED_ITEM,
    UNVERIFIED,
    Edge,
    Explanation,
    Kind,
    Node,
    Path,
    Reason,
)
from kgx.settings import Settings, file_setting
from kgx.storage import cache, locations
from kgx.storage.files import content_digest
from kgx.text.lexicon import Lexicon, Predicate
from kgx.text.phrasebook import KindWords, Part, Parts, Phrasebook, load_phrasebook

__all__ = ["KindWords", "Part", "Wording"]


class SentenceSettings(Settings):
    file: str = file_setting(
        description="Your own sentence templates; by default sentences.toml in KGX_HOME, if it is there."
    )


class Wording:
    """Turns explanations into sentences."""

    def __init__(self, book: Phrasebook) -> None:
        self._book = book
        self._writers: WeakKeyDictionary[Dataset, _Writer] = WeakKeyDictionary()

    @classmethod
    def load(cls, path: pathlib.Path | None = None) -> "Wording":
        """The built-in wording, overlaid key by key with the file at `path`."""
        return cls(load_phrasebook(path))

    @classmethod
    def of(cls, settings: SentenceSettings) -> "Wording":
        """The wording under these settings: the same object while its file stays as it is."""
        file = pathlib.Path(settings.file) if settings.file else locations.home() / "sentences.toml"
        if not settings.file and not file.exists():
            return cache.remember("results", "wording", cls.load)
        return cache.remember("results", ("wording", file, content_digest(file)), lambda: cls.load(file))

    def sentence(self, dataset: Dataset, explanation: Explanation) -> str:
        return "".join([part.text for part in self._writer(dataset).write(explanation)])

    def parts(self, dataset: Dataset, explanation: Explanation) -> list[Part]:
        """The sentence in pieces, so that names can be emphasised."""
        parts: list[Part] = []
        for part in self._writer(dataset).write(explanation):
            if parts and part.role == parts[-1].role == "text":
                parts[-1] = Part(parts[-1].text + part.text)
            else:
                parts.append(part)
        return parts

    def label(self, dataset: Dataset, node: Node) -> str:
        """A node's name as the sentences give it."""
        return self._writer(dataset).words.name(node).text

    def relation(self, dataset: Dataset, edge: Edge) -> str:
        """A short label for an edge, read from the item: "director", or "sequel of" if it runs the other way."""
        predicate = self._writer(dataset).words.predicate(edge.relation, edge.reversed)
        return predicate.reversed_label or predicate.label

    def direction(self, dataset: Dataset, edge: Edge) -> tuple[str, bool]:
        """The name of an edge's relation, and whether under that name it runs towards the item."""
        predicate = self._writer(dataset).words.predicate(edge.relation, edge.reversed)
        return predicate.label, bool(predicate.reversed_label)

    def crowd(self, dataset: Dataset, start: Node, end: Node) -> str:
        """A label for those of one item's users who have another item too: "212 of 300 people"."""
        return self._writer(dataset).crowd(start, end)

    def answer(self, dataset: Dataset, key: str, **values: int | Sequence[Node]) -> list[Part]:
        """One sentence of the table `why`, filled with these numbers and items."""
        return self._writer(dataset).answer(key, values)

    def kind(self, dataset: Dataset) -> KindWords:
        return self._book.kinds.get(dataset.kind, self._book.kinds["item"])

    def _writer(self, dataset: Dataset) -> "_Writer":
        if (writer := self._writers.get(dataset)) is None:
            writer = self._writers[dataset] = _Writer(Lexicon(self._book, dataset))
        return writer


def _hops(path: Path) -> list[Path]:
    """The stretches from one item to the next, the last first."""
    nodes, edges = path
    if len(nodes) == 3 and nodes[1].kind not in ITEM_KINDS:
        return [path]
    cuts = [0, *(n for n in range(1, len(edges)) if nodes[n].kind in ITEM_KINDS), len(edges)]
    return [Path(nodes[a : b + 1], edges[a:b]) for a, b in zip(cuts[-2::-1], cuts[:0:-1], strict=True)]


def _number(count: SupportsInt) -> list[Part]:
    return [Part(f"{int(count):,}")]


def _climbs(hop: Path) -> bool:
    return len(hop.edges) > 2 and hop.edges[1].relation == BROADER


class _Writer:
    def __init__(self, words: Lexicon) -> None:
        self.words = words
        self.say = words.book.sentences
        self._subject = [Part(words.kind.subject)]
        self._comma, self._and = Part(self.say.comma), Part(self.say.conjunction)
        self._stop, self._space = Part(self.say.stop), Part(self.say.space)

    def write(self, explanation: Explanation) -> list[Part]:
        if not explanation.paths:
            return self._finish(self._unexplained(explanation.reason or Reason.NO_PATH, explanation.item))
        hops = [hop for path in explanation.paths for hop in _hops(path)]
        classes = {hop.shared_class for hop in hops if _climbs(hop)}
        groups: dict[Hashable, list[Path]] = {}
        for hop in hops:
            nodes, edges = hop
            key: Hashable
            if classes and (top := hop.shared_class or nodes[-2]) in classes:
                key = (nodes[-1], top)  # items that have the class itself join those that climb to it
            elif len(nodes) == 3 and nodes[1].kind is Kind.USER:
                key = (nodes[-1], Kind.USER)  # the sentence counts people, whichever of them a path names
            else:
                key = (nodes[1:], self.words.predicate(edges[-1].relation, edges[-1].reversed))
            groups.setdefault(key, []).append(hop)
        parts: list[Part] = []
        recommended = explanation.paths[0].nodes[-1]
        for group in groups.values():
            if parts:
                parts.append(self._space)
            parts += self._finish(self._tell(group, group[0].nodes[-1] != recommended))
        return parts

    def _tell(self, hops: list[Path], onward: bool) -> list[Part]:
        """One sentence. It is about the recommended item, or if `onward` about an item on the way to it."""
        nodes, edges = hops[0]
        subject = [self.words.name(nodes[-1])] if onward else self._subject
        for hop in hops:
            if _climbs(hop) and (top := hop.shared_class):
                return self._broader(hops, top, subject, onward)
        if len(nodes) == 3 and nodes[1].kind is Kind.ATTRIBUTE:
            return self._shared(hops, subject, onward)
        starts = list(dict.fromkeys(hop.nodes[0] for hop in hops))
        if len(nodes) == 2:
            return self._direct(starts, edges[0], subject)
        middle = self._list([self.words.name(node)] for node in nodes[-2:0:-1])
        if len(nodes) == 3:
            if any(edge.relation == UNVERIFIED for hop in hops for edge in hop.edges):
                return self.say.unverified_user.fill(subject=subject, items=self._items(starts))
            return self._people(
                starts, nodes[-1], middle, subject if onward else [Part(self.words.kind.object)]
            )
        return self.say.through.fill(subject=subject, items=self._items(starts), nodes=middle)

    def _people(self, starts: list[Node], end: Node, user: Parts, target: Parts) -> list[Part]:
        """How many of each item's users have the other item too."""
        train, verb = self.words.train, [Part(self.words.kind.verb)]
        first, *others = (
            {
                "count": _number(len(train.users_of_both(start.number, end.number))),
                "of": _number(train.item_counts[start.number]),
                "items": self._items([start]),
                "verb": verb,
            }
            for start in starts
        )
        template = self.say.only_user if train.item_counts[starts[0].number] == 1 else self.say.user
        clause = template.fill(**first, user=user, object=target)
        rest = self._list(self.say.more_users.fill(**values) for values in others)
        return self.say.user_list.fill(first=clause, others=rest) if rest else clause

    def answer(self, key: str, values: Mapping[str, int | Sequence[Node]]) -> list[Part]:
        words = {name: [Part(text)] for name, text in self.words.kind}
        for name, value in values.items():
            words[name] = (
                _number(value) if isinstance(value, int) else self._list([self.words.name(n)] for n in value)
            )
        return self._finish(getattr(self.words.book.why, key).fill(**words))

    def crowd(self, start: Node, end: Node) -> str:
        train = self.words.train
        count, of = len(train.users_of_both(start.number, end.number)), train.item_counts[start.number]
        return (self.say.only_person if of == 1 else self.say.crowd).text(count=f"{count:,}", of=f"{of:,}")

    def _shared(self, hops: list[Path], subject: Parts, onward: bool) -> list[Part]:
        """Only items with the subject's own relation are "like" it; the others get theirs spelled out."""
        attribute, last = hops[0].nodes[1], hops[0].edges[1]
        own = self.words.predicate(last.relation, last.reversed)
        others: dict[Predicate, dict[Node, None]] = {}
        for nodes, edges in hops:
            others.setdefault(self.words.predicate(edges[0].relation, edges[0].reversed), {})[nodes[0]] = None
        fact = self.words.fact(own, attribute)
        clause = self._clause(subject, fact, others.pop(own, ()), onward)
        if not others:
            return clause
        links = [
            p.link.fill(len(items) > 1, items=self._items(items)) for p, items in others.items() if p.link
        ]
        # A relative clause must directly follow the name it is about.
        mention = self.words.mention(own, attribute)
        if len(links) == len(others) and clause[-len(mention) :] == mention:
            return self.say.linked.fill(clause=clause, links=self._list(links))
        rest = self._list((self._statement(items, p, attribute) for p, items in others.items()), clauses=True)
        return self.say.contrast.fill(first=clause, second=rest)

    def _broader(self, hops: list[Path], top: Node, subject: Parts, onward: bool) -> list[Part]:
        """Each item is given the attribute it really has, and the class is said of those attributes."""
        own = dict.fromkeys((self.words.predicate(*hop.edges[-1][:2]), hop.nodes[-2]) for hop in hops)
        others: dict[tuple[Predicate, Node], dict[Node, None]] = {}
        for nodes, edges in hops:
            others.setdefault((self.words.predicate(*edges[0][:2]), nodes[1]), {})[nodes[0]] = None
        clauses = [
            (key[1], self._clause(subject, self.words.fact(*key), others.pop(key, ()), onward)) for key in own
        ]
        clauses += [(key[1], self._statement(items, *key)) for key, items in others.items()]
        several = len({attribute for attribute, _ in clauses} - {top}) > 1
        below = self._list((clause for attribute, clause in clauses if attribute != top), clauses=True)
        below = self.say.kind_of.fill(several, clause=below, **{"class": [self.words.name(top)]})
        level = self._list((clause for attribute, clause in clauses if attribute == top), clauses=True)
        if not level:
            return below
        first, second = (level, below) if clauses[0][0] == top else (below, level)
        return self.say.contrast.fill(first=first, second=second)

    def _direct(self, starts: list[Node], edge: Edge, subject: Parts) -> list[Part]:
        # The triple runs towards the subject, so the subject is its tail.
        predicate = self.words.predicate(edge.relation, not edge.reversed)
        fact = predicate.says.fill(name=self._items(starts), relation=[Part(predicate.label)])
        clause = self.say.plain.fill(subject=subject, fact=fact)
        if fact[-1].role == "history" and all(node.kind is Kind.HISTORY for node in starts):
            return self.say.direct.fill(clause=clause, history=[Part(self.words.kind.history)])
        return clause

    def _clause(self, subject: Parts, fact: Parts, alike: Iterable[Node], onward: bool) -> list[Part]:
        if items := self._items(alike):
            return (self.say.onward if onward else self.say.alike).fill(
                items=items, subject=subject, fact=fact
            )
        return self.say.plain.fill(subject=subject, fact=fact)

    def _statement(self, items: dict[Node, None], predicate: Predicate, attribute: Node) -> list[Part]:
        fact = self.words.fact(predicate, attribute, len(items) > 1)
        return self.say.plain.fill(subject=self._items(items), fact=fact)

    def _unexplained(self, reason: Reason, item: int) -> list[Part]:
        kind = self.words.kind
        words = {"noun": [Part(kind.noun)], "plural": [Part(kind.plural)], "history": [Part(kind.history)]}
        train = self.words.train
        words |= {
            "count": _number(train.item_counts[item]),
            "of": _number(np.count_nonzero(train.user_counts)),
        }
        words |= {"verb": [Part(kind.verb)], "object": [Part(kind.object)]}
        parts: list[Part] = getattr(self.words.book.unexplained, reason.value).fill(**words)
        return parts

    def _items(self, nodes: Iterable[Node]) -> list[Part]:
        """Readers take a named item for one they know, so any that is not in the history is marked."""
        names: list[Parts] = []
        for node in nodes:
            name = [self.words.name(node)]
            if node.kind is not Kind.HISTORY and node != UNNAMED_ITEM:
                name = (self.say.unknown if node.foreign_id else self.say.unseen).fill(name=name)
            names.append(name)
        return self._list(names)

    def _list(self, entries: Iterable[Parts], clauses: bool = False) -> list[Part]:
        parts: list[Part] = []
        last_comma = 0
        for entry in entries:
            if parts:
                last_comma = len(parts)
                # After a bare comma, a subject that is a list would read as more of the clause before it.
                listing = clauses and any(part in (self._comma, self._and) for part in entry[1:2])
                parts.append(Part(self.say.clause_conjunction) if listing else self._comma)
            parts += entry
        if last_comma:
            parts[last_comma] = Part(self.say.clause_conjunction) if clauses else self._and
        return parts

    def _finish(self, parts: list[Part]) -> list[Part]:
        """A capital and a full stop, without touching a name such as "eXistenZ" or "Warner Bros."."""
        if not parts:
            return parts
        text, role = parts[0]
        if role == "text" and text[:1].islower():
            parts[0] = Part(text[0].upper() + text[1:])
        if not parts[-1].text.endswith((".", "!", "?")):
            parts.append(self._stop)
        return parts
