"""The classic recommenders and the accuracy metrics against textbook forms and the paper's own outputs."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import kgx
from kgx.core.interactions import Interactions
from kgx.core.lists import Lists
from kgx.metrics.faithfulness import falls
from kgx.recommenders import Queries
from kgx.recommenders.accuracy import accuracy
from kgx.recommenders.inverse import invert_in_place
from tests.folders import random_tables, write_folder

CLASSIC = ["popular", "userknn", "ease", "pagerank"]


def all_scores(workspace, name):
    data = workspace.dataset
    return workspace.recommender(name).scores(Queries.of_users(data.train, data.active_users))


@pytest.fixture
def small(tmp_path):
    return kgx.open(write_folder(tmp_path, **random_tables(3)), settings={"ease.regularisation": 2})


@pytest.mark.parametrize("more_users", [False, True])
def test_ease_is_stecks_closed_form(small, more_users):
    workspace = kgx.open("demo", settings=small.spec.settings) if more_users else small
    x = workspace.dataset.train.matrix.toarray().astype(float)
    assert (x.shape[0] > x.shape[1]) == more_users
    p = np.linalg.inv(x.T @ x + 2 * np.eye(x.shape[1]))
    weights = np.eye(len(p)) - p / np.diag(p)
    np.testing.assert_allclose(all_scores(workspace, "ease"), x @ weights, atol=1e-9)


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-10), (np.float32, 1e-3)])
def test_the_inverse_over_several_blocks(precision, tolerance):
    x = (np.random.default_rng(0).random((1200, 300)) < 0.1).astype(float)
    gram = x @ x.T + 50 * np.eye(1200)
    inverse = gram.astype(precision)
    invert_in_place(inverse, "")
    np.testing.assert_allclose(inverse @ gram, np.eye(1200), atol=tolerance)


def test_ease_refuses_what_would_not_fit(home):
    with pytest.raises(kgx.KgxError, match=r"EASE needs .* GB .* Use ease-approx, userknn or bpr"):
        kgx.open(settings={"ease.memory_limit": 1e-4}).recommend("ease")


@pytest.mark.parametrize("seed", range(4))
def test_pagerank_agrees_with_networkx(tmp_path, seed):
    tables = random_tables(seed)
    workspace = kgx.open(write_folder(tmp_path, **tables))
    graph = nx.Graph([(("user", str(user)), item) for user, item, _ in tables["train"]])
    graph.add_edges_from((item, ("attribute", attribute)) for item, _, attribute in tables["kg"])
    data = workspace.dataset
    for user, scores in zip(data.active_users, all_scores(workspace, "pagerank"), strict=True):
        history = set(graph["user", data.users.ids[user]])
        restart = {
            n: 0.8 / len(history) if n in history else 0.2 / (len(graph) - len(history)) for n in graph
        }
        expected = nx.pagerank(graph, 0.85, restart, max_iter=1000, tol=1e-13)
        np.testing.assert_allclose(scores, [expected.get(item, 0) for item in data.items.ids], atol=1e-7)


@pytest.mark.parametrize("name", CLASSIC)
def test_a_users_own_history_gives_their_own_list(name):
    workspace = kgx.open()
    own = [workspace.dataset.items.ids[item] for item in workspace.dataset.train.history(6).items]
    asked = workspace.recommend(name, user="7", history=own).to_frame()
    pd.testing.assert_frame_equal(asked, workspace.recommend(name, user="7").to_frame(), check_dtype=False)


@pytest.mark.parametrize("name", CLASSIC[1:])
def test_a_new_person_gets_what_goes_with_their_favourites(name):
    workspace = kgx.open()
    items = workspace.dataset.items
    liked = [items.ids[items.search(title)[0]] for title in ("Spirited Away", "Totoro", "Princess Mononoke")]
    shown = workspace.explain(name, "pem", history=liked)[0]
    assert not set(shown.item_ids) & set(liked)
    assert any("Miyazaki" in sentence or "Ghibli" in sentence for sentence in shown.sentences())


@pytest.mark.parametrize("name", CLASSIC)
def test_lists_are_shorter_when_few_trained_items_are_unseen(tmp_path, name):
    train = [("all", item) for item in "abc"] + [("one", "a")]
    kg = [(item, "r", "x") for item in ("a", "b", "c", "unused")]
    workspace = kgx.open(write_folder(tmp_path, train=train, test=[("one", "new"), ("late", "a")], kg=kg))
    assert workspace.recommend(name).to_frame()[["user", "item"]].values.tolist() == [
        ["one", "b"],
        ["one", "c"],
    ]
    assert workspace.quality(name, "explod").summary()["etd"][::2] == (0.5, 1)
    assert "only in the test data: 1" in workspace.pipeline.lists(name).result().notes[0]
    with pytest.raises(kgx.KgxError, match="'late' is only in the test data"):
        workspace.recommend(name, user="late")


def test_accuracy_on_a_worked_example():
    def interactions(users, items):
        return Interactions(np.array(users), np.array(items), np.zeros(len(users)), (3, 40))

    lists = Lists(np.arange(3), np.tile(np.arange(20), (3, 1)), np.zeros((3, 20)))
    measured = accuracy(
        lists, interactions([0] * 40, range(40)), interactions([0] * 4 + [1], [0, 30, 31, 32, 2]), 20
    )
    assert measured.users.tolist() == [0, 1]
    assert measured.values["ndcg@20"] == pytest.approx([0.390, 0.5], abs=5e-4)
    assert measured.values["precision@20"].tolist() == [0.05, 0.05]
    assert measured.values["recall@20"].tolist() == [0.25, 1]
    assert measured.overall == {"recall_micro@20": 0.4, "catalog_coverage@20": 0.5}


def test_faithfulness_is_the_fall_that_asking_again_shows():
    workspace = kgx.open()
    data, shown = workspace.dataset, workspace.explain("ease", "pem", user="1")[0]
    own = [data.items.ids[item] for item in shown.history.items]
    measured = falls(workspace.recommender("ease"), shown.history, shown.explanations, 2, 0)
    for rank, (found, fall) in enumerate(zip(shown.explanations, measured, strict=True), 1):
        rest = [item for item in own if item not in {node.id(data) for node in found.cited}]
        again = workspace.recommend("ease", user="1", history=rest, k=400).to_frame()["item"]
        expected = [item for item in again if item not in own].index(data.items.ids[found.item]) + 1
        assert (fall.before, fall.without_cited) == (rank, expected)
    some = workspace.changed({"metrics.sample": 40})
    assert some.faithfulness("popular", "pem").summary()["fall_cited"].mean == 0
    assert some.faithfulness("ease", "pem").summary()["faithfulness"].mean > 0


@pytest.mark.parametrize("dataset", ["movielens", "lastfm"])
@pytest.mark.parametrize("name", ["popular", "userknn", "ease"])
def test_the_published_lists(reference, dataset, name):
    published = pd.read_csv(
        reference / "published" / dataset / "lists" / f"{name}.csv", header=None, dtype=str
    )
    theirs = published.groupby(0)[1].agg(lambda items: tuple(items)[:5])
    workspace = kgx.open(reference / "data" / dataset)
    data, ours = workspace.dataset, workspace.recommend(name).to_frame()
    ranked = ours.groupby("user")["item"].agg(tuple)[theirs.index]
    assert len(theirs) > 590
    assert dataset == "lastfm" or ranked.tolist() == theirs.tolist()
    # Last.fm has artists with the very same listeners, whose tie the authors' rounding noise broke.
    for user in theirs.index[ranked != theirs]:
        score = workspace.recommender(name).scores(Queries.of_users(data.train, data.users.indices([user])))[
            0
        ]
        assert score[data.items.indices(theirs[user])] == pytest.approx(
            score[data.items.indices(ranked[user])]
        )


@pytest.mark.parametrize(("name", "precision"), [("popular", 0.125), ("userknn", 0.212), ("ease", 0.275)])
def test_the_known_precision(reference, name, precision):
    measured = kgx.open(reference / "data" / "movielens").accuracy(name, 5)
    assert measured.values["precision@5"].mean() == pytest.approx(precision, abs=5e-4)
