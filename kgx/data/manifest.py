"""`dataset.json`: what a folder may say about itself. Imports and downloads write one."""

from pathlib import Path
from typing import Any, Literal

import pydantic

from kgx.data.settings import DataSettings
from kgx.errors import KgxError
from kgx.settings import resolve

NAME = "dataset.json"
FORMAT = 1

Kind = Literal["item", "film", "artist", "book"]
Role = Literal["interactions", "train", "test", "graph", "items", "hierarchy"]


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

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode()


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    if not path.is_file():
        return Manifest()
    try:
        content = pydantic.TypeAdapter(dict[str, Any]).validate_json(path.read_text("utf-8-sig"))
        if isinstance(content.get("format"), int) and content["format"] > FORMAT:
            raise KgxError(
                f"{folder.name} was saved by a newer kgx (format {content['format']}). Upgrade kgx."
            )
        return Manifest.model_validate(content)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in problem["loc"])
        raise KgxError(f"{NAME} of {folder.name} is not valid. {where}{problem['msg']}.") from None
    except (OSError, UnicodeError) as error:
        raise KgxError(f"Could not read {NAME} of {folder.name}: {error}.") from None
