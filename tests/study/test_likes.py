import pytest

from kgx import KgxError, study
from kgx.data.settings import DataSettings
from kgx.data.vocabulary import Vocabulary
from kgx.study import key, store
from kgx.study.likes import read_likes
from kgx.study.model import text_of

ITEMS = Vocabulary(
    ["007", "7", "NA", "h1", "h2", "m", "s"],
    [
        "Amélie (2001)",
        "Heat (1995)",
        "M*A*S*H",
        "Hamlet (1948)",
        "Hamlet (1996)",
        "The Matrix (1999)",
        "A; B|C",
    ],
)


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
    assert read(text) == ({"07": ["7"], "ann": ["007", "m"]}, [])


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
    histories, notes = read(text, skip_unknown=True)
    assert histories == {"ann": ["7"]} and len(notes) == 4 and "bob" in notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,age\nann,30\n", "no item column"),
        ("participant,item\n", "no likes"),
        ("participant,item\nann,7\nAnn,m\n", "line 3: are 'Ann' and 'ann' one participant"),
        ("participant,item\nann,7\n,m\n", "line 3, has no participant"),
        ("participant,item\nann,7\nbob,\n", "bob names nothing"),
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
