"""`dataset.json`: what a folder may say about itself. Imports and downloads write one."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pydantic

from kgx.data import limits
from kgx.data.settings import DataSettings
from kgx.documents import check_format, parse_json, validated
from kgx.errors import KgxError
from kgx.files import read_file
from kgx.settings import resolve

NAME = "dataset.json"
FORMAT = 2

Kind = Literal["item", "film", "artist", "book"]
Role = Literal["interactions", "train", "valid", "test", "graph", "items", "hierarchy"]


class Manifest(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: int = FORMAT
    kind: Kind | None = None
    notice: str | None = None
    settings: dict[str, Any] = {}  # this dataset's defaults for the `data.*` options
    files: dict[Role, str] = {}  # tables whose names don't say what they hold
    columns: dict[Role, dict[str, str]] = {}  # such as {"interactions": {"user": "customer"}}
    guarded: bool = False  # kgx wrote the tables, with an apostrophe before text that looks like a formula

    def completed(self, settings: DataSettings) -> DataSettings:
        """`settings`, with this dataset's defaults for the options that were not set."""
        if not self.settings:
            return settings
        options = {**self.settings, **settings.model_dump(exclude_unset=True)}
        return resolve(DataSettings, "data", {f"data.{name}": value for name, value in options.items()})

    def chosen(self, role: str) -> dict[str, str]:
        """The columns that were chosen for one table, in place of the guesses."""
        return next((columns for stated, columns in self.columns.items() if stated == role), {})

    def defaults(self) -> DataSettings:
        return self.completed(DataSettings())

    def changed(self, **choices: Any) -> "Manifest":
        """With a user's choices laid over it. None changes nothing."""
        stated = self.model_dump()
        for field, value in choices.items():
            if value is not None:
                stated[field] = stated[field] | value if isinstance(value, dict) else value
        return validated(Manifest, stated, "An option is not valid. ")

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode()


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    if not path.is_file():
        return Manifest()
    name = f"{NAME} of {folder.name}"
    content = parse_json(read_file(path), name)
    check_format(name, content.get("format"), FORMAT)
    manifest = validated(Manifest, content, f"{name} is not valid. ")
    return manifest if manifest.format == FORMAT else _from_format_1(manifest, folder)


def _from_format_1(manifest: Manifest, folder: Path) -> Manifest:
    """In format 1 an encoding was that of the files which are not UTF-8. Now the others must be named."""
    entries = [manifest.defaults().encoding]
    for path in sorted(folder.glob("[!.]*")) if entries != ["utf-8"] else ():
        if path.name in manifest.files.values() or not (manifest.files or path.name == NAME):
            with suppress(KgxError):
                limits.read_text(path, "utf-8")
                entries.append(f"{path.name}:utf-8")
    return manifest.changed(format=FORMAT, settings={"encoding": "|".join(entries)} if entries[1:] else None)
