"""The web side of a live study: one page, one search, a cookie, and limits. It serves nothing else."""

import asyncio
import hashlib
import logging
import re
import secrets
import time
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from ipaddress import IPv6Address, ip_network

import pydantic
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from kgx.errors import KgxError
from kgx.study.forms import LiveStep
from kgx.study.live.flow import Flow, OutOfStep, Submission, Unacceptable, Visitor

LARGEST_BODY = 64 * 1024
BROWSER_RATE = 240  # requests in a minute
REQUESTS_PER_ARRIVAL = 20  # an address may bring one new participant for so many of its requests

# On every response, those of errors too.
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex",
}

_POLICY = (
    "default-src 'none'; img-src data:; connect-src 'self'; style-src 'nonce-{0}'; script-src 'nonce-{0}'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_TOKEN = re.compile(r"[0-9a-f]{64}")
_COOKIE_SECONDS, _BODY_SECONDS, _LONGEST_SEARCH = 90 * 24 * 3600, 20, 100

_log = logging.getLogger("kgx")


class RateLimit:
    """Counts by the minute, in memory only. Each new minute forgets who came in the last."""

    def __init__(self) -> None:
        self._counts, self._started = Counter[Hashable](), time.monotonic()

    def allows(self, who: Hashable, most: int) -> bool:
        if time.monotonic() - self._started >= 60:
            self._counts, self._started = Counter(), time.monotonic()
        self._counts[who] += 1
        return self._counts[who] <= most


def _network(request: Request) -> str:
    """Where a request comes from. Behind a proxy, uvicorn has taken that from X-Forwarded-For."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):  # whoever has one IPv6 address has the 2⁶⁴ around it
        return str(IPv6Address(host).ipv4_mapped or ip_network((host, 64), strict=False))
    return host


class _Routes:
    def __init__(self, flow: Flow, cookie: str) -> None:
        self._flow, self._cookie, self._limit = flow, cookie, RateLimit()

    def _token(self, request: Request) -> str:
        token = request.cookies.get(self._cookie, "")
        return token if _TOKEN.fullmatch(token) else ""

    def _is_allowed(self, request: Request) -> bool:
        token = self._token(request)
        # The browser's limit comes first, so that one which runs wild uses up little of its network's.
        is_calm = not token or self._limit.allows(("browser", token), BROWSER_RATE)
        return is_calm and self._limit.allows(("network", _network(request)), self._flow.options.rate)

    def _visitor(self, request: Request, parameter: str, token: str = "") -> Visitor:
        """The id counts too, so that several people can take turns at one browser."""
        if not (token := token or self._token(request)):
            raise HTTPException(400, self._flow.words.no_cookie)
        platform_id = request.query_params.get(parameter, "").strip()
        return Visitor(hashlib.sha256(f"{token} {platform_id}".encode()).hexdigest(), platform_id)

    async def page(self, request: Request) -> Response:
        nonce = secrets.token_hex(16)
        headers = {"Content-Security-Policy": _POLICY.format(nonce)}
        if not self._is_allowed(request):
            html = self._flow.notice_page(LiveStep(nonce, notice="busy"))
            return HTMLResponse(html, 429, {**headers, "Retry-After": "60"})
        # Given before consent, though nothing is stored until then, so that agreeing twice is one person.
        token = self._token(request) or secrets.token_hex(32)
        visitor = self._visitor(request, self._flow.options.id_parameter, token)
        response = HTMLResponse(await run_in_threadpool(self._flow.page, visitor, nonce), headers=headers)
        is_secure = request.url.scheme == "https"
        response.set_cookie(self._cookie, token, _COOKIE_SECONDS, secure=is_secure, httponly=True)
        return response

    def _refuse_unless(self, is_allowed: bool) -> None:
        if not is_allowed:
            raise HTTPException(429, self._flow.words.busy, {"Retry-After": "60"})

    async def submit(self, request: Request) -> Response:
        self._refuse_unless(self._is_allowed(request))
        visitor = self._visitor(request, self._flow.options.id_parameter)
        # Another site's form can't send this type.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415)
        try:
            sent = Submission.model_validate_json(await asyncio.wait_for(request.body(), _BODY_SECONDS))
        except (pydantic.ValidationError, ClientDisconnect, TimeoutError):
            raise HTTPException(400, self._flow.words.unsent) from None
        if sent.step == "consent":
            most = self._flow.options.rate // REQUESTS_PER_ARRIVAL
            self._refuse_unless(self._limit.allows(("arrivals", _network(request)), most))
        return JSONResponse({"onward": await run_in_threadpool(self._flow.submit, visitor, sent)})

    async def search(self, request: Request) -> Response:
        self._refuse_unless(self._is_allowed(request))
        text = request.query_params.get("text", "")[:_LONGEST_SEARCH]
        found = await run_in_threadpool(self._flow.search, self._visitor(request, "id"), text)
        return JSONResponse({"items": [item.model_dump() for item in found]})

    async def refusal(self, _request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return JSONResponse({"problem": error.detail}, error.status_code, error.headers)
        if isinstance(error, OutOfStep):
            return JSONResponse({"onward": ""}, 409)
        if isinstance(error, Unacceptable):
            return JSONResponse({"problem": str(error)}, 422)
        _log.error("%s", error)  # such as a full disk; its message is for the researcher alone
        return JSONResponse({"problem": self._flow.words.unsent}, 503)


def application(flow: Flow, study_id: str) -> Starlette:
    """Each study has a cookie of its own, since browsers send a host's cookies to all its ports."""
    routes = _Routes(flow, f"study-{study_id}")
    app = Starlette(
        routes=[
            Route("/", routes.page),
            Route("/", routes.submit, methods=["POST"]),
            Route("/search", routes.search),
        ],
        exception_handlers=dict.fromkeys((HTTPException, OutOfStep, Unacceptable, KgxError), routes.refusal),
        max_body_size=LARGEST_BODY,
    )
    app.router.redirect_slashes = False
    return app
