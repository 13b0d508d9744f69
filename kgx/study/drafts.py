"""The wording of a study in the making, kept under an id so that it outlasts the page."""

import re
import secrets
import textwrap
from datetime import datetime
from pathlib import Path

import pydantic

from kgx.errors import KgxError
from kgx.storage import cache, locations
from kgx.storage.documents import check_format, parse_json, validated
from kgx.storage.files import read_file, trying_to, write_file
from kgx.study.questionnaire import texts_in
from kgx.views import launch

FORMAT = 1


class Draft(pydantic.BaseModel):
    format: int = FORMAT
    uploaded: dict[str, object] | None = None  # the changes in a questionnaire file
    typed: dict[str, str] = {}  # by field, just as typed, even if it is not yet valid

    def excerpt(self) -> str:
        """The start of its own words, to tell it from other drafts."""
        return textwrap.shorten(" ".join(texts_in([self.typed, self.uploaded])), 70, placeholder=" …")


def new_id() -> str:
    return secrets.token_hex(8)


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}", text))


def find(id_: str) -> Draft:
    """The draft, to be changed in place. An unknown id starts an empty one.

    A read-only server knows only its visitors' drafts, and none that its owner has stored.
    """
    file, read_only = _file(id_), launch.current().read_only

    def read() -> Draft:
        if read_only or not file.exists():
            return Draft()
        name = f"The draft {id_}"
        stored = parse_json(read_file(file), name)
        check_format(name, stored.get("format"), FORMAT)
        return validated(Draft, stored, f"{name} is damaged. ")

    return cache.remember("drafts", (file, read_only), read)


def save(id_: str) -> None:
    write_file(_file(id_), find(id_).model_dump_json().encode())


def stored() -> dict[str, datetime]:
    """When each kept draft was last changed, by id, newest first."""
    times = {file.stem: file.stat().st_mtime for file in _folder().glob("*.json") if is_id(file.stem)}
    return {id_: datetime.fromtimestamp(times[id_]) for id_ in sorted(times, key=times.__getitem__)[::-1]}


def delete(id_: str) -> None:
    if id_ not in stored():
        raise KgxError(f"There is no draft {id_!r}. `kgx study drafts` lists them.")
    with trying_to(f"delete the draft {id_}"):
        _file(id_).unlink()


def _folder() -> Path:
    return locations.home() / "study-drafts"


def _file(id_: str) -> Path:
    return _folder() / f"{id_}.json"
