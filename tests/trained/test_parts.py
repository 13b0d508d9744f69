import numpy as np
import pytest
import torch

import kgx
from kgx.recommenders.collaborative import entity_edges
from kgx.recommenders.networks import base
from kgx.recommenders.networks.batches import KeySet, Sampler, split
from kgx.recommenders.networks.settings import TrainingSettings
from kgx.recommenders.networks.sparse import Pairs
from tests.trained.conftest import CPU, write_linked


@pytest.mark.parametrize("seed", range(4))
def test_sparse_products_and_their_gradients_equal_plain_indexing(seed):
    rng = np.random.default_rng(seed)
    rows, columns = (
        np.sort(rng.integers(1, 6, 60)),
        rng.integers(0, 6, 60),
    )  # repeats, and empty rows and columns
    pairs = Pairs(rows, columns, (7, 8), CPU)
    left, right = (torch.tensor(rng.normal(size=(n, 5)), requires_grad=True) for n in (7, 8))
    weights = torch.tensor(rng.normal(size=60))
    matrix = weights.new_zeros(7, 8).index_put(
        (torch.tensor(rows), torch.tensor(columns)), weights, accumulate=True
    )
    for ours, plain in (
        (pairs.dots(left, right), (left[rows] * right[columns]).sum(dim=1)),
        (pairs.product(weights, right) * left, (matrix @ right) * left),
        (pairs.of_rows(left) * pairs.of_columns(right), left[rows] * right[columns]),
    ):
        torch.testing.assert_close(ours, plain)
        torch.testing.assert_close(
            *(torch.autograd.grad(value.sin().sum(), (left, right)) for value in (ours, plain))
        )


@pytest.mark.parametrize("size", [0, 1, 500])
def test_a_key_set_is_exact(size):
    keys, asked = np.random.default_rng(size).integers(3000, size=size) * 2**30, np.arange(3000) * 2**30
    assert (KeySet(keys).holds(asked) == np.isin(asked, keys)).all()


@pytest.mark.parametrize(("sharing", "batch_size"), [(1, 7), (3, 0), (8, 1000)])
def test_an_epoch_shows_each_interaction_once_and_never_as_a_negative(small, sharing, batch_size):
    train, shown = small.train, []
    sampler = Sampler(train, TrainingSettings(sharing=sharing, batch_size=batch_size, negatives=4), CPU)
    for batch in sampler.epoch(np.random.default_rng(0)):
        users, items = (
            ends.view(-1, sharing * 5).numpy() for ends in (batch.pairs.rows, batch.pairs.columns)
        )
        real = batch.real.numpy() > 0
        assert real.sum() == batch.size <= (batch_size or len(train))
        shown += zip(users[:, :sharing][real], items[:, :sharing][real], strict=True)
        assert (batch.unseen.numpy() == (train.matrix.toarray()[users, items][:, sharing:] == 0)).all()
        assert train.item_counts[items].all()
    assert sorted(shown) == list(zip(train.users, train.items, strict=True))


def test_validation_takes_a_share_of_each_history_and_leaves_one(small):
    fitting, held_out = split(small.train, 0.5, seed=1)
    assert ((fitting.matrix + held_out.matrix) != small.train.matrix).nnz == 0
    assert (abs(held_out.user_counts - small.train.user_counts / 2) <= 0.5).all()
    assert fitting.user_counts[small.active_users].all()
    assert len(split(small.train, 0, seed=1)[1]) == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_collaborative_graph_is_the_triples_and_interactions_both_ways(tmp_path, seed):
    data = kgx.open(write_linked(tmp_path, seed)).dataset
    edges = entity_edges(data.graph, min_links=1).with_users(data.train)
    names = [*edges.entities.tolist(), *(f"user {user}" for user in range(len(data.users)))]
    found = {
        (names[h], r, names[t]) for h, r, t in zip(edges.heads, edges.relations, edges.tails, strict=True)
    }
    wanted = {(h, 2 * r, t) for h, r, t in data.graph.triples.tolist() if h != t}
    wanted |= {
        (f"user {user}", edges.interacts, names[item])
        for user, item in zip(data.train.users, data.train.items, strict=True)
    }
    assert found == wanted | {(t, r + 1, h) for h, r, t in wanted}
    assert (edges.heads[edges.inverse] == edges.tails).all()
    assert (edges.relations[edges.inverse] == edges.relations ^ 1).all()


def test_rare_attributes_are_left_out(small):
    links = np.bincount(small.graph.facts.attributes)
    kept = entity_edges(small.graph, min_links=5).entities[len(small.items) :]
    assert kept.tolist() == np.flatnonzero(links >= 5).tolist() != np.flatnonzero(links).tolist()


def test_batches_cut_by_user_hold_every_interaction_once_in_full_groups():
    train, device = kgx.open().dataset.train, torch.device("cpu")
    whole, cut = (Sampler(train, TrainingSettings(), device, largest) for largest in (10**9, 300))
    batches = list(cut.epoch(np.random.default_rng(0)))
    assert len(batches) == cut.steps > whole.steps and max(batch.size for batch in batches) <= 300
    pairs = [
        np.column_stack([side.view(len(batch.real), -1)[:, :8][batch.real > 0] for side in ends])
        for batch in batches
        for ends in [(batch.pairs.rows, batch.pairs.columns)]
    ]
    assert sorted(map(tuple, np.vstack(pairs))) == list(zip(train.users, train.items, strict=True))
    groups = sum(len(batch.real) for batch in whole.epoch(np.random.default_rng(0)))
    assert sum(len(batch.real) for batch in batches) <= groups + cut.steps


def test_a_loss_in_pieces_has_the_slopes_of_the_bpr_loss(monkeypatch):
    monkeypatch.setattr(base, "_GROUPS_AT_ONCE", 7)
    data, rng = kgx.open().dataset, np.random.default_rng(0)
    settings = TrainingSettings(negatives=1, sharing=1, hardness=0, regularisation=0)
    network = base.BprNetwork(data, settings, rng, torch.device("cpu"))
    network.use(data.train)
    batch = next(network.batches(data.train).epoch(rng))
    users, (liked, drawn) = batch.pairs.rows[::2], batch.pairs.columns.view(-1, 2).T
    leads = (network.users[users] * (network.items[liked] - network.items[drawn])).sum(dim=1)
    losses = network.loss(batch), -(leads.sigmoid().log() * batch.unseen[:, 0]).mean()
    assert torch.allclose(*losses)
    assert torch.allclose(*(torch.autograd.grad(loss, network.items)[0] for loss in losses), atol=1e-9)


def test_the_sample_limit_shortens_training_and_says_so(home, caplog):
    learnt = kgx.open(settings={"bpr.sample_limit": 0.02}).recommender("bpr").learnt
    assert (learnt["curve"][-1]["epoch"], learnt["stopped"]) == (2, "sample_limit")
    assert "gives BPR 2 of its 30 epochs" in caplog.text
