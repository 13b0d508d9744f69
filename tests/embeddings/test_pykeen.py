from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest
import torch

import kgx
from kgx import KgxError, progress
from kgx.embeddings import pykeen_bridge  # before PyKEEN, which it keeps out of the user's home
from kgx.embeddings.link_prediction import HITS, LinkPrediction, split_triples
from kgx.embeddings.models import MODELS
from kgx.embeddings.settings import PykeenModel
from kgx.errors import Cancelled
from kgx.experiments.embeddings import Table2
from tests.embeddings.plain import score
from tests.embeddings.test_training import fit


def pykeen_model(name, split, **arguments):
    from pykeen.models import model_resolver
    from pykeen.triples import CoreTriplesFactory

    triples = CoreTriplesFactory(torch.as_tensor(split.train), len(split.entities), split.n_relations)
    return model_resolver.make(name, triples_factory=triples, random_seed=0, **arguments)


def assert_same_metrics(ours, model, split):
    from pykeen.evaluation import RankBasedEvaluator

    others = [torch.as_tensor(split.train), torch.as_tensor(split.validation)]
    theirs = RankBasedEvaluator().evaluate(
        model, torch.as_tensor(split.test), additional_filter_triples=others, batch_size=8, use_tqdm=False
    )
    for n in HITS:
        assert ours[f"hits@{n}"] == theirs.get_metric(f"both.realistic.hits_at_{n}")
    assert ours["mrr"] == pytest.approx(
        theirs.get_metric("both.realistic.inverse_harmonic_mean_rank"), abs=1e-5
    )


@pytest.mark.parametrize("name", MODELS)
def test_scores_and_hits_equal_pykeens_for_the_same_weights(name):
    explainer = kgx.open().explainer(name.lower())
    split, size = split_triples(explainer.dataset.graph, 0), explainer.settings.size
    model = pykeen_model(
        name, split, embedding_dim=size, **({"scoring_fct_norm": 2} if name == "TransE" else {})
    )
    entities, relations = map(
        torch.tensor, (explainer.vectors.entities[split.entities], explainer.vectors.relations)
    )
    for theirs, ours in (
        (model.entity_representations, entities),
        (model.relation_representations, relations),
    ):
        theirs[0]._embeddings.weight.data = (
            ours.view(len(ours), -1, size).mT.flatten(1).contiguous()
        )  # interleaved
    h, r, t = torch.as_tensor(split.test).T
    expected = model.predict_hrt(torch.as_tensor(split.test)).detach()[:, 0]
    torch.testing.assert_close(score(MODELS[name], entities[h], relations[r], entities[t]), expected)
    torch.testing.assert_close(pykeen_bridge.real_vectors(model), (entities, relations), rtol=0, atol=0)
    assert_same_metrics(explainer.link_prediction(), model, split)


def test_other_models_are_ranked_as_pykeen_ranks_them(small):
    split = split_triples(small.dataset.graph, 0)
    model = pykeen_model("DistMult", split, embedding_dim=4)
    assert_same_metrics(
        LinkPrediction(split, split.test).metrics(pykeen_bridge.own_scorer(model)), model, split
    )


@pytest.mark.parametrize("model", get_args(PykeenModel))
def test_every_offered_model_trains_and_explains(small, model):
    workspace = small.changed({"pykeen.model": model, "pykeen.epochs": 1, "pykeen.size": 4})
    assert workspace.explain("popular", "pykeen", user="1").to_frame().score.between(-1, 1).any()
    assert 0 < workspace.explainer("pykeen").link_prediction()["mrr"] <= 1


def test_pykeens_loop_learns():
    workspace = kgx.open(settings={"rotate.trainer": "pykeen", "rotate.epochs": 6, "rotate.size": 16})
    explainer = workspace.explainer("rotate")
    assert explainer.settings.learning_rate == 0.03  # Adam's, and not the default for our loop
    assert explainer.link_prediction()["hits@10"] > 0.1  # chance gives 0.007


def test_the_papers_recipe_is_a_preset(small):
    workspace = small.changed({"complex.preset": "paper", "complex.epochs": 2})
    settings = workspace.components.settings_of("complex")
    assert (settings.optimizer, settings.batch_size, settings.negatives, settings.commonplace) == (
        "adagrad",
        128,
        10,
        1,
    )
    assert workspace.explainer("complex").vectors.table.shape[1] == 800


def test_a_seed_repeats_in_threads_and_leaves_the_global_generators_alone(small):
    states = torch.random.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: fit(small, "pykeen", epochs=2)["table"], range(2))
    assert np.array_equal(first, second)
    assert torch.equal(states[0], torch.random.get_rng_state())
    assert np.array_equal(states[1], np.random.get_state()[1])  # noqa: NPY002


def test_divergence_and_cancelling_reach_through_pykeen(small):
    def cancel(_task, fraction):
        if fraction > 0:
            raise Cancelled

    with pytest.raises(KgxError, match="diverged"):
        fit(small, "complex", trainer="pykeen", learning_rate=1e6)
    with pytest.raises(Cancelled), progress.listening(cancel):
        fit(small, "pykeen")


def test_complex_learns_more_than_the_most_frequent_answer_in_pykeens_loop():
    model, baseline = Table2.of(
        kgx.open(settings={"complex.trainer": "pykeen", "complex.epochs": 5}), ["complex"]
    ).rows
    assert model["mrr"] > 1.5 * baseline["mrr"]
