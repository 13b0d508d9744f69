"""Names as they are shown."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from kgx.export import unguarded

_ARTICLES = "The|A|An|Le|La|Les|L'|Il|El|Los|Las|Der|Die|Das|Un|Une|Una|I|O|Os|De|Det|Den"
_TRAILING_ARTICLE = re.compile(rf"(^|\((?:a\.k\.a\. )?)([^()]+), ({_ARTICLES})(?= \(|\)|$)")
_FREEBASE_ID = re.compile(r"[mg]\.[0-9a-z_]+")


def movielens_title(title: str) -> str:
    """`Matrix, The (1999)` as `The Matrix (1999)`."""
    if ", " not in title:
        return title
    return _TRAILING_ARTICLE.sub(lambda m: f"{m[1]}{m[3]}{' ' * m[3].isalpha()}{m[2]}", title)


def resource_name(name: str) -> str:
    """A DBpedia or Freebase name as words: `Category:Heist_films` as `Heist films`."""
    if name.startswith(("http://", "https://")):
        name = re.sub(r"^https?://[^/]+/(resource/|.*[/#])?", "", name) or name
    if " " in name or _FREEBASE_ID.fullmatch(name):
        return name
    return name.removeprefix("Category:").replace("_", " ").strip() or name


def told_apart(ids: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The labels, with its id added to each that has a namesake."""
    result = list(labels)
    while len(counts := Counter(result)) < len(result):
        result = [
            f"{label} (id {id_})" if counts[label] > 1 else label
            for id_, label in zip(ids, result, strict=True)
        ]
    return result


def lookalikes(what: str, ids: Sequence[str]) -> str:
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
