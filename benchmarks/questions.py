"""The first paper's two questions, over five seeds: the tables of docs/reproducing.md. It takes an hour."""

import kgx
from benchmarks.harness import LASTFM, MOVIELENS
from kgx.experiments.paper import PAPER_MODELS
from kgx.explainers import PAPER_EXPLAINERS

SEEDS = 5
METRICS = ["lir", "sep", "etd", "etd_published", "specificity"]
EXPLAINERS = [*PAPER_EXPLAINERS, "balanced"]


def means(dataset, preset):
    """By metric, seed and recommender, the mean over users under each explainer."""
    frame = kgx.open(dataset).evaluate(explainers=EXPLAINERS, seeds=SEEDS, preset=preset).by_repeat()
    frame = frame[frame["metric"].isin(METRICS)]
    return frame.pivot(index=["metric", "seed", "recommender"], columns="explainer", values="mean")[
        EXPLAINERS
    ]


def report(table):
    by_seed = table.groupby(["metric", "seed"]).mean()
    spread = by_seed.groupby("metric").agg(lambda seeds: f"{seeds.mean():.2f} ± {seeds.std():.2f}")
    print(spread.loc[METRICS].to_string())
    print("\nEach seed, as a mean over the six recommenders")
    print(by_seed.loc[["sep", "etd"], list(PAPER_MODELS)].round(2).to_string())
    print("\nOf the 30 pairs of a seed and a recommender, those in which each explainer is the highest")
    for names in (list(PAPER_MODELS), list(PAPER_EXPLAINERS), EXPLAINERS):
        print(
            {
                metric: table.loc[metric, names].idxmax(axis=1).value_counts().to_dict()
                for metric in METRICS[:3]
            }
        )


def main():
    for dataset in (MOVIELENS, LASTFM):
        for preset in ("paper", None):
            print(f"\n{dataset.name}, {'the authors’' if preset else 'default'} settings", flush=True)
            report(means(dataset, preset))


if __name__ == "__main__":
    main()
