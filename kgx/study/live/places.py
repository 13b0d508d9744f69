"""Who gets which place. A study's first n places are counterbalanced for every n, so the first free one is given."""

import hmac
import secrets
import time

from kgx.study.live.database import Database, Person
from kgx.study.live.options import Options
from kgx.study.model import Study

_CODE_LETTERS = "BCDFGHJKMNQRSTVWXZ"  # without vowels, so that they spell no word
_ARRIVALS_PER_PLACE, _SPARE_ARRIVALS = 10, 100


def new_code() -> str:
    """A name for a participant in tables. It opens nothing, and says nothing of their place."""
    return "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(2))


def invitations(study: Study, database: Database) -> dict[str, int]:
    """For a study of named people, the secret id in each one's link, with their place. Empty for any other."""
    secret = database.about("secret").encode()
    return {
        hmac.new(secret, participant.code.encode(), "sha256").hexdigest()[:32]: place
        for place, participant in enumerate(study.participants)
        if study.has_named_people
    }


def idle_before(options: Options) -> float:
    """Whoever was last seen before this time, and has not finished, has dropped out."""
    return time.time() - 60 * options.idle_minutes


class Places:
    """Call its methods in a transaction, or two people may be offered one place."""

    def __init__(self, study: Study, database: Database, options: Options) -> None:
        self._parts, self._database, self._options = study.participants, database, options
        self.invited = invitations(study, database)
        # Drop-outs free their places but keep their rows, so this is what bounds the file's size.
        self.most_arrivals = _ARRIVALS_PER_PLACE * len(self._parts) + _SPARE_ARRIVALS

    def _free(self) -> list[int]:
        held = self._database.held_places(idle_before(self._options))
        return [place for place in range(len(self._parts)) if place not in held]

    def for_newcomer(self, platform_id: str) -> int | None:
        if self.invited:
            return self.invited[platform_id]
        has_room = self._database.size("people") < self.most_arrivals
        return next(iter(self._free()), None) if has_room else None

    def keep(self, person: Person) -> bool:
        """Note that someone is still here, and say whether they have a place.

        If theirs went to someone else, a free one with the same explainers, order and sides will do as well.
        """
        place = person.place
        if place is None:
            pages = self._parts[person.part].pages
            place = next((free for free in self._free() if self._parts[free].pages == pages), None)
        if place is not None:
            self._database.seat(person.code, place)
        return place is not None
