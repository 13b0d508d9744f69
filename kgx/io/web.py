"""HTTP for downloads and for Wikidata: urllib3's retries, with waits that can be cancelled."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from kgx import progress
from kgx.core import version


def session(pause: Callable[[float], None], contact: str = "", **retries: Any) -> requests.Session:
    """A session that retries as `urllib3.Retry(**retries)` does, and calls `pause(seconds)` to wait in between."""

    class Retry(urllib3.Retry):
        def sleep(self, response: urllib3.BaseHTTPResponse | None = None) -> None:
            # urllib3's own backoff would not wait at all before the first retry.
            pause(asked_pause(response, self.backoff_factor * len(self.history)))

    made = requests.Session()
    made.headers["User-Agent"] = f"kgx-dashboard/{version.VERSION}" + f" ({contact})" * bool(contact)
    for scheme in ("https://", "http://"):
        made.mount(scheme, HTTPAdapter(max_retries=Retry(raise_on_status=False, **retries)))
    return made


def asked_pause(response: urllib3.BaseHTTPResponse | None, default: float) -> float:
    """The seconds that a response's Retry-After asks for, or else `default`."""
    with suppress(urllib3.exceptions.InvalidHeader):
        if response is not None and (asked := urllib3.Retry().get_retry_after(response)) is not None:
            return asked
    return default


def wait_until(moment: float, task: str, done: float) -> None:
    """Sleep until this Unix time, reporting progress so that the work can be cancelled."""
    while (left := moment - time.time()) > 0:
        progress.report(task, done)
        time.sleep(min(left, 0.2))


def reason(error: BaseException) -> str:
    """Why a request failed, without the layers that requests and urllib3 put around the cause."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection broke before the end"
    return reason(error.__context__) if error.__context__ else str(error).rstrip(".")
