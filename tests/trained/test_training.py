import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import kgx
from kgx import progress
from kgx.errors import Cancelled
from kgx.recommenders import Queries
from kgx.training import device
from tests.folders import write_folder
from tests.trained.conftest import TRAINED, fitted, same_arrays


@pytest.mark.parametrize("name", TRAINED)
def test_a_seed_repeats_whatever_the_test_data_and_other_threads_do(camps, name):
    shared = torch.get_rng_state()
    first = fitted(name, camps, epochs=2).learnt
    blind = replace(camps, test=None)  # reading it would raise
    with ThreadPoolExecutor(2) as pool:
        again, other = pool.map(lambda seed: fitted(name, blind, seed, epochs=2).learnt, (0, 1))
    assert same_arrays(first, again)
    assert first["curve"] == again["curve"]
    assert not same_arrays(first, other)
    assert torch.equal(torch.get_rng_state(), shared)


def test_torchs_own_thread_count_changes_nothing():
    demo, before, results = kgx.open().dataset, torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        results.append(fitted("bganr", demo, epochs=1).learnt)
    torch.set_num_threads(before)
    assert same_arrays(*results)


def test_early_stopping_returns_to_the_best_epoch(camps):
    options = {"validate_every": 1, "patience": 3, "refit": 0}
    learnt = fitted("bpr", camps, epochs=200, **options).learnt
    curve, best = learnt["curve"], learnt["best_epoch"]
    assert learnt["stopped"] == "patience"
    assert best == max(curve, key=lambda point: point["recall"] + point["ndcg"])["epoch"]
    assert [point["epoch"] for point in curve] == list(range(1, best + 4))
    assert same_arrays(learnt, fitted("bpr", camps, epochs=best, **options).learnt)


@pytest.mark.parametrize("name", ["bpr", "bganr"])
def test_a_spent_time_budget_still_gives_a_model(camps, name):
    model = fitted(name, camps, epochs=10_000, patience=10_000, time_budget=1e-9)
    assert (model.learnt["stopped"], len(model.learnt["curve"])) == ("time_budget", 1)
    assert np.isfinite(model.scores(Queries.of_users(camps.train, camps.active_users))).all()


def test_progress_rises_to_the_end(camps):
    seen = []
    with progress.listening(lambda _, fraction: seen.append(fraction)):
        fitted("bpr", camps, epochs=4)
    assert seen == sorted(seen)
    assert (len(seen), seen[-1]) == (6 * 8, pytest.approx(1))


def test_cancelled_training_stores_nothing(camps_folder, home):
    def cancel(_task, fraction):
        if fraction > 0.1:
            raise Cancelled

    workspace = kgx.open(camps_folder)
    assert len(workspace.dataset.users) == 60
    with progress.listening(cancel), pytest.raises(Cancelled):
        workspace.recommender("bpr")
    assert not workspace.pipeline.recommender("bpr").is_stored()


@pytest.mark.parametrize("rate", [100, 1e30])
@pytest.mark.parametrize("name", TRAINED)
def test_diverging_is_an_error_and_stores_nothing(camps_folder, name, rate):
    settings = {f"{name}.preset": "paper", f"{name}.learning_rate": rate}
    workspace = kgx.open(camps_folder, settings=settings)
    with pytest.raises(kgx.KgxError, match="diverged"):
        workspace.recommend(name)
    assert not workspace.pipeline.recommender(name).is_stored()


def test_asking_for_a_missing_gpu_says_so(camps, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(kgx.KgxError, match="no GPU"):
        fitted("bpr", camps, device="cuda")
    assert fitted("bpr", camps, device="auto", epochs=1).learnt["device"] == "cpu"


def test_a_gpu_whose_kernels_fail_is_passed_over_with_one_note(camps, monkeypatch, caplog):
    def ones(*sizes, device=None, **options):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nCompile with TORCH_USE_CUDA_DSA")
        return real(*sizes, device=device, **options)

    real = torch.ones
    monkeypatch.setattr(torch, "ones", ones)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(device, "_gpu_fault", device._gpu_fault.__wrapped__)
    for _ in range(2):
        with device.torch_device("auto", 1) as chosen:
            assert chosen.type == "cpu"
    assert caplog.messages == [
        "The GPU can't be used (CUDA error: no kernel image is available), so training runs on the CPU."
    ]
    with pytest.raises(kgx.KgxError, match="no kernel image"):
        fitted("bpr", camps, device="cuda")


@pytest.mark.parametrize("name", TRAINED)
def test_a_user_with_every_item_no_validation_and_no_usable_triple(tmp_path, name):
    train = [("all", item) for item in "abc"] + [("one", "a")]
    folder = write_folder(tmp_path, train=train, test=[("one", "b")], kg=[("a", "by", "x"), ("b", "by", "y")])
    workspace = kgx.open(folder, settings={f"{name}.epochs": 2})
    lists = workspace.recommend(name).to_frame()
    assert sorted(zip(lists["user"], lists["item"], strict=True)) == [("one", "b"), ("one", "c")]
    assert workspace.recommender(name).learnt["curve"] == []


def test_stored_models_are_used_without_torch(camps_folder):
    settings = {f"{name}.epochs": 1 for name in TRAINED}
    for name in TRAINED:
        kgx.open(camps_folder, settings=settings).recommender(name)
    script = f"""
import sys, kgx
workspace = kgx.open({str(camps_folder)!r}, settings={settings})
for name in {TRAINED}:
    workspace.recommend(name)
workspace.recommend("cke", history=["1"])
workspace.explain("bganr", "attention").to_frame()
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
