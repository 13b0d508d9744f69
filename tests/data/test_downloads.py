import csv
import re
from dataclasses import asdict

import pytest

from kgx import progress
from kgx.errors import Cancelled
from kgx.io import downloads, pins
from kgx.io.folders import PUBLISHED, known_datasets
from tests.data.samples import KGAT, PAPER_ARTISTS, PAPER_FILMS
from tests.data.support import kgx, read, serving, stored_files, write

PUBLISHED_SHAPES = {
    "movielens": PAPER_FILMS,
    "lastfm": PAPER_ARTISTS
    | {
        "user_artists.dat": "",
        "readme.txt": "",
        "props_hierarchy_wikidata_lastfm_small.csv": "obj,super_obj\nAir,band\n",
    },
    "kgat-amazon-book": KGAT,
    "kgat-last-fm": KGAT
    | {"kg_final.txt": "0 0 4\n1 0 4\n", "relation_list.txt": "org_id remap_id\nartist 0\n"},
}


@pytest.fixture
def mirror(tmp_path, home, monkeypatch):
    """Small files at the real addresses, pinned in place of the real ones. `answers` can be tampered with."""
    answers, repinned = {}, []
    for pin in pins.pins():
        file = write(tmp_path / "site", {"file": PUBLISHED_SHAPES[pin.dataset][pin.name]}) / "file"
        repinned.append(pins.Pin(**asdict(pin) | {"git_blob_sha1": pins.checksum(file)}))
        answers[f"/{pin.repository}/{pin.commit}/{pin.path}"] = (200, {}, file.read_bytes())
    for module in (pins, downloads):
        monkeypatch.setattr(module, "pins", lambda: repinned)
    with serving(lambda request: answers[request.path]) as address:
        monkeypatch.setenv(downloads.BASE_VARIABLE, address)
        yield answers


@pytest.mark.parametrize(
    ("name", "kind"), list(zip(PUBLISHED, ("film", "artist", "book", "item"), strict=True))
)
def test_each_dataset_downloads_after_its_terms(name, kind, mirror):
    output = kgx("data", "get", name)
    assert re.search("Size: about .* MB\nTerms: .+\nCredit: .+Triples", output, re.DOTALL)
    data = read(name)
    assert (data.kind, data.notice) == (kind, "")
    assert len(data.graph.triples) and len(data.test)
    mirror.clear()
    assert "already here" in kgx("data", "get", name)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {}, b"<html>Sign in</html>"), "not the published file"),
        ((200, {"Content-Length": 999}, b"half"), "broke before the end"),
        ((200, {"Content-Length": 10**12}, b"huge"), "1,000 MB"),
        ((404, {}, b""), "answered 404"),
    ],
)
def test_a_bad_answer_leaves_nothing(answer, message, mirror, home):
    mirror[next(path for path in mirror if path.endswith("ratings.csv"))] = answer
    assert message in kgx("data", "get", "movielens", status=2)
    assert not stored_files(home)


def test_a_busy_server_is_asked_again_and_the_wait_can_be_cancelled(mirror, home):
    pauses = [0]

    def busy(request):
        return (503, {"Retry-After": pauses.pop()}, b"") if pauses else mirror[request.path]

    def cancel(task, _share):
        if task.startswith("Waiting"):
            raise Cancelled

    with serving(busy) as url:
        assert len(downloads.download("movielens", url).graph.triples) and not pauses
        pauses.append(3600)
        with progress.listening(cancel), pytest.raises(Cancelled):
            downloads.download("lastfm", url)
    assert known_datasets() == ["demo", "movielens"]


def test_progress_rises_and_cancelling_leaves_nothing(mirror, home):
    shares = []

    def listener(_task, share):
        shares.append(share)
        if share > 0.5:
            raise Cancelled

    with progress.listening(listener), pytest.raises(Cancelled):
        downloads.download("movielens")
    assert shares == [n / 8 for n in range(1, 6)]
    assert not stored_files(home)


def test_offline_it_says_what_to_put_where_and_that_works(home):
    with serving(None) as address:
        pass  # the port is closed again
    message = kgx("data", "get", "movielens", "--base-url", address, status=2)
    names = re.findall(rf"{address}/andlzanon/\S+/(\S+)", message)
    assert str(home / "datasets" / "movielens") in message
    assert known_datasets() == ["demo"]
    write(home / "datasets" / "movielens", {name: PAPER_FILMS[name] for name in names})
    assert len(read("movielens").graph.hierarchy) == 2


def test_the_pins_and_checksums_are_the_published_ones(reference):
    with (reference / "data" / "downloads.csv").open() as file:
        assert list(map(asdict, pins.pins())) == list(csv.DictReader(file))
    assert pins.published_as(reference / "data" / "movielens" / "train.dat") == "movielens"
    assert pins.published_as(reference / "data" / "movielens" / "kg.csv") is None


def test_an_upload_under_a_downloads_name_does_not_pass_for_it(mirror, tmp_path):
    lookalike = PAPER_FILMS | {"train.dat": PAPER_FILMS["train.dat"] * 2}
    kgx("data", "import", write(tmp_path / "movielens", lookalike))
    assert "is not this download" in kgx("data", "get", "movielens", status=2)
