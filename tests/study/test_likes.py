import re
from pathlib import Path

import pytest

import kgx
from kgx import KgxError, study
from kgx.core.vocabulary import Vocabulary
from kgx.io.settings import DataSettings
from kgx.study import key, store
from kgx.study.catalogue import Catalogue
from kgx.study.likes import read_likes
from kgx.study.model import text_of
from tests.study.conftest import handouts

LABELS = {
    "007": "Amélie (2001)",
    "7": "Heat (1995)",
    "NA": "M*A*S*H",
    "h1": "Hamlet (1948)",
    "h2": "Hamlet (1996)",
    "m": "The Matrix (1999)",
    "s": "A; B|C",
    "300": "Quiz Show (1994)",
    "1917": "Armageddon (1998)",
    "51662": "300 (2007)",
    "1": "Toy Story (1995)",
    "2": "Jumanji (1995)",
    "t": "12 (2007)",
    "dune": "Dune (1984)",
    "d": "Dune (2021)",
    "l1": "Moonlight",
    "l2": "Moonlight (2002)",
    "e1": "Emma (1996) (id e1)",
    "e2": "Emma (1996) (id e2)",
    "v": "Seven (a.k.a. Se7en) (1995)",
    "c": "C++",
    "k": "काला",
}
UNUSED = {
    ",age": "Columns of likes.csv that are not used: age.",
    ",liked": "Not likes, by their ratings: line 3.",
}
ITEMS = Vocabulary(list(LABELS), list(LABELS.values()))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "likes.csv").write_text(text, encoding="utf-8")
        return read_likes(tmp_path / "likes.csv", ITEMS, DataSettings(), **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "participant,item\nann,007\nann,m\n07,7\n",
        "ann,007\n07,7\nann,m\n",
        '\ufeffLikes so far\n\nUser ID; Title\r\nann; amelie\r\nann;"Matrix, The (1999)"\r\n07;HEAT (1995)\r\n',
        "respondent,likes\nann,Amélie | the matrix\n07,Heat\n",
        "participant,likes,age\nann,Amélie; the matrix;,30\n07,Heat,40\n",
        "Timestamp,Email address,Film 1,Film 2\n03/04/2026,ann,007,m\n03/04/2026,07,,7\n",
        "user,item,timestamp\nann,m,2021-02-03\nann,007,2020-01-01\n07,7,2020-01-01\n",
        "user,item,liked\nann,007,1\nann,7,0\nann,m,1\n07,7,1\n",
    ],
)
def test_the_ways_of_writing_likes_agree(read, text):
    histories, notes, _ = read(text)
    assert list(histories.items()) == [("07", ["7"]), ("ann", ["007", "m"])]
    assert notes == [note for column, note in UNUSED.items() if column in text]


@pytest.mark.parametrize(
    ("header", "typed", "expected"),
    [
        ("title", "300", ["51662"]),
        ("film title 1", "300", ["51662"]),
        ("item_id", "300", ["300"]),
        ("movieId", "dune", ["dune"]),
        ("item", "300 (2007)|Quiz Show", ["51662", "300"]),
        ("item", "1917|7", ["1917", "7"]),
        ("item", "1|2", ["1", "2"]),
        ("item", "1;2", ["1", "2"]),
        ("item", "Emma (1996) (id e2)|Moonlight (id l1)|Heat (id 7)", ["e2", "l1", "7"]),
        ("item", "seven (1995)|Seven|c++|काला", ["v", "v", "c", "k"]),
        ("title,year", "Hamlet,1996", ["h2"]),
        ("item,title", "300,Quiz Show", ["300"]),
        ("title,like", "Heat,1", ["7"]),
        ("film 1,dislike 1,least favourite 2,age 1", "Heat,Jumanji,2,1", ["7"]),
        ("likes,dislikes", "Heat,Jumanji", ["7"]),
    ],
)
def test_an_item_is_found_where_only_one_can_be_meant(read, header, typed, expected):
    assert read(f"participant,{header}\nann,{typed}\n").histories == {"ann": expected}


@pytest.mark.parametrize(
    ("header", "typed", "message"),
    [
        ("item", "300", "'300' could be 300 (2007), or the id of Quiz Show (1994)"),
        ("item", "Heat|1917", "'1917' could be a title that the dataset lacks, or the id of Armageddon"),
        ("title", "1917", "'1917' is not in the dataset"),
        ("item_id", "12", "'12' is not in the dataset"),
        ("item", "dune", "could be Dune (1984) or Dune (2021)"),
        ("item", "Moonlight", "could be Moonlight (id l1) or Moonlight (2002)"),
        ("item", "Emma (1996)", "could be Emma (1996) (id e1) or Emma (1996) (id e2)"),
        ("item", "Heat (id 2)", "is not in the dataset"),
        ("item", "Heat (1986)", "is not in the dataset. The nearest is Heat (1995)"),
        ("title,year", "Heat,1986", "'Heat (1986)' is not in the dataset"),
        ("item", "1.2", "is not in the dataset"),
        ("item", "C#", "is not in the dataset"),
        ("item", "कुली", "is not in the dataset"),
        ("movie_id,title", "2,Heat", "'2' is Jumanji (1995) in the dataset, not 'Heat'"),
        ("q1,age 1", "Heat,2", "Which columns"),
    ],
)
def test_what_could_be_another_item_is_refused(read, header, typed, message):
    with pytest.raises(KgxError, match=re.escape(message)):
        read(f"participant,{header}\nann,{typed}\n")


def test_numeric_titles_on_real_data(reference, tmp_path):
    items = kgx.open(reference / "data" / "movielens").dataset.items
    file = tmp_path / "likes.csv"
    file.write_text("participant,item\nann,300\nann,2012\nann,1408\n")
    with pytest.raises(KgxError, match=r"(?s)Quiz Show.*'2012' could be.*'1408' could be"):
        read_likes(file, items, DataSettings())
    file.write_text(file.read_text().replace("item", "title"))
    found = read_likes(file, items, DataSettings()).histories["ann"]
    assert [items.labels[items.find(id_)] for id_ in found] == ["300 (2007)", "2012 (2009)", "1408 (2007)"]
    catalogue = Catalogue(items)
    for number, label in enumerate(items.labels):  # no label ever gives another item alone
        assert number in catalogue.find(label, "mixed") and catalogue.names_in(label) == [label]


@pytest.mark.parametrize(
    ("column", "good", "bad", "lowest"),
    [
        ("stars", "5", "1", 4),
        ("My rating (1-10)", '"7,5"', "3", 7),
        ("score", "4/5", "2/5", 4),
        ("stars", "★★★★☆", "★☆☆☆☆", 4),
        ("Rating", "4 stars", "", 4),
        ("rating", "1", "0", None),
        ("vote", "1", "-1", None),
        ("Did you like it?", "Yes", "No", None),
        ("liked", "x", "", None),
        ("disliked", "", "TRUE", None),
        ("dislike", "0", "1", None),
        ("reaction", "👍", "👎", None),
        ("type", "like", "Dislike", None),
    ],
)
def test_a_dislike_is_no_like(read, column, good, bad, lowest):
    text = f"participant,item,{column}\nann,Heat,{good}\nann,Jumanji,{bad}\nbob,Zardoz,{bad}\n"
    histories, notes, left_out = read(text, lowest_rating=lowest)
    assert (histories, left_out) == ({"ann": ["7"]}, ["bob"]) and "line 3, line 4" in notes[0]
    if lowest:
        with pytest.raises(KgxError, match="lowest rating that is a like"):
            read(text)


def test_the_datasets_threshold_is_used_only_on_a_scale_that_it_fits(tmp_path):
    def read(best, threshold):
        (tmp_path / "likes.csv").write_text(f"participant,item,stars\nann,Heat,{best}\nann,Jumanji,1\n")
        return read_likes(tmp_path / "likes.csv", ITEMS, DataSettings(threshold=threshold)).histories

    assert read(5, 4) == {"ann": ["7"]}
    for best, threshold in ((5, 1), (1, 1), (10, 4)):
        with pytest.raises(KgxError, match="lowest rating that is a like"):
            read(best, threshold)


def test_ratings_beside_numbered_columns_and_changes_of_mind(read):
    text = "participant,film 1,stars 1,film 2,stars 2\nann,Heat,1,Jumanji,5\n"
    assert read(text, lowest_rating=4).histories == {"ann": ["2"]}
    text = "participant,item,stars\nann,Heat,5\nann,Jumanji,5\nann,heat (1995),1\n"
    assert read(text, lowest_rating=4).histories == {"ann": ["2"]}


def test_every_skipped_like_is_named(read):
    text = "participant,item\nann,Heat\n" + "".join(f"ann,Nothing {n}!\n" for n in range(15))
    notes = " ".join(read(text, skip_unknown=True).notes)
    assert all(f"Nothing {n}!" in notes for n in range(15))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("P001 P002 P003", {"P001": "P001", "P003": "P003"}),
        ("1 2 3 10", {"1": "P001", "3": "P003", "10": "P010"}),
        ("p1 p2 ann", {"p1": "P001", "ann": "P003"}),
        ("A1 A2 B1", {"A1": "P003", "B1": "P004"}),
        ("ann bob cy7@x.test 20260042", {"20260042": "P001", "ann": "P002", "cy7@x.test": "P003"}),
    ],
)
def test_no_code_has_the_number_in_someone_elses_name(demo, tmp_path, names, expected):
    """The second person names nothing that the dataset has."""
    rows = [f"{name},{'Zardoz' if at == 1 else 'Up'}\n" for at, name in enumerate(names.split())]
    (tmp_path / "likes.csv").write_text("participant,item\n" + "".join(rows))
    made = study.create(
        demo, ["explod", "pem"], likes=tmp_path / "likes.csv", skip_unknown=True, pictures=False
    )
    table = key.key_table(made)
    assert dict(zip(table["name"], table["participant"], strict=True)) == expected
    files = {Path(name).stem for name in handouts(made) if name.startswith("questionnaire")}
    assert files == set(table.get("file", table["participant"]))


def test_awkward_ids_and_labels_are_found(read):
    found = read("participant,item\nNA,NA\nNA,A; B|C\nNA,Hamlet 1996\nx,MASH\n").histories
    assert found == {"NA": ["NA", "s", "h2"], "x": ["NA"]}


def test_what_is_not_found_is_named_or_skipped(read):
    text = "participant,item\nann,Hamlet\nann,The Matrx\nann,Heat\nbob,Zardoz\n"
    with pytest.raises(KgxError) as refusal:
        read(text)
    assert str(refusal.value).splitlines()[1:] == [
        "line 2: 'Hamlet' could be Hamlet (1948) or Hamlet (1996).",
        "line 3: 'The Matrx' is not in the dataset. The nearest is The Matrix (1999).",
        "line 5: 'Zardoz' is not in the dataset.",
    ]
    histories, notes, _ = read(text, skip_unknown=True)
    assert histories == {"ann": ["7"]} and len(notes) == 4 and "bob" in notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,age\nann,30\n", "no item column"),
        ("participant,item\n", "no likes"),
        ("participant,item\nann,7\nAnn,m\n", "line 3: are 'Ann' and 'ann' one participant"),
        ("participant,item\nann,7\n,m\n", "line 3, has no participant"),
        ("participant,item\nann,7\nbob,\n", "bob names nothing"),
        ("participant,item,stars\nann,7,1\n", "ratings from 1 to 1"),
        ("participant,item,Bewertung\nann,7,1\nann,m,5\n", "does the column 'Bewertung' say how much"),
        ("participant,item,opinion\nann,7,dull\n", "opinion 'dull' is not a number"),
        ("participant,film 1,film 2,stars\nann,7,m,1\n", "which item does 'stars' rate"),
    ],
)
def test_a_faulty_file_is_refused(read, text, message):
    with pytest.raises(KgxError, match=message):
        read(text)


def test_a_study_from_likes_explains_each_persons_own_list_and_keeps_their_names_in_the_key(
    run, demo, tmp_path
):
    likes = tmp_path / "likes.csv"
    likes.write_text("participant,likes\nann@x.test,Inception|Memento|Heat\nbob@x.test,Toy Story|Up\n")
    options = ["create", "--explainer=explod,pem", "--likes", likes, "--no-pictures", "--out", tmp_path / "s"]
    assert "likes of 2 participants" in run(*options, "--participants=5", status=2)
    run(*options)
    made = study.read(tmp_path / "s")
    assert list(key.key_table(made)["name"]) == ["ann@x.test", "bob@x.test"]
    assert set(key.key_table(made)["A"]) == {"explod", "pem"}
    expected = demo.explain("ease", "pem", history=["toy-story", "up"]).to_frame()["sentence"]
    assert list(map(text_of, made.profiles[1].stimuli["pem"].sentences)) == list(expected)
    assert not any(b"x.test" in content for _, content in store.participants_files(made))


def test_likes_have_an_encoding_of_their_own(run, tmp_path):
    (tmp_path / "likes.csv").write_text("participant,item\nann,Amélie\n", encoding="cp1252")
    options = ["create", "--explainer=explod,pem", "--likes", tmp_path / "likes.csv", "--no-pictures"]
    assert "--encoding likes.csv:cp1252" in run(*options, "--out", tmp_path / "s", status=2)
    run(*options, "--encoding=cp1252", "--out", tmp_path / "s")
    assert study.read(tmp_path / "s").profiles[0].history == ("Amélie (2001)",)
