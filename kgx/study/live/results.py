"""What a live study's store says: responses for the analysis, and tables of who came and what they saw."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import pandas as pd

from kgx.core.escaping import join_ids
from kgx.errors import KgxError
from kgx.figures.saving import Figures
from kgx.figures.study import recruitment_chart
from kgx.figures.table import Column, Table
from kgx.study.answers import Exclusion, Response, passes_checks
from kgx.study.live import database
from kgx.study.live.database import Person, Step, points_in
from kgx.study.live.options import Options
from kgx.study.live.places import idle_before, invitations
from kgx.study.model import Study
from kgx.text.phrasebook import count_of

STATUSES = ("finished", "in progress", "dropped out")

_GONE = {"declined": "no consent", "left": "consent withdrawn", "deleted": "deleted on request"}


def _time(seconds: float) -> datetime:
    """In UTC, as the questionnaire's files have it."""
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def _text(seconds: float | None) -> str:
    return f"{_time(seconds):%Y-%m-%dT%H:%M:%SZ}" if seconds else ""


def _response(study: Study, person: Person, steps: Mapping[str, Step], source: str) -> Response:
    return Response(
        source=source,
        code=person.code,
        study=study.id,
        is_trial=False,
        finished=bool(person.finished),
        time=_time(person.finished or person.seen),
        consent=True,
        points=points_in(steps),
        comment=steps["comment"].answers.get("comment", "") if "comment" in steps else "",
    )


def as_run(
    study: Study, stores: Sequence[Path], with_handouts: bool
) -> tuple[Study, list[Response], list[Exclusion]]:
    """The study with those who came as its participants, their responses, and those who left none.

    `with_handouts`, the participants that it was made with stay, since some of them answered offline.
    """
    participants = {one.code: one for one in study.participants if with_handouts or study.has_named_people}
    profiles, responses, gone = list(study.profiles), [], []
    for path in stores:
        with database.opened(path, study) as kept, kept.transaction(writes=False):
            for person in kept.people():
                part = study.participants[person.part].model_copy(update={"code": person.code})
                if person.finished and (picked := kept.profile(person.code)):
                    part = part.model_copy(update={"profile": len(profiles)})
                    profiles.append(picked)
                participants[person.code] = part
                responses.append(_response(study, person, kept.steps(person.code), path.name))
            gone += [Exclusion("", _GONE[reason], path.name) for reason in kept.leavers().elements()]
    run = {"participants": tuple(participants.values()), "profiles": tuple(profiles)}
    return study.model_copy(update=run), responses, gone


@dataclass(frozen=True)
class Recruitment:
    """Who has come to a live study so far."""

    study: Study
    options: Options
    people: list[Person]
    steps: dict[str, dict[str, Step]]  # by participant and name
    leavers: Counter[str]

    def status(self, person: Person) -> str:
        is_here = person.place is not None and person.seen >= idle_before(self.options)
        return STATUSES[0 if person.finished else 1 if is_here else 2]

    def _shown(self, part: int) -> list[str]:
        return [
            " | ".join(self.study.titles[name] for name in page)
            for page in self.study.participants[part].pages
        ]

    def _minutes(self, person: Person) -> float:
        return sum(step.seconds or 0 for step in self.steps[person.code].values()) / 60

    def counts(self) -> dict[str, int]:
        """How many people are in each state, and how many places are free."""
        states = Counter(map(self.status, self.people))
        held = sum(one.place is not None and self.status(one) != "dropped out" for one in self.people)
        return {state: states[state] for state in STATUSES} | {
            "declined": self.leavers["declined"],
            "left or deleted": self.leavers["left"] + self.leavers["deleted"],
            "free places": len(self.study.participants) - held,
        }

    def summary(self) -> str:
        counts = ", ".join(f"{name}: {count:,}" for name, count in self.counts().items())
        minutes = [self._minutes(one) for one in self.people if one.finished]
        took = f" The median time to finish is {median(minutes):.1f} minutes." if minutes else ""
        return f"{count_of(len(self.study.participants), 'place')}. {counts.capitalize()}.{took}"

    def times(self) -> dict[str, list[datetime]]:
        """When people agreed to take part, and when they finished, in order."""
        return {
            "agreed": sorted(_time(one.arrived) for one in self.people),
            "finished": sorted(_time(one.finished) for one in self.people if one.finished),
        }

    def figures(self) -> Figures:
        """The chart of `times`, to save as PDF or SVG, once someone has come."""
        places = len(self.study.participants)
        return Figures(recruitment=recruitment_chart(self.times(), places)) if self.people else Figures()

    def balance(self) -> Table:
        """The people in each condition, or within subjects, with each pair of sides."""
        planned = Counter(
            shown for part in range(len(self.study.participants)) for shown in self._shown(part)
        )
        people = Counter((shown, self.status(one)) for one in self.people for shown in self._shown(one.part))
        rows = [
            [shown, planned[shown], *(people[shown, state] for state in STATUSES)]
            for shown in sorted(planned)
        ]
        first = Column("A | B" if self.study.design == "within" else "Condition")
        return Table(
            "balance", [first, *(Column(one.capitalize(), ",") for one in ("places", *STATUSES))], rows
        )

    def participants(self) -> pd.DataFrame:
        """A row for each person, with what is needed to pay them. Only this table has their platform's id."""
        rows, prompts = [], self.study.prompts()
        for person in self.people:
            passed = passes_checks(prompts, points_in(self.steps[person.code]))
            profile = self.study.profiles[self.study.participants[person.part].profile]
            rows.append(
                (
                    person.code,
                    profile.source if self.study.has_named_people else person.platform_id or "",
                    self.status(person),
                    "" if not person.finished else "passed" if passed else "failed",
                    round(self._minutes(person), 2),
                    _text(person.arrived),
                    _text(person.finished),
                    "; ".join(self._shown(person.part)),
                )
            )
        columns = ["participant", "id", "status", "checks", "minutes", "arrived", "finished", "shown"]
        return pd.DataFrame(rows, columns=columns)

    def pages(self) -> pd.DataFrame:
        """A row for each page that each person was shown, with its words and their time on it."""
        rows = [
            (
                code,
                step.step,
                _text(step.shown),
                _text(step.answered),
                step.seconds,
                step.text,
                join_ids(step.answers.get("likes", [])),
            )
            for code, steps in self.steps.items()
            for step in steps.values()
        ]
        return pd.DataFrame(
            rows, columns=["participant", "page", "shown", "answered", "seconds", "text", "likes"]
        )


def recruitment(study: Study, answers: Path) -> Recruitment:
    with database.opened(answers, study) as kept, kept.transaction(writes=False):
        people = kept.people()
        steps = {one.code: kept.steps(one.code) for one in people}
        return Recruitment(study, kept.options(), people, steps, kept.leavers())


def news(study: Study, answers: Path) -> str:
    """A text that changes whenever someone comes, finishes or goes. It is quick to get."""
    if not answers.exists():
        return ""
    with database.opened(answers, study) as kept:
        held = kept.held_places(idle_before(kept.options()))
        return repr([kept.progress(), kept.size("people"), kept.size("leavers"), len(held)])


def links(study: Study, answers: Path, address: str) -> pd.DataFrame:
    """Each person's own link, for a study whose likes came from a file. `address` is where it is served."""
    if not study.has_named_people:
        raise KgxError("Everyone gets the same link to this study. Only one from a file of likes has more.")
    with database.opened(answers, study, create=True) as kept:
        parameter, invited = kept.options().id_parameter, invitations(study, kept)
    rows = [
        (one.code, study.profiles[one.profile].source, f"{address.rstrip('/')}/?{parameter}={secret}")
        for one, secret in zip(study.participants, invited, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "name", "link"])


def forget(study: Study, answers: Path, who: str) -> str:
    """Delete all that the store has of the person with this platform id or code, and return their code."""
    with database.opened(answers, study) as kept:
        person = kept.person("code", who.strip().upper()) or kept.person("platform_id", who.strip())
        if not person:
            kept.purge()  # in case an earlier deletion was cut short
            raise KgxError(f"Nobody in this study has the id or the code {who!r}.")
        kept.erase(person, "deleted")
    return person.code
