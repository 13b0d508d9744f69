"""Each model against a plain reading of its paper, and on data whose answer is known."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

import kgx
from kgx.core.interactions import History
from kgx.recommenders import Queries
from kgx.recommenders.networks.batches import Sampler
from kgx.recommenders.networks.sparse import Pairs
from kgx.recommenders.networks.translation import Triples
from kgx.recommenders.ranking import rank
from tests.trained.conftest import CPU, TRAINED, fitted, same_arrays, scrambled_network


def all_scores(model, network):
    with torch.no_grad():
        arrays = {name: value.detach().numpy() for name, value in network.export().items()}
    return model.score_users(arrays, np.arange(network.n_users))


def perceptron(network, first):
    for weight, bias in zip(network.later.weights, network.later.biases, strict=True):
        first = first.relu() @ weight + bias
    return first[0]


def plain_ncf(net, _data, user, item):
    joined = torch.cat([net.mlp_users[user], net.mlp_items[item]])
    gmf = net.gmf_output @ (net.users[user] * net.items[item])
    return gmf + perceptron(net, joined @ net.first_weights.flatten(0, 1) + net.first_bias)


def plain_nfm(net, data, user, item):
    reach = data.graph.reach()
    kept = np.flatnonzero(reach.df >= 2).tolist()
    own = [kept.index(attribute) for attribute in reach.attributes_of(item) if attribute in kept]
    features = [net.users[user], net.items[item], *(net.attributes[place] / len(own) for place in own)]
    pooled = sum(one * other for one, other in combinations(features, 2))
    linear = net.item_biases[item, 0] + sum(net.attribute_biases[place, 0] / len(own) for place in own)
    return linear + perceptron(net, pooled @ net.first_weight + net.first_bias)


PLAIN = {
    "bpr": lambda net, _, user, item: net.users[user] @ net.items[item],
    "ncf": plain_ncf,
    "nfm": plain_nfm,
    "cke": lambda net, _, user, item: net.users[user] @ (net.items[item] + net.entities[item]),
    "cfkg": lambda net, _, user, item: (
        -(torch.dist(net.users[user] + net.relations[-1], net.entities[item]) ** 2)
    ),
}


@pytest.mark.parametrize("name", PLAIN)
def test_scores_are_the_papers_equation(small, name):
    model, network = scrambled_network(name, small, size=6)
    plain = [
        [PLAIN[name](network, small, user, item).item() for item in range(network.n_items)] for user in (0, 5)
    ]
    np.testing.assert_allclose(all_scores(model, network)[[0, 5]], plain, atol=1e-4)


@pytest.mark.parametrize("name", TRAINED)
def test_the_stored_model_scores_as_the_trained_network_does(small, name):
    model, network = scrambled_network(name, small, size=6)
    users, items = np.indices(small.train.shape).reshape(2, -1)
    trained = network(Pairs(users, items, small.train.shape, CPU)).detach().numpy()
    np.testing.assert_allclose(all_scores(model, network).ravel(), trained, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("bpr", lambda seen, unseen: np.log1p(np.exp(unseen - seen))),
        ("ncf", lambda seen, unseen: np.log1p(np.exp(-seen)) + np.log1p(np.exp(unseen))),
        ("cfkg", lambda seen, unseen: np.maximum(3 + unseen - seen, 0)),
    ],
)
def test_plain_settings_give_the_papers_loss(camps, name, loss):
    options = {"size": 4, "negatives": 1, "sharing": 1, "hardness": 0, "regularisation": 0, "batch_size": 5}
    model, network = scrambled_network(
        name, camps, **options, **({"graph_weight": 0} if name == "cfkg" else {})
    )
    batches = Sampler(camps.train, model.settings, CPU).epoch(np.random.default_rng(0))
    batch = next(batch for batch in batches if batch.unseen.all())
    seen, unseen = all_scores(model, network)[batch.pairs.rows, batch.pairs.columns].reshape(-1, 2).T
    assert network.loss(batch).item() == pytest.approx(loss(seen, unseen).mean(), rel=1e-4)


def test_transr_on_a_worked_example(small):
    """W doubles the first coordinate, so h + r = (2, 1), t = (2, 2) and t′ = (0, 1): distances² 1 and 4."""
    transr = scrambled_network("cke", small, size=2, regularisation=0)[1].transr
    transr.projections.data[1], transr.relations.data[1] = (
        torch.tensor([[2, 0], [0, 1]]),
        torch.tensor([0, 1]),
    )
    vectors = torch.tensor([[1.0, 0], [1, 2], [0, 1]]).view(3, 1, 1, 2)
    loss = transr.loss(Triples(torch.tensor([1]), vectors, torch.tensor([[True]])))
    assert loss.item() == pytest.approx(np.log1p(np.exp(1 - 4)))


@pytest.mark.parametrize("name", TRAINED)
def test_a_model_finds_each_users_camp(camps, name):
    model = fitted(name, camps, epochs=12, learning_rate=0.02)
    lists = rank(
        model.scores, Queries.of_users(camps.train, camps.active_users), camps.train.item_counts > 0, 4
    )
    assert (lists.items % 4 == lists.users[:, None] % 4).mean() > 0.95  # by chance, 0.08


@pytest.mark.parametrize("name", TRAINED)
def test_the_graph_matters_exactly_where_it_is_said_to(small, name):
    whole = fitted(name, small, epochs=1)
    part = fitted(name, replace(small, graph=small.graph.without(["q"])), epochs=1)
    assert same_arrays(whole.learnt, part.learnt) != whole.uses_graph


@pytest.mark.parametrize("name", ["bpr", "cke"])
def test_folding_in(camps, name):
    model = fitted(name, camps, epochs=12, learning_rate=0.02)
    own, other_camp, times = camps.train.history(0), np.array([1, 5, 9]), np.full(3, np.nan)
    histories = [
        own,
        History(other_camp, times),
        History(other_camp, times, user=0),
        History(own.items[1:], own.times[1:], user=0),
        History(own.items[:0], own.times[:0], user=0),
    ]
    unchanged, newcomer, converted, shortened, emptied = scores = model.scores(
        Queries.of_histories(histories, 64)
    )
    trained = model.scores(Queries.of_users(camps.train, np.array([0])))[0]
    np.testing.assert_allclose(unchanged, trained, atol=1e-5)
    assert (np.argsort(-newcomer)[:16] % 4 == 1).all()
    np.testing.assert_allclose(converted, newcomer, atol=1e-5)
    assert 0 < np.linalg.norm(shortened - trained) < 0.3 * np.linalg.norm(trained)
    assert not emptied.any()
    alone = [model.scores(Queries.of_histories([history], 64))[0] for history in histories]
    np.testing.assert_allclose(scores, alone, atol=1e-5)


def test_bpr_reaches_its_recall_on_movielens(reference):
    workspace = kgx.open(reference / "data" / "movielens")
    assert workspace.accuracy("bpr", 20).values["recall@20"].mean() >= 0.22
