"""Ning et al.'s comparison of BGANR with five baselines, and an ablation of what BGANR adds to KGAT."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kgx.core.arrays import Floats
from kgx.errors import KgxError
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Grid
from kgx.metrics.statistics import Interval, bootstrap_interval
from kgx.pipeline.spec import RunSpec
from kgx.recommenders.accuracy import cutoffs
from kgx.recommenders.kgat import BganrSettings, KgatSettings
from kgx.storage.cache import Record
from kgx.workspace import Workspace

MODELS = ("bpr", "nfm", "cke", "cfkg", "kgat", "bganr")
ALPHAS = (0, 0.25, 0.5, 0.75, 1)
K = 20
PAPER_RECALL = f"recall_micro@{K}"  # the paper's equation 6
PAPER_GAIN = 2.56  # per cent, over KGAT on Last-FM
METRICS = (f"recall@{K}", PAPER_RECALL, f"ndcg@{K}")


@dataclass(frozen=True, eq=False)
class Contest:
    """Recommenders trained under the same seeds. Gains are in per cent of the `baseline`, which is KGAT."""

    grid: Grid
    baseline: str
    challenger: str

    @property
    def names(self) -> list[str]:
        return self.grid.experiment.recommenders

    def gain(self, name: str, metric: str) -> Interval:
        """Paired by user, after each user's values are averaged over the seeds."""
        own, base = self._per_user(name, metric), self._per_user(self.baseline, metric)
        return bootstrap_interval(100 * (own - base) / (np.nanmean(base) or np.nan))

    def verdict(self) -> str:
        """Whether BGANR beats KGAT, in words. The interval over users must leave out zero, and all seeds agree."""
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
        """Accuracy on test data. Intervals are over users, and `seed_std` is the spread between seeds."""
        rows = [
            (
                name,
                metric,
                *bootstrap_interval(self._per_user(name, metric)),
                pd.Series(self._per_seed(name, metric)).std(),
                *self.gain(name, metric),
                np.mean([learnt.get("fit_seconds") or np.nan for learnt in self._learnt(name)]),
            )
            for metric in METRICS
            for name in self.names
        ]
        columns = ["model", "metric", *Interval._fields, "seed_std", "gain_percent", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=[*columns, "fit_seconds"])

    def curves(self) -> pd.DataFrame:
        """Recall and NDCG on validation data against epochs: the paper's figures 2 to 5."""
        rows = [
            {"model": name, "seed": seed, **point}
            for name in self.names
            for seed, learnt in zip(self.grid.experiment.seeds, self._learnt(name), strict=True)
            for point in learnt.get("curve", [])
        ]
        return pd.DataFrame(rows, columns=["model", "seed", "epoch", "loss", "recall", "ndcg"])

    def _learnt(self, name: str) -> list[Record]:
        return [repeat.recommender(name).result().learnt for repeat in self.grid.experiment.repeats]

    def _values(self, name: str, metric: str) -> np.ma.MaskedArray[Any, Any]:
        """Seeds by users, masked where a user has no test items."""
        repeats, cell = self.grid.experiment.repeats, self.grid.cells[name, ""]
        values = np.full((len(repeats), cell.n_users), np.nan)
        for row, repeat, parts in zip(values, repeats, cell.repeats, strict=True):
            measured = parts[cutoffs(self.grid.experiment.k).index(K)]
            row[measured.users] = measured.values[f"recall@{K}" if metric == PAPER_RECALL else metric]
            # Weighted, so that the mean over users is all hits over all test items.
            if metric == PAPER_RECALL:
                relevant = repeat.dataset.test.user_counts[measured.users]
                row[measured.users] *= relevant * len(relevant) / max(relevant.sum(), 1)
        return np.ma.masked_invalid(values)

    def _per_seed(self, name: str, metric: str) -> Floats:
        return np.asarray(self._values(name, metric).mean(axis=1).filled(np.nan))

    def _per_user(self, name: str, metric: str) -> Floats:
        return np.asarray(self._values(name, metric).mean(axis=0).filled(np.nan))


def compare(workspace: Workspace, seeds: int = 1, models: Sequence[str] = MODELS) -> Contest:
    """Train and test the `models`, KGAT and BGANR always among them, under the workspace's seed and the next."""
    return Contest(
        _run(workspace.spec.choosing(recommenders=[*models, "kgat", "bganr"]), seeds), "kgat", "bganr"
    )


def ablate(workspace: Workspace, seeds: int = 3, alphas: Sequence[float] = ALPHAS) -> Contest:
    """Train and test `bganr` at each α, with and without PReLU. At α = 1 without PReLU, it is KGAT."""
    kgat, bganr, spec, names = KgatSettings(), BganrSettings(), workspace.spec, []
    for like in (kgat, bganr):
        for alpha in sorted({*alphas, like.alpha}):
            names.append(_label(alpha, like.learn_slope))
            options = {"alpha": alpha, "slope": like.slope, "learn_slope": like.learn_slope}
            spec = spec.with_variant(names[-1], "bganr", options)
    return Contest(
        _run(spec.changed(recommenders=names), seeds), _label(kgat.alpha, False), _label(bganr.alpha, True)
    )


def _label(alpha: float, prelu: bool) -> str:
    return f"alpha {alpha:g}, {'PReLU' if prelu else 'fixed slope'}"


def _run(spec: RunSpec, seeds: int) -> Grid:
    experiment = Experiment(spec.changed(seeds=seeds))
    data = experiment.pipeline.dataset
    if not data.test.user_counts[data.active_users].any():
        raise KgxError(f"{data.name} has no test interactions to compare the models on.")
    return Grid.run(experiment, jobs=1).complete()  # one at a time, so that training times can be compared
