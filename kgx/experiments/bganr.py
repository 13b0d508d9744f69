"""Ning et al.'s comparison of BGANR with five baselines, and an ablation of what BGANR adds to KGAT."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgx.core.arrays import Floats
from kgx.errors import KgxError
from kgx.metrics.quality import summarise
from kgx.metrics.statistics import Interval, bootstrap_interval
from kgx.recommenders import RECOMMENDERS
from kgx.recommenders.kgat import BganrSettings, KgatSettings

if TYPE_CHECKING:
    import pandas as pd

    from kgx.workspace import Workspace

MODELS = ("bpr", "nfm", "cke", "cfkg", "kgat", "bganr")
ALPHAS = (0, 0.25, 0.5, 0.75, 1)
K = 20
PAPER_RECALL = f"recall_micro@{K}"  # the paper's equation 6
PAPER_GAIN = 2.56  # per cent, over KGAT on Last-FM
METRICS = (f"recall@{K}", PAPER_RECALL, f"ndcg@{K}")


class Variant(NamedTuple):
    recommender: str
    settings: Mapping[str, object] = {}


class Run(NamedTuple):
    seed: int
    values: dict[str, Floats]  # by metric, one for each user of the dataset; NaN without test items
    fit_seconds: float
    curve: list[dict[str, float]]


@dataclass(frozen=True, eq=False)
class Contest:
    """Variants trained under the same seeds. Gains are in per cent of the `baseline`, which is KGAT."""

    runs: Mapping[str, Sequence[Run]]
    baseline: str
    challenger: str

    def gain(self, name: str, metric: str) -> Interval:
        """Paired by user, after each user's values are averaged over the seeds."""
        own, base = self._per_user(name, metric), self._per_user(self.baseline, metric)
        return bootstrap_interval(100 * (own - base) / (np.nanmean(base) or np.nan))

    def verdict(self) -> str:
        """A difference counts if its interval over users leaves out zero and every seed points its way."""
        gain = self.gain(self.challenger, PAPER_RECALL)
        if np.isnan(gain.low):
            return "There are too few test hits to compare BGANR with KGAT."
        leads = self._per_seed(self.challenger, PAPER_RECALL) - self._per_seed(self.baseline, PAPER_RECALL)
        finding = "No measurable difference between BGANR and KGAT"
        if gain.low > 0 and (leads > 0).all():
            finding = "BGANR is ahead of KGAT"
        if gain.high < 0 and (leads < 0).all():
            finding = "BGANR is behind KGAT"
        seeds = f"ahead under {(leads > 0).sum()} of {len(leads)} seeds"
        if len(leads) == 1:
            seeds = "one seed, whose luck the interval leaves out"
        return (
            f"{finding}: pooled Recall@{K} {gain.mean:+.2f}% (95% interval over users {gain.low:+.2f}% to "
            f"{gain.high:+.2f}%; {seeds}). Ning et al. report {PAPER_GAIN:+.2f}% on Last-FM."
        )

    def to_frame(self) -> pd.DataFrame:
        """On test data. Intervals are over users, and `seed_std` is the spread between seeds."""
        import pandas as pd

        rows = [
            (
                name,
                metric,
                *bootstrap_interval(self._per_user(name, metric)),
                pd.Series(self._per_seed(name, metric)).std(),
                *self.gain(name, metric),
                np.mean([run.fit_seconds for run in runs]),
            )
            for metric in METRICS
            for name, runs in self.runs.items()
        ]
        columns = ["model", "metric", *Interval._fields, "seed_std", "gain_percent", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=[*columns, "fit_seconds"])

    def curves(self) -> pd.DataFrame:
        """Recall and NDCG on validation data against epochs: the paper's figures 2 to 5."""
        import pandas as pd

        rows = [
            {"model": name, "seed": run.seed, **point}
            for name, runs in self.runs.items()
            for run in runs
            for point in run.curve
        ]
        return pd.DataFrame(rows, columns=["model", "seed", "epoch", "loss", "recall", "ndcg"])

    def _per_seed(self, name: str, metric: str) -> Floats:
        return np.array([summarise(run.values[metric]).mean for run in self.runs[name]])

    def _per_user(self, name: str, metric: str) -> Floats:
        values = np.ma.masked_invalid([run.values[metric] for run in self.runs[name]])
        return np.asarray(values.mean(axis=0).filled(np.nan))


def compare(workspace: Workspace, seeds: int = 1, models: Sequence[str] = MODELS) -> Contest:
    """The `models`, with KGAT and BGANR always among them, under the workspace's seed and the next ones."""
    variants = {name: Variant(name) for name in [*models, "kgat", "bganr"]}
    return Contest(_run_all(workspace, variants, seeds), "kgat", "bganr")


def ablate(workspace: Workspace, seeds: int = 3, alphas: Sequence[float] = ALPHAS) -> Contest:
    """Each α with and without PReLU, under `bganr`'s other settings. α = 1 without it is KGAT."""
    kgat, bganr = KgatSettings(), BganrSettings()
    variants = {
        _label(alpha, like.learn_slope): Variant(
            "bganr", {"bganr.alpha": alpha, "bganr.slope": like.slope, "bganr.learn_slope": like.learn_slope}
        )
        for like in (kgat, bganr)
        for alpha in sorted({*alphas, like.alpha})
    }
    return Contest(_run_all(workspace, variants, seeds), _label(kgat.alpha, False), _label(bganr.alpha, True))


def _label(alpha: float, prelu: bool) -> str:
    return f"alpha {alpha:g}, {'PReLU' if prelu else 'fixed slope'}"


def _run_all(workspace: Workspace, variants: Mapping[str, Variant], seeds: int) -> dict[str, list[Run]]:
    if seeds < 1:
        raise KgxError(f"An experiment needs at least one seed, not {seeds}.")
    # All of them first, so that a mistake is refused before any training.
    plans = {
        name: [workspace.changed(variant.settings, workspace.seed + step) for step in range(seeds)]
        for name, variant in variants.items()
    }
    workspace.pairs([variant.recommender for variant in variants.values()], [])
    data = workspace.dataset
    if not data.test.user_counts[data.active_users].any():
        raise KgxError(f"{data.name} has no test interactions to compare the models on.")
    return {name: [_run(one, variants[name].recommender) for one in plan] for name, plan in plans.items()}


def _run(workspace: Workspace, recommender: str) -> Run:
    measured, data = workspace.accuracy(recommender, K), workspace.dataset
    relevant = data.test.user_counts[measured.users]
    # Weighted so that the mean over users is all hits over all test items.
    per_user = {
        **measured.per_user,
        PAPER_RECALL: measured.per_user[f"recall@{K}"] * relevant * len(relevant) / max(relevant.sum(), 1),
    }
    values = {metric: np.full(len(data.users), np.nan) for metric in METRICS}
    for metric, column in values.items():
        column[measured.users] = per_user[metric]
    learnt = workspace.recommender(recommender).learnt if recommender in RECOMMENDERS else {}
    return Run(workspace.seed, values, learnt.get("fit_seconds", np.nan), learnt.get("curve", []))
