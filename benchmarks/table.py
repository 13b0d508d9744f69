"""The paper's six by six on MovieLens, from nothing and from the cache, and Compare's redraws on it."""

from urllib.parse import urlencode

import numpy as np

from benchmarks.browsing import opened
from benchmarks.harness import MOVIELENS, command, empty_store, show
from kgx.explainers import PAPER_EXPLAINERS
from kgx.recommenders import PAPER_RECOMMENDERS
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn

# Each tab, and the last chart that it draws.
TABS = {
    "Heat map": "heat-map",
    "Trade-off": "trade-off",
    "Distributions": "history-length",
    "Significance": "differences",
    "Attributes": "relations",
    "Users": "one-against-another",
    "Against the paper": "against-paper-etd_published",
    "Results": "bars-etd",
}
ROUNDS = 5

_OPEN = """async ([name, chart]) => {
  const tab = [...document.querySelectorAll('[role="tab"]')].find((tab) => tab.textContent === name);
  const started = performance.now();
  tab.click();
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(`[class*="st-key-chart-${chart}"] .main-svg .trace`));
  return performance.now() - started;
}"""

_SLIDE = """async () => {
  const row = () => document.querySelector(".kgx-results tbody").textContent, before = row();
  window.redrawn = new Promise((done) => document.addEventListener("keyup", async () => {
    const started = performance.now();
    const until = async (isDone) => {
      do await new Promise(requestAnimationFrame);
      while (row() === before || !isDone());
      return performance.now() - started;
    };
    const paths = await until(() => !row().split("LIR")[1].includes("…"));
    done([paths, await until(() => !row().includes("…"))]);
  }, {once: true, capture: true}));
}"""


def table():
    seconds, gigabytes = command("evaluate", "--dataset", MOVIELENS)
    show("six by six, from an empty cache", seconds, "s", at_most=120)
    show("  memory of the largest process", gigabytes, "GB")
    cached = [command("evaluate", "--dataset", MOVIELENS)[0] for _ in range(ROUNDS)]
    show("six by six, from the cache, median", np.median(cached), "s", at_most=2)


def open_tab(page, name):
    milliseconds = page.evaluate(_OPEN, [name, TABS[name]])
    wait_until_drawn(page)
    return milliseconds


def slide(page, slider="Popularity"):
    """Milliseconds until the table has the new LIR, SEP and ETD, and until it has necessity too."""
    page.evaluate(_SLIDE)
    page.get_by_role("slider", name=slider).press("ArrowRight")
    milliseconds = page.evaluate("window.redrawn")
    wait_until_drawn(page)
    return milliseconds


def redraws():
    grid = urlencode({"recommenders": "|".join(PAPER_RECOMMENDERS), "explainers": "|".join(PAPER_EXPLAINERS)})
    with chromium() as browser, running_app([f"--dataset={MOVIELENS}"]) as address:
        with opened(browser, f"{address}/compare?{grid}") as page:
            times = np.array([[open_tab(page, name) for name in TABS] for _ in range(ROUNDS)])
        for name, own in zip(TABS, times.T, strict=True):
            show(f"Compare, six by six: {name}, median", np.median(own), "ms", at_most=500)
        show("  the slowest first visit to a tab", times[0].max(), "ms")
        with opened(browser, f"{address}/compare") as page:
            moves = np.median([slide(page) for _ in range(ROUNDS)], axis=0)
        show("Compare: a slider, with all users explained again, median", moves[0], "ms", at_most=300)
        show("  until necessity is there too", moves[1], "ms")
        with opened(browser, f"{address}/compare?rerank.weight=0.3&faithfulness=false") as page:
            moves = [slide(page, "Re-ranking weight")[0] for _ in range(ROUNDS)]
        show(
            "Compare: the re-ranking weight, for five explainers, median", np.median(moves), "ms", at_most=300
        )


def main():
    with empty_store():
        table()
        redraws()


if __name__ == "__main__":
    main()
