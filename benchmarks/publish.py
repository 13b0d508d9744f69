"""`kgx publish` on the demo: the time to write the site, its size, and a change of user in the browser."""

import numpy as np

from benchmarks.harness import command, empty_store, show
from kgx.snapshots.browser import chromium

# From the choice to the first frame with that user's cards and graphs.
_CHANGE = """async (place) => {
  const menu = document.querySelector("select[name=user]"), started = performance.now();
  menu.selectedIndex = place;
  menu.dispatchEvent(new Event("change", { bubbles: true }));
  const find = (selector) => document.querySelector(selector);
  do await new Promise(requestAnimationFrame);
  while (find("[data-user]").dataset.user !== menu.value || find(".kgx-graph:not([data-drawn])"));
  return performance.now() - started;
}"""


def changes_of_user(browser, address):
    """Milliseconds for changes that are made as soon as the page opens, and for those made a moment later."""
    at_once, later = [], []
    for first in (9, 10, 11):
        with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
            page.goto(address)
            page.wait_for_selector(".kgx-graph[data-drawn]")
            at_once.append(page.evaluate(_CHANGE, first))
            page.wait_for_timeout(1500)
            for place in range(first - 8, 20, 3):
                later.append(page.evaluate(_CHANGE, place))
                page.wait_for_timeout(100)
    return at_once, later


def main():
    with empty_store() as home:
        site = home / "site"
        show("demo: written, empty cache", command("publish", "--out", site)[0], "s", at_most=30)
        show("  written again", command("publish", "--out", site)[0], "s")
        size = sum(file.stat().st_size for file in site.rglob("*") if file.is_file())
        show("  size", size / 1e6, "MB", at_most=20)
        with chromium() as browser:
            for title, page in (("Explore", "explore"), ("Side by side", "side_by_side")):
                at_once, later = changes_of_user(browser, f"{(site / 'index.html').as_uri()}#page={page}")
                show(f"{title}: change of user, median", np.median(later), "ms", at_most=50)
                show("  slowest", max(later), "ms")
                show("  the first, before any list is loaded ahead", np.median(at_once), "ms")


if __name__ == "__main__":
    main()
