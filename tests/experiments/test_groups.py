"""Metrics by groups of users, against pandas and SciPy."""

import re
import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kgx
from kgx.core.groups import group_columns, groups_of
from kgx.experiments import sections
from kgx.metrics.statistics import gaps
from tests.experiments.conftest import HOSTILE

USERS = pd.DataFrame(
    {
        "user": [f"u{n}" for n in range(40)],
        "gender": ["F"] * 15 + ["M"] * 21 + [""] * 4,
        "age": ["18-24"] * 12 + ["Under 18"] * 12 + ["56+"] * 13 + [HOSTILE] * 3,
    }
)


@pytest.fixture(scope="module")
def folder(small, tmp_path_factory):
    folder = shutil.copytree(small, tmp_path_factory.mktemp("groups") / "people")
    USERS.to_csv(folder / "users.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    return kgx.open(folder).evaluate("ease", ["explod", "pem"])


def test_gaps_and_tests_are_scipys(study):
    values = study.per_user().merge(USERS)
    for column, n_tests in (("gender", 2), ("age", 6)):  # for two explainers; the tiny group has no test
        found, known = study.groups(column).query("metric == 'sep'"), values[values[column] != ""]
        for row in found[found["group"] != "(not given)"].itertuples():
            own = known[known["explainer"] == row.explainer]
            inside, outside = (own["sep"][(own[column] == row.group) == side] for side in (True, False))
            assert (row.users, row.mean) == (len(inside), pytest.approx(inside.mean()))
            assert row.gap == pytest.approx(inside.mean() - outside.mean())
            if len(inside) < 10:
                assert np.isnan([row.low, row.gap_low, row.p, row.p_holm]).all()
            else:
                assert row.p == pytest.approx(stats.mannwhitneyu(inside.round(12), outside.round(12)).pvalue)
        assert found["p_holm"].min() == pytest.approx(min(n_tests * found["p"].min(), 1))
    missing = study.groups("gender").query("metric == 'sep' and group == '(not given)'")
    assert missing["users"].tolist() == [4, 4]
    assert missing["gap"].isna().all()


def test_intervals_agree_with_welchs_on_large_groups():
    random = np.random.default_rng(0)
    one, two, three = random.normal(0, 1, 300), random.normal(0.2, 2, 500), random.normal(0.2, 2, 100)
    found = gaps([np.append(one, np.nan), two, three, np.array([np.nan])])
    welch = stats.ttest_ind(one, np.append(two, three), equal_var=False).confidence_interval()
    assert (found[0].gap_low, found[0].gap_high) == pytest.approx(tuple(welch), abs=0.02)
    assert (found[0].low, found[0].high) == pytest.approx(
        tuple(stats.ttest_1samp(one, 0).confidence_interval()), abs=0.01
    )
    assert found[3].users == 0


def test_accuracy_that_is_no_mean_is_taken_on_each_groups_lists(folder, study):
    workspace = kgx.open(folder)
    lists = workspace.recommend("ease").to_frame().merge(USERS)
    found = study.groups("gender").set_index(["metric", "group"])["mean"]
    assert found["catalog_coverage@5", "F"] == pytest.approx(
        lists.query("gender == 'F'")["item"].nunique() / 30
    )
    measured = workspace.accuracy("ease", 5)
    ids = np.array(workspace.dataset.users.ids)[measured.users]
    is_male = np.isin(ids, USERS.query("gender == 'M'")["user"])
    assert found["ndcg@5", "M"] == pytest.approx(measured.values["ndcg@5"][is_male].mean())


def test_columns_of_every_kind_make_sensible_groups(study, monkeypatch):
    def sizes(values):
        groups = groups_of(replace(study.dataset, user_columns={"c": list(map(str, values))}), "c")
        return {label: len(users) for label, users in groups.members.items()}

    assert list(sizes(USERS["age"])) == ["Under 18", "18-24", "56+", HOSTILE]
    assert list(sizes([10, 9, "9.0", "NA"] * 10).items()) == [("9", 20), ("10", 10), ("(not given)", 10)]
    assert sizes(["NA", "ZA"] * 20) == {"NA": 20, "ZA": 20}
    assert sizes(range(40)) == dict.fromkeys(["0–7", "8–15", "16–23", "24–31", "32–39"], 8)
    assert sizes(["z"] * 10 + [f"0{n}" for n in range(30)]) == {"z": 10, "(all others)": 30}
    assert sizes(f"name{n}@example.org" for n in range(40)) == {"(all others)": 40}
    with monkeypatch.context() as patch:
        patch.setattr("kgx.core.groups._MOST_GROUPS", 4)
        assert sizes("aabbccdeee" * 4) == {"e": 12, "a": 8, "b": 8, "(all others)": 12}
    assert sizes([""] * 40) == {"(not given)": 40}
    assert group_columns(replace(study.dataset, user_columns={"activity": []})) == [
        "users.activity",
        "activity",
    ]


def test_the_table_holds_the_figures_of_the_charts(study):
    section, frame = (
        sections.by_groups(study, "age", "ease", "sep"),
        study.groups("age").query("metric == 'sep'"),
    )
    saved = pd.read_csv(BytesIO(section.table.csv()))
    assert saved[["Mean", "Gap", "Holm's p"]].to_numpy() == pytest.approx(
        frame[["mean", "gap", "p_holm"]].to_numpy(), nan_ok=True
    )
    assert list(section.charts[1].figure.data[0].y) == pytest.approx(
        frame.query("explainer == 'explod'")["gap"].tolist()
    )
    assert "<img" not in section.table.html() + section.charts[0].figure.to_json()
    assert "need 10 users" in " ".join(section.table.notes)


def test_the_command_and_its_file(folder, small, study, evaluate, tmp_path):
    chosen = ["--dataset", folder, "--recommender", "ease", "--explainer", "explod,pem"]
    evaluate(*chosen, "--by", "gender", "--out", "a.csv", "--latex", "a.tex", "--report", "a.html")
    table = pd.read_csv("a.csv")
    assert table[table["group"].isna()]["mean"].tolist() == pytest.approx(
        study.to_frame()["mean"].tolist(), nan_ok=True
    )
    assert set(table.query("group == 'F'")["metric"]) == set(study.to_frame()["metric"])
    assert "Gap" in (tmp_path / "a.tex").read_text()
    report = (tmp_path / "a.html").read_text()
    assert "--by gender" in report
    assert 'data-name="gaps-ndcg@5"' in report

    toml = f"dataset = '{folder}'\nrecommenders = ['ease']\nexplainers = ['pem']\nby = 'age'\nout = 'b.csv'\n"
    (tmp_path / "b.toml").write_text(
        toml + "[settings]\nrerank.weight = 0.5\nrerank.metrics = ['sep']\nrerank.depth = 10\n"
    )
    evaluate("--config", "b.toml")
    young = pd.read_csv("b.csv").query("group == 'Under 18' and metric == 'ndcg@5'")
    assert young["reranked"].fillna("").tolist() == ["", "weight 0.5 on SEP"]
    everyone, by_gender = evaluate(*chosen, "--by", "gender").stdout.split("\n\n")
    assert "gap" not in everyone and "p_holm" in by_gender
    assert all(re.search(r" (F|M|\(not given\)) ", row) for row in by_gender.splitlines()[2:])
    assert "Choose from: activity" in evaluate("--dataset", small, "--by", "gender", status=2).output


def test_a_user_table_that_could_not_be_read_is_named(small, evaluate, tmp_path):
    twice = shutil.copytree(small, tmp_path / "twice")
    user = kgx.open(small).dataset.users.ids[0]
    (twice / "users.csv").write_text(f"user,gender\n{user},F\n{user},M\n")
    said = evaluate("--dataset", twice, "--by", "gender", status=2).output
    assert f"users.csv was not read: it has several rows for user {user!r}." in said
