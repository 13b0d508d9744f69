"""Starting the app and Chromium, and knowing when a page has been drawn."""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from playwright.sync_api import Browser, Error, Page, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from kgx.errors import KgxError
from kgx.storage import locations

_START_SECONDS = 120
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
_OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
)
_SHARED = ("--process-per-site",)  # so that tabs on one app compile its scripts once
# The same pixels on every run: no graphics card, and no reuse of tiles that were partly redrawn.
_STEADY = ("--disable-gpu", "--disable-partial-raster", "--disable-lcd-text", "--font-render-hinting=none")

_waits = itertools.count()


@contextmanager
def running_app(arguments: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> Iterator[str]:
    """Run `kgx app` with these arguments on a free loopback port, and give its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "kgx", "app", "--no-browser", f"--port={port}", *arguments]
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env={**os.environ, **(environment or {})}, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise KgxError(f"The app did not start. {log.read().strip().removeprefix('Error: ')}")
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            server.wait()


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium() -> Iterator[Browser]:
    """The browser that KGX_CHROMIUM names, or one on PATH, or Playwright's own."""
    with sync_playwright() as playwright:
        named = os.environ.get("KGX_CHROMIUM")
        wanted = [named] if named else [*_BROWSERS, playwright.chromium.executable_path]
        if not (program := next(filter(None, map(shutil.which, wanted)), None)):
            raise KgxError("Chromium was not found. Install it, or name its program in KGX_CHROMIUM.")
        try:
            browser = playwright.chromium.launch(
                executable_path=program, args=[*_OFFLINE, *_SHARED, *_STEADY]
            )
        except Error as error:
            raise KgxError(f"{program} did not start. {error.message.splitlines()[0]}") from None
        try:
            yield browser
        finally:
            browser.close()


def wait_until_drawn(page: Page, seconds: float = 120) -> None:
    """Wait until the script has ended, no work is pending, and all graphs, charts and tables are there."""
    drawn = (locations.ASSETS / "drawn.js").read_text("utf-8")
    try:
        page.wait_for_function(drawn, arg=next(_waits), timeout=seconds * 1000)
    except PlaywrightTimeout:
        missing = page.evaluate("globalThis.kgxDrawing?.missing ?? 'last changes'")
        raise KgxError(
            f"{page.url} was not drawn in {seconds:g} s. It was waiting for its {missing}."
        ) from None
