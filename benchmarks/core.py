"""The classic recommenders, the attribute explainers and the command line, on MovieLens."""

import csv
from statistics import median

import kgx
from benchmarks.harness import MOVIELENS, command, empty_store, show, timed
from tests import plain

PLAIN_USERS = 5


def plain_seconds_per_user(workspace, method):
    """The tests' networkx reading of the method, choosing attributes only: no paths and no metrics."""
    with (
        (MOVIELENS / "kg.csv").open(encoding="utf-8") as kg,
        (MOVIELENS / "hierarchy.csv").open(encoding="utf-8") as up,
    ):
        triples = [(row["movieId"], row["prop"], row["obj"]) for row in csv.DictReader(kg)]
        graph = plain.Plain(triples, [(row["obj"], row["super_obj"]) for row in csv.DictReader(up)])
    lists = [workspace.explain("ease", method)[row] for row in range(1, 600, 600 // PLAIN_USERS)]

    def choose():
        for shown in lists:
            history = plain.history_of(workspace.dataset, shown.history.user)
            for item in shown.item_ids:
                graph.scores(method, history, shown.item_ids, item)

    return timed(choose)[0] / len(lists)


def main():
    with empty_store():
        workspace = kgx.open(MOVIELENS)
        for name in ("popular", "userknn", "ease", "pagerank"):
            show(
                f"{name}: fit and rank all users",
                timed(lambda n=name: workspace.recommend(n))[0],
                "s",
                at_most=3,
            )
        for name in ("explod", "explod2", "pem", "balanced"):
            seconds = timed(lambda n=name: workspace.quality("ease", n))[0]
            show(f"{name}: explain all users, with metrics", seconds, "s", at_most=1)
            if name != "balanced":
                show(
                    "  times faster than plain networkx",
                    plain_seconds_per_user(workspace, name) * 610 / seconds,
                    "×",
                )
        show(
            "faithfulness of explod on ease, all users",
            timed(lambda: workspace.faithfulness("ease", "explod"))[0],
            "s",
        )
        show("kgx --help", median(command("--help")[0] for _ in range(5)), "s", at_most=0.3)
        cached = median(command("explain", "--dataset", MOVIELENS, "--user", 42)[0] for _ in range(5))
        show("kgx explain --user, cached", cached, "s", at_most=1)
    with empty_store():
        algorithms = ["--recommender=popular,userknn,ease,pagerank", "--explainer=explod,explod2,pem"]
        seconds, gigabytes = command("evaluate", "--dataset", MOVIELENS, *algorithms)
        show("kgx evaluate, four by three, from nothing", seconds, "s")
        show("  peak memory", gigabytes, "GB", at_most=1)


if __name__ == "__main__":
    main()
