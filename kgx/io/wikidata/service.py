"""Wikidata's query service, by its rules: say who is asking, one request at a time, wait when told to."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import requests
from urllib3.exceptions import MaxRetryError

from kgx import progress
from kgx.errors import KgxError, Message, Remedy
from kgx.io import web
from kgx.storage.files import trying_to
from kgx.storage.fingerprint import fingerprint

BATCH = 200

Row = dict[str, dict[str, str]]  # SPARQL's JSON for one result

_PREFIXES = """PREFIX wd: <http://www.wikidata.org/entity/>
PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
_ATTEMPTS = 5
_MINUTE = 60
_RESUME = "What has arrived is saved: run the same command again to go on."
_MOVED = Message(" If the service has moved, give its new URL with ", Remedy("argument", "endpoint"), ".")
_ACCEPT = {"Accept": "application/sparql-results+json"}
# Only a request to pause is retried as it is: for a minute or more, unless Retry-After says how long.
_RETRIES: dict[str, Any] = {
    "status": _ATTEMPTS - 1,
    "status_forcelist": [429],
    "backoff_factor": _MINUTE,
    "allowed_methods": None,
    "connect": 0,
    "other": 0,
    "read": False,
}


class _BatchFailed(Exception):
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
        self._contact = contact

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
            except _BatchFailed as error:
                failures, size, streak = failures + (len(batch) == 1), max(len(batch) // 2, 1), 0
                if failures == _ATTEMPTS:
                    raise KgxError(
                        f"Wikidata keeps failing, even for {batch[0]} alone: {error}. {_RESUME}"
                    ) from None
                web.wait_until(time.time() + self._pause * 2**failures, task, done)
                continue
            answers: dict[str, list[Row]] = {key: [] for key in batch}
            for row in rows:
                answers.setdefault(short(row.pop("key")), []).append(row)
            self._journal.add(query=name, answers=answers)
            pending, failures, streak = pending[len(batch) :], 0, streak + 1
            size = min(size * 2, BATCH) if streak % 4 == 0 else size  # one heavy id must not slow the rest
        return {key: known[key] for key in wanted}

    def _select(self, query: str, done: float) -> list[Row]:
        def wait(seconds: float = 0) -> None:
            if seconds:  # noted, since a run that is started again must wait too
                self._journal.add(not_before=time.time() + seconds)
            web.wait_until(self._journal.not_before, "Waiting, as Wikidata asks", done)

        wait()
        with web.session(wait, self._contact, **_RETRIES) as session:
            try:
                form = {"query": _PREFIXES + query}
                answer = session.post(self._endpoint, form, headers=_ACCEPT, timeout=self._timeout)
            except requests.RequestException as error:
                # A bad URL, or no connection. Anything else went wrong while the answer was awaited.
                if isinstance(error, ValueError) or isinstance(error.args[0], MaxRetryError):
                    raise KgxError(
                        f"Could not reach {self._endpoint}: {web.reason(error)}. ", _RESUME, _MOVED
                    ) from None
                raise _BatchFailed("the answer was late or broke off") from None
        if answer.status_code == 429:
            self._journal.add(not_before=time.time() + web.asked_pause(answer.raw, _MINUTE))
            raise KgxError(f"Wikidata keeps asking for a pause. {_RESUME}")
        if answer.status_code >= 500 or answer.status_code in (408, 413):
            raise _BatchFailed(f"it answered {answer.status_code}")
        if not answer.ok:
            raise KgxError(
                f"Wikidata refused the query: {answer.status_code} {answer.reason}. ", _RESUME, _MOVED
            )
        return _rows(answer.content)


def short(term: dict[str, str]) -> str:
    """`Q42` or `P57` for a URI, and a literal's text."""
    return term["value"].rpartition("/")[2] if term["type"] == "uri" else term["value"]


def _term(key: str) -> str:
    return f"wd:{key}" if key[0] in "QP" else f'"{key}"'


def _rows(answer: bytes) -> list[Row]:
    try:
        return list(json.loads(answer)["results"]["bindings"])
    except (ValueError, KeyError, TypeError):
        raise _BatchFailed("its answer was cut off, or was not SPARQL's JSON") from None
