import json
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from kgx.cli import main
from tests.folders import write_csv, write_folder


def kgx(*arguments, status=0):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(tmp_path, *arguments):
    kgx(*arguments, "--out", tmp_path / "out.csv")
    return pd.read_csv(tmp_path / "out.csv", dtype={"user": str, "item": str}, keep_default_na=False)


@pytest.mark.parametrize(
    ("ending", "read"), [("csv", pd.read_csv), ("json", pd.read_json), ("parquet", pd.read_parquet)]
)
def test_output_formats_read_back(tmp_path, ending, read):
    file = tmp_path / f"explained.{ending}"
    kgx("explain", "--explainer", "explod2", "-k", 3, "--out", file)
    frame = read(file)
    assert list(frame)[:8] == [
        "user",
        "rank",
        "item",
        "history_items",
        "attributes",
        "score",
        "sentence",
        "via",
    ]
    assert len(frame) == 400 * 3
    scored = table(tmp_path, "score", "--explanations", file)
    evaluated = table(tmp_path, "evaluate", "--recommender", "ease", "--explainer", "explod2", "-k", 3)
    assert list(scored) == ["metric", "mean", "std", "users"]
    assert scored["mean"].tolist() == pytest.approx(evaluated.query("explainer != ''")["mean"].tolist())


def test_accuracy_alone(tmp_path):
    frame = table(tmp_path, "evaluate", "--recommender", "popular,ease", "--explainer", "none")
    assert list(frame)[:6] == ["recommender", "explainer", "metric", "mean", "std", "users"]
    assert set(frame["explainer"]) == {""}
    recall = frame.query("metric == 'recall@20'").set_index("recommender")["mean"]
    assert recall["ease"] > recall["popular"]
    assert {"precision@5", "ndcg@20", "recall_micro@20", "catalog_coverage@5"} <= set(frame["metric"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["recommend", "--user", "nobody"], "'nobody'"),
        (["recommend", "--history", "no-such-film"], "'no-such-film'"),
        (["recommend", "--recommender", "eas"], "Choose from"),
        (["recommend", "--dataset", "nowhere"], "nowhere"),
        (["recommend", "--out", "lists.txt"], ".parquet"),
        (["recommend", "--seed", "-1"], "seed"),
        (["recommend", "-k", "0"], "-k"),
        (["explain", "--explainer", "x"], "no explainer 'x'"),
        (["explain", "--set", "ease.lambda=3"], "regularisation"),
        (["explain", "--set", "ease.regularisation=nan"], "ease.regularisation"),
        (["explain", "--set", "esae.x=1"], "'esae'"),
        (["explain", "--set", "alpha=1"], "NAME.option"),
        (["explain", "--set", "explod.alpha"], "NAME.option"),
        (["explain", "--set", "explod.preset=mine"], "paper"),
        (["explain", "--set", "data.exclude=colour"], "'colour'"),
        (["evaluate", "--recommender", "ease,typo"], "'typo'"),
        (["score", "--explanations", "missing.csv"], "missing.csv"),
    ],
)
def test_a_mistake_gives_one_message(arguments, named):
    result = kgx(*arguments, status=2)
    assert named in result.stderr
    assert not result.stdout


def test_settings_and_the_seed_change_results():
    outputs = [
        kgx("explain", "--user", 1, *more).stdout
        for more in (
            [],
            ["--seed", 1],
            ["--set", "ease.regularisation=1"],
            ["--set", "data.exclude=director|genre"],
        )
    ]
    assert len(set(outputs)) == 4
    assert "directed" in outputs[0]
    assert "directed" not in outputs[3]


def test_outside_lists(tmp_path, caplog):
    rows = [(1, "se7en", 0.2), (1, "snatch", 0.9), (1, "memento", 0.5), ("stranger", "snatch", 1)]
    file = write_csv(tmp_path / "ease.csv", ("user", "item", "score"), rows)
    assert table(tmp_path, "explain", "--lists", file)["item"].tolist() == ["snatch", "se7en"]
    assert "such as stranger" in caplog.text
    assert "already has the item: 1" in caplog.text
    write_csv(file, ("user", "item", "rank"), [(1, "ghost", 1)])
    assert "ghost" in kgx("explain", "--lists", file, status=2).stderr


def test_outside_lists_have_an_encoding_of_their_own(tmp_path):
    (tmp_path / "old.csv").write_text("user,item,rank,note\n1,se7en,1,très bien\n", "cp1252")
    assert (
        "data.outside_encoding=old.csv:cp1252"
        in kgx("recommend", "--lists", tmp_path / "old.csv", status=2).stderr
    )
    assert (
        "se7en"
        in kgx("recommend", "--lists", tmp_path / "old.csv", "--set", "data.outside_encoding=cp1252").stdout
    )


def test_ids_stay_as_typed_and_never_become_formulas(tmp_path):
    ids = ["007", "7", "0", "NA", "nan", "null", "1e3", "a|b\\", "=1+1"]
    train = [("NA", ids[-2]), *(("007", item) for item in ids[:-2]), ("7", "=1+1")]
    folder = write_folder(
        tmp_path / "odd", train=train, test=[("7", "7")], kg=[(item, "r", "7") for item in ids]
    )
    methods = ["--recommender", "popular", "--explainer", "balanced"]
    frame = table(tmp_path, "explain", "--dataset", folder, *methods, "--user", "NA", "-k", 20)
    assert set(frame["item"]) == {*ids[:-2], "'=1+1"}
    assert set(frame["history_items"]) == {"a\\|b\\\\"}
    scored = kgx("score", "--dataset", folder, "--explanations", tmp_path / "out.csv").stdout
    assert next(line for line in scored.splitlines() if line.startswith("coverage")).split()[1] == "1.0000"


def test_cache_commands(home):
    kgx("recommend", "--user", 1)
    assert "lists" in kgx("cache").stdout
    (home / "mine.txt").write_text("kept")
    kgx("cache", "clear")
    assert "empty" in kgx("cache", "info").stdout
    assert (home / "mine.txt").exists()


@pytest.mark.parametrize(("arguments", "heavy"), [(["--help"], "numpy"), (["settings"], "torch")])
def test_quick_commands_import_nothing_heavy(arguments, heavy):
    code = f"import sys, json; from kgx.cli import main; main({arguments}, standalone_mode=False)"
    code += "; print(json.dumps(list(sys.modules)))"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert heavy not in json.loads(output.splitlines()[-1])


TABLE_3 = {  # LIR and ETD as printed, then as the equations give them
    "explod": (0.1000, 0.6204, 0.698, 0.620),
    "explod2": (0.0912, 0.6328, 0.679, 0.633),
    "pem": (0.0319, 0.9459, 0.425, 0.946),
    "transe": (0.0312, 0.7345, 0.351, 0.710),
    "rotate": (0.0295, 0.6751, 0.323, 0.644),
    "complex": (0.0209, 0.9724, 0.315, 0.730),
}


@pytest.mark.parametrize("explainer", TABLE_3)
def test_table_3_from_the_published_explanations(reference, tmp_path, explainer):
    file = reference / "published" / "movielens" / "explanations" / f"ease-{explainer}.csv"
    kgx(
        "score",
        "--dataset",
        reference / "data" / "movielens",
        "--explanations",
        file,
        "--out",
        tmp_path / "s.csv",
    )
    means = pd.read_csv(tmp_path / "s.csv").set_index("metric")["mean"]
    assert means[["lir_published", "etd_published", "lir", "etd"]].tolist() == pytest.approx(
        TABLE_3[explainer], abs=0.001
    )
    assert means[["sep", "specificity"]].isna().all()
