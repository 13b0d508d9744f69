"""Whatever kgx writes reads back equal, and no metric depends on the order of listing."""

import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kgx
from kgx.core.escaping import join_ids, split_ids
from kgx.core.explanation import UNVERIFIED, decode, encode
from kgx.figures.cards import notebook_html
from kgx.io.tables.writing import write_table
from kgx.metrics import METRICS, Case
from kgx.metrics.base import MetricSettings, measure_list
from tests.folders import random_tables, write_folder

SETTINGS = {"kgat.epochs": 2, "kgat.warm_start": 0, "transe.epochs": 2, "explod.ties": True, "explod.beta": 0}
PAIRS = [
    ("kgat", "attention"),
    *(("ease", name) for name in ("explod", "explod2", "pem", "balanced", "transe")),
]


@pytest.fixture(scope="module", params=["demo", "random"])
def source(request, tmp_path_factory):
    return (
        "demo"
        if request.param == "demo"
        else write_folder(tmp_path_factory.mktemp("trip"), **random_tables(3))
    )


def comparable(explanations):
    return [replace(found, score=repr(found.score)) for found in explanations]  # NaN equals nothing


@pytest.mark.parametrize(("recommender", "explainer"), PAIRS)
def test_explanations_read_back_equal_from_the_cache_and_from_a_file(
    source, recommender, explainer, tmp_path
):
    written = kgx.open(source, settings=SETTINGS).explain(recommender, explainer)
    file = tmp_path / f"a{random.Random(explainer).choice(['.csv', '.json', '.parquet'])}"
    write_table(written.to_frame(), file)
    read = kgx.open(source, explanations={"a": file}).explain("a", "a")
    assert not read.recommendations.lists.notes[1:]
    for row, (cached, again) in enumerate(zip(written, read, strict=True)):
        fresh = written[row]
        assert (
            comparable(fresh.explanations)
            == comparable(cached.explanations)
            == comparable(again.explanations)
        )
        assert fresh.scores.tolist() == again.scores.tolist()
    pd.testing.assert_frame_equal(read.to_frame(), written.to_frame())


@pytest.mark.parametrize("ending", [".csv", ".json", ".parquet"])
def test_every_format_keeps_paths_through_users(ending, tmp_path):
    written = kgx.open(settings=SETTINGS).explain("kgat", "attention").to_frame()
    assert written["explanation_json"].str.contains('"user"').any()
    write_table(written, file := tmp_path / f"a{ending}")
    pd.testing.assert_frame_equal(kgx.open(explanations={"a": file}).explain("a", "a").to_frame(), written)


def test_a_long_path_through_users_and_classes_is_kept_verified_and_drawn(tmp_path):
    tables = {
        "train": [("ann", "1", 1), ("bob", "2", 1), ("bob", "3", 2), ("cy", "5", 1), ("cy", "4", 1)],
        "test": [("bob", "1", 3)],
        "kg": [
            ("1", "genre", "noir"),
            ("2", "genre", "heist"),
            ("3", "by", "X"),
            ("4", "by", "X"),
            ("4", "in", "Y"),
            ("5", "in", "Y"),
        ],
        "hierarchy": [("noir", "crime"), ("heist", "crime")],
    }
    stops = [["history", "1"], ["attribute", "noir", "genre"], ["attribute", "crime", "broader"]]
    stops += [["attribute", "heist", "narrower"], ["item", "2", "genre"], ["user", "bob"], ["item", "3"]]
    stops += [["attribute", "X", "by"], ["item", "4", "by"], ["attribute", "Y", "in"], ["item", "5", "in"]]
    folder = write_folder(tmp_path / "data", **tables)
    for relation, verified in (("in", True), ("by", False)):
        stops[-1][-1] = relation
        row = {"user": "ann", "rank": 1, "item": "5", "history_items": "1", "attributes": "crime"}
        pd.DataFrame([row | {"explanation_json": json.dumps({"paths": [stops]})}]).to_csv(
            tmp_path / "a.csv", index=False
        )
        shown = kgx.open(folder, explanations={"a": tmp_path / "a.csv"}).explain("a", "a")[0]
        ((nodes, edges),) = shown.explanations[0].paths
        assert [node.id(shown.dataset) for node in nodes] == [stop[1] for stop in stops]
        assert all(edge.relation != UNVERIFIED for edge in edges) == verified
        assert comparable(decode(encode(shown.explanations))) == comparable(shown.explanations)
        assert all(words in notebook_html(shown) for words in ("The only person who chose", "1 person"))


def test_edited_columns_count_where_they_disagree_with_the_json(tmp_path):
    table = kgx.open().explain("ease", "pem", user="1").to_frame()
    table.loc[0, "history_items"] = table.loc[0, "history_items"].split("|")[0] + "|nosuch"
    table.to_csv(tmp_path / "a.csv", index=False)
    first, *others = kgx.open(explanations={"a": tmp_path / "a.csv"}).explain("a", "a")[0].explanations
    assert [found.is_unverified for found in (first, *others)] == [True, False, False, False, False]
    table.assign(explanation_json="[1, 2").to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(kgx.KgxError, match="Delete the column explanation_json"):
        kgx.open().score(tmp_path / "a.csv")


def test_the_order_of_shared_attributes_in_a_file_changes_no_metric(tmp_path):
    workspace, rows = kgx.open(), []
    data, reach = workspace.dataset, workspace.dataset.graph.reach()
    for shown in workspace.explain("ease", "pem"):
        for rank, found in enumerate(shown.explanations, 1):
            cited = found.cited[0].number
            shared = np.intersect1d(reach.attributes_of(cited), reach.attributes_of(found.item))[:3]
            ids = [data.graph.attributes.ids[attribute] for attribute in shared]
            rows.append((shown.user, rank, data.items.ids[found.item], data.items.ids[cited], join_ids(ids)))
    table = pd.DataFrame(rows, columns=["user", "rank", "item", "history_items", "attributes"])
    assert table["attributes"].str.contains("|", regex=False).mean() > 0.5
    table.to_csv(tmp_path / "a.csv", index=False)
    table.assign(attributes=[join_ids(split_ids(ids)[::-1]) for ids in table["attributes"]]).to_csv(
        tmp_path / "b.csv", index=False
    )
    pd.testing.assert_frame_equal(workspace.score(tmp_path / "a.csv"), workspace.score(tmp_path / "b.csv"))


def test_the_order_of_paths_changes_no_metric(source):
    workspace, shuffler = kgx.open(source, settings=SETTINGS), random.Random(0)
    metrics = {name: METRICS[name] for name in METRICS}
    for row in range(12):
        lists = [workspace.explain("ease", name)[row] for name in ("explod", "explod2", "pem", "transe")]
        pooled = [
            replace(alike[0], paths=tuple(path for found in alike for path in found.paths))
            for alike in zip(*(shown.explanations for shown in lists), strict=True)
        ]
        shuffled = [
            replace(found, paths=tuple(shuffler.sample(found.paths, len(found.paths)))) for found in pooled
        ]
        first, second = (
            measure_list(metrics, Case.of(workspace.dataset, MetricSettings(), lists[0].history, found))
            for found in (pooled, shuffled)
        )
        assert first == pytest.approx(second, nan_ok=True)
