"""The wording of a study in the making, kept under an id so that it outlasts the page."""

import json
import re
import secrets
from pathlib import Path

import pydantic

from kgx import cache, paths
from kgx.errors import KgxError
from kgx.files import read_file, write_file

FORMAT = 1

_open = cache.Memory(256)  # all that a read-only server keeps


class Draft(pydantic.BaseModel):
    format: int = FORMAT
    uploaded: dict[str, object] | None = None  # the changes in a questionnaire file
    typed: dict[str, str] = {}  # by field, just as typed, even if it is not yet valid


def new_id() -> str:
    return secrets.token_hex(8)


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}", text))


def find(id_: str) -> Draft:
    """The draft, to be changed in place. An unknown id starts an empty one."""
    file = _file(id_)

    def read() -> Draft:
        try:
            return Draft(**json.loads(read_file(file))) if file.exists() else Draft()
        except (ValueError, TypeError):
            raise KgxError(f"The draft {file} is damaged. Mend or delete it.") from None

    return _open.get(file, read)


def save(id_: str) -> None:
    write_file(_file(id_), find(id_).model_dump_json().encode())


def _file(id_: str) -> Path:
    return paths.home() / "study-drafts" / f"{id_}.json"
