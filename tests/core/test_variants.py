"""One algorithm under two names and two settings."""

import shlex
import tomllib

import pandas as pd
import pytest
from click.testing import CliRunner

import kgx
from kgx.cli import main
from kgx.experiments.config import as_command, as_toml, repeating


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def etd(**settings):
    return kgx.open(settings=settings).quality("ease", "balanced").summary()["etd"].mean


def test_each_variant_equals_its_algorithm_under_those_settings(tmp_path):
    explainers = ["--explainer", "plain=balanced,alike=balanced", "--set", "alike.diversity=0"]
    recommenders = ["--recommender", "ease,loose=ease", "--set", "loose.regularisation=1"]
    run(
        "evaluate", *explainers, *recommenders, "--out", tmp_path / "out.csv", "--latex", tmp_path / "out.tex"
    )
    means = pd.read_csv(tmp_path / "out.csv").set_index(["recommender", "explainer", "metric"])["mean"]
    assert means["ease", "plain", "etd"] == etd() > etd(**{"balanced.diversity": 0})
    assert means["ease", "alike", "etd"] == pytest.approx(etd(**{"balanced.diversity": 0}))
    assert means["loose", "alike", "etd"] == pytest.approx(
        etd(**{"balanced.diversity": 0, "ease.regularisation": 1})
    )
    assert all(title in (tmp_path / "out.tex").read_text() for title in ("alike (Balanced)", "loose (EASE)"))


def test_the_command_and_the_file_that_repeat_a_run_keep_its_variants(tmp_path):
    workspace = kgx.open(variants={"alike": "balanced", "unused": "pem"}, settings={"alike.diversity": 0})
    evaluation = workspace.evaluate("popular", ["alike", "plain=balanced"])
    spec = repeating(evaluation.experiment)
    assert tomllib.loads(as_toml(spec))["variants"] == {"alike": "balanced", "plain": "balanced"}
    (tmp_path / "run.toml").write_text(as_toml(spec))
    (tmp_path / "short.toml").write_text(
        'recommenders = ["popular"]\nexplainers = ["alike=balanced", "plain=balanced"]\n[settings]\nalike.diversity = 0'
    )
    commands = [["evaluate", "--config", tmp_path / name] for name in ("run.toml", "short.toml")]
    for command in (*commands, shlex.split(as_command(spec))[1:]):
        run(*command, "--out", tmp_path / "again.csv")
        pd.testing.assert_series_equal(
            pd.read_csv(tmp_path / "again.csv")["mean"], evaluation.to_frame()["mean"]
        )


def test_other_commands_take_variants_too():
    plain = run("explain", "--user", 1, "--explainer", "balanced", "--set", "balanced.recency=0").stdout
    assert (
        run("explain", "--user", 1, "--explainer", "old=balanced", "--set", "old.recency=0").stdout == plain
    )


def test_a_variant_follows_the_preset_and_is_held_against_its_paper():
    evaluation = kgx.open().evaluate("popular", "second=explod", preset="paper")
    assert evaluation.experiment.components.settings_of("second").beta == 0
    own = kgx.open(variants={"second": "explod"}, settings={"second.alpha": 0.9}).evaluate(
        "popular", "second"
    )
    assert any(note.startswith("second (ExpLOD)") and "alpha is 0.9" in note for note in own.departures())


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("a=nothing", "no algorithm 'nothing'"),
        ("pem=balanced", "already means something else"),
        ("a=pem,a=explod", "can't be both"),
        ("a.b=pem", "can't name a variant"),
        ("a=ease", "no explainer"),
    ],
)
def test_a_mistaken_variant_is_refused(written, message):
    assert message in run("evaluate", "--recommender", "ease", "--explainer", written, status=2).stderr


def test_a_setting_without_effect_needs_no_new_fit(home):
    kgx.open().recommender("ease")
    assert kgx.open(settings={"ease.memory_limit": 2}).pipeline.recommender("ease").is_stored()


@pytest.mark.parametrize("name", ["ease", "transe", "bpr"])
@pytest.mark.parametrize("spelling", ["regularisation", "regularization"])
def test_either_spelling_sets_the_same_option(name, spelling):
    assert kgx.open(settings={f"{name}.{spelling}": 0.2}).components.settings_of(name).regularisation == 0.2
