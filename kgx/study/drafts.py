"""The wording of a study in the making, kept under an id so that it outlasts the page."""

import re
import secrets
import textwrap
from datetime import datetime

from pydantic import Field

from kgx.storage import cache
from kgx.storage.store import Store, Versioned
from kgx.study.questionnaire import texts_in
from kgx.views import launch


class Draft(Versioned):
    description = "a draft, or it is damaged"

    format: int = 1
    uploaded: dict[str, object] | None = None  # the changes in a questionnaire file
    typed: dict[str, str] = Field({})  # by field, just as typed, even if it is not yet valid

    def excerpt(self) -> str:
        """The start of its own words, to tell it from other drafts."""
        return textwrap.shorten(" ".join(texts_in([self.typed, self.uploaded])), 70, placeholder=" …")


DRAFTS = Store(
    "draft",
    "study-drafts",
    "[0-9a-f]" * 16 + ".json",
    "{}.json".format,
    lambda path: path.stem,
    Draft.from_bytes,
)


def new_id() -> str:
    return secrets.token_hex(8)


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}", text))


def find(id_: str) -> Draft:
    """The draft, to be changed in place. An unknown id starts an empty one.

    A read-only server knows only its visitors' drafts, and none that its owner has stored.
    """
    read_only = launch.current().read_only
    return cache.remember(
        "drafts", (id_, read_only), lambda: DRAFTS.load(id_) if not read_only and id_ in DRAFTS else Draft()
    )


def save(id_: str) -> None:
    DRAFTS.save(id_, find(id_))


def stored() -> dict[str, datetime]:
    """When each kept draft was last changed, by id, newest first."""
    times = {id_: datetime.fromtimestamp(file.stat().st_mtime) for id_, file in DRAFTS.listing()[0].items()}
    return {id_: times[id_] for id_ in sorted(times, key=times.__getitem__, reverse=True)}
