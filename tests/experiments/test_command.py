import base64
import html
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import kgx
from kgx.experiments import paper
from kgx.experiments.experiment import Experiment
from kgx.explainers import PAPER_EXPLAINERS
from tests.experiments.conftest import HOSTILE

CONFIG = """
dataset = "data"
recommenders = ["ease", "lucky"]
explainers = ["explod", "balanced"]
k = 3
seeds = [1, 2]
folds = 2
plugins = ["../mine.py"]
out = "results.csv"

[settings]
ease.regularisation = 7
"balanced.diversity" = 0.25
data.exclude = ["star"]
"""


def test_a_file_describes_an_experiment_and_options_override_it(evaluate, small, plugin):
    shutil.copytree(small, "study/data")
    Path("study/one.toml").write_text(CONFIG)
    evaluate("--config", "study/one.toml", "-k", 4, "--set", "ease.regularisation=3")
    settings = {"ease.regularisation": 3, "balanced.diversity": 0.25, "data.exclude": "star"}
    same = kgx.open(small, settings=settings).evaluate(
        ["ease", "lucky"], ["explod", "balanced"], k=4, seeds=[1, 2], folds=2
    )
    pd.testing.assert_frame_equal(pd.read_csv("study/results.csv").fillna({"explainer": ""}), same.to_frame())


def test_the_report_records_what_repeats_it(evaluate, small, plugin):
    kgx.open(small, seed=2).recommend("popular").to_frame().to_csv("their lists.csv", index=False)
    grid = [
        "--recommender",
        "lucky",
        "--lists",
        "their lists.csv",
        "--explainer",
        "pem,explod",
        "--plugin",
        plugin,
    ]
    chosen = [
        "--preset",
        "paper",
        "--seed",
        2,
        "-k",
        4,
        "--set",
        "data.exclude=star|director",
        "--faithfulness",
    ]
    files = ["--out", "first.csv", "--report", "report.html", "--latex", "table.tex", "--tests", "tests.json"]
    evaluate("--dataset", small, *grid, *chosen, *files)
    page = Path("report.html").read_text()
    data = kgx.open(small, seed=2, settings={"data.exclude": "star|director"}).dataset
    assert all(
        fact in page for fact in (data.fingerprint, f"kgx {kgx.__version__}", "commonplace=1", "beta=0")
    )
    assert HOSTILE not in page
    assert "LIR (as published)" in Path("table.tex").read_text()
    assert "necessity" in set(pd.read_json("tests.json")["metric"])

    command = shlex.split(html.unescape(re.search(r'<pre id="command">(.*?)</pre>', page)[1]))
    evaluate(*command[2:], "--out", "second.csv")
    attached = dict(re.findall(r'<a download="(.*?)" href="data:.*?base64,(.*?)"', page))
    Path("again.toml").write_bytes(base64.b64decode(attached["experiment.toml"]))
    evaluate("--config", "again.toml", "--out", "third.csv")
    first = Path("first.csv").read_bytes()
    assert first == Path("second.csv").read_bytes() == Path("third.csv").read_bytes()
    assert first == base64.b64decode(attached["results.csv"])


def test_accuracy_alone(evaluate, small):
    printed = evaluate(
        "--dataset",
        small,
        "--recommender",
        "ease,popular",
        "--explainer",
        "none",
        "--latex",
        "t.tex",
        "--report",
        "r.html",
    )
    assert "ndcg@20" in printed.stdout
    assert "etd" not in printed.stdout
    assert "NDCG@20" in Path("t.tex").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--recommender eas", "no recommender 'eas'"),
        ("--explainer attention", "kgat, bganr"),
        ("--seeds 0", "one seed"),
        ("--seeds a,b", "how many"),
        ("--seeds 1,-1", "seed must be"),
        ("--folds 1", "from 2 to"),
        ("--preset papr", "paper, paper-recipe"),
        ("--metrics faithfulness", "no metric 'faithfulness'"),
        ("--tests tests.xls", "format"),
        ("--lists missing.csv", "missing.csv"),
        ("--explainer none --faithfulness", "ask again"),
    ],
)
def test_a_mistake_is_refused_before_any_work(evaluate, small, home, arguments, message):
    assert message in evaluate("--dataset", small, *arguments.split(), status=2).stderr
    assert not (home / "cache" / "models").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k = ", "not valid TOML"),
        ("recomenders = []", "recomenders: unknown key"),
        ('k = "five"', "k: it can't be 'five'"),
        ("[settings]\nease.lambda = 3", "no setting ease.lambda"),
        ('plugins = ["gone.py"]', "gone.py"),
    ],
)
def test_a_mistake_in_the_file(evaluate, text, message):
    Path("bad.toml").write_text(text)
    assert message in evaluate("--config", "bad.toml", status=2).stderr


def test_presets_yield_to_settings_and_are_recognised(small):
    explainers = list(PAPER_EXPLAINERS)
    spec = kgx.open(small).spec.choosing(recommenders="ease", explainers=explainers)
    for preset in (None, *paper.PRESETS):
        workspace = Experiment(spec.changed(preset=preset)).pipeline
        assert paper.preset_of(workspace, explainers) == preset
    own = Experiment(spec.changed(settings={"explod.beta": 0.3}, preset="paper")).pipeline
    assert (own.components.settings_of("explod").beta, own.components.settings_of("explod").commonplace) == (
        0.3,
        1,
    )
    assert paper.preset_of(own, explainers) is None
    assert "Neither these users nor this graph" in paper.caveats(own, 5, "lastfm")[0]


def test_the_bundled_tables_are_the_papers(reference):
    printed = pd.read_csv(reference / "published" / "tables-3-and-4.csv")
    names = {"lir": "lir_published", "etd": "etd_published", "sep": "sep"}
    for table, rows in printed.groupby("dataset"):
        expected = {(r, e, names[m]): (mean, std) for _, r, e, m, mean, std in rows.to_numpy()}
        assert paper.published(table) == expected


def test_the_preset_sets_the_published_figures_beside_ours(evaluate, reference):
    grid = ["--recommender", "popular", "--explainer", "explod", "--preset", "paper", "--out", "ours.csv"]
    result = evaluate("--dataset", reference / "data" / "movielens", *grid)
    assert "This graph is not the paper's" in result.stderr
    beside = pd.read_csv("ours.csv").dropna(subset="published_mean")
    printed = dict(zip(beside["metric"], beside["published_mean"], strict=True))
    assert printed == {"sep": 0.6322, "lir_published": 0.0945, "etd_published": 0.5809}
