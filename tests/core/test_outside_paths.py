"""The output of path-reasoning models, as Balloccu et al. and hopwise write it, and hopwise's metrics."""

import ast
import csv
import json
from collections import Counter, defaultdict
from statistics import fmean

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgx import KgxError
from kgx.figures.paths import path_diagram
from kgx.io import store
from kgx.io.results import cached_paths
from kgx.io.results.reading import read_explanations
from kgx.workspace import Workspace
from tests.core.test_cli import kgx
from tests.folders import write_csv

TITLES = ["Red Harbour", "Blue Mesa", "Green Gulch", "Grey Vault", "Gold Chorus", "Pink Parade"]
DIRECTED, DIRECTS, GENRE, SEQUEL = "film.film.directed_by", "film.director.film", "genre", "film.film.sequel"
TOKENS = {
    "user_id": ["[PAD]", "u3", "u1", "u2"],
    "item_id": ["[PAD]", "6", "5", "4", "3", "2", "1"],
    "entity_id": ["[PAD]", "f6", "f5", "f4", "f3", "f2", "f1", "Ada", "Ben Marsh", "western"],
    "relation_id": ["[PAD]", DIRECTED, DIRECTS, GENRE, SEQUEL, "[UI-Relation]"],
}
FROM = "self_loop user u1 watched movie"


@pytest.fixture
def data(tmp_path):
    """u1 has items 1 and 2, and 6 for validation. Ada directed the odd items, and 1, 3 and 5 are a series."""
    directors = [(f"f{n}", "Ada" if n % 2 else "Ben Marsh") for n in range(1, 7)]
    pair = "user_id:token item_id:token"
    tables = {
        "train.inter": (pair, [("u1", 1), ("u1", 2), ("u2", 1), ("u2", 3), ("u3", 4), ("u3", 5), ("u3", 6)]),
        "valid.inter": (pair, [("u1", 6)]),
        "test.inter": (pair, [("u1", 4), ("u2", 5)]),
        "item": ("item_id:token movie_title:token_seq", list(enumerate(TITLES, 1))),
        "link": ("item_id:token entity_id:token", [(n, f"f{n}") for n in range(1, 7)]),
        "kg": (
            "head_id:token relation_id:token tail_id:token",
            [(film, DIRECTED, person) for film, person in directors]
            + [(person, DIRECTS, film) for film, person in directors]
            + [
                ("f1", SEQUEL, "f3"),
                ("f3", SEQUEL, "f5"),
                ("f1", GENRE, "western"),
                ("f3", GENRE, "western"),
                ("f4", GENRE, "western"),
            ],
        ),
    }
    (folder := tmp_path / "data").mkdir()
    for ending, (header, rows) in tables.items():
        lines = ("\t".join(map(str, row)) for row in [header.split(), *rows])
        (folder / f"data.{ending}").write_text("\n".join(lines))
    return folder


def opened(data, header, rows, tokens=None):
    if tokens:
        (data.parent / "tokens.json").write_text(json.dumps(tokens))
    return Workspace(data, explanations={"f": write_csv(data.parent / "f.csv", header.split(), rows)})


def from_hopwise(data, rows, tokens=TOKENS):
    """Each row is an item's number, its score, and the steps of u1 after the first."""
    rows = [(2, item, score, f"[('self_loop', 'user', 2), {steps}]") for item, score, steps in rows]
    return opened(data, "user item score path", rows, tokens)


def notes(workspace, name="f"):
    return " ".join(workspace.pipeline.lists(name).result().notes)


def imported(data, *more):
    kgx(
        "data",
        "import",
        "--dataset",
        data,
        "--name",
        "kept",
        *(more or ["--explanations"]),
        data.parent / "f.csv",
    )
    return Workspace(data)


# As PGPR, PEARLM and CAFE write their steps, and in PGPR's rising order.
WALKS = [
    (2, 0.1, "(5, 'item', 6), (4, 'item', 4), (4, 'item', 2)"),
    (4, 0.2, "(np.int64(5), 'entity', np.int64(6)), (np.int64(5), 'user', np.int64(3)), (5, 'entity', 4)"),
    (
        3,
        "tensor(0.3)",
        f"('[UI-Relation]', 'entity', 5), ('{DIRECTED}', 'entity', 8), ('{DIRECTS}_r', 'entity', 3)",
    ),
    (1, 0.4, "(5, 'entity', 5), (2, 'entity', 8), (1, 'entity', 1)"),
]


def test_hopwise_paths_are_told_by_the_datasets_ids_and_import_without_the_id_lists(data, home):
    workspace = from_hopwise(data, WALKS)
    shown, kept = workspace.explain("f")[0], imported(data)
    assert list(zip(shown.item_ids, shown.sentences(), strict=True)) == [
        ("6", "Like Blue Mesa, it was directed by Ben Marsh."),
        ("4", "Like Blue Mesa, it was directed by Ben Marsh."),
        ("3", "1 of the 2 people who watched Red Harbour also watched it."),
        (
            "5",
            "It is a sequel to Green Gulch (not in your history). "
            "Green Gulch is a sequel to Red Harbour, which you watched.",
        ),
    ]
    assert not any(link.dashed for link in path_diagram(shown).links)
    assert "exist in the data: 4 of 4 (100%)" in notes(workspace)
    (data.parent / "tokens.json").unlink()
    assert list(kept.explain("kept")[0].rows()) == list(shown.rows())
    kept.explain("kept").to_frame().to_csv(data.parent / "again.csv", index=False)
    again = Workspace(data, explanations={"again": data.parent / "again.csv"})
    assert again.explain("again")[0].explanations == shown.explanations


def test_notes_quote_a_false_path_in_words_and_count_rows_without_one(data):
    walk = "[('self_loop', 'user', 2), (5, 'item', 6), (1, 'entity', 7), (1, 'item', 3)]"
    said = notes(opened(data, "user item score path", [(2, 3, 0.5, walk), (2, 4, 0.2, "")], TOKENS))
    assert "such as self_loop user u1 [UI-Relation] item 1 film.film.directed_by entity Ada" in said
    assert "Rows of f.csv that have no path: 1." in said


def test_a_validation_item_is_shown_but_not_scored_and_is_not_its_own_reason(data):
    workspace = from_hopwise(data, WALKS)
    assert workspace.accuracy("f", 1).values["precision@1"].tolist() == [1]
    assert (
        workspace.explain("f", "explod")[0].sentences()[0] == "Like Blue Mesa, it was directed by Ben Marsh."
    )


def test_hopwise_numbers_are_never_taken_for_ids(data, home):
    with pytest.raises(KgxError, match="needs hopwise's id lists"):
        from_hopwise(data, WALKS, None).recommend("f")
    with pytest.raises(KgxError, match=r"line 4: tokens\.json has no entity number 8"):
        from_hopwise(data, WALKS, TOKENS | {"entity_id": TOKENS["entity_id"][:8]}).recommend("f")
    with pytest.raises(KgxError, match="none under item_id"):
        from_hopwise(data, WALKS, {"user_id": []}).recommend("f")
    from_hopwise(data, WALKS)
    for workspace in (Workspace(data, lists={"kept": data.parent / "f.csv"}), imported(data, "--lists")):
        assert workspace.recommend("kept").to_frame()["item"].tolist() == ["4", "3", "5"]


def test_paths_that_hopwise_wrote_into_other_rows_go_to_their_items(data):
    workspace = from_hopwise(data, [(2, 0.1, WALKS[1][2]), (4, 0.2, WALKS[3][2])])
    assert [(row[2], row[7]) for row in workspace.explain("f")[0].rows()] == [("3", "u2"), ("5", "")]
    assert "row of another item: 2. Each is given to the item that it ends at, but for 1" in notes(workspace)


def test_every_candidate_is_kept_and_checked_under_its_relation(data, home):
    ways = {
        "director": f"1 {DIRECTS} person Ada {DIRECTED} movie 3",
        "sequel": f"1 {SEQUEL} movie 3 self_loop movie 3",
        "wrong relation": f"1 {GENRE} person Ada {DIRECTED} movie 3",
        "invented relation": f"1 likes person Ada {DIRECTED} movie 3",
        "not theirs": f"5 {DIRECTED} person Ada {DIRECTED} movie 3",
    }
    rows = [("u1", 3, 0.2, 0.5 - n / 10, f"{FROM} {way}") for n, way in enumerate(ways.values())]
    rows = [*rows[::-1], rows[0], ("u1", 4, 0.7, 0.1, f"{FROM} 1 {GENRE} genre western {GENRE} movie 4")]
    workspace = opened(data, "user_id product_id path_score path_prob path", rows)
    for name, source in (("f", workspace), ("kept", imported(data))):
        shown = source.explain(name)[0]
        assert shown.item_ids == ["4", "3"]
        found = source.explainer(name).candidates(shown.history, source.dataset.items.indices(["3"]), 9)[0]
        assert [one.is_unverified for one in found] == [False, False, True, True, True]
        assert [dict(one.terms)["probability"] for one in found] == pytest.approx([0.5, 0.4, 0.3, 0.2, 0.1])
        assert [one.paths[0].edges[0].name(source.dataset.graph) for one in found[:3]] == [
            DIRECTS,
            SEQUEL,
            GENRE,
        ]
        for said in ("3 of 6 (50%)", "data lacks: 2,", "metrics: 1,", "lacks: likes.", "row is kept: 1."):
            assert said in notes(source, name)


def test_candidates_without_scores_keep_the_files_order_in_an_import(data, home):
    ways = [
        f"1 {SEQUEL} movie 3",
        f"1 {DIRECTED} person Ada {DIRECTED} movie 3",
        "2 watched user u2 watched movie 3",
    ]
    opened(data, "uid pid path", [("u1", 3, f"{FROM} {way}") for way in ways])
    kept = imported(data)
    shown = kept.explain("kept")[0]
    found = kept.explainer("kept").candidates(shown.history, kept.dataset.items.indices(["3"]), 9)[0]
    assert [shown.wording.sentence(kept.dataset, one) for one in found] == [
        "It is a sequel to Red Harbour, which you watched.",
        "Like Red Harbour, it was directed by Ada.",
        "It is said to be linked to Blue Mesa through another user.",
    ]


def test_an_import_of_paths_in_format_1_opens(data, home):
    row = {"user": "u1", "rank": 1, "item": "3", "score": 0.5, "path": f"{FROM} 1 by person Ada by movie 3"}
    target = store.result_path(str(data), "explanations", "old")
    target.parent.mkdir(parents=True)
    said = [
        "A row was left out.",
        "The relations named in f.csv are not used: each link is looked up in the graph.",
    ]
    stated = {"kgx.format": "1", "kgx.notes": json.dumps(said)}
    pq.write_table(pa.Table.from_pylist([row]).replace_schema_metadata(stated), target)
    assert Workspace(data).explain("old")[0].sentences() == ["Like Red Harbour, it was directed by Ada."]
    assert said[0] in notes(Workspace(data), "old") and "not used" not in notes(Workspace(data), "old")


def test_a_file_of_paths_is_parsed_once_until_it_or_its_id_lists_change(data, home, monkeypatch):
    parsed, file, tokens = [], data.parent / "f.csv", data.parent / "tokens.json"

    def read(*given, **named):
        parsed.append(read_explanations(*given, **named))
        return parsed[-1].copy()

    monkeypatch.setattr(cached_paths, "read_explanations", read)
    from_hopwise(data, [*WALKS, (5, 0.05, "(5, 'item', 5)")]).explain("f")[0]
    kept = cached_paths.cached_explanations(file, "utf-8", tokens)
    [fresh] = parsed
    pd.testing.assert_frame_equal(kept, fresh)
    assert kept.attrs == fresh.attrs and () in kept["stops"].tolist()
    tokens.write_text(json.dumps(TOKENS | {"user_id": ["[PAD]", "u3", "u2", "u1"]}))
    assert set(cached_paths.cached_explanations(file, "utf-8", tokens)["user"]) == {"u2"}


def test_the_preset_tells_the_two_directions_of_a_relation_apart_and_says_whose_it_is(data):
    workspace = from_hopwise(data, WALKS)
    ours = workspace.score(data.parent / "f.csv").set_index("metric")
    exact = workspace.changed({"metrics.preset": "hopwise"})
    theirs = exact.score(data.parent / "f.csv").set_index("metric")
    names = ["ptd", "ptc", "ppt", "litd", "setd", "sed", "verified"]
    assert ours["mean"][names].tolist() == pytest.approx([3 / 4, 1 - 2 / 12, 3 / 4, 1 / 4, 3 / 4, 3 / 4, 1])
    assert theirs["mean"][names].tolist() == pytest.approx([1, 1, 1, 1 / 4, 2 / 4, 3 / 4, 1])
    assert theirs["definition"][["lir", "etd"]].tolist() == ["hopwise 0.9.1", "Zanon et al."]
    table = exact.evaluate("f", "f", metrics=["sep"], k=3, jobs=1).table()
    assert "SEP (hopwise)" in table.latex() and "As defined by hopwise 0.9.1" in table._repr_html_()


def test_accuracy_is_measured_at_the_k_given(data):
    result = from_hopwise(data, WALKS).evaluate("f", [], k=2, jobs=1)
    means = result.to_frame().set_index("metric")["mean"]
    assert means[["precision@2", "recall@2", "ndcg@2"]].tolist() == [0.5, 1, 1]
    assert {"ndcg@5", "ndcg@20"} < set(means.index) and "NDCG@2" in result.table()._repr_html_()


def averaged(values):
    """Each key's place on pandas' moving average of the sorted values, from 0 to 1."""
    rising, tied = sorted(values.values()), defaultdict(list)
    averages = pd.Series(rising, dtype=float).ewm(span=len(rising)).mean().tolist()
    for value, average in zip(rising, averages, strict=True):
        tied[value].append((average - averages[0]) / (averages[-1] - averages[0]))
    means = {value: fmean(own) for value, own in tied.items()}
    return {key: means[value] for key, value in values.items()}


def plain_hopwise_metrics(folder, published):
    """hopwise's definitions, straight from the files."""
    tokens = json.loads((published / "tokens.json").read_text())
    train, kg, link = (
        list(csv.reader((folder / f"ml-100k.{ending}").read_text().splitlines()[1:], delimiter="\t"))
        for ending in ("train.inter", "kg", "link")
    )
    entity_of, times = dict(link), defaultdict(dict)
    for user, item, _, time in train:
        times[user][entity_of[item]] = int(time)
    links = Counter(
        [end for triple in kg for end in triple[::2]] + [e for own in times.values() for e in own]
    )
    popularity = {
        "entity": averaged(links),
        "user": averaged({user: len(own) for user, own in times.items()}),
    }
    lists = defaultdict(list)
    for row in csv.DictReader((published / "pgpr-paths.csv").read_text().splitlines()):
        steps = ast.literal_eval(row["path"].replace("np.int64", ""))
        user, *path = [(relation, kind, tokens[f"{kind}_id"][number]) for relation, kind, number in steps]
        lists[user[2]].append(path)
    values = defaultdict(list)
    for user, paths in lists.items():
        recency, (first, shared, last) = averaged(times[user]), zip(*paths, strict=True)
        values["lir"].append(fmean(recency[id_] for *_, id_ in first))
        values["sep"].append(fmean(popularity[kind][id_] for _, kind, id_ in shared))
        for name, steps, part in (
            ("lid", first, 2),
            ("litd", first, 1),
            ("setd", shared, 1),
            ("ptd", last, 0),
        ):
            values[name].append(len({step[part] for step in steps}) / 10)
        values["sed"].append(len({step[1:] for step in shared}) / 10)
        values["ptc"].append(sum(a[0] != b[0] for a in last for b in last) / 90)
        values["ppt"].append(min(len({tuple(step[0] for step in path) for path in paths}) / 7, 1))
    return {name: fmean(own) for name, own in values.items()}


def test_the_published_pgpr_paths_all_exist_and_measure_as_in_hopwise(reference):
    folder, published = reference / "data" / "hopwise-ml-100k", reference / "published" / "hopwise"
    files = {"theirs": published / "pgpr-paths.csv"}
    workspace = Workspace(folder, explanations=files, settings={"metrics.preset": "hopwise"})
    lists = list(workspace.explain("theirs", k=10))
    sentences = [sentence for shown in lists for sentence in shown.sentences()]
    assert sum("people who watched" in one or "only person" in one for one in sentences) == 2777
    assert len(sentences) == 3000 and not any("said to" in one or "not in" in one for one in sentences)
    assert any(one.endswith("(m.0mc86), who directed Circle of Friends.") for one in sentences)
    assert not any(link.dashed for shown in lists[::30] for link in path_diagram(shown).links)
    assert "3,000 of 3,000 (100%)" in notes(workspace, "theirs")
    expected, found = (
        plain_hopwise_metrics(folder, published),
        workspace.quality("theirs", "theirs", 10).summary(),
    )
    assert {name: found[name].mean for name in expected} == pytest.approx(expected)


def test_reranking_chooses_among_a_files_paths_by_the_presets_sep(data):
    """hopwise counts a person's films twice here, so Ada has 6 links and the genre 3."""
    ways = [f"1 {GENRE} genre western {GENRE} movie 3", f"1 {DIRECTED} person Ada {DIRECTED} movie 3"]
    workspace = opened(data, "uid pid path", [("u1", 3, f"{FROM} {way}") for way in ways])
    for preset, expected in (({}, "western"), ({"metrics.preset": "hopwise"}, "Ada")):
        reranked = workspace.changed({"rerank.weight": 1, "rerank.metrics": "sep", **preset})
        assert next(reranked.explain("f")[0].rows())[4] == expected
