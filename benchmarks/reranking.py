"""What re-ranking gains and costs, and the gaps between groups: the figures of docs/reranking.md and compare.md."""

import time

import numpy as np

import kgx
from benchmarks.harness import MOVIELENS, empty_store, show, timed
from tests.conftest import reference_folder

EXPLAINERS = ("explod", "pem", "faithful")


def one_user(workspace):
    """Explore's slider: the first move explains the candidates, and the others only choose among them."""
    for name in EXPLAINERS:
        workspace.explain("ease", name, user=workspace.dataset.users.ids[0])[0].sentences()
        for move, weight, most in (("first move", 0.3, None), ("next move", 0.6, 20)):
            moved = workspace.changed({"rerank.weight": weight})
            times = [
                timed(lambda u=user, m=moved, n=name: m.explain("ease", n, user=u)[0].sentences())[0]
                for user in workspace.dataset.users.ids[1::30]
            ]
            show(f"{name}: one user, {move}, median", 1000 * np.median(times), "ms", at_most=most)


def all_users(workspace):
    for name in EXPLAINERS:
        for move, weight, most in (("first weight", 0.4, None), ("next weight", 0.8, 1.5)):
            started = time.process_time()
            study = workspace.changed({"rerank.weight": weight}).evaluate("ease", name, jobs=1)
            show(f"{name}: all users, {move}, CPU", time.process_time() - started, "s", at_most=most)
        curve = study.reranking(jobs=1).query("weight in (0, 0.4, 0.8)")
        print(curve[["explainer", "weight", "ndcg@5", "lir", "sep", "etd"]].round(3).to_string(index=False))


def groups():
    study = kgx.open(reference_folder() / "data" / "ml1m-kgglm").evaluate("ease", "explod", k=10, jobs=1)
    for column in ("gender", "age", "activity"):
        started = time.process_time()
        found = study.groups(column).query("metric in ('ndcg@10', 'lir', 'sep')")
        show(f"ml1m-kgglm: every metric by {column}, CPU", time.process_time() - started, "s")
        shown = ["metric", "group", "users", "mean", "gap", "gap_low", "gap_high", "p_holm"]
        print(found[shown].round(3).to_string(index=False))


def main():
    with empty_store():
        workspace = kgx.open(MOVIELENS)
        workspace.evaluate("ease", "explod", jobs=1)  # imports, the model and the lists
        one_user(workspace)
        all_users(workspace)
        groups()


if __name__ == "__main__":
    main()
