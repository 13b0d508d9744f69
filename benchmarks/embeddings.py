"""Embedding explainers on MovieLens: training beside PyKEEN, explaining, and the demo's first click.

Run `python -m benchmarks.embeddings`. It takes about four minutes, most of them PyKEEN's.
"""

import itertools
import math

import numpy as np

import kgx
from benchmarks.harness import LASTFM, MOVIELENS, command, empty_store, show, timed
from kgx.experiments.embeddings import Table2
from kgx.experiments.paper import PAPER_MODELS

BAR = 0.17  # filtered Hits@10

# PyKEEN's quickest way to the bar, and its best quality within a minute, of the settings that were tried.
# Its TransE and ComplEx did not reach the bar in that time.
PYKEEN = {
    "quickest": {"learning_rate": 0.05, "batch_size": 8192, "negatives": 2, "epochs": 12},
    "steady": {"learning_rate": 0.03, "negatives": 4, "epochs": 10},
    "best": {"learning_rate": 0.01, "negatives": 4, "epochs": 20},
}


def seconds_to(curve, bar):
    """Training seconds until Hits@10 on the validation sample first reaches `bar`, validation left out."""
    elapsed = itertools.accumulate(point["seconds"] for point in curve)
    return next((at for at, point in zip(elapsed, curve, strict=True) if point["hits@10"] >= bar), math.inf)


def pykeen_curves(workspace):
    curves = []
    for label, options in PYKEEN.items():
        options = {"trainer": "pykeen", "patience": 0, **options}
        explainer = workspace.changed({f"rotate.{key}": options[key] for key in options}).explainer("rotate")
        curves.append(curve := explainer.learnt["curve"])
        show(f"PyKEEN RotatE, {label}: to Hits@10 {BAR}", seconds_to(curve, BAR), "s")
        show(f"PyKEEN RotatE, {label}: all epochs", sum(point["seconds"] for point in curve), "s")
        show(f"PyKEEN RotatE, {label}: test Hits@10", explainer.link_prediction()["hits@10"])
    return curves


def training(workspace, name, peer_seconds):
    explainer = workspace.explainer(name)
    own_seconds = seconds_to(explainer.learnt["curve"], BAR)
    show(f"{name}: whole training, validation included", explainer.learnt["fit_seconds"], "s", at_most=8)
    show(f"{name}: test Hits@10", explainer.link_prediction()["hits@10"], at_least=BAR)
    show(f"{name}: to Hits@10 {BAR}", own_seconds, "s")
    show(f"{name}: sooner than PyKEEN's quickest", peer_seconds / own_seconds, "×", at_least=8)


def explaining(workspace, name):
    seconds, quality = timed(lambda: workspace.quality("ease", name))
    show(f"{name}: all users explained, with metrics", seconds, "s", at_most=2)
    show(f"{name}: specificity on the EASE lists", quality.values["specificity"].mean())
    data = workspace.dataset
    times = [
        timed(lambda user=user: workspace.explain("ease", name, user=data.users.ids[user])[0].sentences())[0]
        for user in data.active_users
    ]
    show(f"{name}: one user, median", 1000 * np.median(times), "ms", at_most=10)
    show(f"{name}: one user, slowest", 1000 * max(times), "ms", at_most=500)


def main():
    for name in PAPER_MODELS:
        with empty_store():
            seconds, _ = command("explain", "--explainer", name, "--user", "1")
        show(f"{name}: first explanation on the demo, from a cold start", seconds, "s", at_most=8)
    with empty_store() as home:
        _, peak = command(
            "explain", "--dataset", MOVIELENS, "--explainer", "rotate", "--out", home / "all.csv"
        )
        show("rotate: peak memory, training and explaining all users", peak, "GB", at_most=2)
    with empty_store():
        workspace = kgx.open(MOVIELENS)
        workspace.pipeline.lists("ease").result()
        for name in PAPER_MODELS:
            workspace.explainer(name)
            explaining(workspace, name)
        peer_seconds = min(seconds_to(curve, BAR) for curve in pykeen_curves(workspace))
        show("most frequent answer: test Hits@10", Table2.of(workspace, []).rows[0]["hits@10"])
        for name in PAPER_MODELS:
            training(workspace, name, peer_seconds)
        lastfm = kgx.open(LASTFM)
        show("Last.fm, most frequent answer: test Hits@10", Table2.of(lastfm, []).rows[0]["hits@10"])
        for name in PAPER_MODELS:
            show(f"Last.fm, {name}: test Hits@10", lastfm.explainer(name).link_prediction()["hits@10"])
            values = lastfm.quality("ease", name).values
            show(f"Last.fm, {name}: specificity", values["specificity"].mean())
            show(f"Last.fm, {name}: coverage", values["coverage"].mean())


if __name__ == "__main__":
    main()
