"""Files as people bring them: the same result as the clean file, or a message that names the cause."""

import csv

import pytest

from kgx.errors import KgxError
from kgx.io.tables.cells import read_cells
from kgx.io.tables.columns import INTERACTIONS
from tests.data import samples
from tests.data.samples import AWKWARD, CLEAN, FAULTS, FORMS, GRAPH, IDS, LABELS, LIKED, THRESHOLD
from tests.data.support import facts, kgx, labels, pairs, read, stored_files, write


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(form, tmp_path, home):
    folder = write(tmp_path / "mine", {"kg.csv": GRAPH, **FORMS[form]})
    kgx("data", "import", folder, "--threshold", THRESHOLD)
    assert pairs(read("mine")) == pairs(read(folder, threshold=THRESHOLD)) == LIKED


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_nothing_is_kept(fault, tmp_path, home):
    files, words = FAULTS[fault]
    folder = write(tmp_path / "mine", {"interactions.csv": CLEAN, "kg.csv": GRAPH, **files})
    for command in (["data", "import", folder], ["recommend", "--dataset", folder]):
        message = kgx(*command, status=2)
        assert all(word in message for word in words), message
    assert not stored_files(home)


@pytest.mark.parametrize(("order", "april_3_is_first"), [("dmy", False), ("mdy", True)])
def test_an_option_settles_ambiguous_dates(order, april_3_is_first, tmp_path):
    rows = "user,item,timestamp\n1,7,03/04/2021\n1,12,04/03/2021\n"
    times = pairs(read(write(tmp_path, {"interactions.csv": rows, "kg.csv": GRAPH}), date_order=order))
    assert (times["1", "7"] < times["1", "12"]) == april_3_is_first


def test_one_file_settles_the_date_order_of_another(tmp_path):
    files = {"train.csv": "user,item,date\n1,7,03/04/2021\n", "test.csv": "user,item,date\n1,12,25/04/2021\n"}
    times = pairs(read(write(tmp_path, files)))
    assert times["1", "12"] - times["1", "7"] == 22 * 86400


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16"])
def test_an_option_names_the_encoding(encoding, tmp_path, home):
    files = {"interactions.csv": CLEAN.encode(encoding), "kg.csv": GRAPH.encode(encoding)}
    kgx("data", "import", write(tmp_path / "mine", files), "--encoding", encoding)
    assert ("7", "director", "Kieślowski") in facts(read("mine"))


@pytest.fixture
def awkward(tmp_path):
    return write(tmp_path / "awkward", AWKWARD)


def test_ids_and_labels_stay_as_typed(awkward):
    data = read(awkward)
    assert [labels(data.items)[id_] for id_ in IDS] == [label + "!" for label in LABELS]
    assert {(id_, "tag", id_) for id_ in IDS} <= set(facts(data))
    assert data.users.ids == ["0", "007", "7", "NA", "null", "stranger"]


def test_namesakes_are_separate_and_told_apart(awkward, tmp_path):
    data = read(awkward)
    assert [labels(data.items)[id_] for id_ in ("h1", "h2", "alien")] == [
        "Hamlet (id h1)",
        "Hamlet (id h2)",
        "Alien (item)",
    ]
    assert data.graph.item_entities[data.items.find("7")] != data.graph.attributes.find("7")
    bare = read(write(tmp_path / "bare", {"interactions.csv": "user,item\n1,7\n", "kg.csv": "7,size,7\n"}))
    assert (bare.items.labels, bare.graph.attributes.labels) == (["7 (item)"], ["7"])


def test_repeats_count_once_and_are_reported(awkward):
    data = read(awkward)
    assert pairs(data, data.train)["NA", "h1"] == 70
    assert set(pairs(data, data.test)) == {("NA", "007"), ("stranger", "7")}
    assert ("NA", "7") not in pairs(data)
    report = kgx("data", "check", awkward)
    for line in ("repeated interactions: 2", "also in training: 1", "only 0 and 1: 1"):
        assert line in report
    assert "repeated triples: 1" in report


def test_zero_is_a_rating_among_other_ratings(tmp_path):
    assert len(pairs(read(write(tmp_path, {"interactions.csv": "user,item,rating\n1,7,0\n1,8,2\n"})))) == 2


def test_awkward_data_is_explained_exported_and_scored(awkward, tmp_path):
    out = tmp_path / "out.csv"
    kgx("explain", "--dataset", awkward, "--explainer", "explod2", "-k", 20, "--out", out)
    rows = {(row["user"], row["item"]): row for row in csv.DictReader(out.open(encoding="utf-8"))}
    assert rows["NA", "007"]["attributes"] == "M*A*S*H"
    assert rows["NA", "bare"]["attributes"] == ""
    assert not any(cell.startswith("=") for row in rows.values() for cell in row.values())
    assert "coverage" in kgx("score", "--dataset", awkward, "--explanations", out)
    assert "'stranger'" in kgx("recommend", "--dataset", awkward, "--user", "stranger", status=2)


@pytest.mark.parametrize(
    "rows", ["user,item\n1,7\n1,12\n2,007\n", "user,item,timestamp\n1,7,5\n1,12,5\n2,007,5\n"]
)
def test_without_differing_times_lir_is_not_available(rows, tmp_path):
    folder = write(tmp_path, {"interactions.csv": rows, "kg.csv": GRAPH})
    report = kgx("evaluate", "--dataset", folder, "--recommender", "popular", "--explainer", "explod")
    by_metric = {line.split()[2]: line.split()[3] for line in report.splitlines() if " explod " in line}
    assert by_metric["lir"] == "n/a" != by_metric["etd"]
    assert "timestamps" in kgx("recommend", "--dataset", folder, "--set", "data.split=time", status=2)


def test_a_wide_table_becomes_triples(tmp_path):
    wide = "item,title,genre,director\n007,Red,crime | drama,Kieślowski\n7,Blue,rock\\|pop,\n"
    for name in ("kg.csv", "items.csv"):
        data = read(write(tmp_path / name, {"interactions.csv": CLEAN, name: wide}))
        assert facts(data) == [
            ("007", "director", "Kieślowski"),
            ("007", "genre", "crime"),
            ("007", "genre", "drama"),
            ("7", "genre", "rock|pop"),
        ]
        assert labels(data.items)["7"] == "Blue"


@pytest.mark.parametrize("separator", [",", "\t"])
def test_stray_quotes_are_text(separator, tmp_path):
    rows = ["item,label", '007,"Weird Al" Yankovic', '7,"Open', 'NA,12" single', '12,"Say ""hi"""']
    data = read(
        write(tmp_path, {"interactions.csv": CLEAN, "items.csv": "\n".join(rows).replace(",", separator)})
    )
    assert data.items.labels == ['"Weird Al" Yankovic', '"Open', 'Say "hi"', '12" single']


def test_a_stray_quote_leaves_the_other_cells_of_its_row_quoted(tmp_path):
    graph = 'item,relation,attribute\n"7","genre, main","Open\n'
    data = read(write(tmp_path, {"interactions.csv": CLEAN, "kg.csv": graph}))
    assert facts(data) == [("7", "genre, main", '"Open')]


def test_quotes_in_two_rows_of_a_tab_file_are_not_one_cell(tmp_path):
    data = read(
        write(tmp_path, {"interactions.csv": CLEAN, "items.tsv": 'item\tlabel\n007\t"Open\n7\tVinyl 12"\n'})
    )
    assert data.items.labels[:2] == ['"Open', 'Vinyl 12"']


def test_a_lone_table_loses_no_sheet_unnamed(tmp_path, caplog):
    rows = [["user", "item"], ["1", "7"]]
    write(
        tmp_path, {"one.xlsx": samples.workbook([["Notes"]], rows), "two.xlsx": samples.workbook(rows, rows)}
    )
    assert read_cells(tmp_path / "one.xlsx", INTERACTIONS, "utf-8").to_numpy().tolist() == rows
    assert "only the sheet Sheet1 was read, and not: Sheet." in caplog.text
    with pytest.raises(KgxError, match="several sheets: Sheet, Sheet1"):
        read_cells(tmp_path / "two.xlsx", INTERACTIONS, "utf-8")


def test_a_value_that_names_a_column_is_no_header(tmp_path):
    data = read(write(tmp_path, {"interactions.csv": CLEAN, "kg.csv": "007,genre,war\n7,instance of,film\n"}))
    assert facts(data) == [("007", "genre", "war"), ("7", "instance of", "film")]


def test_a_third_column_of_times_is_no_rating(tmp_path):
    assert pairs(read(write(tmp_path, {"interactions.csv": "1,7,964982703\n"}))) == {("1", "7"): 964982703}


@pytest.mark.parametrize("twin", ["12.0", "Ame\u0301lie", "A\u00a0B"])
def test_lookalike_ids_are_kept_apart_with_a_warning(twin, tmp_path):
    data = read(write(tmp_path, {"interactions.csv": f"user,item\n1,12\n1,Amélie\n1,A B\n2,{twin}\n"}))
    assert len(data.items) == 4
    assert ascii(twin) in data.notice


def test_names_under_other_ids_get_a_warning(tmp_path):
    assert (
        "'tt7'"
        in read(write(tmp_path, {"interactions.csv": CLEAN, "items.csv": "item,label\ntt7,Seven\n"})).notice
    )


def test_without_a_graph_there_are_lists_and_a_notice(tmp_path):
    folder = write(tmp_path, {"interactions.csv": samples.text()})
    assert "nothing can be explained" in kgx("data", "check", folder)
    assert "12" in kgx("explain", "--dataset", folder, "--user", 1)
