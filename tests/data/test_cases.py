"""Folders that were once misread or refused, and two published datasets, through every way of opening them."""

import csv
import io
import re
from collections import defaultdict
from itertools import pairwise

import pytest

import kgx as library
from kgx.core.escaping import split_ids
from kgx.errors import KgxError
from kgx.io.dataset_statistics import statistics
from tests.data.support import facts, kgx, labels, pairs, read
from tests.data.test_import_page import control, errors, page, upload

__all__ = ["page"]

TWO_PEOPLE = ["Red.*Ada Stone", "Blue Mesa.*Ben Marsh", "No short path", "No short path"]
TWO_UNNAMED = ["Like 1,.*Ada Stone", "Like 2,.*Ben Marsh", "No short path", "No short path"]
TWO_NUMBERS = [r"\b1,.* 10\b", r"\b2,.* 11\b", "No short path", "No short path"]
GENRES = ["Red Harbour.*Noir", "Blue Mesa.*Western", "Blue Mesa.*Musical", "Red Harbour.*Heist"]
# Items, interactions, those in a given test file, triples, and the first user's sentences.
CASES = {
    "amazon-parent-asin/data": (6, 12, None, 6, TWO_PEOPLE),
    "backslash-quotes/data": (6, 12, None, 6, ['The "Red" Harbour.*Ada Stone', *TWO_PEOPLE[1:]]),
    "balloccu-layout/data": (6, 14, 2, 6, TWO_PEOPLE),
    "books-and-facts-workbooks/data": (24, 300, None, 96, []),
    "comma-genres/data": (6, 12, None, 11, GENRES),
    "flag-column-ignored/data": (6, 12, None, 6, TWO_UNNAMED),
    "flag-column-ignored/data2": (6, 12, None, 6, TWO_PEOPLE),
    "hetrec-lastfm/data": (6, 12, None, 6, ["Red Harbour.*folk", "Blue Mesa.*dub"]),
    "item-as-tail/data": (6, 12, None, 6, TWO_UNNAMED),
    "item-columns-beside-facts/data": (24, 300, None, 96, []),
    "json-lines-named-json/data": (6, 12, None, 6, TWO_PEOPLE),
    "kgat-rating-time-columns/data": (6, 14, 2, 6, []),
    "kgcn-link-ignored/data": (6, 12, None, 6, TWO_NUMBERS),
    "measures-as-facts/data": (6, 12, None, 6, TWO_PEOPLE),
    "no-genres-listed/data": (6, 12, None, 7, ["no facts"]),
    "ntriples/data": (6, 12, None, 6, TWO_PEOPLE),
    "one-workbook-three-sheets/data": (24, 300, None, 96, []),
    "python-list-cells/data": (6, 12, None, 15, GENRES),
    "python-list-cells/data2": (6, 12, None, 11, GENRES),
    "python-literal-metadata/data": (6, 12, None, 6, TWO_PEOPLE),
    "ratings-final/data": (6, 12, None, 6, TWO_NUMBERS),
    "recbole-history-column/data": (6, 13, 2, 6, TWO_UNNAMED),
    "recbole-split-names/data": (6, 16, 2, 6, []),
    "recbole-split-names/data2": (6, 16, 2, 6, []),
    "recbole-split-names/data3": (6, 14, 2, 6, TWO_UNNAMED),
}


@pytest.fixture
def cases(reference):
    return reference / "cases"


def files_of(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def assert_imports_agree(folder, page):
    """The command and the page store the dataset that the folder opens as."""
    kgx("data", "import", folder, "--name", "typed")
    control(upload(page, files_of(folder)).text_input, "Name").set_value("clicked").run()
    assert not errors(page.button[0].click().run())
    opened = read(folder)
    for stored in map(read, ("typed", "clicked")):
        assert stored.fingerprint == opened.fingerprint
        assert labels(stored.items) == labels(opened.items)
        assert (stored.kind, stored.user_columns) == (opened.kind, opened.user_columns)
        assert {(a.name, a.role) for a in stored.accounts} == {(a.name, a.role) for a in opened.accounts}


@pytest.mark.parametrize("case", CASES)
def test_a_case_reads_rightly_in_every_way(case, cases, page):
    n_items, n_rows, n_test, n_triples, patterns = CASES[case]
    workspace = library.open(cases / case)
    data, found = workspace.dataset, statistics(workspace.dataset)
    assert (len(data.items), found.interactions, found.triples) == (n_items, n_rows, n_triples)
    assert n_test in (None, found.test)
    assert {account.name.partition("/")[0] for account in data.accounts} == set(files_of(cases / case))
    explained = workspace.explain("popular", "balanced", user=data.users.ids[0], k=4).to_frame()
    for pattern, sentence in zip(patterns, explained["sentence"][: len(patterns)], strict=True):
        assert re.search(pattern, sentence)
    assert_imports_agree(cases / case, page)


@pytest.mark.parametrize("case", ["balloccu-layout", "kgat-rating-time-columns"])
def test_times_are_times_and_not_items(case, cases):
    assert statistics(read(cases / case / "data")).dated == 14


def test_backslashed_quotes_and_measures(cases):
    assert 'Green "Gulch"; a tale' in read(cases / "backslash-quotes" / "data").items.labels
    report = kgx("data", "check", cases / "measures-as-facts" / "data")
    for column in ("original_title", "best_book_id", "ratings_1", "average_rating", "image_url"):
        assert re.search(f"not read: .*{column}", report)


def test_rounded_ids_are_refused(cases, page):
    folder = cases / "isbn-in-scientific-notation" / "data"
    with pytest.raises(KgxError, match=r"several titles.*spreadsheet rounded"):
        library.open(folder).dataset  # noqa: B018
    assert "spreadsheet rounded" in errors(upload(page, files_of(folder)).button[0].click().run())


def table(tmp_path, *arguments):
    kgx(*arguments, "--out", tmp_path / "out.csv")
    return list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))


@pytest.mark.parametrize(
    "file",
    [
        *(f"lists-in-one-cell/{name}" for name in ("bracketed.csv", "spaced.csv", "spark.jsonl")),
        "trec-run/lists.run",
    ],
)
def test_outside_lists(file, cases, tmp_path):
    rows = table(tmp_path, "recommend", "--dataset", (cases / file).parent / "data", "--lists", cases / file)
    assert [row["user"] + row["item"] for row in rows] == ["14", "13", "16", "53", "52", "55"]


def test_outside_paths(cases, tmp_path):
    case = cases / "path-string-explanations"
    (row,) = table(tmp_path, "explain", "--dataset", case / "data", "--explanations", case / "paths.csv")
    assert [row[name] for name in ("user", "item", "history_items", "attributes")] == ["1", "4", "2", "11"]


def test_false_citations_are_counted_and_marked(cases):
    case = cases / "books-and-facts-workbooks"
    workspace = library.open(case / "data", explanations={"theirs": case / "cites-unread-book.csv"})
    first, second = workspace.explain("theirs", "theirs", user="R001").to_frame()["sentence"]
    assert "(not in your history)" in first
    assert "(not in this dataset)" in second
    assert any(
        re.search(r"history.*\b2\b", note) for note in workspace.pipeline.lists("theirs").result().notes
    )


def rows_of(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def neighbours(triples):
    found = defaultdict(set)
    for head, _, tail in triples:
        if head != tail:
            found[head].add(tail)
            found[tail].add(head)
    return found


def assert_true_explanations(folder, entities, linked):
    """Every fact is in the published graph, by the published links, and so is every cited one."""
    workspace = library.open(folder)
    data = workspace.dataset
    known = defaultdict(set)
    for item, _, attribute in facts(data):
        known[item].add(attribute)
    assert known == {item: linked[entity] for item, entity in entities.items() if linked[entity]}
    sentences, history = [], pairs(data, data.train).keys()
    for user in data.users.ids[:80]:
        for row in workspace.explain("userknn", "explod", user=user).to_frame().itertuples():
            for cited in split_ids(row.history_items):
                assert (user, cited) in history
                stops = [entities[item] for item in (cited, *split_ids(row.via), row.item)]
                for start, end in pairwise(stops):
                    assert linked[start] & linked[end] & set(split_ids(row.attributes))
                sentences.append(row.sentence)
    assert len(sentences) > 10
    assert not [sentence for sentence in sentences if re.search(r"_|http|\w\.\w+\.\w{3}", sentence)]


def test_kgcn_music_as_published(reference, page):
    folder = reference / "data" / "kgcn-music"
    entities = dict(rows_of(folder / "item_index2entity_id.txt"))
    assert_true_explanations(folder, entities, neighbours(rows_of(folder / "kg.txt")))
    assert_imports_agree(folder, page)


def test_ml1m_kgglm_as_published(reference, page):
    folder = reference / "data" / "ml1m-kgglm"
    entities = {row[1]: row[0] for row in rows_of(folder / "i2kg_map.txt")[1:]}
    assert_true_explanations(folder, entities, neighbours(rows_of(folder / "kg_final.txt")[1:]))
    data = read(folder)
    assert (statistics(data).dated, labels(data.items)["2"]) == (932_293, "Jumanji (1995)")
    assert [data.user_columns[name][data.users.find("2")] for name in ("gender", "age")] == ["M", "56+"]
    assert_imports_agree(folder, page)


TABLE_4 = {  # the EASE row's LIR and ETD. Its SEP needs the authors' own graph.
    "transe": (0.0102, 0.7934),
    "rotate": (0.0092, 0.8753),
    "complex": (0.0111, 1.0707),
    "explod": (0.0188, 0.5474),
    "explod2": (0.0194, 0.5585),
    "pem": (0.0154, 0.9246),
}


@pytest.mark.parametrize("explainer", TABLE_4)
def test_table_4_from_the_published_explanations(explainer, reference, tmp_path):
    file = reference / "published" / "lastfm" / "explanations" / f"ease-{explainer}.csv"
    rows = table(tmp_path, "score", "--dataset", reference / "data" / "lastfm", "--explanations", file)
    means = {row["metric"]: row["mean"] for row in rows}
    published = [float(means[name]) for name in ("lir_published", "etd_published")]
    assert published == pytest.approx(TABLE_4[explainer], abs=0.002)
    assert not means["sep"]
