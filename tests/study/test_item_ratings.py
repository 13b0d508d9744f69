"""Ratings of each item, and "no explanation" as a condition, in studies that are handed out."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from kgx import KgxError, study
from kgx.study import key
from kgx.study.questionnaire import questionnaire
from tests.study import people
from tests.study.conftest import handouts
from tests.study.survey_tools import LimeSurvey, shown


@pytest.mark.parametrize("design", ["within", "between"])
def test_each_persons_mean_over_the_items_is_tested_from_every_tool(demo, tmp_path, monkeypatch, design):
    made = study.create(demo, ["none", "pem"], 24, design=design, k=3, rate_items=True, pictures=False)
    (question,) = made.questionnaire.item_questions
    monkeypatch.setattr(people, "PLANTED", {question.id: 1.2})
    points = people.answers(made, "pem")
    table = key.key_table(made).set_index("participant")
    means = pd.Series(
        {c: np.mean([own[f"p1i{n}{question.id}"] - 3 for n in (1, 2, 3)]) for c, own in points.items()}
    )
    if design == "within":
        towards = means.where(table["B"] == "pem", -means).round(9)
        difference, statistic = towards.mean(), None
    else:
        explained, bare = (means[table["explainer"] == name].round(9) for name in ("pem", "none"))
        difference, statistic = explained.mean() - bare.mean(), stats.mannwhitneyu(explained, bare).statistic

    (tmp_path / "l.csv").write_text(
        people.limesurvey_csv(made, points, headings="full", labels=True), "utf-8"
    )
    rows = [people.qualtrics_row(made, code, own) for code, own in points.items()]
    (tmp_path / "q.csv").write_text(people.qualtrics_csv(made, rows), "utf-8")
    for answers in (
        people.questionnaire_files(made, points, tmp_path / "a"),
        tmp_path / "l.csv",
        tmp_path / "q.csv",
    ):
        found = study.analyse(made, answers)
        test = found.tests.set_index("question").loc[question.id]
        assert (test["n"], test["difference"]) == (24, pytest.approx(difference))
        assert statistic in (None, test["statistic"])
    assert len(found.findings()) == 1
    assert re.fullmatch(rf".* PEM \w+ No explanation on: {question.id} \(each item\)\.", found.findings()[0])
    assert sum(sum(row.counts) for row in found.bars()[0].rows if "each item" in row.question) == 24 * 3


def test_those_who_get_no_explanation_never_read_the_word(demo):
    made = study.create(
        demo, ["pem", "none"], 2, design="between", rate_items=True, picture_address="https://p.test"
    )
    files, table = handouts(made), key.key_table(made).set_index("explainer")
    code, profile = table.loc["none", "participant"], made.profiles[0]
    assert list(table["unexplained"]) == [0, 0] and key.flag_table(made).empty and not key.warnings(made)
    survey = LimeSurvey(files[f"limesurvey/{code}.txt"])
    assert "p1i5interest" in survey.questions
    page = files[f"questionnaire/{code}.html"].decode()
    for source in (page[page.index("<form") : page.index("</form>")], survey.source({"consent": "A1"})):
        assert all(item.label in shown(source) for item in profile.items)
        assert "xplanation" not in shown(source) and "<img" not in source
    stimuli = pd.read_csv(io.BytesIO(files["stimuli.csv"])).groupby("participant")["sentence"].count()
    assert stimuli[code] == 0 and stimuli.sum() == 5


def test_a_researchers_own_words_are_never_replaced_or_dropped():
    own = {
        "between": {"instruction": "Mine."},
        "item_questions": [{"id": "seen", "text": "Seen this {item}?"}],
    }
    text = questionnaire("between", own, "film", "films", has_control=True)
    assert (text.instruction, text.item_questions[0].text) == ("Mine.", "Seen this film?")
    assert text.questions[0].text == "I understand why these films were recommended."
    own["none"] = {"instruction": "Mine too."}
    assert [questionnaire("between", own, "a", "b", has).instruction for has in (False, True)] == [
        "Mine.",
        "Mine too.",
    ]
    with pytest.raises(KgxError, match="same id"):
        questionnaire("within", {"item_questions": [{"id": "trust", "text": "?"}]}, "a", "b")
