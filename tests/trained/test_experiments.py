import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kgx
from kgx.cli import main
from kgx.experiments.bganr import METRICS, MODELS, Contest, ablate
from tests.folders import random_tables, write_folder

BRIEF = {f"{name}.epochs": 1 for name in MODELS} | {f"{name}.warm_start": 0 for name in MODELS[1:]}


def run(*arguments):
    return CliRunner().invoke(
        main, ["bganr", *map(str, arguments), *(f"--set={k}={v}" for k, v in BRIEF.items())]
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    tables = random_tables(5)
    tables["test"] += tables["train"][:2]  # so that pooled recall differs from the mean over users
    tables["train"] = tables["train"][2:]
    return write_folder(tmp_path_factory.mktemp("experiment"), **tables)


def test_compare_agrees_with_evaluate(folder, tmp_path):
    result = run(
        "compare", "--dataset", folder, "--out", tmp_path / "out.csv", "--curves", tmp_path / "curves.csv"
    )
    assert result.exit_code == 0, result.output
    assert "Ning et al. report +2.56%" in result.stdout
    table = pd.read_csv(tmp_path / "out.csv").set_index(["model", "metric"])
    plain = (
        kgx.open(folder, settings=BRIEF).evaluate(MODELS, []).to_frame().set_index(["recommender", "metric"])
    )
    assert len(table) == len(MODELS) * len(METRICS)
    for (model, metric), row in table.iterrows():
        mean = plain.loc[(model, metric), "mean"]
        assert row["mean"] == pytest.approx(mean)
        assert row["gain_percent"] == pytest.approx(100 * (mean / plain.loc[("kgat", metric), "mean"] - 1))
    assert pd.read_csv(tmp_path / "curves.csv")["model"].tolist() == list(MODELS)


def test_the_ablations_corners_are_kgat_and_bganr(folder):
    workspace = kgx.open(folder, settings=BRIEF, seed=4)
    contest = ablate(workspace, seeds=2, alphas=[0])
    assert contest.names == [
        "alpha 0, fixed slope",
        "alpha 1, fixed slope",
        "alpha 0, PReLU",
        "alpha 0.5, PReLU",
    ]
    for variant, name in ((contest.baseline, "kgat"), (contest.challenger, "bganr")):
        curves = [workspace.changed(seed=seed).recommender(name).learnt["curve"] for seed in (4, 5)]
        drawn = contest.curves().set_index(["model", "seed"]).sort_index(kind="stable")
        assert [drawn.loc[[(variant, seed)]].to_dict("records") for seed in (4, 5)] == curves


@pytest.mark.parametrize(
    ("leads", "noise", "finding"),
    [
        ((0.02, 0.02, 0.02), 0.01, "BGANR is ahead of KGAT: pooled Recall@20 +10.00%"),
        ((-0.02,), 0.01, "BGANR is behind"),
        ((0.002, 0.002, 0.002), 0.1, "No measurable difference"),
        ((0.05, 0.05, -0.01), 0.01, "No measurable difference"),
    ],
)
def test_a_verdict_needs_users_and_seeds_to_agree(leads, noise, finding):
    class Planted(Contest):
        def _values(self, name, metric):
            shifts, spread = (leads, noise) if name == "bganr" else ([0] * len(leads), 0)
            return np.ma.masked_invalid(
                [np.append(0.2 + s + spread * np.tile([1, -1], 50), np.nan) for s in shifts]
            )

    contest = Planted(None, "kgat", "bganr")
    assert contest.verdict().startswith(finding)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "--recommender=nope"], "nope"),
        (["ablate", "--alpha=2"], "alpha"),
        (["ablate", "--curves=x.doc"], "x.doc"),
    ],
)
def test_a_mistake_is_refused_before_training(home, arguments, message):
    result = run(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not list(home.glob("cache/models/*"))
