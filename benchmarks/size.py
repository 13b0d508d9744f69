"""The defaults on large data: `python -m benchmarks.size [targets] [memory] [accuracy]`.

`targets` runs if no part is named. Set KGX_LARGE to a folder to keep the synthetic sets between runs.
"""

import sys
import time
from statistics import median

import numpy as np

import kgx
from benchmarks import browsing, synthetic
from benchmarks.harness import LASTFM, ML1M, MOVIELENS, command, empty_store, show
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn
from kgx.storage import cache

CLICKS = 20
GRAPH = ".kgx-graph[data-drawn]"
WINDOW = {"width": 1440, "height": 900}


def commands(name, folder, seconds=None, gigabytes=None, further=None):
    explain = ["explain", "--dataset", folder, "--user"]
    taken, peak = command(*explain, 1)
    show(f"{name}: the first explanation, from an empty cache", taken, "s", at_most=seconds)
    show("  peak memory", peak, "GB", at_most=gigabytes)
    times, peaks = zip(*(command(*explain, user) for user in range(2, 7)), strict=True)
    show("  a further user's, in a new process, median", median(times), "s", at_most=further)
    show("  peak memory", max(peaks), "GB")
    show("  the cache", sum(kind.size for kind in cache.usage()) / 1e9, "GB")


def app(folder):
    with chromium() as browser, running_app([f"--dataset={folder}"]) as address:
        page, started = browser.new_page(viewport=WINDOW), time.perf_counter()
        page.goto(address)
        page.wait_for_selector(GRAPH, timeout=300_000)
        show("  the app: Explore's first graph", time.perf_counter() - started, "s")
        times = []
        for _ in range(CLICKS):
            page.wait_for_timeout(500)
            times.append(browsing.timed_click(page, browsing.NEXT_USER, ".kgx-board"))
        show("  a change of user while the histograms are measured, median", median(times), "ms", at_most=300)
        wait_until_drawn(page, 900)
        show("  until the histograms are drawn", time.perf_counter() - started, "s")
        times = [browsing.next_user(page) for _ in range(CLICKS)]
        show("  a change of user after that, median", median(times), "ms", at_most=300)
        show("  the slowest", max(times), "ms")


def targets():
    with synthetic.large("amazon-book") as folder, empty_store():
        commands("Amazon-Book's size", folder, seconds=10)
    with synthetic.large("movielens-25m") as folder, empty_store():
        commands("MovieLens-25M's size", folder, seconds=45, gigabytes=4, further=2)
        app(folder)


def memory():
    """Each visit has a seed and a setting of its own, and so another split and another model."""
    with synthetic.large("movielens-25m") as folder, empty_store(), chromium() as browser:
        arguments = [f"--dataset={folder}", "--set=ease-approx.size=32"]
        command("recommend", "--user=1", *arguments)  # the first reading
        with running_app(arguments, {"KGX_CACHE_GB": "4"}) as address:
            page = browser.new_page(viewport=WINDOW)
            for visit in range(10):
                page.goto(f"{address}/side_by_side?seed={visit}&ease-approx.regularisation={100 + visit}")
                page.wait_for_selector(".kgx-matrix", timeout=900_000)
                show(
                    f"the server's resident memory after visit {visit + 1}", browsing.server_gigabytes(), "GB"
                )
        show("the cache, limited to 4 GB", sum(kind.size for kind in cache.usage()) / 1e9, "GB", at_most=4)


def beside_exact(name, folder):
    variants = {"no-pairs": "ease-approx"}
    workspace = kgx.open(
        folder, variants=variants, settings={"no-pairs.pairs_up_to": 0, "metrics.sample": 10_000}
    )
    exact = workspace.pipeline.measured_lists("ease", 20).result().items
    for recommender in ("ease", "ease-approx", "no-pairs"):
        values = workspace.accuracy(recommender, 20).values
        items = workspace.pipeline.measured_lists(recommender, 20).result().items
        show(f"{name}, {recommender}: Recall@20", values["recall@20"].mean())
        show("  NDCG@20", values["ndcg@20"].mean())
        show("  share of exact EASE's top 20", np.mean((items[:, :, None] == exact[:, None]).any(axis=2)))


def accuracy():
    with empty_store(), synthetic.large("amazon-book") as amazon:
        for folder in (MOVIELENS, LASTFM, ML1M, amazon):
            beside_exact(folder.name, folder)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, memory, accuracy)}
    for part in sys.argv[1:] or ["targets"]:
        parts[part]()
