import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

import kgx
from kgx.core.explanation import Kind, Reason
from kgx.explainers import cosine_search
from tests.embeddings.conftest import save_vectors
from tests.embeddings.plain import PlainPaths, as_ids
from tests.folders import random_tables, write_folder


def bring(folder, tables, settings=(), **arguments):
    write_folder(folder, **tables)
    vectors = save_vectors(folder.with_suffix(".npz"), tables, **arguments)
    settings = {"transe.vectors": str(folder.with_suffix(".npz")), **dict(settings)}
    return kgx.open(folder, settings=settings), vectors


@pytest.mark.parametrize(("commonplace", "batch"), [(0.5, 400_000), (1, 12), (0.1, 30)])
def test_the_best_paths_are_those_of_brute_force(tmp_path, monkeypatch, commonplace, batch):
    monkeypatch.setattr(cosine_search, "_NUMBERS_PER_BATCH", batch)
    winners = set()
    for seed in range(4):
        tables = random_tables(seed)
        workspace, vectors = bring(
            tmp_path / str(seed), tables, {"transe.commonplace": commonplace}, seed=seed
        )
        data, explainer = workspace.dataset, workspace.explainer("transe")
        plain = PlainPaths(tables["kg"], vectors, commonplace)
        for user in data.active_users[:6]:
            history = data.train.history(user)
            items = np.setdiff1d(np.arange(len(data.items)), history.items)
            own = [data.items.ids[item] for item in history.items]
            for item, found in zip(items, explainer.candidates(history, items, 4), strict=True):
                expected = plain.cosines(own, data.items.ids[item])
                assert [one.score for one in found] == pytest.approx(
                    sorted(expected.values())[::-1][:4], abs=1e-9
                )
                assert len({one.paths for one in found}) == len(found)
                for one in found:
                    assert expected[as_ids(data, one)] == pytest.approx(one.score, abs=1e-9)
                    assert sum(value for name, value in one.terms if name != "cosine") == pytest.approx(
                        one.score
                    )
                    assert {node.number for node in one.cited} <= set(history.items)
                winners.add(tuple(node.kind for node in found[0].paths[0].nodes[2:-2]) if found else None)
    assert winners == {(), (Kind.HISTORY,), (Kind.ITEM,), None}  # every kind of outcome was met


def test_every_candidate_is_made_once(tmp_path):
    tables = random_tables(1)
    workspace, vectors = bring(tmp_path / "data", tables, {"transe.commonplace": 1})
    data, plain = workspace.dataset, PlainPaths(tables["kg"], vectors, 1)
    history = data.train.history(int(data.train.user_counts.argmax()))
    items = np.setdiff1d(np.arange(len(data.items)), history.items)
    for item, found in zip(
        items, workspace.explainer("transe").candidates(history, items, 10_000), strict=True
    ):
        expected = plain.candidates([data.items.ids[h] for h in history.items], data.items.ids[item])
        assert sorted(as_ids(data, one) for one in found) == sorted(expected)


def test_a_worked_example(tmp_path):
    tables = {
        "train": [("u", "h", 1), ("v", "i", 1), ("v", "bare", 2)],
        "test": [("u", "i", 2)],
        "kg": [("h", "r", "a"), ("h", "r", "b"), ("i", "r", "a"), ("i", "r", "b")],
    }
    workspace, _ = bring(
        tmp_path / "data",
        tables,
        item_vectors=np.array([[1, 0], [0, 1]]),
        attribute_vectors=np.array([[0, 1], [2, 1]]),
        relation_vectors=np.array([[0, 1]]),
    )
    found = {one.item: one for one in workspace.explain("popular", "transe", user="u")[0].explanations}
    explained, bare = (found[workspace.dataset.item_index(item)] for item in ("i", "bare"))
    assert as_ids(workspace.dataset, explained) == ("h", "r", "b", "r", "i")
    assert explained.score == pytest.approx(3 / 5)  # the path is (3, 4), and the user (1, 0)
    assert bare.reason is Reason.ITEM_HAS_NO_FACTS


def test_a_tie_goes_to_the_latest_item(tmp_path):
    tables = {
        "train": [("u", "1", 10), ("u", "2", 30), ("u", "3", 20), ("v", "4", 1)],
        "test": [("u", "4", 40)],
        "kg": [(item, "r", "a") for item in "1234"],
    }
    workspace, _ = bring(tmp_path / "data", tables, item_vectors=np.ones((4, 6)))
    assert workspace.explain("popular", "transe", user="u").to_frame().history_items.tolist() == ["2"]


def test_the_heaviest_user_is_searched_in_bounded_memory(reference):
    workspace = kgx.open(reference / "data" / "movielens")
    data, graph = workspace.dataset, workspace.dataset.graph
    table = np.random.default_rng(0).normal(size=(graph.n_entities + len(graph.relations), 128))
    explainer = (
        workspace.changed({"transe.commonplace": 1, "transe.sensitive": True})
        .pipeline.explainer("transe")
        .unfitted()
    )
    explainer.learnt = {"table": table.astype(np.float32)}
    user = int(data.train.user_counts.argmax())
    history = data.train.history(user)
    items = workspace.recommend("ease", user=data.users.ids[user]).lists.top(0, 5)
    search, everything = (
        cosine_search.CosineSearch(explainer.space, history),
        np.ones(len(graph.attributes), bool),
    )
    count = sum(len(batch) for item in items for batch in search.candidates(item, everything))
    links = csr_array((np.ones(len(graph.facts.items)), (graph.facts.items, graph.facts.attributes)))
    own = links[history.items]
    short = (own @ links[items].T).toarray()  # three-node paths, from each history item to each of the list
    assert count == short.sum() + (own @ (own.T @ short))[short == 0].sum() > 720_000
    tracemalloc.start()
    found = explainer.explain(history, items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all(one.paths for one in found)
    assert peak < 30e6  # the candidates' vectors alone would be 370 MB
