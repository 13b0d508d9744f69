"""The store of a live study's answers: one SQLite file beside the study. It holds no IP address."""

import json
import secrets
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from kgx.errors import KgxError
from kgx.storage.documents import check_format, parse_json, validated
from kgx.storage.files import trying_to
from kgx.study.live.options import Options
from kgx.study.model import Profile, Study

FORMAT = 1

Leaving = Literal["declined", "left", "deleted"]

_APPLICATION = int.from_bytes(b"kgxA")
_WAIT_SECONDS = 20
# Times are in seconds since 1970.
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE people (
    code TEXT PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,  -- a digest of their cookie, which can't be had from it
    platform_id TEXT UNIQUE,
    part INTEGER NOT NULL,  -- the number of the study's participant whose pages they got, from 0
    place INTEGER UNIQUE,  -- the place that they hold; null once it is free for someone else
    arrived REAL NOT NULL,
    seen REAL NOT NULL,
    finished REAL
);
CREATE TABLE steps (
    code TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    step TEXT NOT NULL,
    text TEXT NOT NULL,  -- every word of the page
    shown REAL NOT NULL,
    answered REAL,
    seconds REAL,  -- for which the browser had it on screen
    answers TEXT,  -- JSON
    PRIMARY KEY (code, step)
);
CREATE TABLE profiles (code TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE, profile TEXT NOT NULL);
CREATE TABLE leavers (key TEXT PRIMARY KEY, reason TEXT NOT NULL);
"""


class Person(NamedTuple):
    code: str
    key: str
    platform_id: str | None
    part: int
    place: int | None
    arrived: float
    seen: float
    finished: float | None


class Step(NamedTuple):
    """One page that one person was shown."""

    step: str
    text: str
    shown: float
    answered: float | None
    seconds: float | None
    answers: dict[str, Any]


def points_in(steps: Mapping[str, Step]) -> dict[str, int]:
    """One person's answers on the scale, by prompt."""
    pages = (step.answers for name, step in steps.items() if name.startswith("page"))
    return {prompt: point for answers in pages for prompt, point in answers.items()}


@contextmanager
def opened(path: Path, study: Study, create: bool = False) -> Iterator["Database"]:
    """The store of this study's answers. Another study's is refused."""
    if create:
        with trying_to(f"write {path}"):
            if not path.exists():  # closing a file would free this process's locks on it
                path.touch(0o600)
    elif not path.is_file():
        raise KgxError(f"This study has not been served yet: there is no {path}.")
    with (
        _using(path),
        closing(
            sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        ) as link,
    ):
        yield Database(path, link, study, create)


@contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise KgxError(f"Could not use the answers in {path}: {error}.") from error


class Database:
    """Safe to share between threads. A change is on the disk when its transaction ends."""

    def __init__(self, path: Path, link: sqlite3.Connection, study: Study, create: bool) -> None:
        self.path, self._link, self._lock = path, link, threading.RLock()
        for setting in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "temp_store=MEMORY"):
            self._run(f"PRAGMA {setting}")
        # Two studies that show the same have one id, but may have different keys.
        identity = json.dumps([study.id, *study.titles])
        if create and not self._run("SELECT 1 FROM sqlite_master"):
            link.executescript(f"PRAGMA journal_mode=WAL; BEGIN IMMEDIATE; {_SCHEMA}")
            self.note("study", identity)
            self.note("secret", secrets.token_hex(32))
            link.commit()
        if self._run("PRAGMA application_id") != [(_APPLICATION,)]:
            raise KgxError(f"{path} does not hold the answers of a live study.")
        check_format(path.name, self._run("PRAGMA user_version")[0][0], FORMAT)
        if self.about("study") != identity:
            raise KgxError(f"{path} holds the answers of another study.")

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, _using(self.path):
            return self._link.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self, writes: bool = True) -> Iterator[None]:
        """All of the block's changes are stored, or none. It sees nobody else's meanwhile."""
        with self._lock, _using(self.path), self._link:
            self._run("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def about(self, name: str) -> str:
        return "".join(value for (value,) in self._run("SELECT value FROM about WHERE name = ?", name))

    def note(self, name: str, value: str) -> None:
        self._run("REPLACE INTO about VALUES (?, ?)", name, value)

    def options(self) -> Options:
        stored = parse_json((self.about("options") or "{}").encode(), self.path.name)
        return validated(Options, stored, f"{self.path.name} is damaged. ")

    def people(self) -> list[Person]:
        return [Person(*row) for row in self._run("SELECT * FROM people ORDER BY arrived, code")]

    def person(self, column: Literal["key", "code", "platform_id"], value: str) -> Person | None:
        return next(
            (Person(*row) for row in self._run(f"SELECT * FROM people WHERE {column} = ?", value)), None
        )

    def size(self, table: Literal["people", "leavers"]) -> int:
        return int(self._run(f"SELECT count(*) FROM {table}")[0][0])

    def progress(self) -> tuple[object, ...]:
        """Something that changes whenever someone finishes, or someone who had finished is deleted."""
        return tuple(self._run("SELECT count(finished), total(finished) FROM people")[0])

    def held_places(self, since: float) -> set[int]:
        """The places of those who have finished, or were seen since this time."""
        held = "SELECT place FROM people WHERE place NOTNULL AND (finished NOTNULL OR seen >= ?)"
        return {place for (place,) in self._run(held, since)}

    def add(self, code: str, key: str, platform_id: str, place: int) -> None:
        now = time.time()
        row = code, key, platform_id or None, place, now, now
        self._run("INSERT INTO people VALUES (?, ?, ?, ?, NULL, ?, ?, NULL)", *row)
        self.seat(code, place)

    def seat(self, code: str, place: int | None) -> None:
        """Give someone this place, which whoever held it loses, and note that they were seen."""
        self._run("UPDATE people SET place = NULL WHERE place = ? AND code != ?", place, code)
        self._run("UPDATE people SET place = ?, seen = ? WHERE code = ?", place, time.time(), code)

    def finish(self, code: str) -> None:
        self._run("UPDATE people SET finished = ? WHERE code = ?", time.time(), code)

    def steps(self, code: str) -> dict[str, Step]:
        rows = self._run("SELECT * FROM steps WHERE code = ? ORDER BY rowid", code)
        return {row[1]: Step._make([*row[1:-1], json.loads(row[-1] or "{}")]) for row in rows}

    def show(self, code: str, step: str, text: str, seconds_ago: float = 0) -> None:
        """Record what someone is shown. A reload keeps the first time, and an answer the words that it was to."""
        self._run(
            "INSERT INTO steps (code, step, text, shown) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (code, step) DO UPDATE SET text = excluded.text WHERE answered ISNULL",
            *(code, step, text, time.time() - seconds_ago),
        )

    def answer(
        self, code: str, step: str, answers: Mapping[str, int | str | Sequence[str]], seconds: float
    ) -> None:
        self._run(
            "UPDATE steps SET answered = ?, seconds = ?, answers = ? WHERE code = ? AND step = ?",
            *(time.time(), round(seconds, 2), json.dumps(answers, ensure_ascii=False), code, step),
        )

    def profile(self, code: str) -> Profile | None:
        """The list, sentences and pictures of someone who has picked their likes."""
        for (text,) in self._run("SELECT profile FROM profiles WHERE code = ?", code):
            stored = parse_json(text.encode(), self.path.name)
            return validated(Profile, stored, f"{self.path.name} is damaged. ")
        return None

    def keep_profile(self, code: str, profile: Profile) -> None:
        self._run("INSERT INTO profiles VALUES (?, ?)", code, profile.model_dump_json())

    def leavers(self) -> Counter[str]:
        """How many have gone without leaving data, by reason."""
        return Counter(dict(self._run("SELECT reason, count(*) FROM leavers GROUP BY reason")))

    def why_gone(self, key: str) -> str:
        return "".join(why for (why,) in self._run("SELECT reason FROM leavers WHERE key = ?", key))

    def count_leaver(self, key: str, reason: Leaving) -> None:
        self._run("REPLACE INTO leavers VALUES (?, ?)", key, reason)

    def take_back_refusal(self, key: str) -> None:
        self._run("DELETE FROM leavers WHERE key = ? AND reason = 'declined'", key)

    def erase(self, person: Person, reason: Leaving) -> None:
        """Delete all of someone's data, from the file's free space and from its write-ahead log too."""
        with self.transaction():
            if self._run("DELETE FROM people WHERE code = ? RETURNING code", person.code):
                # Someone who left is told so when they return. Someone who was deleted may start again.
                self.count_leaver(person.key if reason == "left" else secrets.token_hex(), reason)
        self.purge()

    def purge(self) -> None:
        """Write the file anew and empty its log, so that no deleted row lingers in either."""
        self._run("VACUUM")
        deadline = time.monotonic() + _WAIT_SECONDS
        # The checkpoint is refused while someone else is reading, or doing the same.
        while self._run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise KgxError(
                    f"The data is deleted, but stays in {self.path.name}-wal while another program reads the "
                    "answers. Close that program, and delete again."
                )
            time.sleep(0.05)

    def checkpoint(self) -> None:
        """Move what the write-ahead log holds into the file itself."""
        self._run("PRAGMA wal_checkpoint(PASSIVE)")
