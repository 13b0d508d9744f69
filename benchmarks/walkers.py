"""PGPR and PEARLM: `python -m benchmarks.walkers [targets] [demo] [asking] [others] [variants] [hopwise]`.

`targets`, `demo` and `asking` run by default. `hopwise` takes four minutes, and needs KGX_HOPWISE_PYTHON, an
interpreter that has hopwise 0.9.1. Run it with OMP_NUM_THREADS=1, so that both sides have one thread.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import kgx
from benchmarks.harness import MOVIELENS, command, empty_store, show, timed
from kgx.core.explanation import Kind
from kgx.recommenders.accuracy import accuracy
from kgx.recommenders.networks import training  # noqa: F401  (so that no timing includes importing torch)

ML100K, ML1M = (MOVIELENS.with_name(name) for name in ("hopwise-ml-100k", "ml1m-kgglm"))
APART = {"data.validation": "apart"}  # trained on the training file alone, with validation items masked
WALKERS = ("pgpr", "pearlm")


def ndcg(workspace, name):
    """NDCG@10 of the lists, and of only those of their items that have a path."""
    data, lists = workspace.dataset, workspace.recommend(name, k=10).lists
    reached = replace(lists, items=np.where(lists.scores > 0, lists.items, -1))
    return [accuracy(one, data.train, data.test, 10).values["ndcg@10"].mean() for one in (lists, reached)]


def train_and_walk(name):
    """From an empty cache to every user's top 10 with its paths, on ML-100K. Returns the seconds on the clock."""
    with empty_store():
        workspace = kgx.open(ML100K, settings=APART)
        workspace.dataset  # noqa: B018  (reading is not timed, here or for hopwise)
        started = time.process_time()
        seconds, found = timed(
            lambda: [one for shown in workspace.explain(name, k=10) for one in shown.explanations]
        )
        of_cpu, (whole, reached) = time.process_time() - started, ndcg(workspace, name)
    show(f"{name} on ML-100K: NDCG@10", whole)
    show("  counting only items with a path", reached, at_least={"pgpr": 0.24, "pearlm": 0.22}[name])
    show("  training and all users' paths", seconds, "s", at_most=120 if name == "pearlm" else None)
    show("  of the CPU", of_cpu, "s")
    show("  share of items with a path", np.mean([bool(one.paths) for one in found]))
    show("  share through another user", np.mean([bool(one.nodes_of(Kind.USER)) for one in found]))
    return seconds


def targets():
    for name in WALKERS:
        train_and_walk(name)


def hopwise():
    ours = train_and_walk("pgpr")
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("_hopwise.py")
        subprocess.run([os.environ["KGX_HOPWISE_PYTHON"], "-W", "ignore", script, ML100K, folder], check=True)
        results = json.loads(Path(folder, "result.json").read_text())
    transe = results.pop("TransE")
    show("hopwise's TransE: NDCG@10", transe["ndcg"])
    show("  training", transe["train"][0], "s")
    for title, result in results.items():
        seconds, of_cpu = np.sum([transe["train"], result["train"], result["rank"]], axis=0)
        show(f"hopwise's {title}: NDCG@10", result["ndcg"])
        show("  TransE, training and all users' paths", seconds, "s")
        show("  of the CPU", of_cpu, "s")
        show("  pgpr's time, as a share of that", ours / seconds, at_most=0.25)


def demo():
    for name in WALKERS:
        seconds = command("explain", "--recommender", name, "--user", 1)[0]
        show(f"{name} on the demo: from a new process to an explained list", seconds, "s", at_most=15)


def asking():
    """What asks the model about edited histories, on the demo."""
    workspace = kgx.open(settings={"metrics.sample": 100})
    for name in WALKERS:
        figures = workspace.faithfulness(name, "paths").values
        show(f"{name} on the demo, 100 users: necessity of its own paths", np.mean(figures["necessity"]))
        show("  of as many random items", np.mean(figures["necessity_random"]))
        show("  of faithful's", np.mean(workspace.faithfulness(name, "faithful").values["necessity"]))


def others():
    for folder in (MOVIELENS, ML1M):
        workspace = kgx.open(folder)
        show(f"popular on {folder.name}: NDCG@10", popular := ndcg(workspace, "popular")[0])
        for name in WALKERS:
            started = time.process_time()
            workspace.recommender(name)
            of_cpu, (whole, reached) = time.process_time() - started, ndcg(workspace, name)
            show(f"  {name}", whole)
            show("    counting only items with a path", reached, at_least=popular)
            show("    training, of the CPU", of_cpu, "s")
            questions(workspace, name)


def questions(workspace, name):
    """The CPU time of one answer, for the user whose history is of the median length."""
    data = workspace.dataset
    users = data.active_users[np.argsort(data.train.user_counts[data.active_users], kind="stable")]
    user = data.users.ids[users[len(users) // 2]]
    first, *_, tenth = workspace.explain(name, user=user, k=10)[0].item_ids
    for title, work in {
        "faithful": lambda: workspace.explain(name, "faithful", user=user)[0],
        "why": lambda: workspace.why(name, user=user, item=first),
        "why not": lambda: workspace.why(name, user=user, item=tenth),
    }.items():
        started = time.process_time()
        work()
        show(f"    {title}, for the median user, of the CPU", time.process_time() - started, "s")


def variants():
    """What the paper's beam, and paths that keep to attributes, do on ML-100K."""
    for option, value in (
        ("pgpr.beam", "25|5|1"),
        ("pgpr.through_users", False),
        ("pearlm.through_users", False),
    ):
        whole, reached = ndcg(kgx.open(ML100K, settings={**APART, option: value}), option.partition(".")[0])
        show(f"{option}={value}: NDCG@10", whole)
        show("  counting only items with a path", reached)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (targets, demo, asking, others, variants, hopwise)}
    with empty_store():
        for part in sys.argv[1:] or list(parts)[:3]:
            parts[part]()
