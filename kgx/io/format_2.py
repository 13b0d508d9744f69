"""Datasets that were stored in format 2. They keep the interactions and the graph that they had.

Their files stay untouched, and their manifest is read as one that says `"verbatim": true`:

- Only the tables that it names are read, or else those with a layout's own names.
- Every column of a wide table is a relation, and only `|` parts the values in a cell.
- Beside a facts file, an items table gives only names. The heads of triples are items.
- Ids match only if they are spelt alike. Every rating counts, but for the zeros among only 0 and 1.
- A backslash escapes no quote, and headers have only the names in `columns.VERBATIM`.
"""

import re
from pathlib import Path
from typing import Any

from kgx.storage import locations


def migrated(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A manifest's content in today's format. One that a person wrote for their own folder needs no change."""
    # kgx wrote every field, also those that nobody would type.
    is_stored = "guarded" in content or folder.parent == locations.home() / "datasets"
    return content | {"format": 3, "verbatim": True} if content.get("format") == 2 and is_stored else content


def as_csv(text: str, separator: str) -> str:
    """Format 2's text as valid CSV. There, a cell that opens with a quote but is not quoted whole was text."""
    ends = re.escape(separator) + "\n"
    # In a tab file, no quoted cell held both a tab and a line end.
    inside = [r'[^"\t]', r'[^"\n]'] if separator == "\t" else ['[^"]']
    quoted = "|".join(rf'"(?:{character}++|"")*+"' for character in inside)
    cell = rf'(?<![^{ends}]) *+(?:(?:{quoted})(?= *(?:[{ends}]|\Z))|("[^{ends}]*))'
    if '"' not in text:
        return text
    return re.sub(cell, lambda found: '"' + found[1].replace('"', '""') + '"' if found[1] else found[0], text)
