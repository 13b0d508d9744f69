import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import kgx
from kgx import KgxError, progress
from kgx.embeddings.link_prediction import NO_TEST, LinkPrediction, Split, most_frequent, split_triples
from kgx.embeddings.models import MODELS
from kgx.embeddings.orientation import oriented
from kgx.embeddings.settings import TrainingSettings
from kgx.embeddings.training import Learner
from kgx.errors import Cancelled
from kgx.experiments.embeddings import Table2
from kgx.experiments.paper import PAPER_MODELS
from kgx.storage import cache
from tests.embeddings.plain import score
from tests.folders import write_folder


def fit(workspace, name, **settings):
    """Trains anew, past the cache."""
    return (
        workspace.changed({f"{name}.{key}": settings[key] for key in settings})
        .pipeline.explainer(name)
        .unfitted()
        .fit()
    )


def test_the_split_is_80_10_10_and_trains_every_entity():
    graph = kgx.open().dataset.graph
    split = split_triples(graph, 3)
    every = np.concatenate([split.train, split.validation, split.test])
    every[:, [0, 2]] = split.entities[every[:, [0, 2]]]
    assert sorted(every.tolist()) == graph.triples.tolist()
    assert len(split.test) == len(split.validation) == round(len(every) / 10)
    assert set(split.train[:, [0, 2]].ravel()) == set(range(len(split.entities)))
    assert set(split.train[:, 1]) == set(every[:, 1])


def test_ranks_are_filtered_and_ties_take_the_mean(small):
    train = np.array([[0, 0, 3], [1, 0, 3], [1, 0, 4], [2, 0, 3], [2, 0, 5]])
    split = Split(small.dataset.graph, np.arange(6), train, train[:0], np.array([[0, 0, 4]]))
    # Tail 4 ties with 5 once the true 3 is left out. Head 0 is behind 2 once the true 1 is left out.
    assert LinkPrediction(split, split.test).ranks(most_frequent(split), print).tolist() == [1.5, 2]


@pytest.mark.parametrize("name", MODELS)
def test_the_gradients_are_those_of_the_stated_loss(small, name):
    model, split = MODELS[name], split_triples(small.dataset.graph, 0)
    settings = TrainingSettings(size=3, regularisation=0.3)
    learner = Learner(model, split, settings, np.random.default_rng(0), torch.device("cpu"))
    learner.entities.values *= 10
    learner.relations.values = model.constrain(learner.relations.values + 0.3)
    entities, relations = (
        rows.values.clone().requires_grad_() for rows in (learner.entities, learner.relations)
    )
    degrees = torch.as_tensor(np.bincount(split.train[:, [0, 2]].ravel()))
    batch, losses = torch.as_tensor(split.train[:12]).view(3, 4, 3), []
    for group in batch:
        ends = torch.cat([group[:, 2], group[:, 0]])
        for place, (h, r, t) in enumerate(group):
            for right, head, tail in ((place, h, ends), (place + 4, ends, t)):
                scores = score(model, entities[head], relations[r], entities[tail])
                scores = -scores.square() / 2 if model.by_distance else scores
                losses.append(-(scores - degrees[ends].log()).log_softmax(0)[right])
    penalty = 0.3 / 2 * entities[batch[..., [0, 2]]].square().sum()
    expected = torch.autograd.grad(sum(losses) + penalty, (entities, relations))
    found = [torch.zeros_like(entities), torch.zeros_like(relations)]
    for rows, total in zip((learner.entities, learner.relations), found, strict=True):
        rows.step = lambda which, gradients, total=total: total.index_add_(0, which, gradients)
    assert learner.step(batch) == pytest.approx((sum(losses) / len(losses)).item(), rel=1e-5)
    if name == "RotatE":  # both keep to the unit circle, so only the gradient along it counts
        along = torch.cat([-relations[:, 3:], relations[:, :3]], 1)
        found[1], expected = (
            (found[1] * along).view(-1, 2, 3).sum(1),
            [expected[0], (expected[1] * along).view(-1, 2, 3).sum(1)],
        )
    torch.testing.assert_close(found, list(expected), atol=1e-4, rtol=1e-4)


def test_every_model_beats_the_baseline_and_covers_every_entity():
    workspace = kgx.open()
    *models, baseline = Table2.of(workspace).rows
    for name, row in zip(PAPER_MODELS, models, strict=True):
        assert row["mrr"] > 1.8 * baseline["mrr"]
        vectors = workspace.explainer(name).vectors
        assert np.array_equal(np.flatnonzero(vectors.entities.any(axis=1)), vectors.in_graph)


@pytest.mark.parametrize("name", MODELS)
def test_orienting_changes_no_score_and_makes_explanations_more_specific(name):
    plain, model = kgx.open(settings={"metrics.sample": 50}), MODELS[name]
    leaning, graph = plain.changed({f"{name.lower()}.rarity": 3}), plain.dataset.graph
    tables = [workspace.explainer(name.lower()).vectors.table for workspace in (plain, leaning)]
    rows = torch.as_tensor(graph.triples + np.array([0, graph.n_entities, 0])).T
    scores = [score(model, *torch.as_tensor(table)[rows]) for table in tables]
    torch.testing.assert_close(*scores, atol=1e-4, rtol=1e-4)
    np.testing.assert_allclose(oriented(model, graph, tables[0], 3), tables[1], atol=1e-4)
    before, after = (w.quality("ease", name.lower()).values["specificity"].mean() for w in (plain, leaning))
    assert after > before
    assert (plain.components.title(name.lower()), leaning.components.title(name.lower())) == (
        name,
        f"{name} (oriented)",
    )


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_by_default_the_vectors_are_as_training_left_them(name, monkeypatch):
    learners = []
    monkeypatch.setattr(
        "kgx.embeddings.training.Learner", lambda *given: learners.append(Learner(*given)) or learners[0]
    )
    table, split = (
        fit(kgx.open(), name, epochs=2, patience=0)["table"],
        split_triples(kgx.open().dataset.graph, 0),
    )
    assert np.array_equal(table[split.entities], learners[0].entities.values.numpy())


def test_a_seed_repeats_exactly_even_beside_other_trainings():
    workspace, state = kgx.open(), torch.random.get_rng_state()
    alone = [fit(workspace, name, epochs=2)["table"] for name in PAPER_MODELS]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda name: fit(workspace, name, epochs=2)["table"], PAPER_MODELS))
    assert all(map(np.array_equal, alone, together))
    assert torch.equal(state, torch.random.get_rng_state())
    assert not np.array_equal(alone[0], fit(workspace.changed(seed=1), "transe", epochs=2)["table"])


def test_early_stopping_keeps_the_best_epoch():
    workspace = kgx.open(settings={"complex.epochs": 200, "complex.patience": 2})
    explainer = workspace.explainer("complex")
    qualities = [point["mrr"] for point in explainer.learnt["curve"]]
    assert explainer.learnt["stopped"] == "patience"
    assert explainer.learnt["best_epoch"] == np.argmax(qualities) + 1 == len(qualities) - 2
    assert explainer.link_prediction("validation")["mrr"] == pytest.approx(max(qualities), abs=1e-4)


def test_only_the_graph_the_training_settings_and_the_seed_key_a_fit():
    def key(settings=None, seed=None):
        return kgx.open().changed(settings, seed).pipeline.explainer("rotate").key

    assert key() == key({"rotate.commonplace": 1}) == key({"data.split": "random"})
    assert len({key(), key({"rotate.size": 8}), key(seed=1), key({"data.exclude": "genre"})}) == 4


@pytest.mark.parametrize("name", PAPER_MODELS)
@pytest.mark.parametrize("rate", [100, 1e30])
def test_divergence_is_an_error_and_is_not_cached(home, name, rate):
    workspace = kgx.open(settings={f"{name}.learning_rate": rate})
    with pytest.raises(KgxError, match="diverged at a learning rate"):
        workspace.explainer(name)
    assert not workspace.pipeline.explainer(name).is_stored()


def test_training_reports_progress_and_can_be_cancelled(home):
    workspace, seen = kgx.open(), []
    key = workspace.pipeline.explainer("transe").key

    def listener(_task, fraction):
        seen.append(fraction)
        if fraction > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled), progress.listening(listener):
        workspace.explainer("transe")
    assert len(seen) > 20
    assert seen == sorted(seen)
    assert not cache.contains("models", key)


def test_a_graph_whose_attributes_each_occur_once_trains_and_says_why_it_has_no_test(tmp_path):
    tables = {
        "train": [("u", "1"), ("v", "2")],
        "test": [("u", "2")],
        "kg": [(item, "r", f"{item}{letter}") for item in "12" for letter in "abcdef"],
    }
    workspace = kgx.open(write_folder(tmp_path, **tables), settings={"rotate.epochs": 4})
    table = Table2.of(workspace, ["rotate"])
    assert table.notes == [NO_TEST]
    assert table.to_frame()["hits@10"].isna().all()
    assert workspace.explainer("rotate").learnt["best_epoch"] == 4
    assert workspace.explainer("rotate").vectors.table.any(axis=1).all()


def test_a_graph_with_every_relation_left_out_explains_nothing(small):
    workspace = small.changed({"data.exclude": "p|q|r|language"})
    assert not workspace.explain("popular", "transe").to_frame().attributes.any()
    assert Table2.of(workspace).to_frame().queries.sum() == 0


def test_a_step_too_large_for_memory_is_refused_at_once():
    with pytest.raises(KgxError, match="would need about 18 GB"):
        TrainingSettings(size=2048, batch_size=55_000).suited_to(200_000)


def test_asking_for_a_missing_gpu_is_a_clear_error(small, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(KgxError, match="finds no GPU"):
        fit(small, "transe", device="cuda")


def test_cached_vectors_and_figures_need_no_torch():
    Table2.of(kgx.open(), ["rotate"])
    program = (
        "import sys, kgx; from kgx.experiments.embeddings import Table2; w = kgx.open(); "
        "w.explain('ease', 'rotate', user='1').to_frame(); Table2.of(w, ['rotate']); "
        "w.components.settings_of('pykeen'); "
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("name", PAPER_MODELS)
def test_quality_on_movielens(reference, name):
    workspace = kgx.open(reference / "data" / "movielens", settings={"metrics.sample": 153})
    assert workspace.explainer(name).link_prediction()["hits@10"] >= 0.17
    assert workspace.quality("ease", name).values["specificity"].mean() >= 0.3


def test_automatic_counts_are_shown_and_typed_as_auto():
    settings = kgx.open(settings={"transe.epochs": "auto", "transe.batch_size": 0}).components.settings_of(
        "transe"
    )
    assert settings == type(settings)() and settings.suited_to(1000).epochs == 30
    assert [settings.shown(option, 0) for option in ("epochs", "batch_size", "patience")] == [
        "auto",
        "auto",
        "0",
    ]
