"""KGAT and BGANR, and the explanations read from them."""

import math
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import torch

import kgx
from kgx.core.explanation import INTERACTED, Kind
from kgx.explainers.attention import Attention, AttentionSettings
from kgx.recommenders.collaborative import Edges
from kgx.recommenders.kgat import BganrSettings
from kgx.recommenders.networks.kgat import EdgeAttention
from kgx.recommenders.networks.sparse import Pairs
from kgx.settings import resolve
from tests.folders import random_tables, write_folder
from tests.trained.conftest import CPU, fitted, model_of, same_arrays, scrambled_network, write_linked


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_attention_on_a_worked_example(alpha):
    """Node 0 = (1, 0) points at 1 = (0, 1) and 2 = (1, 1). W(x, y) = (x + y, 2y), and e_r = (0, −1).

    Projected, the nodes are (1, 0), (1, 2) and (2, 2); with e_r added, (1, −1), (1, 1) and (2, 1).
    """
    none = np.zeros(0, int)
    edges = Edges(none, none, none, np.arange(3), 2, 3).plus(
        np.zeros(2, int), np.zeros(2, int), np.array([1, 2])
    )
    nodes, projections = (
        torch.tensor([[1.0, 0], [0, 1], [1, 1]]),
        torch.tensor([[1.0, 0], [1, 2]]).expand(4, 2, 2),
    )
    weights = EdgeAttention(edges, CPU).weights(
        nodes, projections, torch.tensor([0.0, -1]).expand(4, 2), alpha
    )
    to_1 = alpha * (math.tanh(1) + 2 * math.tanh(-1)) + (1 - alpha) * math.tanh(1)
    to_2 = alpha * (2 * math.tanh(1) + 2 * math.tanh(-1)) + (1 - alpha) * math.tanh(2)
    first = math.exp(to_1) / (math.exp(to_1) + math.exp(to_2))
    assert weights.tolist() == pytest.approx([first, 1 - first, 1, 1], rel=1e-5)


@pytest.mark.parametrize(("name", "alpha"), [("kgat", 1), ("bganr", 0.5)])
def test_the_network_is_a_plain_reading_of_the_papers(small, name, alpha):
    model, net = scrambled_network(name, small, size=6, layers="5|4|3", layer_scale=1)
    edges, vectors = model.edges, net.nodes
    scores = []
    for head, relation, tail in zip(edges.heads, edges.relations, edges.tails, strict=True):
        h, t = (vectors[node] @ net.transr.projections[relation] for node in (head, tail))
        r = net.transr.relations[relation]
        scores.append(alpha * t @ torch.tanh(h + r) + (1 - alpha) * h @ torch.tanh(t + r))
    matrix = torch.zeros(edges.n_nodes, edges.n_nodes)
    for head, tail, score in zip(edges.heads, edges.tails, scores, strict=True):
        matrix[head, tail] += score.exp()
    matrix, layers = matrix / matrix.sum(dim=1, keepdim=True).clamp(min=1e-30), [vectors]
    for weights, biases, slopes in zip(net.layer_weights, net.layer_biases, net.slopes, strict=True):
        around, slope = matrix @ vectors, 0.2 if name == "kgat" else slopes
        halves = (vectors + around) @ weights[0] + biases[0], (vectors * around) @ weights[1] + biases[1]
        vectors = sum(torch.where(half > 0, half, slope * half) for half in halves)
        layers.append(vectors / vectors.norm(dim=1, keepdim=True))
    final, exported = torch.cat(layers, dim=1), net.export()
    torch.testing.assert_close(exported["user_vectors"], final[edges.first_user :], atol=1e-4, rtol=0)
    torch.testing.assert_close(exported["item_vectors"], final[: len(small.items)], atol=1e-4, rtol=0)


def test_bganr_with_alpha_one_and_a_fixed_slope_is_kgat(small):
    kgat = fitted("kgat", small, epochs=2).learnt
    as_kgat = {"alpha": 1, "slope": 0.2, "learn_slope": False}
    assert same_arrays(kgat, fitted("bganr", small, epochs=2, **as_kgat).learnt)
    assert (kgat["slopes"] == np.float32(0.2)).all()
    for change in ({"alpha": 0.5}, {"learn_slope": True}):
        other = fitted("bganr", small, epochs=2, **as_kgat | change).learnt
        assert not np.allclose(kgat["item_vectors"], other["item_vectors"])


def test_prelu_starts_at_a_half_and_learns_each_channel(small):
    assert (fitted("bganr", small, epochs=1, learning_rate=1e-12).learnt["slopes"] == 0.5).all()
    assert len(set(fitted("bganr", small, epochs=2).learnt["slopes"])) > 100  # of 64 + 32 + 16


def test_learnt_attention_reaches_propagation(camps, monkeypatch):
    used, product = [], Pairs.product
    monkeypatch.setattr(Pairs, "product", lambda *given: used.append(given[1].numpy()) or product(*given))
    model = fitted("bganr", camps, epochs=6, validation=0, warm_start=0, learning_rate=0.05)
    attention, edges = model.learnt["attention"], model.edges
    even = 1 / np.diff(edges.starts)[edges.heads]
    np.testing.assert_allclose(np.bincount(edges.heads, attention), 1, rtol=1e-5)
    np.testing.assert_allclose(used[0], even, rtol=0.02)
    assert len({weights.tobytes() for weights in used}) == 7  # renewed each epoch, and for the final vectors
    assert np.array_equal(used[-1], attention)
    assert abs(attention / even - 1).max() > 0.2


def test_the_papers_settings_are_a_preset():
    paper = resolve(BganrSettings, "bganr", {"bganr.preset": "paper"})
    assert (paper.size, paper.layers, paper.batch_size, paper.learning_rate) == (
        64,
        (64, 32, 16),
        1024,
        0.001,
    )
    assert (paper.alpha, paper.slope, paper.validation, paper.hardness, paper.refit) == (0.5, 0.5, 0.1, 0, 0)


def best_products(model, user, through_users):
    """Every walk without a loop, by brute force: the highest product that reaches each item."""
    edges, out, best = model.edges, defaultdict(list), defaultdict(float)
    for head, tail, weight in zip(edges.heads, edges.tails, model.learnt["attention"].tolist(), strict=True):
        if through_users or tail < edges.first_user:
            out[head].append((tail, weight))

    def walk(nodes, product):
        if len(nodes) in (3, 4, 6):
            best[nodes[-1]] = max(best[nodes[-1]], product)
        if len(nodes) < 6 and (len(nodes) != 4 or nodes[-1] < len(model.dataset.items)):
            for tail, weight in out[nodes[-1]]:
                if tail not in nodes:
                    walk([*nodes, tail], product * weight)

    walk([edges.first_user + user], 1)
    return best


@pytest.mark.parametrize("through_users", [True, False])
@pytest.mark.parametrize("linked", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_the_explanation_is_the_exact_best_path(tmp_path, seed, linked, through_users):
    data = kgx.open(
        write_linked(tmp_path, seed) if linked else write_folder(tmp_path, **random_tables(seed))
    ).dataset
    model, facts, lengths = model_of("bganr", data), data.graph.facts, set()
    edges = model.edges
    raw = np.random.default_rng(seed).lognormal(0, 2, len(edges.heads))
    model.learnt = {"attention": raw / np.bincount(edges.heads, raw)[edges.heads]}
    explainer = Attention(data, AttentionSettings(through_users=through_users))
    explainer.recommender = model
    for user in data.active_users[:6].tolist():
        history, best = data.train.history(user), best_products(model, user, through_users)
        items = np.setdiff1d(np.arange(len(data.items)), history.items)
        for item, ranked in zip(items, explainer.candidates(history, items, 3), strict=True):
            [found] = explainer.explain(history, np.array([item]))  # alone, so that the search prunes most
            assert (found.score if found.paths else 0) == pytest.approx(best[item], rel=1e-9, abs=0)
            assert [one.paths for one in ranked[:1]] == ([found.paths] if found.paths else [])
            assert all(one.score >= after.score * (1 - 1e-9) for one, after in pairwise(ranked))
            for one in ranked:
                [(nodes, steps)] = one.paths
                lengths.add(len(nodes))
                assert (nodes[0].kind, nodes[-1].number) == (Kind.HISTORY, item)
                assert one.score == pytest.approx(
                    one.terms[0][1] * math.prod(step.weights[0] for step in steps)
                )
                for place, step in enumerate(steps):
                    own, other = nodes[place : place + 2][:: -1 if place % 2 else 1]
                    if other.kind is Kind.USER:
                        assert (step.relation, other.number != user, through_users) == (
                            INTERACTED,
                            True,
                            True,
                        )
                        assert data.train.matrix[other.number, own.number]
                    else:
                        entity = other.number if len(steps) > 1 else data.graph.item_entities[item]
                        assert step.relation in facts.relations[data.graph.facts_between(own.number, entity)]
    assert lengths == ({2, 3, 5} if linked else {3, 5})


def test_a_path_through_a_user_has_both_weights_and_no_attribute(tmp_path):
    train = [("ann", "a"), ("bob", "a"), ("bob", "b")]
    folder = write_folder(tmp_path, train=train, test=[("ann", "b")], kg=[("a", "by", "x"), ("b", "by", "y")])
    workspace = kgx.open(folder, settings={"kgat.epochs": 1, "kgat.warm_start": 0})
    [found] = workspace.explain("kgat", "attention", user="ann")[0].explanations
    [(nodes, (to_bob, to_b))] = found.paths
    assert [node.id(workspace.dataset) for node in nodes] == ["a", "bob", "b"]
    assert to_b.weights[1] == 1  # b has no other edge
    assert to_bob.weights[1] + to_b.weights[0] == pytest.approx(1)  # bob's two edges
    summary = workspace.quality("kgat", "attention").summary()
    assert (summary["etd"].mean, summary["coverage"].mean) == (0, 1)
    assert summary["sep"].users == summary["specificity"].users == 0


def test_attention_is_offered_only_where_it_applies():
    workspace = kgx.open()
    assert [
        name
        for name in workspace.components.recommenders()
        if "attention" in workspace.components.explainers(name)
    ] == [
        "kgat",
        "bganr",
    ]
    with pytest.raises(kgx.KgxError, match="kgat, bganr"):
        workspace.explain("ease", "attention")
