"""Wikidata's query service, by its rules: say who is asking, one request at a time, wait when told to."""

import http.client
import json
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from kgx import progress
from kgx.core import version
from kgx.errors import KgxError
from kgx.storage.files import trying_to
from kgx.storage.fingerprint import fingerprint

BATCH = 200

Row = dict[str, dict[str, str]]  # SPARQL's JSON for one result

_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
_ATTEMPTS = 5
_RESUME = "What has arrived is saved: run the same command again to go on."


class _TooMuch(Exception):
    """The query ran out of time, or its answer was cut off."""


class Journal:
    """The answers so far, a line for each request, so that an interrupted run asks for nothing twice."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.answers: dict[str, dict[str, list[Row]]] = {}
        self.not_before = 0.0
        for line in path.read_bytes().splitlines() if path.exists() else ():
            try:
                self._apply(json.loads(line))
            except (ValueError, TypeError, AttributeError):
                continue  # the run was killed while writing this line

    def _apply(self, entry: dict[str, Any]) -> None:
        self.not_before = float(entry.get("not_before", self.not_before))
        self.answers.setdefault(entry.get("query", ""), {}).update(entry.get("answers", {}))

    def add(self, **entry: object) -> None:
        self._apply(entry)
        with trying_to(f"write {self.path}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps(entry))


class Service:
    def __init__(
        self, endpoint: str, contact: str, journal: Journal, timeout: float = 70, pause: float = 1
    ) -> None:
        """The service allows a query 60 seconds. `pause` is the first wait after a failure, and doubles."""
        if not endpoint.startswith(("https://", "http://")):
            raise KgxError(f"The endpoint must start with https:// or http://; it is {endpoint!r}.")
        if not (contact.isascii() and contact.isprintable() and ("@" in contact or "://" in contact)):
            raise KgxError(
                "Wikidata asks who is calling. Give an email address or a web page as the contact."
            )
        self._endpoint, self._journal, self._timeout, self._pause = endpoint, journal, timeout, pause
        self._headers = {
            "User-Agent": f"kgx-dashboard/{version.VERSION} ({contact})",
            "Accept": "application/sparql-results+json",
        }

    def ask(self, task: str, query: str, keys: Iterable[str]) -> dict[str, list[Row]]:
        """The rows for each key. `query` selects `?key`, and has `KEYS` where a batch of them goes."""
        name, wanted = fingerprint(self._endpoint, query), sorted(set(keys))
        known = self._journal.answers.setdefault(name, {})
        pending = [key for key in wanted if key not in known]
        size, failures, streak = BATCH, 0, 0
        while pending:
            batch, done = pending[:size], 1 - len(pending) / len(wanted)
            progress.report(task, done)
            try:
                rows = self._select(query.replace("KEYS", " ".join(map(_term, batch))), done)
            except _TooMuch as error:
                failures, size, streak = failures + (len(batch) == 1), max(len(batch) // 2, 1), 0
                if failures == _ATTEMPTS:
                    raise KgxError(
                        f"Wikidata keeps failing, even for {batch[0]} alone: {error}. {_RESUME}"
                    ) from None
                _wait(time.time() + self._pause * 2**failures, task, done)
                continue
            answers: dict[str, list[Row]] = {key: [] for key in batch}
            for row in rows:
                answers.setdefault(short(row.pop("key")), []).append(row)
            self._journal.add(query=name, answers=answers)
            pending, failures, streak = pending[len(batch) :], 0, streak + 1
            size = min(size * 2, BATCH) if streak % 4 == 0 else size  # one heavy id must not slow the rest
        return {key: known[key] for key in wanted}

    def _select(self, query: str, done: float) -> list[Row]:
        form = urllib.parse.urlencode({"query": _PREFIXES + query}).encode()
        for _ in range(_ATTEMPTS):
            _wait(self._journal.not_before, "Waiting, as Wikidata asks", done)
            try:
                request = urllib.request.Request(self._endpoint, form, self._headers)
                with urllib.request.urlopen(request, timeout=self._timeout) as response:
                    return _rows(response.read())
            except urllib.error.HTTPError as error:
                error.close()
                asked = error.headers.get("Retry-After")
                if error.code == 429 or (asked and error.code == 503):
                    self._journal.add(not_before=_retry_time(asked))
                elif error.code >= 500 or error.code in (408, 413):
                    raise _TooMuch(f"it answered {error.code}") from None
                else:
                    raise KgxError(
                        f"Wikidata refused the query: {error.code} {error.reason}. {_RESUME}"
                    ) from None
            except (urllib.error.URLError, http.client.InvalidURL, ValueError) as error:
                reason = getattr(error, "reason", error)
                raise KgxError(f"Could not reach {self._endpoint}: {reason}. {_RESUME}") from None
            except (OSError, http.client.HTTPException):
                raise _TooMuch("the answer was late or broke off") from None
        raise KgxError(f"Wikidata keeps asking for a pause. {_RESUME}")


def short(term: dict[str, str]) -> str:
    """`Q42` or `P57` for an address, and a literal's text."""
    return term["value"].rpartition("/")[2] if term["type"] == "uri" else term["value"]


def _term(key: str) -> str:
    return f"wd:{key}" if key[0] in "QP" else f'"{key}"'


def _rows(answer: bytes) -> list[Row]:
    try:
        return list(json.loads(answer)["results"]["bindings"])
    except (ValueError, KeyError, TypeError):
        raise _TooMuch("its answer was cut off, or was not SPARQL's JSON") from None


def _retry_time(header: str | None) -> float:
    """`Retry-After` holds seconds or a date."""
    if header and header.strip().isdecimal():
        return time.time() + int(header)
    try:
        return parsedate_to_datetime(header or "").timestamp()
    except ValueError:
        return time.time() + 60


def _wait(until: float, task: str, done: float) -> None:
    while (left := until - time.time()) > 0:
        progress.report(task, done)
        time.sleep(min(left, 0.2))
