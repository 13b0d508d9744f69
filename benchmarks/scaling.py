"""The same steps on five datasets, from the demo to one of Amazon-Book's size: by command, in Python, in the app."""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import kgx
from benchmarks import browsing, synthetic, table
from benchmarks.harness import ML1M, MOVIELENS, command, empty_store, show, timed
from kgx import study
from kgx.snapshots.browser import chromium, running_app, wait_until_drawn

SAMPLE = 200
TRAINED = ("bpr", "ncf", "nfm", "cke", "cfkg", "kgat")
CLICKS = 15


def first_user(source):
    data = kgx.open(source).dataset
    return data.users.ids[data.active_users[0]]


def one_user(source):
    explain = [
        "explain",
        "--recommender=ease",
        "--explainer=balanced",
        "--dataset",
        source,
        "--user",
        first_user(source),
    ]
    show("command: explain one user with userknn", command(*explain, "--recommender=userknn")[0], "s")
    seconds, gigabytes = command(*explain)
    show("command: fit EASE, explain one user", seconds, "s")
    show("  peak memory", gigabytes, "GB")
    show("  again, cached", median(command(*explain)[0] for _ in range(5)), "s", at_most=1)


def all_users(source, scratch):
    lists, explanations = scratch / "lists.csv", scratch / "explanations.csv"
    for title, arguments in {
        "recommend for all users, to a file": ["recommend", "--recommender=ease", "--out", lists],
        "evaluate that file": ["evaluate", "--lists", lists, "--explainer=none"],
        "explain all users, to a file": [
            "explain",
            "--recommender=ease",
            "--explainer=balanced",
            "--out",
            explanations,
        ],
        "score that file": ["score", "--explanations", explanations],
    }.items():
        show(f"command: {title}", command(*arguments, "--dataset", source)[0], "s")


def app(browser, source):
    """In one browser, as a visitor who goes from page to page. Only exact EASE is fitted."""

    def first_visit(title, path, shows):
        started = time.perf_counter()
        page.goto(f"{address}/{path}")
        page.wait_for_selector(shows, timeout=900_000)
        show(f"app: {title}", time.perf_counter() - started, "s")
        wait_until_drawn(page, 900)
        show("  until all is drawn", time.perf_counter() - started, "s")

    def next_users():
        show("  change of user", median(browsing.next_user(page) for _ in range(CLICKS)), "ms", at_most=300)

    with running_app([f"--dataset={source}"]) as address, browser.new_page() as page:
        page.set_viewport_size({"width": 1440, "height": 900})
        first_visit("Explore's first graph", "", ".kgx-graph[data-drawn]")
        next_users()
        first_visit("Explore with pagerank", "?recommender=pagerank", ".kgx-graph[data-drawn]")
        next_users()
        first_visit("Side by side", "side_by_side", ".kgx-graph[data-drawn]")
        next_users()
        first_visit("Compare's first figure", "compare", ".kgx-results td:has-text('±')")
        show("  a slider", median(table.slide(page)[0] for _ in range(3)), "ms")
        tabs = [name for name in table.TABS if name not in ("Trade-off", "Against the paper")]
        show("  the slowest first visit to a tab", max(table.open_tab(page, name) for name in tabs), "ms")
        first_visit("Models", "models", ".main-svg")
        first_visit("Data", "data", ".main-svg")


def python(source):
    workspace, user = kgx.open(source, settings={"metrics.sample": SAMPLE}), first_user(source)

    def per_user(title, work, *arguments):
        show(f"Python: {title}, per user", 1000 * timed(lambda: work(*arguments))[0] / SAMPLE, "ms")

    for name in ("ease", "userknn", "pagerank"):
        workspace.recommend(name, history=workspace.dataset.items.ids[:1])  # builds its matrices
        per_user(name, workspace.pipeline.measured_lists(name, 21).result)  # deeper than the cached lists
    for name in TRAINED:
        brief = {"epochs": 2, "refit": 0, "warm_start": 0}
        workspace = workspace.changed(
            {
                f"{name}.{o}": v
                for o, v in brief.items()
                if o in workspace.components.settings_type(name).model_fields
            }
        )
        show(f"Python: an epoch of {name}", workspace.recommender(name).learnt["epoch_seconds"], "s")
    transe = workspace.explainer("transe")
    show("Python: train transe", transe.learnt["fit_seconds"], "s")
    show("  test it", timed(transe.link_prediction)[0], "s")
    for pair in [("ease", name) for name in ("explod", "pem", "balanced", "transe")] + [
        ("kgat", "attention")
    ]:
        workspace.explain(*pair, user=user)[0]  # builds the graph's indices
        workspace.pipeline.measured_lists(pair[0]).result()
        per_user(f"{pair[1]} with metrics", workspace.quality, *pair)
    per_user("faithfulness", workspace.faithfulness, "ease", "explod")
    seconds = timed(lambda: study.create(workspace, ["explod", "pem"], 48, random_personas=True))[0]
    show("Python: a study of 48, with random personas", seconds, "s")


def main(names=()):
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        scratch = Path(folder)
        sets = {"demo": "demo", "movielens": MOVIELENS, "ml1m-kgat": ML1M}
        for name in names or [*sets, "ten-movielens", "amazon-book"]:
            print(name)
            source = sets.get(name) or synthetic.WRITERS[name](scratch / name)
            with empty_store():
                one_user(source)
                app(browser, source)  # before everyone's lists are in the cache
                all_users(source, scratch)
                python(source)


if __name__ == "__main__":
    main(sys.argv[1:])
