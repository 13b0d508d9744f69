"""`visit` opens a page in Chromium. Every visit fails on a script error or a request to another host."""

from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from kgx.errors import KgxError
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn
from tests.conftest import unavailable

expect.set_options(timeout=60_000)

# Holds back every message from the server for so many milliseconds, in order.
SLOW_CONNECTION = """
const listen = WebSocket.prototype.addEventListener;
WebSocket.prototype.addEventListener = function (type, listener, ...rest) {
  listen.call(this, type, type === "message" ? (event) => setTimeout(listener, %d, event) : listener, ...rest);
};
"""


@pytest.fixture(scope="session")
def browser():
    with ExitStack() as stack:
        try:
            browser = stack.enter_context(chromium())
        except KgxError as error:
            unavailable(str(error))
        yield browser


@pytest.fixture(scope="session")
def server(shared_home):
    """The app on the demo. For other data, use `running_app` with its arguments."""
    with running_app() as address:
        yield address


@pytest.fixture
def visit(browser):
    contexts, problems = [], []

    def visit(address, path="", choices=None, *, size=(1440, 900), theme="light", wait=True, delay=0):
        context = browser.new_context(viewport={"width": size[0], "height": size[1]}, color_scheme=theme)
        context.set_default_timeout(60_000)
        contexts.append(context)
        context.route(
            lambda url: url.startswith("http") and not url.startswith(address),
            lambda route: (problems.append(f"outside request: {route.request.url}"), route.abort()),
        )
        if delay:
            context.add_init_script(SLOW_CONNECTION % delay)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        page.goto(f"{address}/{path}" + (f"?{urlencode(choices)}" if choices else ""))
        if wait:
            wait_until_drawn(page)
        return page

    yield visit
    for context in contexts:
        for page in context.pages:
            print(page.url, page.locator("body").inner_text()[:1500])  # shown only if the test failed
        context.close()
    assert not problems
