"""The same steps on five datasets, from the demo to one of Amazon-Book's size."""

import tempfile
from pathlib import Path
from statistics import median

import kgx
from benchmarks import browsing, synthetic
from benchmarks.harness import ML1M, MOVIELENS, command, empty_store, show, timed
from kgx import study
from kgx.recommenders import Queries
from kgx.snapshots.browser import chromium, running_app

SAMPLE = 200


def measure(browser, source, recommender):
    data = ["--dataset", source, "--recommender", recommender]
    seconds, gigabytes = command("evaluate", *data, "--explainer", "none")
    show(f"  command: read, fit {recommender}, rank all users, accuracy", seconds, "s")
    show("    peak memory", gigabytes, "GB")
    workspace = kgx.open(source)
    users = workspace.dataset.active_users
    first = workspace.dataset.users.ids[users[0]]
    show(
        "  command: explain one user, cached",
        median(command("explain", *data, "--user", first)[0] for _ in range(3)),
        "s",
    )
    sample = users[:: len(users) // SAMPLE][:SAMPLE]
    queries = Queries.of_users(workspace.dataset.train, sample)
    for name in ("userknn", "pagerank"):
        model = workspace.recommender(name)
        model.scores(queries[:1])  # builds its matrices
        show(
            f"  Python: {name}, per user",
            1000 * timed(lambda m=model: m.scores(queries))[0] / len(sample),
            "ms",
        )
    for name, fit in (("bpr", workspace.recommender), ("transe", workspace.explainer)):
        show(f"  Python: train {name}", fit(name).learnt["fit_seconds"], "s")
    show(
        "  Python: build a study of 48", timed(lambda: study.create(workspace, ["explod", "pem"], 48))[0], "s"
    )
    for name in ("explod", "pem", "balanced", "transe"):
        workspace.explain(recommender, name, user=first)[0]  # builds the graph's indices
        seconds = timed(lambda name=name: workspace.quality(recommender, name, users=sample))[0]
        show(f"  Python: {name} with metrics, per user", 1000 * seconds / len(sample), "ms")
    with (
        running_app([f"--dataset={source}"]) as address,
        browsing.opened(browser, f"{address}/?recommender={recommender}") as page,
    ):
        show(
            "  app: change of user, median",
            median(browsing.next_user(page) for _ in range(20)),
            "ms",
            at_most=300,
        )


def main():
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        sets = {
            "demo": ("demo", "ease"),
            "MovieLens": (MOVIELENS, "ease"),
            "ml1m-kgat": (ML1M, "ease"),
            "synthetic, 10 × MovieLens": (synthetic.ten_movielens(Path(scratch, "ten")), "ease"),
            "synthetic, Amazon-Book's size": (synthetic.amazon_book(Path(scratch, "books")), "ease"),
        }
        for title, (source, recommender) in sets.items():
            print(title)
            with empty_store():
                measure(browser, source, recommender)


if __name__ == "__main__":
    main()
