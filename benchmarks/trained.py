"""The trained recommenders: `python -m benchmarks.trained [movielens] [demo] [peers] [large] [others]`.

`peers` needs KGX_PEERS_PYTHON, an interpreter that has implicit and RecBole. `others` takes a quarter of an
hour, and runs only when named.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import kgx
from benchmarks.harness import LASTFM, ML1M, MOVIELENS, command, empty_store, show, timed
from benchmarks.synthetic import amazon_book
from kgx.recommenders import Queries
from kgx.recommenders.accuracy import accuracy
from kgx.recommenders.bpr import Bpr
from kgx.recommenders.networks import training  # noqa: F401  (so that no timing includes importing torch)
from kgx.recommenders.networks.batches import split
from kgx.recommenders.networks.settings import TrainingSettings
from kgx.recommenders.ranking import rank

# Recall@20 at least, and seconds at most.
TARGETS = {
    "bpr": (0.22, 5),
    "ncf": (0.20, 20),
    "nfm": (0.20, 20),
    "cke": (0.22, 20),
    "cfkg": (0.20, 20),
    "kgat": (0.23, 45),
    "bganr": (0.23, 45),
}


def recall(workspace, name):
    return workspace.accuracy(name, 20).values["recall@20"].mean()


def recall_of(scores, data, users=None):
    users = data.active_users if users is None else users
    lists = rank(scores, Queries.of_users(data.train, users), data.train.item_counts > 0, 20)
    return accuracy(lists, data.train, data.test, 20).values["recall@20"].mean()


def movielens():
    workspace = kgx.open(MOVIELENS)
    for name, (least, most) in TARGETS.items():
        learnt = workspace.recommender(name).learnt
        show(f"{name}: Recall@20", recall(workspace, name), at_least=least)
        show("  fit", learnt["fit_seconds"], "s", at_most=most)
        show("  one epoch", learnt["epoch_seconds"], "s")
    history = workspace.dataset.items.ids[:200]
    show(
        "bpr: fold in a history of 200",
        timed(lambda: workspace.recommend("bpr", history=history))[0],
        "s",
        at_most=0.3,
    )
    show(
        "attention: explain all users, with metrics",
        timed(lambda: workspace.quality("bganr", "attention"))[0],
        "s",
    )


def demo():
    for name in TARGETS:
        seconds = command("recommend", "--recommender", name, "--user", 1)[0]
        show(f"{name} on the demo: from a new process to a list", seconds, "s", at_most=10)


def run_peer(name, data, threads=0):
    """implicit takes 0 threads for all cores."""
    with tempfile.TemporaryDirectory() as folder:
        train, graph = data.train, data.graph
        arrays = {"users": train.users, "items": train.items, "shape": train.shape, "threads": threads}
        np.savez(Path(folder, "data.npz"), **arrays, triples=graph.triples, item_entities=graph.item_entities)
        script = Path(__file__).with_name("_peers.py")
        subprocess.run([os.environ["KGX_PEERS_PYTHON"], "-W", "ignore", script, name, folder], check=True)
        return dict(np.load(Path(folder, "result.npz")))


def implicit_bpr(data):
    result = run_peer("implicit", data)
    return result["seconds"], recall_of(lambda some: result["users"][some.users] @ result["items"].T, data)


def short_bpr(data, epochs):
    model = Bpr(data, TrainingSettings(epochs=epochs, validation=0, learning_rate=0.04))
    seconds, model.learnt = timed(model.fit)
    return seconds, recall_of(model.scores, data)


def peers():
    if "KGX_PEERS_PYTHON" not in os.environ:
        print("Peers left out: KGX_PEERS_PYTHON is not set.")
        return
    workspace = kgx.open(MOVIELENS)
    data = workspace.dataset
    fitting, held_out = split(data.train, 0.1, seed=0)
    validation = replace(data, train=fitting, test=held_out)
    goal = implicit_bpr(validation)[1] + 0.01  # one standard error above
    epochs = next((n for n in range(1, 30) if short_bpr(validation, n)[1] >= goal), 30)
    (their_seconds, their_recall), (seconds, our_recall) = implicit_bpr(data), short_bpr(data, epochs)
    show("implicit's BPR: Recall@20", their_recall)
    show("  fit", their_seconds, "s")
    show(f"bpr, {epochs} epochs (chosen on validation data): Recall@20", our_recall, at_least=their_recall)
    show("  fit", seconds, "s", at_most=their_seconds / 2)
    theirs = run_peer("recbole", data)["seconds"]
    show("RecBole's KGAT: one epoch", theirs, "s")
    for name in ("kgat", "bganr"):
        show(
            f"{name}: one epoch",
            workspace.recommender(name).learnt["epoch_seconds"],
            "s",
            at_most=theirs / 10,
        )


def large():
    settings = {"bganr.epochs": 1, "bganr.refit": 0, "bganr.warm_start": 0}
    with tempfile.TemporaryDirectory() as parent:
        folder = amazon_book(Path(parent, "amazon-book"))
        changes = [f"--set={name}={value}" for name, value in settings.items()]
        out = f"--out={Path(parent, 'lists.csv')}"
        gigabytes = command("recommend", "--dataset", folder, "--recommender=bganr", out, *changes)[1]
        seconds = kgx.open(folder, settings=settings).recommender("bganr").learnt["epoch_seconds"]
    show("bganr on a synthetic Amazon-Book: one epoch", seconds, "s")
    show("  peak memory, from reading to ranking", gigabytes, "GB", at_most=8)


def others():
    for folder in (LASTFM, ML1M):
        workspace = kgx.open(folder)
        for name in TARGETS:
            popular = recall(workspace, "popular")
            show(
                f"{name} on {folder.name}: Recall@20, against popular",
                recall(workspace, name),
                at_least=popular,
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (movielens, demo, peers, large, others)}
    with empty_store():
        for part in sys.argv[1:] or list(parts)[:-1]:
            parts[part]()
