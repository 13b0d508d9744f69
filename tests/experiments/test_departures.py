"""A table names every way in which its figures depart from the papers, and its marks agree with its tests."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kgx
from kgx.experiments import breakdowns, paper, significance, tables
from kgx.experiments.departures import departures, of_training
from kgx.experiments.embeddings import Table2, export
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Cell


def under(preset, settings=None):
    return Experiment(kgx.open(settings=settings).spec.changed(recommenders=["ease"], preset=preset)).pipeline


@pytest.mark.parametrize("preset", paper.PRESETS)
def test_the_preset_gives_the_authors_settings_to_recommenders_and_explainers(preset):
    of = under(preset).components.settings_of
    assert (of("bpr").size, of("bpr").hardness, of("bpr").negatives) == (32, 0, 1)
    assert (of("ncf").size, of("ncf").layers, of("ncf").negatives, of("ncf").hardness) == (
        32,
        (64, 32, 16, 8),
        4,
        0,
    )
    assert (of("bganr").batch_size, of("bganr").warm_start) == (1024, 0)
    assert [of(name).size for name in paper.PAPER_MODELS] == [200, 200, 400]
    assert not any(of(name).rarity for name in paper.PAPER_MODELS)
    assert (of("explod").beta, of("explod").ties, of("explod2").classes) == (0, True, False)


def test_the_preset_leaves_only_the_departures_that_it_cannot_undo():
    names = ["ease", "bpr", "explod2", "transe", "balanced"]
    plain, authors, recipe = (" ".join(departures(under(preset), names)) for preset in (None, *paper.PRESETS))
    for words in ("more than 50% of the items", "size is 64 (the authors': 32)", "broader classes are cited"):
        assert (words in plain, words in authors) == (True, False)
    assert ["quick trainer" in text for text in (plain, authors, recipe)] == [True, True, False]
    assert all("stopping are kgx's own" in text for text in (plain, authors, recipe))
    assert not re.search("EASE|Balanced|gender", plain)  # the demo has no sensitive fact to leave out


def changes(name):
    """Another value for each of the algorithm's options."""
    for option, field in under(None).components.settings_type(name).model_json_schema()["properties"].items():
        value = getattr(under("paper-recipe").components.settings_of(name), option)
        if "enum" in field:
            yield (
                option,
                next(other for other in [*field["enum"], value] if other != value or len(field["enum"]) == 1),
            )
        elif isinstance(value, bool):
            yield option, not value
        elif isinstance(value, int | float) and field.get("type") == "integer":
            yield option, value // 2 if value > 1 else value + 1
        elif isinstance(value, int | float):
            yield option, value / 2 or 0.25
        elif isinstance(value, tuple):
            yield option, (*value[:-1], value[-1] + 1) if value else (2,)


@pytest.mark.parametrize("name", sorted(paper.ALGORITHMS - {"pykeen", "popular"}))
def test_no_change_of_a_setting_goes_unnamed(name, small):
    authors = under("paper-recipe")
    before = departures(authors, [name])
    silent = {
        o
        for o, value in changes(name)
        if departures(authors.changed({f"{name}.{o}": value}), [name]) == before
    }
    allowed = {"device", "threads", "memory_limit", "sensitive", "namesakes"}  # the last two: not on the demo
    if name in paper.PAPER_MODELS:
        allowed |= {"rarity", "regularisation"}  # PyKEEN reads neither
    if name in ("bpr", "ncf", "pearlm"):  # their whole schedule is named as kgx's own
        allowed |= {
            "epoch_paths",
            "learning_rate",
            "batch_size",
            "regularisation",
            "epochs",
            "patience",
            "refit",
            "time_budget",
        }
        allowed |= {"validation", "validation_users", "validate_every", "sample_limit"}
    assert silent <= allowed


def test_departures_and_titles_reach_every_file(evaluate, small, tmp_path):
    files = {"--out": "out.csv", "--tests": "tests.csv", "--latex": "table.tex", "--report": "report.html"}
    result = evaluate(
        *("--dataset", small, "--recommender", "ease", "--explainer", "pem,transe"),
        *("--set", "transe.rarity=3", "--set", "ease.regularisation=100"),
        *(word for pair in files.items() for word in pair),
    )
    for name in files.values():
        assert "TransE (oriented)" in (tmp_path / name).read_text()
    for text in (result.stderr, (tmp_path / "table.tex").read_text(), (tmp_path / "report.html").read_text()):
        assert "oriented towards rare attributes (rarity 3)" in text
        assert "regularisation is 100" in text
        assert "more than 50% of the items have are avoided" in text
    assert set(pd.read_csv(tmp_path / "out.csv")["explainer"].dropna()) == {"pem", "transe"}


def test_a_table_has_only_the_departures_that_affect_it(small):
    workspace = kgx.open(small, settings={"userknn.neighbours": 2, "transe.rarity": 1})
    evaluation = workspace.evaluate("userknn", "pem")
    assert "explainer_title" not in evaluation.to_frame()
    assert tables.accuracy_table(evaluation).departures == ["UserKNN: neighbours is 2 (the authors': auto)."]
    (training,) = of_training(workspace, ["transe"])
    assert training.startswith("TransE (oriented): size is 128") and "avoided" not in training
    assert Table2.of(workspace, ["transe"]).rows[0]["model"] == "TransE (oriented)"
    assert "TransE (oriented)".encode("utf-32-le") in export(workspace, "transe")


def planted(evaluation, values):
    """Put these values of SEP in place of what each explainer measured."""
    for explainer, sep in values.items():
        (old,) = evaluation.cells["ease", explainer].qualities
        quality = replace(old, values={**old.values, "sep": np.array(sep, float)})
        evaluation.cells["ease", explainer] = Cell([[quality]], len(old.users))


def test_a_highest_mean_that_the_test_contradicts_is_marked(small):
    evaluation = kgx.open(small).evaluate("ease", ["explod", "pem"])
    planted(evaluation, {"explod": [400] + [0] * 39, "pem": [1] * 40})
    table = evaluation.table("sep")
    first, second = table.rows[0][2:-1]
    assert (first.mark, first.sign, second.sign) == ("highest", "†", "")
    assert r"\textbf{10.000}$^\dagger$" in table.latex()
    tests = tables.significance_table(
        evaluation, "ease", significance.tests_frame(evaluation, ["ease"], ["sep"])
    )
    for text in (table.html(), table.latex()):
        assert "favours another" in text
    for text in (tests.html(), tests.latex()):
        assert "the test favours the second" in text
    planted(evaluation, {"explod": [2] * 40})
    assert evaluation.table("sep").rows[0][2].sign == "*"
    assert "†" not in evaluation.table("sep").html()


def test_nobody_is_worst_explained_by_a_metric_that_is_undefined(small):
    evaluation = kgx.open(small).evaluate("ease", "pem")
    planted(evaluation, {"pem": [np.nan] * 40})
    assert (breakdowns.worst_explained(evaluation, "ease", "pem", "sep", 40)["coverage"] < 1).all()


def test_the_limit_on_samples_counts_as_a_part_of_the_schedule():
    said = " ".join(departures(kgx.open().pipeline, ["kgat"]))
    assert "stopping are kgx's own" in said and "sample_limit" not in said
