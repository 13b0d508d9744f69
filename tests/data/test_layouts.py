import csv
from collections import Counter

import numpy as np
import pytest

from kgx.errors import KgxError
from kgx.io.dataset_statistics import statistics
from kgx.io.layouts.paper import NOT_THE_PAPERS
from kgx.workspace import Workspace
from tests.data.samples import KGAT, PAPER_ARTISTS, PAPER_FILMS, RECBOLE
from tests.data.support import facts, kgx, labels, pairs, read, write


def test_paper_films(tmp_path):
    data = read(write(tmp_path, PAPER_FILMS))
    assert pairs(data, data.test) == {("2", "2"): 964982363}
    assert data.items.labels == ["The Matrix (1999)", "La Haine (The Hate) (1995)"]
    assert facts(data) == [("1", "genre", "noir"), ("2", "genre", "noir")]
    assert (data.kind, data.notice, len(data.graph.hierarchy)) == ("film", NOT_THE_PAPERS, 2)
    assert data.dropped["triples with an empty cell"] == 1


def test_paper_artists(tmp_path):
    folder = write(tmp_path, PAPER_ARTISTS)
    data = read(folder)
    assert (data.kind, data.items.labels) == ("artist", ['"Weird Al" Yankovic', '"Heroes"', "Air"])
    assert {pair: time for pair, time in pairs(data).items() if time} == {
        ("2", "51"): 1272672000
    }  # 1 May 2010
    sentences = kgx("explain", "--dataset", folder, "--explainer", "balanced", "--user", 3)
    assert "1992" in sentences and "T00" not in sentences


def test_kgat(tmp_path):
    data = read(write(tmp_path, KGAT))
    assert sorted(map("".join, pairs(data, data.train))) == ["00", "01", "03", "11", "12", "23"]
    assert sorted(map("".join, pairs(data, data.test))) == ["02", "20"]
    assert facts(data) == [
        ("0", "film.actor", "4"),
        ("0", "film.sequel", "1"),
        ("1", "film.actor", "4"),
        ("1", "film.sequel", "0"),
        ("2", "film.actor", "5"),
    ]
    assert data.graph.attributes.labels == [
        "The Quest (film)",
        '"Stray quote 2',
        "B2",
        "m.0_x",
        "War films",
        "AC/DC",
    ]
    assert len(data.graph.triples) == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.txt": "0 1\n1 2 x3\n"}, "train.txt, line 2: found 'x3'"),
        ({"train.txt": "0 " + "9" * 30}, "train.txt, line 1"),
        ({"kg_final.txt": "0 0 4\n\n1 0\n"}, "kg_final.txt, line 3, has 2 numbers"),
        ({"kg_final.txt.zip": b"not a zip"}, "Could not read kg_final.txt.zip"),
    ],
)
def test_kgat_faults(files, message, tmp_path):
    with pytest.raises(KgxError, match=message):
        read(write(tmp_path, KGAT | files))


def test_kgat_without_its_graph_is_not_read_as_a_table(tmp_path):
    with pytest.raises(KgxError, match=r"kg_final\.txt is missing"):
        read(write(tmp_path, {name: KGAT[name] for name in ("train.txt", "item_list.txt")}))


def test_recbole(tmp_path):
    data = read(write(tmp_path, RECBOLE))
    assert facts(data) == [(item, "film.actor", "m.a") for item in "1239"]
    assert data.items.labels == [
        "The Birdcage (1996)",
        "Chasing Amy (1997) (id 2)",
        "Chasing Amy (1997) (id 3)",
        "4",
        "9",
    ]
    assert pairs(data)["2", "4"] == 40
    assert "Birdcage" in kgx("explain", "--dataset", tmp_path, "--explainer", "balanced", "--user", 1)


def test_recbole_without_a_graph_takes_the_item_features(tmp_path):
    data = read(write(tmp_path, {name: RECBOLE[name] for name in ("x.inter", "x.item")}))
    assert facts(data)[:3] == [
        ("1", "class", "Comedy"),
        ("1", "class", "Drama"),
        ("1", "release_year", "1996"),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.link": "item_id:token\tentity_id:token\n1\tQ1\n"}, "'Q1'.*'m.1'"),
        ({"x.link": "item_id:token\tentity_id:token\ntt1\tm.1\n"}, "'tt1'.*'1', '2', '3'"),
        ({"y.inter": RECBOLE["x.inter"]}, "two datasets"),
    ],
)
def test_recbole_faults(files, message, tmp_path):
    with pytest.raises(KgxError, match=message):
        read(write(tmp_path, RECBOLE | files))


def graph_of(tmp_path, *triples):
    """A RecBole graph over the items 1 to 4, from triples such as `1 actor a`."""
    files = {
        "x.inter": RECBOLE["x.inter"],
        "x.link": "item_id\tentity_id\n" + "".join(f"{n}\t{n}\n" for n in "1234"),
        "x.kg": "\n".join(["head_id relation_id tail_id", *triples]).replace(" ", "\t"),
    }
    return [" ".join(fact) for fact in facts(read(write(tmp_path, files)))]


def test_inverse_relations_are_one_fact_whatever_their_names(tmp_path):
    both_ways = ["1 r0 a", "a r1 1", "2 r0 a", "a r1 2", "3 r0 b", "b r1 3", "b r1 4"]
    assert graph_of(tmp_path, *both_ways) == ["1 r0 a", "2 r0 a", "3 r0 b", "4 r0 b"]


def test_a_director_who_acts_keeps_both_facts(tmp_path):
    triples = ["1 director a", "2 director b", "3 director c", "a acts_in 1", "d acts_in 2", "d acts_in 3"]
    assert graph_of(tmp_path, *triples)[:2] == ["1 acts_in a", "1 director a"]


def test_a_general_relation_never_becomes_a_specific_one(tmp_path):
    triples = ["1 director a", "a related 1", "b related 2", "c related 3"]
    assert graph_of(tmp_path, *triples) == ["1 director a", "2 related b", "3 related c"]


def test_a_symmetric_relation_is_stored_once(tmp_path):
    assert graph_of(tmp_path, "1 twin 2", "2 twin 1") == ["1 twin 2", "2 twin 1"]
    assert len(read(tmp_path).graph.triples) == 1


@pytest.mark.parametrize(
    "files",
    [
        {
            "ratings.csv": "userId,movieId,rating,timestamp\n1,1,4.0,964982703\n1,2,3.5,964981247\n",
            "movies.csv": 'movieId,title,genres\n1,"Matrix, The (1999)",Action|Sci-Fi\n2,X (2000),(no genres listed)\n',
        },
        {
            "ratings.dat": "1::1::4::964982703\n1::2::3::964981247\n",
            "movies.dat": "1::Matrix, The (1999)::Action|Sci-Fi\n2::X (2000)::\n",
        },
        {
            "u.data": "1\t1\t4\t964982703\n1\t2\t3\t964981247\n",
            "u.item": f"1|Matrix, The (1999)|01-Jan-1999||http://x|0|1{'|0' * 13}|1|0|0|0\n"
            f"2|X (2000)|01-Jan-2000||http://y|1{'|0' * 18}\n",
        },
    ],
    ids=["latest", "1m", "100k"],
)
def test_plain_movielens(files, tmp_path):
    data = read(write(tmp_path, files))
    assert pairs(data) == {("1", "1"): 964982703, ("1", "2"): 964981247}
    assert facts(data) == [("1", "genre", "Action"), ("1", "genre", "Sci-Fi")]
    assert (data.kind, data.items.labels) == ("film", ["The Matrix (1999)", "X (2000)"])


def test_native_titles_are_not_turned_round(tmp_path):
    files = {"interactions.csv": "user,item\n1,1\n", "items.csv": 'item,label\n1,"Matrix_1, The (1999)"\n'}
    assert read(write(tmp_path, files)).items.labels == ["Matrix_1, The (1999)"]


@pytest.mark.parametrize(
    ("name", "table_1"), [("movielens", (610, 9517, 100_521)), ("lastfm", (1875, 11_641, 83_017))]
)
def test_the_papers_table_1(name, table_1, reference):
    summary = statistics(read(reference / "data" / name))
    assert (summary.users, summary.items, summary.interactions) == table_1


def test_real_movielens_equals_a_plain_reading(reference):
    folder = reference / "data" / "movielens"
    data = read(folder)
    with (folder / "kg.csv").open(encoding="utf-8") as graph, (folder / "train.dat").open() as train:
        triples = sorted((row["movieId"], row["prop"], row["obj"]) for row in csv.DictReader(graph))
        assert pairs(data, data.train) == {
            (user, item): int(time) for user, item, _, time in csv.reader(train)
        }
    assert facts(data) == triples
    assert {r.name: r.triples for r in statistics(data).relations} == Counter(triple[1] for triple in triples)
    assert labels(data.items)["2571"] == "The Matrix (1999)"


def test_real_lastfm_times_come_from_tags(reference):
    times = read(reference / "data" / "lastfm").train.times
    assert round(np.isfinite(times).mean(), 2) == 0.22
    assert np.nanmin(times) > 315532800  # 1980


def test_real_kgat_and_recbole(reference):
    summary = statistics(read(reference / "data" / "ml1m-kgat"))
    assert (summary.users, summary.interactions, summary.triples) == (6040, 932_293, 193_089)
    summary = statistics(read(reference / "data" / "recbole-ml-100k"))
    sizes = {relation.name: relation.triples for relation in summary.relations}
    assert (summary.interactions, sizes["film.film.directed_by"]) == (100_000, 1727)
    assert all(name.startswith("film.film.") for name in sizes)


def test_the_papers_hierarchy_stays_known_as_matched_by_name(tmp_path, home):
    kgx("data", "import", write(tmp_path / "films", PAPER_FILMS))
    kgx("data", "export", "--dataset", "films", "--out", tmp_path / "out")
    kgx("data", "import", tmp_path / "out")
    assert all(read(source).graph.classes_by_name for source in ("films", tmp_path / "out", "out"))
    assert not read("demo").graph.classes_by_name


def test_real_movielens_cites_no_class_of_a_namesake(reference):
    def senseless(**settings):
        workspace = Workspace(reference / "data" / "movielens", settings=settings)
        explained = (workspace.explain("ease", "explod2", user=str(user)) for user in range(1, 26))
        sentences = [sentence for one in explained for sentence in one.to_frame()["sentence"]]
        return [sentence for sentence in sentences if "windsurf" in sentence or "cocktail" in sentence]

    assert not senseless()
    assert senseless(**{"explod2.namesakes": "true"})


def test_lir_as_published_counts_artists_with_one_tag(tmp_path):
    tags = "userID,artistID,tagID,day,month,year\n2,51,1,1,5,2010\n2,99,1,1,1,1956\n3,52,1,1,5,2010\n"
    claims = "user,rank,item,history_items,attributes\n2,1,53,51|52,Air\n3,1,51,52,Air\n"
    file = write(tmp_path, {"x.csv": claims}) / "x.csv"
    # User 3 has only one date. User 2's artist 52 has no tag, an old one or two, and 51 has the newest.
    for more, expected in (("", 1), ("2,52,1,1,1,2009\n", 0.5), ("2,52,1,1,1,2009\n2,52,2,1,1,2009\n", 1)):
        folder = write(tmp_path / "data", PAPER_ARTISTS | {"user_taggedartists.dat": tags + more})
        workspace = Workspace(folder, explanations={"x": file})
        assert workspace.quality("x", "x").values["lir_published"].tolist() == [expected, 0]
