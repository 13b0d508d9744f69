"""Each feature by command, in Python and in the app: `python -m benchmarks.features [small] [large] [sliders]`.

Each command and call finds the recommender fitted, and nothing else cached.
"""

import sys
from statistics import median

import kgx
from benchmarks import browsing, synthetic, table
from benchmarks.harness import MOVIELENS, command, empty_store, show, timed
from kgx.recommenders import default_recommender
from kgx.snapshots.browser import chromium, running_app

SAMPLE = "--set=metrics.sample=500"
MOVES = 5


def commands(folder, out):
    show("command: read, fit and recommend", command("recommend", "--dataset", folder, "--user=1")[0], "s")
    workspace = kgx.open(folder)
    shown = workspace.explain(user="1")[0]
    recommender = f"--recommender={default_recommender(workspace.dataset)}"
    for title, arguments in {
        "explain one user": ["explain", "--user=2"],
        "why": ["why", "--user=1", "--item", shown.item_ids[0]],
        "re-rank one user": ["explain", "--user=3", "--set=rerank.weight=0.5"],
        "groups of 500 users": ["evaluate", recommender, "--explainer=pem", "--by=activity", SAMPLE],
        "that run's figures": ["evaluate", recommender, "--explainer=pem", SAMPLE, "--figures", out / "pdf"],
        "publish": ["publish", recommender, "--explainer=faithful,pem", SAMPLE, "--out", out / "site"],
        "a study with picked likes": [
            *["study", "create", "--explainer=faithful,pem", "--pick=5", "--participants=48"],
            *["--out", out / "study"],
        ],
    }.items():
        show(f"command: {title}", command(*arguments, "--dataset", folder)[0], "s")


def python(folder):
    workspace = kgx.open(folder)
    items = workspace.explain(user="1")[0].item_ids
    reranking = workspace.changed({"rerank.weight": 0.5})
    for title, work in {
        "explain": lambda user: workspace.explain(user=user)[0],
        "why": lambda user: workspace.why(user=user, item=workspace.explain(user=user)[0].item_ids[0]),
        "re-rank": lambda user: reranking.explain(user=user)[0],
        "a new history": lambda user: workspace.explain(history=items[: int(user) - 10])[0],
    }.items():
        seconds = median(timed(lambda user=user, work=work: work(str(user)))[0] for user in range(11, 16))
        show(f"Python: {title}, median", 1000 * seconds, "ms")


def compare(folder):
    with chromium() as browser, running_app([f"--dataset={folder}"]) as address:
        with browsing.opened(
            browser, f"{address}/compare?explainers=explod|pem|balanced&faithfulness=false"
        ) as page:
            moves = [table.slide(page)[0] for _ in range(MOVES)]
        show("app: a slider in Compare, median", median(moves), "ms", at_most=1000)


def app(folder):
    with chromium() as browser, running_app([f"--dataset={folder}"]) as address:
        for title, choices in (
            ("Explore", "?"),
            ("re-ranked", "?rerank.weight=0.5&"),
            ("Side by side", "side_by_side?"),
        ):
            with browsing.opened(browser, f"{address}/{choices}metrics.sample=50") as page:
                times = [browsing.next_user(page) for _ in range(MOVES)]
            show(f"app: {title}, a change of user, median", median(times), "ms", at_most=300)


def everything(folder):
    print(folder.name)
    with empty_store() as home:
        commands(folder, home)
        python(folder)
        app(folder)
        compare(folder)


def small():
    everything(MOVIELENS.with_name("recbole-ml-100k"))


def large():
    with synthetic.large("amazon-book") as folder:
        everything(folder)


def sliders():
    """Compare on the other large sets."""
    with synthetic.large("movielens-25m") as largest:
        for folder in (MOVIELENS.with_name("ml1m-kgglm"), largest):
            print(folder.name)
            with empty_store():
                compare(folder)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (small, large, sliders)}
    for part in sys.argv[1:] or list(parts):
        parts[part]()
