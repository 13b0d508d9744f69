"""The real queries, on a SPARQL engine behind a loopback server that misbehaves as the service does."""

import csv
import time
from email.utils import formatdate
from urllib.parse import parse_qs

import pyoxigraph
import pytest

from kgx import __version__, progress
from kgx.errors import Cancelled, KgxError
from kgx.io.wikidata import building, service
from kgx.io.wikidata.building import read_ids
from tests.data.support import facts, kgx, read, serving, write

TURTLE = """
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
wd:Q1 wdt:P345 "tt0000001"; rdfs:label "First"@en, "Primeiro"@pt; wdt:P57 wd:Q10; wdt:P136 wd:Q20; wdt:P31 wd:Q22 .
wd:Q2 wdt:P345 "tt0000002"; rdfs:label "Second"@mul; wdt:P57 wd:Q11, wd:Q12; wdt:P1476 "Zweiter"@de;
  wdt:P86 <http://www.wikidata.org/.well-known/genid/abc>, [] .
wd:Q99 wdt:P345 "tt0000002"; wdt:P57 wd:Q10 .
wd:Q3 rdfs:label "Band"@en; wdt:P571 "1992-01-01T00:00:00Z"^^xsd:dateTime; wdt:P57 wd:Q10 .
wd:Q10 rdfs:label "Jo Lee"@en, "J. Lee"@mul . wd:Q11 rdfs:label "Jo Lee"@mul . wd:Q12 rdfs:label "Sem nome"@pt .
wd:Q20 rdfs:label "heist, \\"caper\\""@en; wdt:P279 wd:Q21 .
wd:Q21 rdfs:label "crime"@en; wdt:P279 wd:Q20, wd:Q21, wd:Q22 . wd:Q22 rdfs:label "film"@en .
wd:P57 rdfs:label "director"@en . wd:P136 rdfs:label "genre"@en . wd:P1476 rdfs:label "title"@en .
wd:P571 rdfs:label "inception"@en .
"""
LINKS = "movieId,imdbId,tmdbId\n1,0000001,5\n2,2,6\n3,0000404,7\n4,,\n"
FILM_FACTS = [
    ("1", "director", "Jo Lee (Q10)"),
    ("1", "genre", 'heist, "caper"'),
    ("2", "director", "Jo Lee (Q11)"),
    ("2", "director", "Q12"),
    ("2", "title", "Zweiter"),
]


class Wikidata:
    """`trouble(query, answer)` may give another response. `requests` holds (time, agent, query)."""

    def __init__(self):
        self.store, self.requests, self.trouble = pyoxigraph.Store(), [], lambda query, answer: None
        self.store.load(TURTLE, pyoxigraph.RdfFormat.TURTLE)

    def __call__(self, request):
        query = parse_qs(request.rfile.read(int(request.headers["Content-Length"])).decode())["query"][0]
        self.requests.append((time.time(), request.headers["User-Agent"], query))
        answer = self.store.query(query).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
        return self.trouble(query, answer) or (200, {}, answer)


@pytest.fixture
def wikidata():
    engine = Wikidata()
    with serving(engine) as engine.address:
        yield engine


def run(wikidata, folder, *options, ids=LINKS, status=0):
    write(folder, {"links.csv": ids})
    fixed = ["--out", folder, "--contact", "me@example.org", "--endpoint", wikidata.address]
    return kgx("data", "wikidata", folder / "links.csv", *fixed, *options, status=status)


def build(wikidata, folder, **patience):
    journal = service.Journal(folder / building.JOURNAL)
    asker = service.Service(wikidata.address, "me@example.org", journal, pause=0, **patience)
    return building.build(asker, {"1": "tt0000001", "2": "tt0000002"}, building.properties("film"), 3)


def rows(path):
    with path.open(encoding="utf-8") as file:
        return [tuple(row) for row in csv.reader(file)][1:]


def test_films_by_imdb_id_become_a_dataset(wikidata, tmp_path):
    assert "No facts for 2 of 4 items, such as 3, 4" in run(wikidata, tmp_path)
    data = read(write(tmp_path, {"interactions.csv": "user,item\n1,1\n1,2\n"}))
    assert (facts(data), data.items.labels) == (FILM_FACTS, ["First", "Second"])
    heist = 'heist, "caper"'
    assert rows(tmp_path / "hierarchy.csv") == [("crime", "film"), ("crime", heist), (heist, "crime")]
    assert {agent for _, agent, _ in wikidata.requests} == {f"kgx-dashboard/{__version__} (me@example.org)"}
    assert not (tmp_path / building.JOURNAL).exists()
    assert "already has kg.csv" in run(wikidata, tmp_path, status=2)


def test_a_name_like_a_formula_stays_text_and_reads_back(tmp_path):
    write(tmp_path, {"interactions.csv": "user,item\n1,1\n", "dataset.json": '{"kind": "artist"}'})
    building.write(building.Built({("1", "label", "=SUM(A1)")}, set(), {"1": "-M-"}, []), tmp_path)
    assert rows(tmp_path / "kg.csv") == [("1", "label", "'=SUM(A1)")]
    data = read(tmp_path)
    assert (facts(data), data.items.labels, data.kind) == ([("1", "label", "=SUM(A1)")], ["-M-"], "artist")


def test_artists_by_wikidata_id(wikidata, tmp_path):
    run(wikidata, tmp_path, "--properties=artist", ids="https://www.wikidata.org/wiki/Q3\n\nq404\n")
    assert rows(tmp_path / "kg.csv") == [("Q3", "inception", "1992-01-01T00:00:00Z")]


def test_a_movielens_folder_keeps_its_own_titles(wikidata, tmp_path):
    write(tmp_path, {"ratings.csv": "userId,movieId\n1,1\n", "movies.csv": 'movieId,title\n1,"First, The"\n'})
    run(wikidata, tmp_path, "--levels=1")
    data = read(tmp_path)
    assert (facts(data), data.items.labels[0], len(data.graph.hierarchy)) == (FILM_FACTS, "The First", 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_it_waits_as_long_as_a_429_asks(as_date, wikidata, tmp_path):
    allowed = []

    def refuse_once(*_):
        if not allowed:
            allowed.append(int(time.time()) + 1)
            return 429, {"Retry-After": formatdate(allowed[0], usegmt=True) if as_date else 1}, b""
        return (403, {}, b"banned") if time.time() < allowed[0] else None

    wikidata.trouble = refuse_once
    assert sorted(build(wikidata, tmp_path).triples) == FILM_FACTS


@pytest.mark.parametrize(
    "failure",
    [
        lambda answer: (200, {}, answer[:-9] + b"java.util.concurrent.TimeoutException"),
        lambda answer: (200, {"Content-Length": len(answer)}, answer[:-9]),
        lambda answer: (500, {}, b"java.util.concurrent.TimeoutException"),
        lambda answer: time.sleep(1.5) or (504, {}, b""),
    ],
    ids=["cut-off JSON", "broken connection", "time-out", "silence"],
)
def test_a_batch_that_is_too_much_is_halved(failure, wikidata, tmp_path):
    wikidata.trouble = lambda query, answer: failure(answer) if "wd:Q1 wd:Q2 }" in query else None
    assert sorted(build(wikidata, tmp_path, timeout=1).triples) == FILM_FACTS


def test_an_interrupted_run_goes_on_where_it_stopped(wikidata, tmp_path):
    wikidata.trouble = lambda query, _: (500, {}, b"") if "wd:Q2 }" in query else None
    with pytest.raises(KgxError, match=r"even for Q2 alone.*run the same command again"):
        build(wikidata, tmp_path)
    assert not (tmp_path / "kg.csv").exists()
    with (tmp_path / building.JOURNAL).open("a") as journal:
        journal.write('\n{"query": "killed while wri')
    wikidata.trouble, wikidata.requests = lambda *_: None, []
    assert sorted(build(wikidata, tmp_path).triples) == FILM_FACTS
    assert "VALUES ?key { wd:Q2 }" in wikidata.requests[0][2]


@pytest.mark.parametrize(
    ("headers", "seconds"), [({"Retry-After": 600}, 600), ({"Retry-After": "soon"}, 60), ({}, 60)]
)
def test_a_pause_can_be_cancelled_and_still_binds_the_next_run(headers, seconds, wikidata, tmp_path):
    def cancel(task, _share):
        if task.startswith("Waiting"):
            raise Cancelled

    wikidata.trouble = lambda *_: (429, headers, b"")
    for _ in range(2):
        with progress.listening(cancel), pytest.raises(Cancelled):
            build(wikidata, tmp_path)
    ((asked_at, _, _),) = wikidata.requests
    assert service.Journal(tmp_path / building.JOURNAL).not_before >= asked_at + seconds


def test_endless_requests_to_pause_end_the_run(wikidata, tmp_path):
    wikidata.trouble = lambda *_: (429, {"Retry-After": 0 if len(wikidata.requests) < 5 else 600}, b"")
    assert "keeps asking for a pause" in run(wikidata, tmp_path, status=2)
    assert len(wikidata.requests) == 5
    assert service.Journal(tmp_path / building.JOURNAL).not_before >= wikidata.requests[-1][0] + 600


def test_a_service_that_is_gone_names_the_option_for_another(wikidata, tmp_path):
    with serving(None) as wikidata.address:
        pass  # the port is closed again
    message = run(wikidata, tmp_path, status=2)
    assert "Connection refused" in message and "--endpoint" in message


def test_a_refusal_is_not_retried(wikidata, tmp_path):
    wikidata.trouble = lambda *_: (403, {}, b"")
    assert "403" in run(wikidata, tmp_path, status=2)
    assert len(wikidata.requests) == 1


@pytest.mark.parametrize(
    ("ids", "options", "message"),
    [
        ('item,imdb\n1,"tt0000001"" } ?a ?b ?c {"\n', [], "line 2"),
        ("Q1\nQ2 Q3\n", [], "line 2"),
        ("name,year\nx,y\n", [], "one id a line"),
        (LINKS, ["--properties=P57}"], "P50,P136"),
        (LINKS, ["--contact=me"], "who is calling"),
    ],
)
def test_mistakes_are_refused_before_any_request(ids, options, message, wikidata, tmp_path):
    assert message in run(wikidata, tmp_path, *options, ids=ids, status=2)
    assert not wikidata.requests


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id;artist;wiki_id\n5;Air;http://www.wikidata.org/entity/Q3\n", {"5": "Q3"}),
        ("imdb\nhttps://www.imdb.com/title/tt0114709/?ref=x\n", {"tt0114709": "tt0114709"}),
        ("item\nQ3\n", {"Q3": "Q3"}),
        ("1,tt0114709\n2,Q5\n", {"1": "tt0114709", "2": "Q5"}),
    ],
)
def test_id_files(content, expected, tmp_path):
    assert read_ids(write(tmp_path, {"ids.csv": content}) / "ids.csv") == expected
