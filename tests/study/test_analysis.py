"""Reading answers back, screening them, and undoing the blinding."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kgx import KgxError, study
from kgx.figures.study import Bar, Bars, diverging_bars, text_bars
from kgx.metrics.statistics import difference_interval, mann_whitney
from kgx.study import key
from tests.study import people


def analysed(made, text, folder, encoding="utf-8"):
    (folder / "export.csv").write_bytes(text.encode(encoding))
    return study.analyse(made, folder / "export.csv", encoding)


def from_qualtrics(made, points, labels=False, **dialect):
    rows = [people.qualtrics_row(made, code, own, labels) for code, own in points.items()]
    return people.qualtrics_csv(made, rows, **dialect)


@pytest.mark.parametrize("design", ["within", "between"])
@pytest.mark.parametrize(("liked", "other"), [("explod", "pem"), ("pem", "explod")])
def test_a_planted_effect_is_found_and_a_lean_to_the_left_is_not(request, tmp_path, design, liked, other):
    made = request.getfixturevalue(design)
    found = analysed(made, from_qualtrics(made, people.answers(made, liked)), tmp_path)
    favours = found.tests.set_index("question")["favours"]
    assert favours[favours != ""].to_dict() == {"understanding": liked, "familiarity": other}
    assert any(
        f"{made.titles[liked]} " in one and one.endswith(f"{made.titles[other]} on: understanding.")
        for one in found.findings()
    )


def test_three_explainers_are_tested_pair_by_pair_against_a_plain_reading_of_the_key(three, tmp_path):
    points = people.answers(three, "explod2")
    tests = analysed(three, from_qualtrics(three, points), tmp_path).tests
    assert len(tests) == 18 and set(tests["favours"][tests["question"] == "understanding"]) == {"explod2", ""}
    pages = list(key.key_table(three).itertuples())
    for test in tests.itertuples():
        towards_b = [(page, points[page.participant][f"p{page.page}{test.question}"] - 3) for page in pages]
        scores = [
            s if test.second == page.B else -s
            for page, s in towards_b
            if {page.A, page.B} == {test.first, test.second}
        ]
        assert (test.n, test.difference) == (36, pytest.approx(np.mean(scores)))
        assert test.p == pytest.approx(stats.wilcoxon([score for score in scores if score]).pvalue)
        assert test.low <= test.difference <= test.high and test.p <= test.p_holm
    assert tests["p_holm"].min() == pytest.approx(18 * tests["p"].min())


def test_the_bars_put_each_answer_on_its_explainers_side(within, tmp_path):
    sides = key.key_table(within).set_index("participant")["A"]
    points = people.answers(within, "pem")
    for code, own in points.items():
        own["p1trust"] = 1 if sides[code] == "pem" else 5
    (bars,) = analysed(within, from_qualtrics(within, points), tmp_path).bars()
    assert bars.ends == ("ExpLOD", "PEM") and bars.rows[3] == Bar("trust", "", [0, 0, 0, 0, 30])


def test_bars_diverge_from_the_middle_of_the_scale():
    odd = Bars("", ["<b>", "b", "c", "d", "e"], [Bar("q", "", [1, 1, 4, 0, 4]), Bar("none", "", [0] * 5)])
    figure = diverging_bars(odd)
    assert [trace.base[0] for trace in figure.data] == pytest.approx([-0.4, -0.3, -0.2, 0.2, 0.2])
    assert [trace.x[0] for trace in figure.data] == pytest.approx([0.1, 0.1, 0.4, 0, 0.4])
    assert figure.data[0].name == "&lt;b&gt;" and " ██▒▒····│····████████ " in text_bars(odd)
    even = diverging_bars(Bars("", list("abcd"), [Bar("q", "", [1, 2, 3, 4])]))
    assert [trace.base[0] for trace in even.data] == pytest.approx([-0.3, -0.2, 0, 0.3])


def test_the_group_test_on_a_worked_example():
    first, second = np.array([3.0, 4, 5]), np.array([0.0, 1, 2])
    assert mann_whitney(first, second) == pytest.approx((9, 2 / 20, 1))  # 2 of the 20 splits are as extreme
    assert mann_whitney(np.ones(3), np.ones(4)) == (6, 1, 0) and np.isnan(mann_whitney(first, first[:0]).p)
    groups = np.random.default_rng(0).normal([[1], [0]], 1, (2, 200))
    welch = stats.ttest_ind(*groups, equal_var=False).confidence_interval()
    assert difference_interval(*groups)[1:] == pytest.approx(tuple(welch), abs=0.02)


@pytest.mark.parametrize(
    "export",
    [
        from_qualtrics,
        lambda made, points: from_qualtrics(made, points, labels=True),
        lambda made, points: from_qualtrics(made, points, labels=True, delimiter=";"),
        lambda made, points: from_qualtrics(made, points).replace("Do you agree to take part?", "Reworded"),
        people.limesurvey_csv,
        lambda made, points: people.limesurvey_csv(made, points, "full", labels=True),
        lambda made, points: people.limesurvey_csv(made, points, "both", labels=True, separator=";"),
    ],
)
def test_every_tools_export_gives_what_the_questionnaires_files_give(three, tmp_path, export):
    points = dict(list(people.answers(three, "pem").items())[:5])
    expected = study.analyse(three, people.questionnaire_files(three, points, tmp_path / "answers"))
    found = analysed(three, export(three, points), tmp_path)
    assert len(expected.scores) == 5 * 3 * 6 and found.scores.equals(expected.scores) and not found.exclusions


def test_qualtrics_zip_and_utf16_downloads_are_read(within, tmp_path):
    points = people.answers(within, "pem")
    with zipfile.ZipFile(tmp_path / "Survey_March+2.zip", "w") as archive:
        archive.writestr("Survey_March 2.csv", from_qualtrics(within, points))
    assert len(study.analyse(within, tmp_path / "Survey_March+2.zip").kept) == 30
    assert (
        len(analysed(within, from_qualtrics(within, points, delimiter="\t"), tmp_path, "utf-16").kept) == 30
    )


@pytest.mark.parametrize("labels", [False, True])
def test_each_exclusion_has_its_reason(within, tmp_path, labels):
    points = people.answers(within, "pem")
    later = {"RecordedDate": "2026-03-03 09:00:00"}
    no, unfinished = (
        {"consent": "I do not agree" if labels else "2"},
        {"Finished": "False" if labels else "0"},
    )

    def row(code, answers=None, /, **changes):
        return people.qualtrics_row(within, code, points.get(code, {}) | (answers or {}), labels, **changes)

    rows = [
        row("P001", Status="Survey Preview" if labels else "1"),
        row("P002", **no),
        row("P003", consent=""),
        row("P004", {"p1check1": 1}),
        row("P004", **later),
        row("P005", {"p1check1": None}),
        row("P006", {"p1trust": None}, **unfinished),
        row("P006", **later),
        row("P007", {"p1trust": 5}, **later),
        row("P007", {"p1trust": 1}),
        row("P008"),
        row("P008", **no, **later),
        row("P009", **no),
        row("P009", **later),
        row("P010", p1trust="-99", code=" p010", comment="=1+1"),
        row("P011", study="s0123456789", p1trust="7"),
        row("P999"),
        row(""),
    ]
    found = analysed(within, people.qualtrics_csv(within, rows), tmp_path)
    assert [exclusion[:2] for exclusion in found.exclusions] == [
        ("", "no code"),
        ("P001", "preview, test or spam"),
        ("P002", "no consent"),
        ("P003", "no consent"),
        ("P004", "failed an attention check"),
        ("P004", "repeat"),
        ("P005", "failed an attention check"),
        ("P006", "unfinished"),
        ("P007", "repeat"),
        ("P008", "consent withdrawn"),
        ("P008", "no consent"),
        ("P009", "no consent"),
        ("P011", "another study"),
        ("P999", "unknown code"),
    ]
    assert list(found.kept) == ["P006", "P007", "P009", "P010"] and found.kept["P007"].points["p1trust"] == 1
    assert found.tests.set_index("question")["n"].to_dict().items() >= {"trust": 3, "variety": 4}.items()
    assert list(found.comments()["comment"]) == ["=1+1"] and "No response from 19: P012" in found.notes()[2]


def test_limesurveys_unsubmitted_rows_are_unfinished(within, tmp_path):
    text = people.limesurvey_csv(within, people.answers(within, "pem"), unfinished=["P002"])
    found = analysed(within, text, tmp_path)
    assert found.exclusions == [("P002", "unfinished", "export.csv, response 2")]
    assert found.kept["P001"].comment == 'Fine,\n"really"; yes'


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("p1trust", "Q7").replace("trust the", "believe the"), "no column p1trust"),
        (
            lambda text: text.replace("More A", "Plus A"),
            r"response R_P0\d+x: 'Plus A' is not an answer to p1",
        ),
        (lambda text: "user,item\n1,2\n", "does not hold answers"),
        (lambda text: "", "does not hold answers"),
    ],
)
def test_answers_that_cannot_be_read_are_refused(within, tmp_path, change, message):
    with pytest.raises(KgxError, match=message):
        analysed(within, change(from_qualtrics(within, people.answers(within, "pem"), labels=True)), tmp_path)


def test_the_command_prints_and_writes_the_results(run, within, tmp_path):
    (tmp_path / "study.json").write_bytes(within.to_bytes())
    points = people.answers(within, "pem")
    points["P003"]["p1check1"] = 1
    answers = people.questionnaire_files(within, points, tmp_path / "answers")
    printed = run("analyse", tmp_path, answers)
    assert "P003" in printed and "failed an attention check" in printed and "│" in printed
    assert "Participants preferred PEM to ExpLOD on: understanding." in printed
    files = {"--out": "tests.csv", "--scores": "scores.parquet", "--report": "report.html"}
    run("analyse", tmp_path, answers, *(f"{option}={tmp_path / name}" for option, name in files.items()))
    assert list(pd.read_csv(tmp_path / "tests.csv")["n"]) == [29] * 6
    assert len(pd.read_parquet(tmp_path / "scores.parquet")) == 29 * 6
    assert "preferred PEM" in (tmp_path / "report.html").read_text(encoding="utf-8")
    for precious in (tmp_path / "study.json", answers / "answers-P001.json"):
        assert "elsewhere" in run("analyse", tmp_path, answers, "--out", precious, status=2)
    assert "No answers are left" in run("analyse", tmp_path, answers / "answers-P003.json", status=2)


@pytest.mark.parametrize("design", ["within", "between"])
def test_one_answer_gives_no_finding(request, run, tmp_path, design):
    made = request.getfixturevalue(design)
    (tmp_path / "study.json").write_bytes(made.to_bytes())
    answers = people.questionnaire_files(made, {"P001": people.answers(made, "pem")["P001"]}, tmp_path / "a")
    assert "No difference is significant" in run(
        "analyse", tmp_path, answers, "--report", tmp_path / "r.html"
    )
