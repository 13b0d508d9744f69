"""Finding and starting Chromium, which draws figures for files and takes screenshots."""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from kgx.errors import KgxError

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Playwright

# Chrome and Edge are Chromium too. On macOS and Windows they are not on PATH.
_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "chrome", "microsoft-edge"),
    *(
        f"/Applications/{name}.app/Contents/MacOS/{name}"
        for name in ("Google Chrome", "Microsoft Edge", "Chromium")
    ),
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)
_QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
# Letters are then as wide on every machine and at every scale.
_EVEN = ("--disable-gpu", "--font-render-hinting=none")


def find_chromium() -> str:
    """The program that KGX_CHROMIUM names, or an installed Chromium, Chrome or Edge, or Playwright's own."""
    if not find_spec("playwright"):
        raise KgxError('This needs Playwright. In the folder of kgx, run: pip install ".[figures]"')
    if named := os.environ.get("KGX_CHROMIUM"):
        if program := shutil.which(named):
            return program
        raise KgxError(f"Chromium was not found at {named}, which KGX_CHROMIUM names.")
    for candidate in _PROGRAMS:
        if program := shutil.which(os.path.expandvars(candidate)):
            return program
    with ThreadPoolExecutor(1) as thread:  # Playwright refuses a thread that runs an event loop
        if program := shutil.which(thread.submit(_playwrights_own).result()):
            return program
    raise KgxError(
        "Chromium was not found. Install Chromium, Chrome or Edge, run `playwright install chromium`, "
        "or name the browser's program in KGX_CHROMIUM."
    )


def _playwrights_own() -> str:
    with _playwright() as playwright:
        return playwright.chromium.executable_path


@contextmanager
def _playwright() -> Iterator[Playwright]:
    from playwright.sync_api import sync_playwright

    with ExitStack() as stack:
        if sys.platform == "win32":  # Jupyter chooses a kind of event loop there that can't start a program
            stack.callback(asyncio.set_event_loop_policy, asyncio.get_event_loop_policy())
            asyncio.set_event_loop_policy(asyncio.WindowsProactorEventLoopPolicy())
        yield stack.enter_context(sync_playwright())


@contextmanager
def started_chromium(*flags: str) -> Iterator[Browser]:
    """A browser without a window, which makes no requests of its own."""
    program = find_chromium()

    from playwright.sync_api import Error

    with _playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=program, args=[*_QUIET, *_EVEN, *flags])
        except Error as error:
            raise KgxError(f"{program} did not start. {error.message.splitlines()[0]}") from None
        try:
            yield browser
        finally:
            browser.close()
