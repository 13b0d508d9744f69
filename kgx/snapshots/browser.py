"""Starting the app and Chromium, and knowing when a page has been drawn."""

import itertools
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager

from playwright.sync_api import Browser, Page
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from kgx.errors import KgxError
from kgx.figures.browser import started_chromium
from kgx.storage import locations

_START_SECONDS = 120
_FLAGS = (
    "--disable-partial-raster",  # tiles that were partly redrawn would differ from run to run
    "--disable-lcd-text",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--process-per-site",  # so that tabs on one app compile its scripts once
)

_waits = itertools.count()


@contextmanager
def running_app(arguments: Sequence[str] = (), environment: Mapping[str, str] | None = None) -> Iterator[str]:
    """Run `kgx app` with these arguments on a free loopback port, and give its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "kgx", "app", "--no-browser", f"--port={port}", *arguments]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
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


def chromium() -> AbstractContextManager[Browser]:
    """A browser that draws the same pixels on every run, and reaches no other machine."""
    return started_chromium(*_FLAGS)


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
