import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgx.data.id_lists import join_ids, split_ids
from kgx.data.outside import read_explanations, read_lists
from kgx.errors import KgxError
from kgx.export import write_table
from tests.data.support import write

IDS = st.text("'=+-@|\\,\"a7.é", min_size=1, max_size=5)


def lists_in(tmp_path, content):
    return read_lists(write(tmp_path, {"lists.csv": content}) / "lists.csv")


@pytest.mark.parametrize(
    "content",
    [
        "user,item,score\n10,a,1\n2,10,0.5\n2,9,0.5\n2,007,0.9\n2,9,0.1\n",
        "2,9,0.5\n10,a,1\n2,10,0.5\n2,007,9e-1\n",
        "user,item,rank\n2,10,7\n2,007,0\n2,9,3\n10,a,4\n2,007,9\n",
        "UserID;Rank;movieId;prediction\n2;1;007;-1,5\n2;2;10;1\n2;2;9;2\n10;1;a;\n",
    ],
    ids=["scores", "no header", "ranks", "ranks before scores"],
)
def test_lists_are_ordered_and_renumbered(content, tmp_path):
    rows = lists_in(tmp_path, content)[["user", "item", "rank"]].to_numpy().tolist()
    assert rows == [["2", "007", 1], ["2", "9", 2], ["2", "10", 3], ["10", "a", 1]]


def test_a_missing_score_is_not_zero(tmp_path):
    assert math.isnan(lists_in(tmp_path, "user,item,rank\n1,7,1\n")["score"][0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("user,item\n1,7\n", "no rank or score"),
        ("1,7,1\n1,8,2\n2,7,1\n", "could be a rank or a score"),
        ("user,item,score\n1,7,high\n", "line 2: score 'high'"),
        ("user,item,score\n1,7,1\n1,,2\n", "line 3, lacks"),
        ("user,item,score\n", "no rows"),
    ],
)
def test_bad_lists_are_refused(content, message, tmp_path):
    with pytest.raises(KgxError, match=message):
        lists_in(tmp_path, content)


@settings(derandomize=True)
@given(st.lists(IDS, max_size=4))
def test_joined_ids_come_apart_again(ids):
    assert split_ids(join_ids(ids)) == tuple(ids)


@pytest.mark.parametrize("ending", [".csv", ".json", ".parquet"])
@settings(derandomize=True, max_examples=15, deadline=None)
@given(user=IDS, item=IDS, cited=st.lists(IDS, max_size=3), attribute=IDS)
def test_exports_are_read_back_exactly(ending, tmp_path_factory, user, item, cited, attribute):
    path = tmp_path_factory.getbasetemp() / f"exported{ending}"
    row = {"user": user, "rank": 1, "item": item, "history_items": join_ids(cited)}
    write_table(pd.DataFrame([row | {"attributes": join_ids([attribute]), "score": -0.5}]), path)
    assert read_explanations(path).iloc[0].tolist() == [user, 1, item, tuple(cited), (attribute,), (), -0.5]
    assert read_lists(path).iloc[0].tolist() == [user, item, 1, -0.5]


def test_real_list_columns_are_understood(tmp_path):
    frame = pd.DataFrame([{"user": 1, "rank": 1, "item": 7, "history_items": [3, 4], "attributes": ["a|b"]}])
    frame.to_parquet(tmp_path / "e.parquet")
    frame.to_json(tmp_path / "e.json", orient="records")
    for name in ("e.parquet", "e.json"):
        assert read_explanations(tmp_path / name).iloc[0].tolist()[3:5] == [("3", "4"), ("a|b",)]
