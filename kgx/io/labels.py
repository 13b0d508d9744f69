"""Names as they are shown."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from kgx.core.escaping import unguarded

FREEBASE_ID = re.compile(r"([mg]\.|/[mg]/)[0-9a-z_]+")

_ARTICLES = "The|A|An|Le|La|Les|L'|Il|El|Los|Las|Der|Das|Un|Une|Una"
_ALSO_WORDS = "Die|I|O|Os|De|Det|Den"  # articles in a catalogue's titles, but not in "Me, Myself, I"
_TRAILING_ARTICLE = re.compile(
    rf"(^|\((?:a\.k\.a\. )?)(?:([^()]+?), ({_ARTICLES})(?= \(|\)|: |$)|([^(),]+), ({_ALSO_WORDS})(?= \(|\)))"
)
_NAMESPACE = re.compile(
    r"https?://[^/]+/(?:(?:resource|page|wiki)/|.*[/#](?=.))?|(?:db[rc]|dbpedia|fb|ns|wd):(?=\S)|/en/"
)
# The escapes of N-Triples, and of Freebase's keys.
_ESCAPE = re.compile(r"\\u([0-9A-Fa-f]{4})|\$(0[0-9A-F]{3})(?=.*[A-Za-z_])")


def movielens_title(title: str) -> str:
    """`Matrix, The (1999)` as `The Matrix (1999)`."""

    def turned(found: re.Match[str]) -> str:
        opening, rest, article = (group for group in found.groups() if group is not None)
        return f"{opening}{article}{' ' * article.isalpha()}{rest}"

    return _TRAILING_ARTICLE.sub(turned, title) if ", " in title else title


def resource_name(name: str) -> str:
    """A DBpedia or Freebase name, or a URI, as words: `Category:Heist_films` as `Heist films`.

    What tells namesakes apart stays, as in `Michael Kahn (film editor)`. Text with a space is already words.
    """
    if " " in name:
        return name
    words = name[1:-1] if name.startswith("<") and name.endswith(">") and ":" in name else name
    if namespace := _NAMESPACE.match(words):
        words = words[namespace.end() :].rstrip("/")
    if FREEBASE_ID.fullmatch(words):
        return words
    if "%" in words:
        with suppress(UnicodeDecodeError):
            words = unquote(words, errors="strict")
    words = _ESCAPE.sub(lambda found: chr(int(found[1] or found[2], 16)), words)
    words = words.removeprefix("Category:").replace("_", " ").strip()
    return " ".join(words.split()) if words and words.isprintable() else name


def disambiguated(ids: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The labels, with its id added to each that has a namesake."""
    result = list(labels)
    while len(counts := Counter(result)) < len(result):
        result = [
            f"{label} (id {id_})" if counts[label] > 1 else label
            for id_, label in zip(ids, result, strict=True)
        ]
    return result


def lookalike_warning(what: str, ids: Sequence[str]) -> str:
    """A warning if two ids differ only by an export: `12.0`, `'-a`, a fixed space, a split accent."""
    odd = [id_ for id_ in ids if id_.endswith(".0") or id_.startswith("'") or not id_.isascii()]
    known = set(ids) if odd else set()
    for id_ in odd:
        usual = re.sub(
            r"^([0-9]+)\.0$", r"\1", unicodedata.normalize("NFC", unguarded(id_)).replace("\u00a0", " ")
        )
        if usual != id_ and usual in known:
            return f"Some {what}s look alike but are written differently, so they count as two: {usual!a} and {id_!a}."
    return ""
