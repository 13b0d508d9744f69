"""Small folders in the shapes that the field publishes, and tables as people keep them."""

import gzip
import json
import re

import pytest

from kgx.errors import KgxError
from tests.data.samples import workbook, zipped
from tests.data.support import facts, kgx, labels, pairs, read, write

LOG = "user,item\na,1\na,2\nb,1\nb,3\n"


def tabs(*rows):
    return "".join("\t".join(row.split(",")) + "\n" for row in rows)


def lines(*records, spell=json.dumps):
    return "".join(spell(record) + "\n" for record in records)


def named_facts(data):
    items, attributes = labels(data.items), labels(data.graph.attributes)
    return sorted((items[item], attributes[attribute]) for item, _, attribute in facts(data))


LINK = {"item_index2entity_id.txt": tabs("1,1", "2,0")}
FILMS = tabs("0,film.film.star,7", "1,film.film.star,8")
RATINGS_1M = "1::1::5::978300760\n1::2::3::978302109\n2::2::4::978301968\n"
MOVIES_1M = "1::Misérables, Les (1995)::Drama|Musical\n2::Heat (1995)::Action\n".encode("latin-1")
GENRES = [("Heat (1995)", "Action"), ("Les Misérables (1995)", "Drama"), ("Les Misérables (1995)", "Musical")]
STARS = [("Heat (1995)", "star 7"), ("Les Misérables (1995)", "star 8")]
ML_100K = {
    "u.data": tabs("1,1,5,881250949", "1,2,3,891717742", "2,2,4,878887116"),
    "u.item": (
        "1|Misérables, Les (1995)|01-Jan-1995||http://x|0|0|0|0|0|0|0|0|1|0|0|0|1|0|0|0|0|0|0\n"
        "2|Heat (1995)|01-Jan-1995||http://y|0|1|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0\n"
    ).encode("latin-1"),
    "u.user": "1|24|M|technician|85711\n2|53|F|other|94043\n",
    "u.genre": "unknown|0\n",
    "mku.sh": "#!/bin/sh\n",
    "u1.base": tabs("1,1,5,881250949", "2,2,4,878887116"),
    "u1.test": tabs("1,2,3,891717742"),
    "ua.base": tabs("1,2,3,891717742", "2,2,4,878887116"),
    "ua.test": tabs("1,1,5,881250949"),
}
ML_LATEST = {
    "ratings.csv": "userId,movieId,rating,timestamp\n" + RATINGS_1M.replace("::", ","),
    "movies.csv": 'movieId,title,genres\n1,"Misérables, Les (1995)",Drama|Musical\n2,Heat (1995),Action\n',
    "tags.csv": "userId,movieId,tag,timestamp\n1,1,sad,978300760\n",
    "links.csv": "movieId,imdbId,tmdbId\n1,0113828,48\n",
    "genome-scores.csv": "movieId,tagId,relevance\n1,1,0.02\n",
    "genome-tags.csv": "tagId,tag\n1,007\n",
}
REVIEWS = [
    ("A1KLRMWW2FWPL4", "B000000001"),
    ("A1KLRMWW2FWPL4", "B000000002"),
    ("A2G5TCU2WDFZ65", "B000000002"),
]
OLD_REVIEWS = lines(
    *(
        {"reviewerID": u, "asin": i, "helpful": [0, 0], "overall": 5.0, "unixReviewTime": 1400000000}
        | {"reviewTime": "05 13, 2014", "reviewText": "Good.", "verified": u[1] == "1"}
        for u, i in REVIEWS
    )
)
META_2018 = lines(
    {
        "asin": "B000000001",
        "title": "Salt &amp; Pepper",
        "brand": "Acme",
        "category": ["Home"],
        "price": "$1",
    },
    {"asin": "B000000002", "title": "Pan", "brand": "", "category": ["Home"], "also_buy": ["B000000001"]},
    {"asin": "B000000009", "title": "Unsold", "brand": "Acme", "category": []},
)
PRODUCTS = [("Pan", "Home"), ("Salt & Pepper", "Acme"), ("Salt & Pepper", "Home")]
DIRECTED = [("Alien", "Ridley Scott"), ("Heat", "Michael Mann")]
RESOURCE = "http://dbpedia.org/resource/"

# Each has three interactions. The pairs are an item's name and an attribute's.
PUBLISHED = {
    "KGCN movie": (ML_LATEST | LINK | {"kg.txt": FILMS}, STARS),
    "MKR movie": ({"ratings.dat": RATINGS_1M, "movies.dat": MOVIES_1M, "kg.txt": FILMS} | LINK, STARS),
    "KGCN saved as floats": (ML_LATEST | LINK | {"kg.txt": re.sub(r"(\d)", r"\1.0", FILMS)}, STARS),
    "RippleNet movie": (
        {
            "ratings.dat": RATINGS_1M,
            "item_index2entity_id_rehashed.txt": tabs("1,1", "2,0"),
            "kg_part1_rehashed.txt": tabs("0,film.film.star,7"),
            "kg_part2_rehashed.txt": tabs("1,film.film.star,8"),
        },
        [("Film 1", "star 8"), ("Film 2", "star 7")],
    ),
    "RippleNet book": (
        {
            "BX-Book-Ratings.csv": '"User-ID";"ISBN";"Book-Rating"\n"1";"034X";"0"\n"1";"015";"5"\n"2";"015";"8"\n',
            "item_index2entity_id_rehashed.txt": tabs("034X,1", "015,0"),
            "kg_rehashed.txt": tabs("0,book.written_work.author,7", "1,book.written_work.author,8"),
        },
        [("Book 015", "author 7"), ("Book 034X", "author 8")],
    ),
    "preprocessed": (
        {
            "ratings_final.txt": tabs("0,0,1", "0,1,1", "1,1,1", "1,0,0"),
            "kg_final.txt": tabs("0,0,2", "1,0,3"),
            "ratings_final.npy": b"\x93NUMPY",
        },
        [("0", "entity 2"), ("1", "entity 3")],
    ),
    "MovieLens 100K": (ML_100K, GENRES),
    "MovieLens 1M": (
        {"ratings.dat": RATINGS_1M, "movies.dat": MOVIES_1M, "users.dat": "1::F::1::10::48067\n"},
        GENRES,
    ),
    "MovieLens 10M": (
        {"ratings.dat": RATINGS_1M, "movies.dat": MOVIES_1M.decode("latin-1"), "tags.dat": "1::1::sad::9\n"},
        GENRES,
    ),
    "MovieLens latest": (ML_LATEST, GENRES),
    "HetRec MovieLens": (
        {
            "user_ratedmovies.dat": tabs(
                "userID,movieID,rating,date_day,date_month,date_year,date_hour,date_minute,date_second",
                *(f"{pair},4.5,29,10,2006,23,17,16" for pair in ("1,1", "1,2", "2,2")),
            ),
            "movies.dat": tabs(
                "id,title,imdbID,spanishTitle,imdbPictureURL,year,rtID,rtAllCriticsRating",
                "1,Alien,0078748,El octavo pasajero,http://x,1979,alien,8.8",
                "2,Heat,0113277,Fuego contra ñ,http://y,1995,heat,7.7",
            ).encode("latin-1"),
            "movie_directors.dat": tabs(
                "movieID,directorID,directorName", "1,ridley_scott,Ridley Scott", "2,mann,Michael Mann"
            ),
            "movie_tags.dat": tabs("movieID,tagID,tagWeight", "1,7,3"),
            "tags.dat": tabs("id,value", "7,space"),
        },
        sorted([*DIRECTED, ("Alien", "1979"), ("Heat", "1995"), ("Alien", "space")]),
    ),
    "Amazon 2014": (
        {
            "reviews_Home_5.json.gz": gzip.compress(OLD_REVIEWS.encode()),
            "meta_Home.json.gz": gzip.compress(
                lines(
                    {"asin": "B000000001", "title": "Salt &amp; Pepper", "brand": "Acme", "price": 1.5}
                    | {"categories": [["Home"]], "salesRank": {"Home": 7}, "imUrl": "http://x/y.jpg"},
                    {"asin": "B000000002", "title": "Pan", "categories": [["Home"]]}
                    | {"related": {"also_bought": ["B000000001"]}, "description": "A pan."},
                    spell=repr,
                ).encode()
            ),
        },
        PRODUCTS,
    ),
    "Amazon 2018": ({"Home_5.json": OLD_REVIEWS, "meta_Home.json": META_2018}, PRODUCTS),
    "Amazon 2018, ratings only": (
        {"Home.csv": "".join(f"{i},{u},5.0,1400000000\n" for u, i in REVIEWS), "meta_Home.json": META_2018},
        PRODUCTS,
    ),
    "Amazon 2014, ratings only": (
        {
            "ratings_Home.csv": "".join(f"{u},{i},5.0,1400000000\n" for u, i in REVIEWS),
            "meta_Home.json": META_2018,
        },
        PRODUCTS,
    ),
    "Amazon 2023": (
        {
            "Home.jsonl": lines(
                *(
                    {"rating": 5.0, "title": "Good", "images": [], "asin": f"B00000010{n}", "parent_asin": i}
                    | {
                        "user_id": u,
                        "timestamp": 1588687728923,
                        "helpful_vote": 0,
                        "verified_purchase": n > 0,
                    }
                    for n, (u, i) in enumerate(REVIEWS)
                )
            ),
            "meta_Home.jsonl": lines(
                {"title": "Salt & Pepper", "average_rating": 4.8, "rating_number": 10, "store": "Acme"}
                | {"categories": ["Home"], "details": {"Weight": "1 oz"}, "parent_asin": "B000000001"},
                {"title": "Pan", "store": None, "categories": ["Home"], "parent_asin": "B000000002"}
                | {"images": [{"thumb": "https://x/y.jpg"}], "videos": [{"title": "Ad", "url": "https://x"}]},
            ),
        },
        PRODUCTS,
    ),
    "Turtle": (
        {
            "ratings.csv": "user,item\na,Q1\na,Q2\nb,Q2\n",
            "films.ttl": "@prefix wd: <http://www.wikidata.org/entity/> .\n"
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n@prefix p: <http://example.org/> .\n"
            'wd:Q1 rdfs:label "Alien"@en, "Obcy"@pl ; p:director wd:Q8 .\nwd:Q8 rdfs:label "Ridley Scott"@en .\n'
            'wd:Q2 rdfs:label "Heat" ; p:director [ rdfs:label "Michael Mann" ] .\n',
        },
        DIRECTED,
    ),
    "N-Triples with links": (
        {
            "ratings.dat": RATINGS_1M,
            "mapping.tsv": tabs(f"1,Alien,{RESOURCE}Alien", f"2,Heat,{RESOURCE}Heat"),
            "graph.nt.gz": gzip.compress(
                "".join(
                    f"<{RESOURCE}{film}> <http://dbpedia.org/ontology/director> <{RESOURCE}{name}> .\n"
                    for film, name in (("Alien", "Ridley_Scott"), ("Heat", "Michael_Mann"))
                ).encode()
            ),
        },
        DIRECTED,
    ),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_form_opens_and_imports_from_its_zip(name, tmp_path, home):
    files, expected = PUBLISHED[name]
    data = read(write(tmp_path / "data", files))
    assert (len(pairs(data)), named_facts(data)) == (3, expected)
    assert {account.name for account in data.accounts} == set(files)
    assert all(account.role or account.remark for account in data.accounts)
    write(tmp_path, {"it.zip": zipped({f"it/{file}": content for file, content in files.items()})})
    kgx("data", "import", tmp_path / "it.zip")
    assert read("it").fingerprint == data.fingerprint


@pytest.mark.parametrize(("settings", "item"), [({"split": "given"}, "2"), ({"given_split": "ua"}, "1")])
def test_movielens_own_splits_and_users_outlast_an_import(settings, item, tmp_path, home):
    kgx("data", "import", write(tmp_path / "ml", ML_100K))
    for source in (tmp_path / "ml", "ml"):
        data = read(source, **settings)
        assert (list(pairs(data, data.test)), len(data.train)) == ([("1", item)], 2)
        assert data.user_columns["gender"] == ["M", "F"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Heist, Noir", "Noir", "[]"], ["1Heist", "1Noir", "2Noir"]),
        (["Heist; Noir", "Noir", "N/A"], ["1Heist", "1Noir", "2Noir"]),
        (["[['Heist'], ['Noir']]", '["Noir"]', "[]"], ["1Heist", "1Noir", "2Noir"]),
        (["[{'id': 4, 'name': 'Noir'}]", "", "['Heist' 'Noir']"], ["1Noir", "3Heist", "3Noir"]),
        (["yes", "No", "TRUE"], ["1genres", "3genres"]),
    ],
)
def test_lists_and_flags_in_a_cell(cells, expected, tmp_path):
    rows = [["id", "name", "genres"], *([n, f"Book {n}", cell] for n, cell in enumerate(cells, 1))]
    data = read(write(tmp_path, {"interactions.csv": LOG, "items.xlsx": workbook(rows)}))
    assert [item + attribute for item, _, attribute in facts(data)] == expected
    assert data.items.labels[0] == "Book 1"


def test_a_measure_is_a_fact_only_if_the_user_says_so(tmp_path, home):
    items = 'item,author,price\n1,"Austen, Jane",9.5\n2,"Eliot, George",9.5\n'
    folder = write(tmp_path / "books", {"interactions.csv": LOG, "items.csv": items})
    assert facts(read(folder)) == [("1", "author", "Austen, Jane"), ("2", "author", "Eliot, George")]
    kgx("data", "import", folder, "--fact", "price", "--not-fact", "author")
    assert facts(read("books")) == [("1", "price", "9.5"), ("2", "price", "9.5")]


def test_a_dislike_is_not_a_like(tmp_path):
    data = read(write(tmp_path, {"ratings.csv": "user,item,rating\na,1,-1\na,2,1\nb,1,1\n"}))
    assert set(pairs(data)) == {("a", "2"), ("b", "1")}
    assert list(data.dropped.values()) == [1]


def test_ids_join_their_spelling_as_floats(tmp_path):
    files = {"kg.csv": "item,genre\n1.0,war\n2,war\n", "items.csv": "item,label\n3.0,Three\n"}
    data = read(write(tmp_path, {"interactions.csv": LOG, **files}))
    assert labels(data.items) == {"1": "1", "2": "2", "3": "Three"}
    assert facts(data) == [("1", "genre", "war"), ("2", "genre", "war")]


def test_a_dataset_without_facts_is_not_announced_as_ready(tmp_path, home):
    report = kgx("data", "import", write(tmp_path / "bare", {"interactions.csv": LOG, "notes.pdf": "%PDF"}))
    assert "Not read: notes.pdf" in report
    assert report.strip().endswith("nothing can be explained.")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ratings.dat": RATINGS_1M, "kg.txt": FILMS}, "item_index2entity_id.txt"),
        (
            {"ratings.dat": RATINGS_1M, "kg.txt": tabs("5,a.b.c,7")} | LINK,
            "No entity in item_index2entity_id",
        ),
        ({"ratings.csv": "".join(f"{n},{n % 2},{n % 3},5\n" for n in range(9))}, "spare index"),
        ({"train.txt": "0 1 2\n1 2 978300760 1\n", "kg_final.txt": "1 0 5\n"}, "looks like a time"),
        ({"ratings.csv": LOG, "items.csv": "item,title\n1,Emma\n1,Dune\n"}, "several titles"),
        ({"ratings.csv": LOG, "kg.ttl": "<http://a/1> <http://a/b> .\n"}, "kg.ttl, line 1"),
    ],
)
def test_what_does_not_fit_is_refused_with_its_cause(files, message, tmp_path):
    with pytest.raises(KgxError, match=message):
        read(write(tmp_path, files))
