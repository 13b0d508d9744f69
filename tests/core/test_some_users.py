"""One user, or a sample, without the work for all the others."""

import numpy as np
import pandas as pd
import pytest

import kgx
from kgx.recommenders.userknn import UserKNN
from kgx.views.state import PageState


@pytest.fixture
def asked(home, monkeypatch):
    """The users that UserKNN has scored."""
    users, scores = [], UserKNN.scores
    monkeypatch.setattr(UserKNN, "scores", lambda self, q: users.extend(q.users.tolist()) or scores(self, q))
    return users


def test_one_user_is_ranked_alone_and_once(asked):
    films = kgx.open()
    view = PageState(films.spec, "explore", {"recommender": "userknn", "user": "7"}).view()
    alone = films.explain("userknn", "balanced", user="7")[0]
    assert not view.notes()
    assert asked == [films.dataset.user_index("7")]
    assert view.explain().item_ids == alone.item_ids
    assert set(asked) == {films.dataset.user_index("7")}  # asked again, for the history's influence
    everyone = films.recommend("userknn").to_frame()
    assert everyone.query("user == '7'")["item"].tolist() == alone.item_ids
    asked.clear()
    films.recommend("userknn", user="8")
    films.changed({"metrics.sample": 9}).accuracy("userknn", 20)
    assert not asked


def test_a_sample_is_those_rows_of_the_whole(asked):
    names = ["userknn", "popular"], ["explod", "balanced"]
    sampled = kgx.open(settings={"metrics.sample": 25}).evaluate(*names, faithfulness=True, jobs=1)
    assert len(set(asked)) == 25
    assert set(sampled.to_frame().query("metric == 'etd'")["users"]) == {25}
    assert "25 of the 400 users" in sampled.latex()
    rows, whole = sampled.per_user(), kgx.open().evaluate(*names, jobs=1)
    assert rows["user"].nunique() == 25
    expected = whole.per_user()[lambda all_rows: all_rows["user"].isin(rows["user"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(rows[expected.columns], expected)
    assert "drawn at random" not in whole.latex()


def test_a_sample_is_the_same_under_every_seed_and_grows_by_adding():
    few, again, more = (
        kgx.open(settings={"metrics.sample": size}, seed=seed).pipeline.measured_lists("ease").users
        for size, seed in ((30, 0), (30, 1), (60, 0))
    )
    assert few.tolist() == again.tolist()
    assert np.isin(few, more).all()
    assert np.ptp(few) > 300  # not just the first users


def test_a_sample_of_everyone_shares_their_results():
    everyone = kgx.open(settings={"metrics.sample": 400})
    assert everyone.pipeline.quality("ease", "pem").key == kgx.open().pipeline.quality("ease", "pem").key
    assert not everyone.pipeline.sample_note()


def test_a_file_with_few_users_is_sampled_among_them(tmp_path):
    lists = kgx.open().recommend("popular").to_frame()
    lists[lists["user"].astype(int) <= 12].to_csv(tmp_path / "few.csv", index=False)
    for size, expected in ((10, 10), (50, 12)):
        films = kgx.open(lists={"few": tmp_path / "few.csv"}, settings={"metrics.sample": size})
        assert len(films.quality("few", "explod").users) == expected


@pytest.mark.parametrize("sizes", [(40, 0), (0, 40)])
def test_a_files_accuracy_follows_the_sample_like_the_recommender_that_made_it(home, tmp_path, sizes):
    kgx.open().recommend("ease", k=20).to_frame().to_csv(tmp_path / "copy.csv", index=False)
    for size in sizes:
        films = kgx.open(lists={"copy": tmp_path / "copy.csv"}, settings={"metrics.sample": size})
        table = films.evaluate(["ease", "copy"], []).to_frame().set_index("recommender")
        assert table.loc["copy", "mean"].tolist() == table.loc["ease", "mean"].tolist()
        assert table["users"].max() == (size or 400)
