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


@pytest.fixture(scope="session")
def window(browser):
    """One context for all visits. Its first tab keeps the renderer alive, and with it Streamlit's compiled
    scripts, which more than halves the cost of a visit.
    """
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.route("**/*", lambda route: route.fulfill(body=""))
        tab.goto("http://127.0.0.1/")  # answered by the line above, and never sent
        yield context


@pytest.fixture
def visit(window):
    addresses, problems = set(), []

    def note_outside(request):
        if request.url.startswith("http") and not request.url.startswith(tuple(addresses)):
            problems.append(f"outside request: {request.url}")

    def visit(address, path="", choices=None, *, size=(1440, 900), theme="light", wait=True, delay=0):
        addresses.add(address)
        page = window.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.emulate_media(color_scheme=theme)
        if delay:
            page.add_init_script(SLOW_CONNECTION % delay)
        page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
        page.goto(f"{address}/{path}" + (f"?{urlencode(choices)}" if choices else ""))
        if wait:
            wait_until_drawn(page)
        return page

    window.on("request", note_outside)
    yield visit
    window.remove_listener("request", note_outside)
    first, *opened = window.pages
    for page in opened:
        print(page.url, page.locator("body").inner_text()[:1500])  # shown only if the test failed
        page.close()
    tools = window.new_cdp_session(first)
    for address in addresses:
        tools.send("Storage.clearDataForOrigin", {"origin": address, "storageTypes": "cookies,local_storage"})
    tools.detach()
    assert not problems


@pytest.fixture
def open_offline(browser):
    """Opens a file at a projector's size. It fails on a script error, or on a request for anything but a file."""
    context, problems = browser.new_context(offline=True, viewport={"width": 1280, "height": 720}), []

    def open_offline(file):
        page = context.new_page()
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(file.as_uri())
        page.wait_for_selector("main > *")
        return page

    yield open_offline
    context.close()
    assert not problems
