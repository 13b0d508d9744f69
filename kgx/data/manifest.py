"""`dataset.json`: what a folder may say about itself. Imports and downloads write one."""

import json
from pathlib import Path
from typing import Any, Literal

import pydantic

from kgx.data.settings import DataSettings
from kgx.errors import KgxError
from kgx.settings import resolve

NAME = "dataset.json"
FORMAT = 1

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
        return _validated(stated, "An option is")

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode()


def _validated(content: object, subject: str) -> Manifest:
    try:
        return Manifest.model_validate(content)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in problem["loc"] if part != "[key]")
        raise KgxError(f"{subject} not valid. {where}{problem['msg']}.") from None


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    if not path.is_file():
        return Manifest()
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise KgxError(
            f"Could not read {NAME} of {folder.name}: {getattr(error, 'strerror', error)}."
        ) from None
    version = content.get("format") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise KgxError(f"{folder.name} was saved by a newer kgx (format {version}). Upgrade kgx.")
    return _validated(content, f"{NAME} of {folder.name} is")
