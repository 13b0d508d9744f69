"""The user's list of items, with the id by which Wikidata knows each."""

import re
from pathlib import Path

from kgx.errors import KgxError
from kgx.io.tables import limits
from kgx.io.tables.cells import is_delimited
from kgx.io.tables.columns import ITEMS, Columns
from kgx.io.tables.reading import read_table

_COLUMNS = Columns(
    {
        "item": ITEMS.names["item"],
        "wikidata": ("wikidata", "wikidataid", "wikiid", "qid"),
        "imdb": ("imdb", "imdbid", "tconst"),
    },
    required=(),
)
_ID = re.compile(
    r"(?:https?://[^\s,;]*/|wd:)?(?:(Q[1-9][0-9]*)|((?:tt|nm)[0-9]{7,}))(?:[/?][^\s,;]*)?", re.IGNORECASE
)


def read_ids(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    """A Wikidata id (`Q42`) or an IMDb id (`tt0114709`) for each item, or "" where the file gives none.

    The file is a table such as MovieLens's links.csv, or one id a line, which is then the item's id too.
    """
    lines = limits.read_text(path, encoding).strip().split("\n") if is_delimited(path) else [""]
    if _ID.fullmatch(lines[0].strip()):
        ids = [_checked(text.strip(), path, line) for line, text in enumerate(lines, 1) if text.strip()]
        return {id_: id_ for id_ in ids}
    table = read_table(path, _COLUMNS, encoding)
    sources = [name for name in ("wikidata", "imdb", "item") if name in table]
    if not sources or table.frame.empty:
        raise KgxError(
            f"{path.name} needs one id a line, or rows under a header such as item,imdb or item,wikidata."
        )
    sources = sources[:-1] if len(sources) > 1 and "item" in table else sources
    found: dict[str, str] = {}
    for line, row in zip(table.frame.index, table.frame.to_dict("records"), strict=True):
        source, text = next(
            ((name, row[table.columns[name]]) for name in sources if row[table.columns[name]]), ("", "")
        )
        if text.isdecimal() and (source == "imdb" or not table.has_header):
            text = f"tt{text.zfill(7)}"  # MovieLens leaves out the prefix, and spreadsheets the zeros
        external = _checked(text, path, line) if text else ""
        item = row[table.columns["item"]] if "item" in table else external
        found[item] = max(external, found.get(item, ""))
    if not any(found.values()):
        raise KgxError(f"{path.name} has no IMDb or Wikidata id.")
    found.pop("", None)
    return found


def _checked(text: str, path: Path, line: int) -> str:
    """Only these two shapes ever reach a query, so a file can't add to one."""
    if not (found := _ID.fullmatch(text)) or not text.isascii():
        raise KgxError(
            f"{path.name}, line {line}: {text[:40]!r} is no IMDb id (tt0114709) or Wikidata id (Q42)."
        )
    return found[1].upper() if found[1] else found[2].lower()
