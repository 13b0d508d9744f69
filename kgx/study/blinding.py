"""Keeping the names of a study's methods out of all that its participants read."""

import re
from collections.abc import Iterable, Iterator

from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS
from kgx.recommenders import RECOMMENDERS

_EVERYDAY_WORDS = {"attention", "balanced", "complex", "rotate", "ease", "popular", "popularity"}
_VERSION = r"[\W_]*v?[0-9]+"
_SUFFIX = re.compile(r"( v[0-9]+)?( \(.*\))?$")
_BETWEEN_PARTS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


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
