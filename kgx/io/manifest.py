"""`dataset.json`: what a folder may say about itself. Imports, downloads and exports write one."""

import zlib
from pathlib import Path
from typing import Any, Literal

import pydantic

from kgx.errors import KgxError
from kgx.io.settings import DataSettings
from kgx.io.tables import limits
from kgx.settings import resolve
from kgx.storage import locations
from kgx.storage.documents import check_format, parse_json, validated
from kgx.storage.files import read_file

NAME = "dataset.json"
FORMAT = 3

Kind = Literal["item", "film", "artist", "book"]
Layout = Literal["native", "movielens", "paper", "kgat", "kgglm", "kgcn", "recbole", "hetrec"]


class Manifest(pydantic.BaseModel):
    """The fields of `dataset.json`. A table is named by its file, or as `Book.xlsx/Sheet`."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: Literal[2, 3] = 3
    kind: Kind | None = None
    notice: str | None = None
    settings: dict[str, Any] = {}  # this dataset's defaults for the `data.*` options
    layout: Layout | None = None  # of `files`
    files: dict[str, str | list[str]] = {}  # the tables to read, by what they hold
    columns: dict[str, dict[str, str]] = {}  # by role or table, as {"interactions": {"user": "customer"}}
    facts: dict[str, bool] = {}  # by header: whether a column about items holds facts
    classes_by_name: bool | None = None  # the hierarchy was matched by name; in the paper's layout, it was
    guarded: bool = False  # kgx wrote the tables, with an apostrophe before text that looks like a formula
    verbatim: bool = False  # cells and columns are taken as they stand, as `_migrated` describes
    unread: dict[str, str] = {}  # what an import left behind, and why
    endings: dict[str, tuple[int, int]] = {}  # each stored file's size, and a checksum of its last bytes

    def completed(self, settings: DataSettings) -> DataSettings:
        """`settings`, with this dataset's defaults for the options that were not set."""
        if not self.settings:
            return settings
        options = {**self.settings, **settings.model_dump(exclude_unset=True)}
        return resolve(DataSettings, "data", {f"data.{name}": value for name, value in options.items()})

    def defaults(self) -> DataSettings:
        return self.completed(DataSettings())

    def changed(self, **choices: Any) -> "Manifest":
        """A copy with these fields changed. Dictionaries are merged, and None leaves a field as it is."""
        stated = self.model_dump()
        for field, value in choices.items():
            if value is not None:
                stated[field] = stated[field] | value if isinstance(value, dict) else value
        return validated(Manifest, stated, "An option is not valid. ")

    def check_not_truncated(self, path: Path) -> None:
        """Refuse a stored file that has lost its end. Edits further up are allowed."""
        if path.name in self.endings:
            (size, checksum), (stored_size, stored_checksum) = ending_of(path), self.endings[path.name]
            if size < stored_size and checksum != stored_checksum:
                raise KgxError(
                    f"{path.name} was cut short: it has {size:,} of the {stored_size:,} bytes that were stored. Import "
                    f'the dataset again. If you shortened it yourself, take it out of "endings" in {NAME}.'
                )

    def to_bytes(self) -> bytes:
        return self.model_copy(update={"format": FORMAT}).model_dump_json(indent=2).encode()


def ending_of(path: Path) -> tuple[int, int]:
    """A file's size, and a checksum of its last bytes."""
    with limits.opened(path) as file:
        file.seek(max((size := path.stat().st_size) - 8, 0))
        return size, zlib.crc32(file.read())


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    if not path.is_file():
        return Manifest()
    name = f"{NAME} of {folder.name}"
    content = parse_json(read_file(path), name)
    check_format(name, content.get("format"), FORMAT)
    return validated(Manifest, _migrated(content, folder), f"{name} is not valid. ")


def _migrated(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A manifest's content in today's format. A dataset stored in format 2 keeps its graph by being `verbatim`:

    - Only the tables that it names are read, or else those with a layout's own names.
    - Every column of a wide table is a relation, and only `|` parts the values in a cell.
    - Beside a facts file, an items table gives only names. The heads of triples are items.
    - Ids match only if they are spelt alike. Every rating counts, but for the zeros among only 0 and 1.
    - A backslash escapes no quote, and headers have only the names in `columns.VERBATIM`.
    """
    # A manifest that a person wrote needs no change. Those that kgx wrote have every field, even `guarded`.
    is_stored = "guarded" in content or folder.parent == locations.home() / "datasets"
    return content | {"format": 3, "verbatim": True} if content.get("format") == 2 and is_stored else content
