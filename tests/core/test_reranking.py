"""Re-ranking, against a search of every possible list, and as users meet it."""

import json
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kgx
from kgx.cli import main
from kgx.errors import KgxError
from kgx.experiments import sections
from kgx.metrics import METRICS
from kgx.metrics.base import Case, MetricSettings
from kgx.recommenders.ease import Ease
from kgx.reranking.candidates import Candidates, Judging
from kgx.reranking.selection import relevance, select
from kgx.reranking.settings import RerankSettings
from kgx.views.state import PageState
from tests.folders import random_tables, write_csv, write_folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("reranked"), **random_tables(3))


def opened(folder, lists=None, explanations=None, **settings):
    settings = {f"rerank.{name}": value for name, value in settings.items()}
    return kgx.open(folder, settings=settings, lists=lists, explanations=explanations)


def every_list(options, k):
    """Each choice of `k` items with one of their options, as (place, option) pairs."""
    for places in combinations(range(len(options)), k):
        yield from product(*([(place, option) for option in options[place]] for place in places))


def worth(rows, candidates, scores, settings):
    scaled = (scores - scores.min()) / (np.ptp(scores) or 1) if len(scores) > 1 else [1]
    named = dict(zip(("lir", "sep", "specificity"), candidates.values[rows].mean(axis=0), strict=False))
    for column, name in enumerate(("etd", "ptd")):
        named[name] = len({*candidates.labels[rows, column]} - {-1}) / len(rows)
    quality = sum(named[name] for name in settings.metrics) / len(settings.metrics)
    relevant = sum(scaled[place] for place in candidates.places[rows]) / len(rows)
    return (1 - settings.weight) * relevant + settings.weight * quality


@pytest.mark.parametrize("metrics", ["lir", "lir|sep", "etd", "lir|sep|etd", "specificity|ptd"])
def test_no_other_list_is_better(metrics):
    random = np.random.default_rng(0)
    for _ in range(60):
        n, k, weight = random.integers(1, 7), random.integers(1, 5), random.choice([0.1, 0.5, 0.9, 1])
        places = np.arange(n).repeat(random.integers(1, 4, n))
        values, labels = random.random((len(places), 4)).round(1), random.integers(-1, 3, (len(places), 2))
        case = (
            Candidates(places, values, labels, b""),
            np.sort(random.random(n))[::-1],
            RerankSettings(weight=weight, metrics=metrics),
        )
        rows, order = select(*case, k)
        options = [np.flatnonzero(places == place) for place in range(n)]
        best = max(worth([row for _, row in one], *case) for one in every_list(options, min(k, n)))
        assert worth(rows, *case) == pytest.approx(best, abs=1e-9)
        assert sorted(order) == list(range(n))
        assert order[:k].tolist() == places[rows].tolist()


@pytest.mark.parametrize(("explainer", "runners_up"), [("pem", 0), ("pem", 2)])
def test_the_measured_list_is_the_best_of_all_by_the_metrics_themselves(folder, explainer, runners_up):
    workspace = opened(folder, weight=0.6, metrics="sep|etd", depth=6, runners_up=runners_up)
    measured, model = workspace.quality("ease", explainer, k=3), workspace.explainer(explainer)
    data, changed = workspace.dataset, 0
    for row, shown in enumerate(workspace.explain("ease", explainer, k=3)):
        own = kgx.open(folder).recommend("ease", user=shown.user, k=6).lists
        items, scores = own.top(0), own.scores[0].astype(float)
        scaled = (scores - scores[-1]) / np.ptp(scores) if np.ptp(scores) else np.linspace(1, 0, 6)
        several = model.candidates(shown.history, items, 1 + runners_up)
        options = [
            found or [one] for found, one in zip(several, model.explain(shown.history, items), strict=True)
        ]
        worths = []
        for choice in every_list(options, 3):
            case = Case.of(data, MetricSettings(), shown.history, [found for _, found in choice])
            quality = (METRICS["sep"].compute(case) + METRICS["etd"].compute(case)) / 2
            worths.append(0.4 * np.mean([scaled[place] for place, _ in choice]) + 0.6 * quality)
        places = [items.tolist().index(found.item) for found in shown.explanations]
        quality = (measured.values["sep"][row] + measured.values["etd"][row]) / 2
        assert 0.4 * scaled[places].mean() + 0.6 * quality == pytest.approx(max(worths))
        changed += max(places) >= 3
    assert changed


def test_ranks_stand_in_for_scores_that_say_nothing():
    assert relevance(np.array([5.0, 2, 1])).tolist() == [1, 0.25, 0]
    for scores in ([np.nan] * 3, [1.0, 2, 3], [7.0] * 3):
        assert relevance(np.array(scores)).tolist() == [1, 0.5, 0]


@pytest.mark.parametrize("explainer", ["explod", "balanced", "faithful"])
def test_explainers_that_look_at_the_whole_list_show_what_was_chosen(folder, explainer):
    plain = kgx.open(folder).explain("ease", explainer).to_frame()
    assert opened(folder, weight=0, metrics="sep").explain("ease", explainer).to_frame().equals(plain)
    # With only its own items to choose from, a list keeps the explanations that it had.
    same = opened(folder, weight=0.9, depth=5).explain("ease", explainer).to_frame()
    pairs = ["user", "item", "sentence"]
    assert sorted(same[pairs].to_numpy().tolist()) == sorted(plain[pairs].to_numpy().tolist())

    workspace = opened(folder, weight=0.9)
    everyone, one = (workspace.explain("ease", explainer, user=user).to_frame() for user in (None, "4"))
    assert everyone[everyone["user"] == "4"]["sentence"].tolist() == one["sentence"].tolist()
    assert everyone["own_rank"].max() > 5
    deep = kgx.open(folder).recommend("ease", k=50).to_frame().set_index(["user", "rank"])["item"]
    assert (
        deep.loc[list(zip(everyone["user"], everyone["own_rank"], strict=True))].tolist()
        == everyone["item"].tolist()
    )


def test_accuracy_is_that_of_the_lists_on_show(folder):
    workspace = opened(folder, weight=0.9)
    study, test = (
        workspace.evaluate("ease", ["pem", "explod"], k=3),
        pd.read_csv(folder / "test.csv", dtype=str),
    )
    frame = study.to_frame().set_index(["explainer", "metric"])
    for explainer, source in (("pem", workspace), ("explod", workspace), ("", kgx.open(folder))):
        lists = source.recommend("ease", k=3, explainer=explainer or None).to_frame()
        assert frame["mean"][explainer, "precision@3"] == pytest.approx(len(lists.merge(test)) / len(lists))
        assert frame["mean"][explainer, "catalog_coverage@3"] == pytest.approx(
            lists["item"].nunique() / np.count_nonzero(workspace.dataset.train.item_counts)
        )
        assert frame["reranked"][explainer, "precision@3"] == (
            "weight 0.9 on LIR, SEP, ETD" if explainer else ""
        )
    table = study.table()
    assert table.name.endswith("-reranked")
    printed = [line for line in table.latex().splitlines() if not line.startswith("%")]
    assert "re-ranked" in " ".join(printed)
    assert b"weight 0.9" in table.csv()
    assert "re-ranked" in study.chart("sep").layout.title.text
    assert "(not re-ranked)" in {*study.tests()["first"], *study.tests()["second"]}

    plain = kgx.open(folder).evaluate("ease", ["pem", "explod"], k=3)
    for run, lists in ((study, ["pem", "explod"]), (plain, ["", ""])):
        points = sections.trade_off(run, "sep", "ndcg@3").charts[0].figure.data
        assert [one.y[0] for one in points] == pytest.approx(
            [frame["mean"][name, "ndcg@3"] for name in lists]
        )

    curves = study.reranking().query("explainer == 'pem'").set_index("weight")
    for metric in ("sep", "ndcg@3"):
        assert curves[metric][0] == pytest.approx(plain.mean(("ease", "pem"), metric))
        assert curves[metric][0.9] == pytest.approx(frame["mean"]["pem", metric])


def test_another_weight_or_quality_explains_nothing_again(folder, monkeypatch):
    first = opened(folder, weight=0.2, depth=9)
    first.quality("ease", "explod"), first.explain("ease", "explod", user="2")[0]
    monkeypatch.setattr(Judging, "candidates", lambda *_: pytest.fail("explained again"))
    second = opened(folder, weight=1, metrics="sep", depth=9)
    second.explain("ease", "explod", user="2")[0]
    assert (
        second.quality("ease", "explod").summary()["sep"].mean
        > first.quality("ease", "explod").summary()["sep"].mean
    )


def test_necessity_and_why_are_about_the_recommenders_own_ranking(folder):
    workspace, plain = opened(folder, weight=0.9), kgx.open(folder)
    model, measured, moved = plain.recommender("ease"), workspace.faithfulness("ease", "pem", k=3), []
    for shown, necessity in zip(
        workspace.explain("ease", "pem", k=3), measured.values["necessity"], strict=True
    ):
        own, leaves = plain.recommend("ease", user=shown.user, k=3).lists.top(0), []
        for rank, found in enumerate(shown.explanations, 1):
            if found.item in own:
                scores = model.ask(shown.history, [[node.number for node in found.cited]])[0]
                leaves.append(found.item not in np.argsort(-scores, kind="stable")[:3])
            else:
                moved.append((shown.user, shown.item_ids[rank - 1], rank, shown.sentences()[rank - 1]))
        assert necessity == pytest.approx(np.mean(leaves) if leaves else np.nan, nan_ok=True)
    user, item, rank, sentence = moved[0]
    answer, own = (one.why("ease", "pem", user=user, item=item, k=3) for one in (workspace, plain))
    assert (answer.to_dict()["reranked_rank"], answer.rank, answer.add) == (rank, own.rank, own.add)
    assert answer.explained.sentences() == [sentence]
    assert str(answer).startswith("In the re-ranked list")
    assert str(answer).endswith(f"the recommender's own ranking. {own}")


def test_a_file_is_re_ranked_as_deep_as_it_goes_and_an_edited_history_too(folder, tmp_path):
    own = kgx.open(folder).recommend("ease", k=8).to_frame()
    own[["user", "item", "score"]].to_csv(file := tmp_path / "theirs.csv", index=False)
    theirs = opened(folder, lists={"theirs": file}, weight=0.7)
    expected = opened(folder, weight=0.7, depth=8).explain("ease", "pem").to_frame()
    assert theirs.explain("theirs", "pem").to_frame()["item"].tolist() == expected["item"].tolist()
    assert any("end at rank 8" in note for note in theirs.evaluate("theirs", "pem").notes())

    data = theirs.dataset
    history = [data.items.ids[item] for item in data.train.history(data.user_index("4")).items[::-1]]
    same = opened(folder, weight=0.7, depth=8).explain("ease", "pem", user="4", history=history)
    assert same[0].item_ids == expected[expected["user"] == "4"]["item"].tolist()


def test_commands_say_that_lists_are_re_ranked_and_their_files_read_back(folder, tmp_path):
    def run(*words):
        settings = ["--set", "rerank.weight=0.8", "--set", "rerank.metrics=lir|sep"]
        result = CliRunner().invoke(main, [*map(str, words), "--dataset", str(folder), *settings])
        assert result.exit_code == 0, result.output
        return result.stderr

    for command in ("recommend", "explain"):
        said = run(command, "--explainer", "pem", "--out", tmp_path / f"{command}.csv")
        assert "weight 0.8 on LIR, SEP. The explainer is PEM" in said
    lists, explained = (pd.read_csv(tmp_path / f"{name}.csv", dtype=str) for name in ("recommend", "explain"))
    assert lists[["item", "own_rank", "reranked"]].equals(explained[["item", "own_rank", "reranked"]])
    again = kgx.open(
        folder, lists={"a": tmp_path / "recommend.csv"}, explanations={"b": tmp_path / "explain.csv"}
    )
    for name in "ab":
        assert again.recommend(name).to_frame()["item"].tolist() == lists["item"].tolist()
    run(
        "why",
        "--explainer",
        "pem",
        "--user",
        lists["user"][0],
        "--item",
        lists["item"][0],
        "--out",
        tmp_path / "why.json",
    )
    assert json.loads((tmp_path / "why.json").read_text())["reranked_rank"] == 1
    assert "Nothing is re-ranked" in run("evaluate", "--recommender", "ease", "--explainer", "none")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"weight": 2}, "less than or equal to 1"),
        ({"metrics": "lid"}, "Choose from lir"),
        ({"metrics": "etd|ptd"}, "at a time"),
    ],
)
def test_mistakes_are_refused(folder, settings, words):
    with pytest.raises(KgxError, match=words):
        opened(folder, **settings)


def test_pages_that_compare_on_one_list_do_not_re_rank(folder):
    asked, start = {"rerank.weight": "0.9", "user": "4"}, kgx.open(folder).spec
    assert PageState(start, "explore", asked).view().explain().moves
    lists = [view.explain().item_ids for view in PageState(start, "side_by_side", asked).views()]
    assert lists == [kgx.open(folder).recommend(user="4").to_frame()["item"].tolist()] * 3


@pytest.mark.parametrize("definitions", ["kgx", "hopwise"])
def test_it_chooses_among_a_files_paths(tmp_path, definitions):
    """Item 3 has the better score and only an old path. Item 4 has an old path first, and a recent one second."""
    train = [(1, 1, 100), (1, 2, 200), (2, 3, 100), (2, 4, 200)]
    facts = [(1, "by", "a"), (3, "by", "a"), (4, "by", "a"), (2, "with", "b"), (4, "with", "b")]
    folder = write_folder(tmp_path / "data", train=train, test=[(1, 4, 300)], kg=facts)
    path = "self_loop user 1 watched movie {0} {1} entity {2} {1} movie {3}".format
    rows = [
        (1, 3, 0.9, 0.5, path(1, "by", "a", 3)),
        (1, 4, 0.1, 0.4, path(1, "by", "a", 4)),
        (1, 4, 0.1, 0.2, path(2, "with", "b", 4)),
    ]
    file = write_csv(tmp_path / "pred_paths.csv", ["uid", "pid", "path_score", "path_prob", "path"], rows)

    def listed(k, **settings):
        workspace = opened(folder, explanations={"pgpr": file}, **settings).changed(
            {"metrics.definitions": definitions}
        )
        shown = workspace.explain("pgpr", "pgpr", k=k).to_frame()
        return shown[["item", "attributes"]].to_numpy().tolist(), workspace.quality("pgpr", "pgpr", k).values[
            "lir"
        ][0]

    assert listed(2, weight=0) == ([["3", "a"], ["4", "a"]], 0)
    assert listed(2, weight=0.1, metrics="lir") == ([["3", "a"], ["4", "b"]], 0.5)
    assert listed(2, weight=0.1, metrics="ptd") == ([["3", "a"], ["4", "b"]], 0.5)
    assert listed(1, weight=0.6, metrics="lir") == ([["4", "b"]], 1)
    assert listed(1, weight=0.6, metrics="lir", paths=1) == ([["3", "a"]], 0)


def test_it_seeks_the_definitions_that_are_measured(folder):
    settings = {"rerank.weight": 1, "rerank.metrics": "sep", "metrics.preset": "hopwise"}
    workspace = kgx.open(folder, settings=settings)
    sought = [
        np.nanmax(one.values[:, 1])
        for one in workspace.recommend("ease", k=1, explainer="pem").reranked.people
    ]
    assert workspace.quality("ease", "pem", k=1).values["sep"].tolist() == pytest.approx(sought)


def test_it_chooses_among_a_models_own_paths(folder):
    pem = kgx.open(folder).explainer("pem")

    class Walker(Ease):
        def paths(self, history, items):
            return pem.candidates(history, items, 3)

    def sentences(recommender, explainer, **settings):
        workspace = opened(folder, weight=0.7, depth=8, **settings)
        table = workspace.explain(recommender, explainer).to_frame()
        return table["sentence"].where(table["attributes"] != "", "unexplained").tolist()

    assert sentences(Walker, "paths") == sentences("ease", "pem", runners_up=2) != sentences("ease", "pem")
