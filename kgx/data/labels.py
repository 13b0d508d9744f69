"""Names as they are shown."""

import re
from collections import Counter
from collections.abc import Sequence

_ARTICLES = "The|A|An|Le|La|Les|L'|Il|El|Los|Las|Der|Die|Das|Un|Une|Una|I|O|Os|De|Det|Den"
_TRAILING_ARTICLE = re.compile(rf"(^|\((?:a\.k\.a\. )?)([^()]+), ({_ARTICLES})(?= \(|\)|$)")
_WIKIDATA_DATE = re.compile(r"(-?[0-9]{4})-(0[1-9]|1[0-2])-([0-9]{2})T00:00:00Z")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_FREEBASE_ID = re.compile(r"[mg]\.[0-9a-z_]+")


def movielens_title(title: str) -> str:
    """`Matrix, The (1999)` as `The Matrix (1999)`."""
    if ", " not in title:
        return title
    return _TRAILING_ARTICLE.sub(lambda m: f"{m[1]}{m[3]}{'' if m[3] == 'L' + chr(39) else ' '}{m[2]}", title)


def resource_name(name: str) -> str:
    """A DBpedia or Freebase name as words: `Category:Heist_films` as `Heist films`."""
    if name.startswith(("http://", "https://")):
        name = re.sub(r"^https?://[^/]+/(resource/|.*[/#])?", "", name) or name
    if " " in name or _FREEBASE_ID.fullmatch(name):
        return name
    return name.removeprefix("Category:").replace("_", " ").strip() or name


def readable_date(value: str) -> str:
    """Wikidata's `1992-05-03T00:00:00Z` as `3 May 1992`. It writes a bare year as the first of January."""
    found = _WIKIDATA_DATE.fullmatch(value)
    if not found:
        return value
    year, month, day = map(int, found.groups())
    return str(year) if (month, day) == (1, 1) else f"{day} {_MONTHS[month - 1]} {year}"


def told_apart(ids: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The labels, with its id added to each that has a namesake."""
    result = list(labels)
    while len(counts := Counter(result)) < len(result):
        result = [
            f"{label} (id {id_})" if counts[label] > 1 else label
            for id_, label in zip(ids, result, strict=True)
        ]
    return result
