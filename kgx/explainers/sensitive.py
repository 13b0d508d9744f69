"""Facts about gender, ethnicity, religion, sexual orientation and health, which are no reasons by default.

Giving one as a reason tells people that they were profiled by it, and tells that to whoever sees their screen.
Such facts are known by English words in the name of their relation, or of their attribute.
"""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from kgx.core.arrays import Bools
from kgx.core.graph import KnowledgeGraph
from kgx.text.phrasebook import plain_name

# The numbers are Wikidata's properties for the same words.
_RELATION = re.compile(
    r"\b(sex|genders?|ethnic\w*|race|religio\w*|faith|(sexual|romantic) orientation|sexuality"
    r"|health|medical|diseases?|illness|disabilit\w+|cause of death|death cause"
    r"|p21|p172|p140|p91|p1050|p509)\b|^orientation$"
)
# Tags and categories state the same facts in the attribute: "female vocalists", "LGBT-related film".
_WORDS = (
    *("female", "male", "non-binary", "transgender", "transsexual"),
    *("lgbt", "lgbtq", "lesbian", "bisexual", "homosexual", "homosexuality", "gay", "queer"),
    *("jewish", "muslim", "christian", "catholic", "hindu", "buddhist", "atheist"),
    *("african-american", "african american", "asian-american", "hispanic"),
    *("people with", "deaths from"),
)
# These are also parts of names: "Christian Bale" and "Marcia Gay Harden" state no such fact.
_ALSO_NAMES = ("gay", "christian")


class Sensitive(NamedTuple):
    relations: Bools
    attributes: Bools


@lru_cache(maxsize=4)
def sensitive(graph: KnowledgeGraph) -> Sensitive:
    """Which of the graph's relations, and which of its entities, make a fact sensitive."""
    names = (re.sub(r"[./]", " ", plain_name(name)) for name in graph.relations.labels)
    attributes = np.zeros(graph.n_entities, bool)
    attributes[_with_sensitive_word(list(graph.attributes.labels))] = True
    attributes[graph.item_entities] = False  # a title, such as "Single White Female", is not a fact
    return Sensitive(np.array([bool(_RELATION.search(name)) for name in names], bool), attributes)


@lru_cache(maxsize=4)
def without_sensitive(graph: KnowledgeGraph) -> KnowledgeGraph:
    """The graph less its sensitive facts and classes."""
    relations, attributes = sensitive(graph)
    heads, kinds, tails = graph.triples.T
    narrow, broad = graph.hierarchy.T
    barred = relations[kinds] | attributes[heads] | attributes[tails]
    return graph.keeping(~barred, ~(attributes[narrow] | attributes[broad]))


def _with_sensitive_word(labels: list[str]) -> list[int]:
    """The positions of the labels that have one of the words. One search through them all is the quickest."""
    lowered = [label.lower() for label in labels]
    text, ends = "\n".join(lowered), list(accumulate(len(label) + 1 for label in lowered))
    found = []
    for word in _WORDS:
        for match in re.finditer(rf"{word}s?\b", text):
            position = bisect_right(ends, match.start())
            starts_word = not text[match.start() - 1 : match.start()].isalpha()
            if starts_word and not (word in _ALSO_NAMES and _is_name(labels[position])):
                found.append(position)
    return found


def _is_name(label: str) -> bool:
    """Whether it is several words, all in capitals, apart from particles such as "de" and from brackets."""
    words = label.partition(" (")[0].split()
    return len(words) > 1 and words[0][0].isupper() and words[-1][0].isupper()
