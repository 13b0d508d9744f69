"""Explainers and metrics against the plain reading, on random small graphs."""

import itertools
import math
import random
from statistics import fmean

import numpy as np
import pandas as pd
import pytest

import kgx
from kgx.core.explanation import BROADER, Kind, Reason
from kgx.explainers import balanced
from kgx.metrics import METRICS, Case
from kgx.metrics.base import MetricSettings, measure_list
from kgx.pipeline import measuring
from kgx.storage.memory import Recent
from tests import plain
from tests.folders import random_tables, write_folder

METHODS = ["explod", "explod2", "pem"]


@pytest.fixture(scope="module", params=range(12))
def world(request, tmp_path_factory):
    tables = random_tables(request.param)
    workspace = kgx.open(write_folder(tmp_path_factory.mktemp("random"), **tables))
    return workspace, plain.Plain(tables["kg"], tables["hierarchy"]), tables


def ids(workspace, nodes):
    return [node.id(workspace.dataset) for node in nodes]


@pytest.mark.parametrize("method", METHODS)
def test_the_best_candidate_is_chosen_and_the_latest_items_cited(world, method):
    workspace, graph, _ = world
    for shown in workspace.explain("userknn", method):
        history = plain.history_of(workspace.dataset, shown.history.user)
        for item, found in zip(shown.item_ids, shown.explanations, strict=True):
            scores = graph.scores(method, history, shown.item_ids, item)
            assert bool(scores) == bool(found.paths) == (found.reason is None)
            if not scores:
                continue
            attributes = tuple(ids(workspace, found.attributes))
            assert found.score == pytest.approx(max(scores.values())) == scores[attributes]
            if len(attributes) == 1:
                expected = plain.latest(history, graph.candidates(method, history, item)[attributes[0]])
            else:
                expected = plain.latest(history, graph.holders(attributes[0]) & set(history))[:1]
            assert ids(workspace, found.cited) == expected


@pytest.mark.parametrize("method", [*METHODS, "balanced"])
def test_every_edge_is_real(world, method):
    workspace, _, tables = world
    data = workspace.dataset
    for shown in workspace.explain("ease", method):
        items = np.array([found.item for found in shown.explanations])
        ranked = workspace.explainer(method).candidates(shown.history, items, 4)
        assert [best[0] for best in ranked if best] == [found for found in shown.explanations if found.paths]
        for found in itertools.chain.from_iterable(ranked):
            assert 1 <= len(found.cited) <= 3
            assert {node.number for node in found.cited} <= set(shown.history.items)
            for path in found.paths:
                assert len(path.nodes) <= 5
                assert path.nodes[-1].number == found.item
                for (a, b), edge in zip(itertools.pairwise(path.nodes), path.edges, strict=True):
                    if edge.relation == BROADER:
                        assert (
                            tuple(ids(workspace, (b, a) if edge.reversed else (a, b))) in tables["hierarchy"]
                        )
                    else:
                        item, attribute = ids(workspace, (b, a) if a.kind is Kind.ATTRIBUTE else (a, b))
                        assert edge.relation >= 0
                        assert (item, data.graph.relations.ids[edge.relation], attribute) in tables["kg"]


@pytest.mark.parametrize("method", [*METHODS, "balanced"])
def test_metrics(world, method):
    workspace, graph, _ = world
    for shown in workspace.explain("ease", method):
        rows = [
            (
                item,
                ids(workspace, found.cited),
                ids(workspace, found.attributes),
                *ids(workspace, found.via[:1]),
                None,
            )[:4]
            for item, found in zip(shown.item_ids, shown.explanations, strict=True)
        ]
        expected = graph.metrics(plain.history_of(workspace.dataset, shown.history.user), rows)
        relations = {found.paths[0].edges[-1].relation for found in shown.explanations if found.paths}
        measured = measure_list(
            {name: METRICS[name] for name in [*expected, "ptd"]},
            Case.of(shown.dataset, MetricSettings(), shown.history, shown.explanations),
        )
        assert measured == pytest.approx(
            {**expected, "ptd": len(relations) / len(rows)}, nan_ok=True, abs=1e-6
        )


@pytest.mark.parametrize("weights", [(1, 1, 1, 1), (2, 0, 0.5, 0.2), (0, 1, 0, 0)])
def test_balanced_finds_the_best_of_all_combinations(world, weights):
    workspace, graph, _ = world
    names = ("recency", "popularity", "specificity", "diversity")
    workspace = workspace.changed({f"balanced.{name}": w for name, w in zip(names, weights, strict=True)})
    for shown in workspace.explain("ease", "balanced"):
        history = plain.history_of(workspace.dataset, shown.history.user)
        recency, values, chosen = plain.recencies(history), [], []
        for item, found in zip(shown.item_ids, shown.explanations, strict=True):
            options = {}
            for attribute, sharing in graph.candidates("balanced", history, item).items():
                timed = [recency[other] for other in plain.latest(history, sharing) if other in recency]
                terms = (fmean(timed or [0]), graph.popularity(attribute, item), graph.specificity(attribute))
                options[attribute] = sum(w * term for w, term in zip(weights, terms, strict=False))
            if options:
                values.append(options)
                chosen.append(found.key.id(workspace.dataset))

        def total(choice, values=values):
            return sum(options[a] for options, a in zip(values, choice, strict=True)) + weights[3] * len(
                set(choice)
            )

        assert total(chosen) == pytest.approx(max(map(total, itertools.product(*values))), abs=1e-6)


@pytest.mark.parametrize("method", [*METHODS, "balanced"])
def test_scoring_the_exported_file_gives_the_same_metrics(world, method, tmp_path):
    workspace = world[0]
    workspace.explain("ease", method).to_frame().to_csv(tmp_path / "out.csv", index=False)
    scored = workspace.score(tmp_path / "out.csv").set_index("metric")["mean"].to_dict()
    expected = {name: summary.mean for name, summary in workspace.quality("ease", method).summary().items()}
    assert scored == pytest.approx(expected, nan_ok=True)


def test_shuffling_rows_changes_nothing(world, tmp_path, home):
    workspace, _, tables = world
    shuffled = {name: random.Random(1).sample(rows, len(rows)) for name, rows in tables.items()}
    other = kgx.open(write_folder(tmp_path / "shuffled", **shuffled))
    for pair in zip(["popular", "userknn", "ease", "pagerank"], [*METHODS, "balanced"], strict=True):
        pd.testing.assert_frame_equal(other.explain(*pair).to_frame(), workspace.explain(*pair).to_frame())


def test_a_worked_example(tmp_path):
    """Nolan directs and acts in h1, so links(Nolan, H) is 3; four of the eight films are his."""
    kg = [(film, "director", "Nolan") for film in ("h1", "h2", "r", "x")] + [("h1", "cast member", "Nolan")]
    kg += [(film, "language", "English") for film in ("h1", "h2", "r", "x", "y1", "y2", "y3", "y4")]
    folder = write_folder(
        tmp_path, train=[("u", "h1", 10), ("u", "h2", 20), ("v", "r", 5)], test=[("v", "x", 6)], kg=kg
    )
    row = kgx.open(folder).explain("popular", "explod", user="u").to_frame().iloc[0]
    assert (row["item"], row["history_items"], row["attributes"]) == ("r", "h2|h1", "Nolan")
    assert row["score"] == pytest.approx((0.5 * 3 / 2 + 0.5 * 1 / 1) * math.log(8 / 4))


def test_an_unexplained_item_stays_in_the_list_with_its_reason(tmp_path):
    train = [("inside", "a"), ("outside", "bare"), ("other", "b"), ("other", "bare")]
    folder = write_folder(tmp_path, train=train, test=[("other", "a")], kg=[("a", "r", "x"), ("b", "r", "y")])
    workspace = kgx.open(folder)

    def reasons(user):
        shown = workspace.explain("popular", "explod", user=user)[0]
        return {item: found.reason for item, found in zip(shown.item_ids, shown.explanations, strict=True)}

    assert reasons("inside") == {"bare": Reason.ITEM_HAS_NO_FACTS, "b": Reason.NO_PATH}
    assert reasons("outside") == {"a": Reason.HISTORY_HAS_NO_FACTS, "b": Reason.HISTORY_HAS_NO_FACTS}
    summary = workspace.quality("popular", "explod").summary()
    assert summary["coverage"].mean == 0
    assert summary["lir"].users == 0
    assert math.isnan(summary["lir"].mean)


def test_a_moved_weight_gives_what_a_fresh_start_would(world, monkeypatch):
    """Options and measurements are kept between runs that differ only in their weights."""

    def measured(weight):
        workspace = world[0].changed({"balanced.recency": weight, "balanced.diversity": 2 - weight})
        stages = (
            workspace.pipeline.quality("ease", "balanced"),
            workspace.pipeline.faithfulness("ease", "balanced"),
        )
        return [stage.compute() for stage in stages]

    measured(0.1)
    moved = measured(1.9)
    monkeypatch.setattr(balanced, "_recent_options", Recent(0))
    monkeypatch.setattr(measuring, "_rows", Recent(0))
    np.testing.assert_equal(moved, measured(1.9))


def test_no_runner_up_of_balanced_scores_above_the_chosen_path(world):
    workspace = world[0]
    for shown in workspace.explain("ease", "balanced"):
        items = np.array([found.item for found in shown.explanations])
        ranked = workspace.explainer("balanced").candidates(shown.history, items, 6)
        for chosen, candidates in zip(shown.explanations, ranked, strict=True):
            scores = [round(found.score, 9) for found in candidates]
            assert scores == sorted(scores, reverse=True)
            assert candidates[:1] == [chosen] * bool(chosen.paths)
