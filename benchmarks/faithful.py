"""The faithful explainer and the why-not answers, against their targets: the figures of docs/faithful.md."""

import numpy as np

import kgx
from benchmarks.harness import LASTFM, MOVIELENS, empty_store, show, timed
from kgx.recommenders import RECOMMENDERS

OTHERS = ("balanced", "explod", "explod2", "pem", "transe", "rotate", "complex", "attention")
SAMPLE = 150  # users, for the recommenders that are slow to ask
NECESSITY = {"ease": 0.55, "userknn": 0.38}


def reasons(workspace):
    """The shares of explanations that give a fact, and that give an award."""
    found = [one for shown in workspace.explain("ease", "faithful") for one in shown.explanations]
    labels = workspace.dataset.graph.relations.labels
    awards = {number for number, label in enumerate(labels) if "award" in label or "nominated" in label}
    of_award = [any(edge.relation in awards for path in one.paths for edge in path.edges) for one in found]
    return np.mean([bool(one.attributes) for one in found]), np.mean(of_award)


def with_ease(workspace):
    workspace.recommend("ease")
    seconds, _ = timed(lambda: workspace.evaluate("ease", "faithful", faithfulness=True, jobs=1))
    show("EASE: all users explained, with necessity", seconds, "s", at_most=5)
    facts, awards = reasons(workspace)
    show("  explanations with a fact", facts, at_least=0.8)
    show("  with an award", awards, at_most=0.15)
    for name in ("faithful", "balanced"):
        summary = workspace.quality("ease", name).summary()
        for metric, least in (("specificity", 0.35), ("etd", 0.8), ("lir", None), ("sep", None)):
            show(f"  {name}: {metric}", summary[metric].mean, at_least=least if name == "faithful" else None)


def answers(workspace):
    inside, outside, sizes = [], [], []
    for user in workspace.dataset.users.ids:
        items = workspace.recommend("ease", user=user, k=20).to_frame()["item"]
        for item in (*items[:5], items[9], items[19]):
            seconds, why = timed(lambda user=user, item=item: workspace.why("ease", user=user, item=item))
            (inside if why.is_listed else outside).append(1000 * seconds)
            sizes += [len(why.remove)] * why.is_listed
    show("Why: removals found", np.mean(np.array(sizes) > 0))
    show("  their mean size", np.mean([size for size in sizes if size]), at_most=3.5)
    for name, times in (("Why", inside), ("Why not", outside)):
        show(f"{name}: median", np.median(times), "ms", at_most=300)
        show(f"{name}: 95th percentile", np.percentile(times, 95), "ms", at_most=300)


def every_recommender(workspace):
    # Those that are slow to ask are in `benchmarks.walkers`.
    for name in (
        name for name in RECOMMENDERS if name != "popular" and RECOMMENDERS[name].asking_speed != "slow"
    ):
        # A setting of its own, so that no explanation comes from the cache.
        fresh = kgx.open(MOVIELENS, variants={"again": "faithful"}, settings={"again.variety": 0.31})
        first, *users = workspace.dataset.users.ids[::8]
        fresh.explain(name, "again", user=first)
        times = [
            timed(
                lambda user=user, name=name, fresh=fresh: fresh.explain(name, "again", user=user)[
                    0
                ].sentences()
            )[0]
            for user in users
        ]
        show(f"{name}: one user, 95th percentile", np.percentile(times, 95), "s", at_most=1)
        measured = workspace if name in NECESSITY else workspace.changed({"metrics.sample": SAMPLE})
        others = [other for other in OTHERS if other in workspace.components.explainers(name)]
        cells = measured.evaluate(name, ["faithful", *others], faithfulness=True).row(name)
        necessity = {explainer: cell.summaries["necessity"].mean for explainer, cell in cells.items()}
        best = max(others, key=necessity.get)
        show("  necessity", necessity["faithful"], at_least=NECESSITY.get(name, necessity[best]))
        show(f"  the best other explainer, {best}", necessity[best])
        show("  at random", cells["faithful"].summaries["necessity_random"].mean)


def main():
    with empty_store():
        workspace = kgx.open(MOVIELENS)
        with_ease(workspace)
        answers(workspace)
        every_recommender(workspace)
        lastfm = kgx.open(LASTFM)
        show(
            "Last.fm: necessity",
            lastfm.faithfulness("ease", "faithful").summary()["necessity"].mean,
            at_least=0.5,
        )
        show(
            "  items with a reason", lastfm.quality("ease", "faithful").summary()["coverage"].mean, at_least=1
        )


if __name__ == "__main__":
    main()
