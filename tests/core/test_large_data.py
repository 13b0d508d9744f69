"""What large data takes another way, tried on the demo with the thresholds lowered."""

import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import kgx
from kgx import recommenders
from kgx.cli import main
from kgx.io import loading
from kgx.recommenders import ease_approx
from kgx.storage import cache, locations
from kgx.views.state import PageState


@pytest.mark.parametrize("pairs_up_to", [0, 10**9])
def test_approximate_ease_with_every_direction_is_stecks_formula(pairs_up_to):
    settings = {"size": 4000, "regularisation": 50, "pairs_up_to": pairs_up_to}
    model = kgx.open(settings={f"ease-approx.{o}": v for o, v in settings.items()}).recommender("ease-approx")
    matrix, history = model.dataset.train.matrix.toarray().astype(float), model.dataset.train.history(0)
    inverse = np.linalg.inv(matrix.T @ matrix + 50 * np.eye(matrix.shape[1]))
    weights = -inverse / inverse.diagonal()
    whole, less = model.ask(history, [(), history.items[:2].tolist()])
    unseen = np.flatnonzero(np.isfinite(whole))
    assert whole[unseen] == pytest.approx((matrix[0] @ weights)[unseen], abs=1e-4)
    assert less[unseen] == pytest.approx(weights[history.items[2:]].sum(axis=0)[unseen], abs=1e-4)


def test_counts_of_pairs_bring_a_few_directions_near_to_exact_ease():
    exact = kgx.open().recommend("ease").lists.items

    def shared(pairs_up_to):
        workspace = kgx.open(settings={"ease-approx.size": 16, "ease-approx.pairs_up_to": pairs_up_to})
        model, items = workspace.recommender("ease-approx"), workspace.recommend("ease-approx").lists.items
        history = model.dataset.train.history(0)
        asked = model.ask(history, [(), *([item] for item in history.items.tolist())])[:, items[0]]
        assert model.score_changes(history, history.items, items[0]) == pytest.approx(
            asked[1:] - asked[0], abs=1e-5
        )
        return (items[:, :, None] == exact[:, None]).any(axis=2).mean()

    assert shared(10**9) > shared(0) + 0.15


def test_many_users_and_items_are_fitted_in_bounded_tables(monkeypatch, caplog):
    data = kgx.open().dataset
    whole = ease_approx.ApproximateEase(data, ease_approx.ApproximateEaseSettings(size=8)).fit()
    monkeypatch.setattr(ease_approx, "_MOST_NUMBERS", 8 * len(data.items))
    assert len(data.users) > len(data.items)  # so that the users come in groups
    bounded = ease_approx.ApproximateEase(data, ease_approx.ApproximateEaseSettings()).fit()
    assert bounded["diagonal"] == pytest.approx(whole["diagonal"], abs=1e-5)
    assert "keeps 8 directions" in caplog.text


def test_the_default_on_large_data_is_named_and_exact_ease_stays_on_offer(home, monkeypatch):
    workspace = kgx.open()
    assert workspace.default_recommender() == PageState(workspace.spec, "explore", {}).recommender == "ease"
    assert "pagerank" in PageState(workspace.spec, "models", {}).recommenders().chosen
    monkeypatch.setattr(recommenders, "_EXACT_SIDE", 10)
    assert "pagerank" not in PageState(workspace.spec, "models", {}).recommenders().chosen
    first, second = (CliRunner().invoke(main, ["explain", f"--user={user}"]).stderr for user in (1, 2))
    assert "The recommender is Approximate EASE" in first
    assert "The recommender is" not in second  # a process is told once
    assert workspace.recommender("ease").title == "EASE"
    assert workspace.explain(user="1").explainer.recommender.title == "Approximate EASE"
    assert PageState(workspace.spec, "explore", {}).spelt_out()["recommender"] == "ease-approx"


@pytest.mark.parametrize("settings", [{}, {"data.split": "kfold", "data.fold": 2}])
def test_a_stored_split_is_the_one_that_is_made_in_memory(home, tmp_path, monkeypatch, settings):
    made = [kgx.open(seed=seed, settings=settings).dataset for seed in (0, 1)]
    monkeypatch.setattr(loading, "_STORED_FROM", 0)
    monkeypatch.setattr(loading, "_DIGEST_STORED_FROM", 0)
    for copy in ("writes", "reads"):
        folder = shutil.copytree(locations.BUNDLED_DATA / "demo", tmp_path / copy)
        for seed, expected in enumerate(made):
            data = kgx.open(folder, seed=seed, settings=settings).dataset
            assert data.fingerprint == expected.fingerprint
            for found, rows in ((data.train, expected.train), (data.test, expected.test)):
                assert np.array_equal(found.by_item.toarray(), rows.matrix.toarray().T)
                assert np.array_equal(found.times, rows.times) and np.array_equal(found.users, rows.users)
    assert {kind.kind: kind.entries for kind in cache.usage()}["splits"] == 2
