"""`bpr` at MovieLens-25M's size: `python -m benchmarks.bpr_race [defaults] [race]`.

`defaults` takes five minutes, and `race` half an hour. Both sides train on one thread, and times are CPU seconds.
`race` needs KGX_PEERS_PYTHON, an interpreter that has implicit.
"""

import os
import resource
import sys
import time

import numpy as np

import kgx
from benchmarks import synthetic
from benchmarks.harness import empty_store, show
from benchmarks.trained import recall_of, run_peer
from kgx.recommenders.bpr import Bpr, BprSettings

JUDGED = 5000  # users, drawn at random


def recall(scores, data):
    return recall_of(scores, data, np.sort(np.random.default_rng(0).permutation(data.active_users)[:JUDGED]))


def train(data, **settings):
    """(CPU seconds, Recall@20)."""
    model, started = Bpr(data, BprSettings(**settings)), time.process_time()
    model.learnt = model.fit()
    return time.process_time() - started, recall(model.scores, data)


def defaults(data):
    seconds, reached = train(data)
    show("bpr with its defaults: Recall@20", reached)
    show("  fit", seconds, "s", at_most=600)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    show("  peak memory, reading included", peak, "GB")


def race(data):
    if "KGX_PEERS_PYTHON" not in os.environ:
        print("The race is left out: KGX_PEERS_PYTHON is not set.")
        return
    theirs = run_peer("implicit", data, threads=1)
    goal = recall(lambda some: theirs["users"][some.users] @ theirs["items"].T, data)
    show("implicit's BPR: Recall@20", goal)
    show("  fit", theirs["cpu_seconds"], "s")
    for epochs in (1, 2, 4, 7):
        seconds, reached = train(data, epochs=epochs, validation=0)
        show(f"bpr, epochs={epochs} and validation=0: Recall@20", reached, at_least=goal)
        show("  fit", seconds, "s", at_most=theirs["cpu_seconds"] / 2)
        if reached >= goal:
            break


if __name__ == "__main__":
    parts = {part.__name__: part for part in (defaults, race)}
    with empty_store(), synthetic.large("movielens-25m") as folder:
        for part in sys.argv[1:] or parts:
            parts[part](kgx.open(folder).dataset)
