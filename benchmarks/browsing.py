"""Clicks, timed inside the browser from the click to the first frame that shows its result."""

import time
from contextlib import contextmanager

import numpy as np
import psutil

from benchmarks.harness import MOVIELENS, empty_store, show
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn

_CLICK = """async ([target, watched]) => {
  const state = () => document.querySelector(watched)?.outerHTML.replace(/ aria-pressed="\\w+"/g, "");
  const before = state(), started = performance.now();
  document.querySelector(target).click();
  do await new Promise(requestAnimationFrame);
  while (state() === before || !state() || document.querySelector(".kgx-graph:not([data-drawn])"));
  return performance.now() - started;
}"""
NEXT_USER = ".st-key-user-next button"


def timed_click(page, target, watched):
    """Milliseconds until the `watched` element has changed and every graph is drawn."""
    return page.evaluate(_CLICK, [target, watched])


def click(page, target, watched=".kgx-cards"):
    """`timed_click`, after which the page has ended all its work."""
    milliseconds = timed_click(page, target, watched)
    wait_until_drawn(page)
    return milliseconds


def next_user(page, watched=".kgx-board, .kgx-matrix"):
    return click(page, NEXT_USER, watched)


@contextmanager
def opened(browser, address):
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.goto(address)
        wait_until_drawn(page, 900)
        yield page


def server_gigabytes():
    return (
        max(child.memory_info().rss for child in psutil.Process().children() if "kgx" in child.cmdline())
        / 1e9
    )


def launch(browser):
    with empty_store():
        started = time.perf_counter()
        with running_app() as address, browser.new_page() as page:
            page.goto(address)
            page.wait_for_selector(".kgx-graph[data-drawn]")
            show("demo: launch to graph, empty cache", time.perf_counter() - started, "s", at_most=4)


def movielens(browser):
    with empty_store(), running_app([f"--dataset={MOVIELENS}"]) as address:
        with opened(browser, address) as page:
            times = [next_user(page) for _ in range(100)]
            show("Explore: change of user, median", np.median(times), "ms", at_most=150)
            show("  95th percentile", np.percentile(times, 95), "ms", at_most=300)
            before = server_gigabytes()
            show("  server memory", before, "GB", at_most=1)
            for _ in range(1000):
                next_user(page)
            show("  growth over 1,000 more changes", 1000 * (server_gigabytes() - before), "MB")
            picks = [click(page, f".kgx-card:nth-child({2 + n % 4})", ".kgx-table") for n in range(20)]
            show("Explore: a card's “Why this path?”, median", np.median(picks), "ms")
        with opened(browser, f"{address}/?panel=what-if") as page:
            edits = [click(page, ".st-key-what-if button") for _ in range(20)]
            show("Explore: a what-if answer, median", np.median(edits), "ms", at_most=300)
        with opened(browser, f"{address}/side_by_side") as page:
            show(
                "Side by side: change of user, median", np.median([next_user(page) for _ in range(30)]), "ms"
            )


def main():
    with chromium() as browser:
        launch(browser)
        movielens(browser)


if __name__ == "__main__":
    main()
