import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgx.core.escaping import join_ids, split_ids
from kgx.errors import KgxError
from kgx.io.results.reading import read_explanations, read_lists
from kgx.io.tables.writing import write_table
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


def two_lines(first, second, header=""):
    return f"{header}\n{first}\n{second}\n".lstrip()


def in_cells(write_one, header="user\trecs"):
    """Both users' lists, each written by a function of its (item, score) pairs."""
    return two_lines(*(f"{user}\t{write_one(pairs)}" for user, pairs in SCORED.items()), header)


SCORED = {1: [(4, 0.9), (3, 0.6), (6, 0.2)], 5: [(3, 0.8), (2, 0.5), (5, 0.1)]}
EXPECTED = [[str(user), str(item)] for user, pairs in SCORED.items() for item, _ in pairs]
STRUCTS = [
    {"userId": user, "recommendations": [{"movieId": item, "rating": score} for item, score in pairs]}
    for user, pairs in SCORED.items()
]
TREC = "".join(f"{u} Q0 {i} {n} {s} prediction\n" for u in SCORED for n, (i, s) in enumerate(SCORED[u]))
CELLS = {
    "python": lambda pairs: [item for item, _ in pairs],
    "quoted": lambda pairs: [str(item) for item, _ in pairs],
    "tuple": lambda pairs: tuple(item for item, _ in pairs),
    "numpy": lambda pairs: np.array([item for item, _ in pairs]),
    "numpy repr": lambda pairs: repr(np.array([item for item, _ in pairs], np.int32)),
    "numpy scalars": lambda pairs: [np.int64(item) for item, _ in pairs],
    "spaced": lambda pairs: " ".join(str(item) for item, _ in pairs),
    "commas": lambda pairs: ",".join(str(item) for item, _ in pairs),
    "bars": lambda pairs: "|".join(str(item) for item, _ in pairs),
    "pairs": lambda pairs: pairs,
    "numpy pairs": lambda pairs: [(np.int64(item), np.float64(score)) for item, score in pairs],
    "by item": lambda pairs: dict(sorted(pairs)),
    "mahout": lambda pairs: f"[{','.join(f'{item}:{score}' for item, score in pairs)}]",
    "structs": lambda pairs: f"[{', '.join(f'{{{item}, {score}}}' for item, score in pairs)}]",
    "rows": lambda pairs: f"[{', '.join(f'Row(rating={score}, movieId={item})' for item, score in pairs)}]",
    "json": lambda pairs: json.dumps([{"score": score, "item_id": item} for item, score in pairs]),
}
LAYOUTS = {
    **{f"{name}.tsv": in_cells(write_one) for name, write_one in CELLS.items()},
    **{f"bare {name}.txt": in_cells(write_one, "") for name, write_one in CELLS.items()},
    "kaggle.csv": two_lines("1,4 3 6", "5,3 2 5", "customer_id,prediction"),
    "named item.csv": two_lines('1,"[4, 3, 6]"', '5,"[3, 2, 5]"', "user,item"),
    "two cells.csv": two_lines("1,6 4 3,0.2 0.9 0.6", "5,3 2 5,3 2 1", "user,items,scores"),
    "trec.run": TREC,
    "trec tabs.txt": TREC.replace(" ", "\t").replace("Q0", "0"),
    "lines.txt": two_lines("1 4 3 6", "5 3 2 5"),
    "lines.csv": two_lines("1,4,3,6,,", "5,3,2,5,,"),
    "quoted.csv": two_lines('"1","4","3","6"', '"5","3","2","5"'),
    "one cell.csv": two_lines('1,"4,3,6"', '5,"3,2,5"'),
    "colons.txt": two_lines("1: 4, 3, 6", "5: 3, 2, 5"),
    "printed.txt": two_lines("1 [4, 3, 6]", "5 [3, 2, 5]"),
    "wide.csv": two_lines("1,3,4,6,", "5,2,3,5,", "user,item_2,item_1,item_3,item_4"),
    "wide scores.csv": two_lines(
        "1,4,.9,3,.6,6,.2", "5,3,3,2,2,5,1", "uid,rec1,score1,rec2,score2,rec3,score3"
    ),
    "numbers.csv": two_lines("1,4,3,6", "5,3,2,5", "user,0,1,2"),
    "spark.jsonl": two_lines(*map(json.dumps, STRUCTS)),
    "pairs.json": json.dumps([{"user": user, "recs": pairs} for user, pairs in SCORED.items()]),
    "by user.json": json.dumps({user: CELLS["python"](pairs) for user, pairs in SCORED.items()}, indent=1),
    "ranx.json": json.dumps({user: dict(sorted(pairs)) for user, pairs in SCORED.items()}),
    "spark.parquet": pd.DataFrame(STRUCTS).to_parquet(),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_lists(name, tmp_path):
    assert (
        read_lists(write(tmp_path, {name: LAYOUTS[name]}) / name)[["user", "item"]].to_numpy().tolist()
        == EXPECTED
    )


@pytest.mark.parametrize(
    ("content", "items"),
    [
        ("ann a b c d\nbo b\ncy\n", "a,b,c,d,b"),
        ("user\trecs\nann\t['Heat (1995)', \"Ender's Game, The\"]\n", "Heat (1995),Ender's Game, The"),
        ("user,recs\nann,Heat (1995)|Blue Mesa\n", "Heat (1995),Blue Mesa"),
        ("user,recs\nann,movie:4 movie:3\n", "movie:4,movie:3"),
        ("user,recs\nann,[007 1e3]\n", "007,1e3"),
        ("ann,7,0.5\nbo,8,0.25\n", "7,8"),
        ("ann,7,3\nann,8,2\nann,9,1\n", "7,8,9"),
    ],
)
def test_ids_in_a_list_stay_as_typed(content, items, tmp_path):
    assert ",".join(lists_in(tmp_path, content)["item"]) == items


def test_all_that_is_left_out_is_named(tmp_path):
    rows = "1,7,0.9,a\n1,7,0.1,b\n1,8,-inf,c\n1,9,-3.4e38,d\n1,6,nan,e\n2,7,1,f\n2,,-inf,g\nEnd,,,\n"
    found = lists_in(tmp_path, "user,item,score,why\n" + rows)
    assert found[["user", "item"]].to_numpy().tolist() == [["1", "7"], ["2", "7"]]
    assert [note.removeprefix("Rows of lists.csv left out for ") for note in found.attrs["notes"]] == [
        "Columns of lists.csv that are not used: why.",
        "having a single cell, like a note or a total: 1.",
        "padding, with no item: 1.",
        "padding, with no score or one such as -inf: 3.",
        "repeating a user and an item, whose best row is kept: 1.",
    ]
    assert lists_in(tmp_path, "user,recs,truth\n1,4 3,5\n").attrs["notes"] == [
        "Columns of lists.csv that are not used: truth."
    ]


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
        ("1,8,2\n2,7,1\n1,7,1\n1,9,3\n", "could be a rank or a score"),
        ("1,7,1,0.9\n1,8,2,0.5\n", "4 columns and no header"),
        ("1 0 7 1\n1 0 8 1\n", "4 columns and no header"),
        ("1 4 3\n5 3 2\n", "a second item, a rank or a score"),
        ("0,1,7,1\n1,1,8,2\n2,2,7,1\n", "line 1, repeats a value"),
        ("user,1,2,3\n7,1,0,1\n", "line 2, repeats a value"),
        ("user,item,rank\n1,,1\n1,8,2\n", "line 2, lacks"),
        ("user,item,score\n1,7,-inf\n", "only padding"),
        ("1 Q0 4 1 0.9 a\n1 Q0 3 2\n", "TREC run, but line 2"),
        ("1 Q0 4 1 0.9 a\n1 Q0 3 1 0.9 b\n", "several lists for a user.* run: a, b"),
        ("Algorithm,user,item,rank\nals,1,4,1\nknn,1,3,1\n", "column Algorithm: als, knn"),
        ("user,recs\n1,4 3\n1,3 4\n", "two lists for user 1, on lines 2 and 3"),
        ("user,items,scores\n1,4 3 6,0.9 0.6\n", "3 items but 2 scores"),
        ('user,recs\n1,"[(1, 4, 0.9), (2, 3, 0.6)]"\n', "line 2: .* is not an item and its score"),
        ("user,a1,a2,b1,b2\n1,4,3,5,6\n", "which of its numbered columns are items: a1 and b1"),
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
    frame.to_csv(tmp_path / "e.csv")
    for name in ("e.parquet", "e.json", "e.csv"):
        assert read_explanations(tmp_path / name).iloc[0].tolist()[3:5] == [("3", "4"), ("a|b",)]
