"""A live study on MovieLens with EASE: how long simulated people wait for their explanations."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import kgx
from benchmarks.harness import MOVIELENS, empty_store, show, timed
from kgx import study
from tests.study.crowd import Browser, served_by_command

ACTIVE, ROUNDS, LIKES = 20, 5, 5
PAUSE = 0.5  # the mean seconds between two of one person's requests; people take ten times as long


def crowd(address, titles, together=None):
    """Seconds from sending the likes to having the page, for ACTIVE people at a time, ROUNDS times over."""

    def take_part(number):
        browser, random = Browser(address, origin=f"198.51.100.{number}"), np.random.default_rng(number)

        def pause():
            time.sleep(0 if together else random.exponential(PAUSE))

        pause()
        browser.agree()
        likes = {}
        while len(likes) < LIKES:
            pause()
            likes[next(iter(browser.search(random.choice(titles))))] = None
        (together.wait if together else pause)()
        seconds, page = timed(lambda: (browser.send("likes", likes=list(likes)), browser.open())[1])
        assert page.step == "page1" and len(page.sides["A"]) == 5
        if together:
            together.wait()
        pause()
        assert browser.finish().notice == "done"
        return seconds

    with ThreadPoolExecutor(ACTIVE) as pool:
        return 1000 * np.array(list(pool.map(take_part, range(ACTIVE * ROUNDS))))


def measure(workspace, explainers, folder):
    study.write(study.create(workspace, explainers, 2 * ACTIVE * ROUNDS, pick=LIKES), folder)
    data, name = workspace.dataset, " and ".join(explainers)
    titles = [data.items.labels[item] for item in np.argsort(data.train.item_counts)[-1000:]]
    with (folder / "log").open("w") as log, served_by_command(folder, log, "--port=0") as (process, address):
        before = sum(psutil.Process(process.pid).cpu_times()[:2])
        waits = crowd(address, titles)
        used = sum(psutil.Process(process.pid).cpu_times()[:2]) - before
        show(f"{name}: likes to explanations, {ACTIVE} active, median", np.median(waits), "ms")
        show(f"{name}: the same, 95th percentile", np.percentile(waits, 95), "ms", at_most=500)
        show(f"{name}: the server's CPU time for a whole participant", 1000 * used / len(waits), "ms")
        waits = crowd(address, titles, threading.Barrier(ACTIVE))
        show(f"{name}: all {ACTIVE} in the same instant, 95th percentile", np.percentile(waits, 95), "ms")


if __name__ == "__main__":
    with empty_store() as home:
        for explainers in (["explod", "pem"], ["faithful", "balanced"]):
            measure(kgx.open(MOVIELENS), explainers, home / explainers[0])
