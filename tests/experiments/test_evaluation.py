from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kgx
from kgx.experiments import breakdowns, tables
from kgx.experiments.evaluation import Evaluation
from kgx.experiments.experiment import Experiment
from kgx.pipeline.scheduler import Scheduler

EXPLAINERS = ["explod", "pem", "balanced"]


@pytest.fixture(scope="module")
def workspace(small):
    return kgx.open(small)


@pytest.fixture(scope="module")
def evaluation(workspace):
    return workspace.evaluate(["ease", "popular"], EXPLAINERS)


def etd_by_user(workspace, recommender, explainer):
    """From the exported explanations, whose last attribute is the key one in this graph."""
    rows = workspace.explain(recommender, explainer).to_frame()
    keys = rows["attributes"].str.split("|").str[-1].replace("", None)
    return keys.groupby(rows["user"]).nunique() / rows.groupby("user").size()


def cell(frame, *names):
    return frame.set_index(["recommender", "explainer", "metric"]).loc[names]


def test_the_table_summarises_the_exported_explanations(workspace, evaluation):
    frame, expected = evaluation.to_frame(), etd_by_user(workspace, "popular", "pem")
    assert list(frame.columns) == ["recommender", "explainer", "metric", "mean", "std", "users"]
    assert list(cell(frame, "popular", "pem", "etd")) == pytest.approx([expected.mean(), expected.std(), 40])
    assert {"precision@5", "ndcg@20", "recall_micro@20"} <= set(frame[frame["explainer"] == ""]["metric"])


def test_a_users_repeats_are_averaged_before_any_statistic(workspace):
    repeated = workspace.evaluate("ease", ["explod", "pem"], seeds=[3, 4], folds=2)
    splits = [
        workspace.changed({"data.split": "kfold", "data.folds": 2, "data.fold": fold}, seed)
        for seed in (3, 4)
        for fold in (1, 2)
    ]
    explod, pem = (pd.concat([etd_by_user(s, "ease", e) for s in splits], axis=1) for e in ("explod", "pem"))
    expected = [pem.mean(axis=1).mean(), pem.mean(axis=1).std(), 40, 4, pem.mean().std()]
    assert list(cell(repeated.to_frame(), "ease", "pem", "etd")) == pytest.approx(expected)
    test = repeated.tests("etd").iloc[0]
    assert test["users"] == 40
    assert test["p"] == pytest.approx(stats.wilcoxon((explod - pem).mean(axis=1).round(9)).pvalue)
    assert len(repeated.by_repeat().groupby(["seed", "fold"])) == 4


def test_repeats_of_the_same_result_add_no_significance(small, tmp_path):
    rows = pd.read_csv(small / "interactions.csv")
    rows.iloc[::5].to_csv(tmp_path / "test.csv", index=False)
    rows.drop(rows.index[::5]).to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "kg.csv").write_bytes((small / "kg.csv").read_bytes())
    once, thrice = (kgx.open(tmp_path).evaluate("ease", EXPLAINERS, seeds=n).tests("sep") for n in (1, 3))
    pd.testing.assert_frame_equal(once, thrice)


def test_holms_family_is_one_recommender_and_metric(evaluation):
    tests = evaluation.tests()
    assert set(tests[tests["recommender"] == ""]["first"]) <= {"ease", "popular"}
    families = tests[tests["recommender"] != ""].groupby(["recommender", "metric"])
    assert len(families) == 6
    for _, family in families:
        assert family["p_holm"].min() == pytest.approx(min(1, 3 * family["p"].min()))
        assert ((family["low"] <= family["difference"]) & (family["difference"] <= family["high"])).all()


def test_the_highest_and_lowest_are_marked(evaluation):
    means = [cell(evaluation.to_frame(), "ease", name, "etd")["mean"] for name in EXPLAINERS]
    line = next(line for line in evaluation.latex("etd").splitlines() if line.startswith("EASE"))
    assert rf"\textbf{{{max(means):.3f}}}$^*$" in line
    assert rf"\underline{{{min(means):.3f}}}" in line
    assert f"<b>{max(means):.3f}</b>" in evaluation._repr_html_()


def test_marks_wait_for_the_whole_row(workspace):
    experiment = Experiment(workspace.spec.choosing(recommenders="ease", explainers=EXPLAINERS))
    run = Scheduler(experiment.goals()[:4])
    run.run()
    entries = tables.results_table(Evaluation(experiment, run), ["etd"]).rows[0][2:-1]
    assert [(entry.state, entry.mark) for entry in entries] == [
        ("done", ""),
        ("done", ""),
        ("unfinished", ""),
    ]


def test_what_is_undefined_is_never_zero(small, tmp_path):
    pd.read_csv(small / "interactions.csv")[["user", "item"]].to_csv(
        tmp_path / "interactions.csv", index=False
    )
    (tmp_path / "kg.csv").write_bytes((small / "kg.csv").read_bytes())
    timeless = kgx.open(tmp_path).evaluate("ease", EXPLAINERS)
    np.testing.assert_equal(list(cell(timeless.to_frame(), "ease", "pem", "lir")), [np.nan, np.nan, 0])
    assert "EASE & LIR & n/a & n/a & n/a" in timeless.latex()
    assert timeless.tests("lir").empty
    assert timeless.chart("lir").layout.annotations[0].text == "n/a"
    timeless.report(tmp_path / "report.html")


def test_faithfulness_is_measured_on_request_where_it_can_be(small, tmp_path):
    kgx.open(small).recommend("popular").to_frame().to_csv(tmp_path / "mine.csv", index=False)
    workspace = kgx.open(small, lists={"mine": tmp_path / "mine.csv"})
    assert "faithfulness" not in set(workspace.evaluate("ease", "pem").to_frame()["metric"])
    frame = workspace.evaluate(["ease", "mine"], "pem", faithfulness=True).to_frame()
    expected = np.nanmean(workspace.faithfulness("ease", "pem").values["faithfulness"])
    assert cell(frame, "ease", "pem", "faithfulness")["mean"] == pytest.approx(expected)
    assert cell(frame, "mine", "pem", "faithfulness")["users"] == 0
    with pytest.raises(kgx.KgxError, match="one split"):
        workspace.evaluate("mine", "pem", folds=3)


def test_favourite_attributes_are_counted_from_the_explanations(workspace, evaluation):
    keys = workspace.explain("ease", "explod").to_frame()["attributes"].str.split("|").str[-1]
    counts = Counter(keys[keys != ""])
    found = breakdowns.favourite_attributes(evaluation, "ease", 100).query("explainer == 'explod'")
    shares = {name: count / counts.total() for name, count in counts.items()}
    assert dict(zip(found["attribute"], found["share"], strict=True)) == pytest.approx(shares)
    relations = breakdowns.relation_shares(evaluation, "ease")
    assert set(relations["relation"]) == {"genre", "director", "star"}
    assert relations.groupby("explainer")["share"].sum().tolist() == pytest.approx([1, 1, 1])


def test_history_groups_share_out_the_users(evaluation):
    groups = evaluation.groups().query("recommender == 'ease' and explainer == 'pem' and metric == 'sep'")
    whole = cell(evaluation.to_frame(), "ease", "pem", "sep")
    assert groups["users"].sum() == 40
    assert np.average(groups["mean"], weights=groups["users"]) == pytest.approx(whole["mean"])


def test_users_worth_a_look(workspace, evaluation):
    one, other = (workspace.explain("ease", name).to_frame() for name in ("explod", "balanced"))
    differs = one["attributes"].str.split("|").str[-1] != other["attributes"].str.split("|").str[-1]
    expected = differs.groupby(one["user"]).sum()
    found = breakdowns.disagreements(evaluation, "ease", "explod", "balanced", "sep", 5)
    assert (
        found["different_reasons"].tolist()
        == expected[found["user"]].tolist()
        == expected.nlargest(5).tolist()
    )
    explained = (one["attributes"] != "").groupby(one["user"]).mean()
    worst = breakdowns.worst_explained(evaluation, "ease", "explod", "sep", 5)
    assert explained[worst["user"]].tolist() == explained.nsmallest(5).tolist()


def test_the_curve_trades_for_diversity_and_meets_its_cell(evaluation):
    curve = evaluation.sweep("diversity").set_index("value")
    assert curve["etd"].is_monotonic_increasing
    assert curve.loc[0, "etd"] < curve.loc[2, "etd"]
    assert curve.loc[1, "sep"] == cell(evaluation.to_frame(), "ease", "balanced", "sep")["mean"]
