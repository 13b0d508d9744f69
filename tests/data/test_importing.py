import errno
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import kgx as package
from kgx.errors import KgxError
from kgx.io import store
from kgx.io.folders import describe, known_datasets
from kgx.io.importing import import_dataset
from tests.data.samples import CLEAN, GRAPH, KGAT, PAPER_ARTISTS, PAPER_FILMS, RECBOLE, zipped
from tests.data.support import facts, kgx, pairs, read, stored_files, write

NATIVE = {"interactions.csv": CLEAN, "kg.csv": GRAPH}


@pytest.fixture
def mine(tmp_path, home):
    """The folder of a dataset that has been imported as `mine`."""
    folder = write(tmp_path / "Mine", NATIVE)
    assert "kgx app --dataset mine" in kgx("data", "import", folder)
    return folder


@pytest.mark.parametrize("files", [NATIVE, PAPER_FILMS, PAPER_ARTISTS, KGAT, RECBOLE])
def test_every_layout_imports_from_a_folder_or_a_zip(files, tmp_path, home):
    folder = write(tmp_path / "one", files)
    write(tmp_path, {"two.zip": zipped({f"deep/{name}": content for name, content in files.items()})})
    kgx("data", "import", folder)
    kgx("data", "import", tmp_path / "two.zip")
    views = [(d.fingerprint, d.items.labels, d.kind, d.notice) for d in map(read, (folder, "one", "two"))]
    assert views[0] == views[1] == views[2]


def test_loose_files_are_told_by_their_headers(tmp_path, home):
    files = {
        "a.csv": "child,parent\nwar,drama\n",
        "b.csv": "id,title\n7,Seven\n",
        "c.csv": "subject,predicate,object\n7,genre,war\n",
        "my_training.csv": "customer,product\n1,7\n",
        "latest_test.csv": "customer,product\n1,8\n",
        "people.csv": "customer,age\n1,30\n",
    }
    kgx("data", "import", *(write(tmp_path / "shop", files) / name for name in files))
    data = read("shop")
    assert (list(pairs(data, data.train)), list(pairs(data, data.test))) == ([("1", "7")], [("1", "8")])
    assert (facts(data), data.items.labels[0], len(data.graph.hierarchy)) == (
        [("7", "genre", "war")],
        "Seven",
        1,
    )


def test_guesses_can_be_corrected_and_choices_become_defaults(tmp_path, home):
    log = "who,what,user,score,at\n" + "".join(f"ann,{n},x,{n},{n}\n" for n in range(1, 7))
    write(tmp_path, {"log.csv": log, "facts.csv": "sku,colour\n5,red\n"})
    columns = [f"--column={pair}" for pair in ("user=who", "item=what", "timestamp=at", "kg.item=sku")]
    options = ["--interactions", tmp_path / "log.csv", "--kg", tmp_path / "facts.csv", *columns]
    options += ["--threshold=3", "--split=time", "--set=data.test_share=0.5", "--kind=book"]
    assert "user=who" in kgx("data", "check", *options)
    assert not stored_files(home)
    kgx("data", "import", *options, "--name", "log")
    data = read("log")
    assert (pairs(data, data.test), len(data.train)) == ({("ann", "5"): 5, ("ann", "6"): 6}, 2)
    assert (facts(data), data.kind) == ([("5", "colour", "red")], "book")
    assert len(pairs(read("log", threshold=1))) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name", "mine"], "already a dataset"),
        (["--name", "MINE"], "already a dataset"),
        (["--name", "demo"], "already a dataset"),
        (["--name", "../up"], "can't be a name"),
        (["--name", "x", "--threshold", "9"], "run from 1.5 to 5"),
        (["--name", "x", "--split", "given"], "no test file"),
        (["--name", "x", "--encoding", "zip"], "data.encoding"),
        (["--name", "x", "--column", "user=nobody"], "no column 'nobody'"),
        (["--name", "x", "--column", "colour=user"], "'colour' is not a column"),
        (["--name", "x", "--set", "ease.regularisation=1"], "Only data.* settings"),
    ],
)
def test_a_refused_import_changes_nothing(options, message, mine, home):
    before = stored_files(home)
    assert message in kgx("data", "import", mine, *options, status=2)
    assert stored_files(home) == before


def test_a_full_disk_changes_nothing(mine, home, monkeypatch):
    def no_room(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = stored_files(home)
    write(mine, {"lists.csv": "user,item,rank\n1,12,1\n"})
    monkeypatch.setattr(os, "fsync", no_room)
    for arguments in ([mine], ["--lists", mine / "lists.csv", "--dataset", "mine"]):
        assert "No space left" in kgx("data", "import", *arguments, "--name", "second", status=2)
    assert stored_files(home) == before


def test_a_killed_import_leaves_no_dataset_and_is_swept_up_later(mine, home):
    script = "import os, kgx.io.store; from kgx.cli import main; kgx.io.store.move = lambda *_: os._exit(9); main()"
    assert (
        subprocess.run([sys.executable, "-c", script, "data", "import", mine, "--name=second"]).returncode
        == 9
    )
    assert known_datasets() == ["demo", "mine"]
    (abandoned,) = [folder for folder in (home / "drafts").iterdir() if any(folder.iterdir())]
    os.utime(abandoned, (0, 0))
    kgx("data", "import", mine, "--name=second")
    assert read("second").fingerprint == read("mine").fingerprint
    assert not abandoned.exists()


def test_of_two_imports_at_once_exactly_one_wins(tmp_path, home):
    sources = [
        describe(write(tmp_path / user, {"interactions.csv": f"user,item\n{user},7\n"})) for user in "ab"
    ]
    with ThreadPoolExecutor() as pool:
        attempts = [pool.submit(import_dataset, "same", source) for source in sources]
    (winner,) = [attempt.result() for attempt in attempts if not isinstance(attempt.exception(), KgxError)]
    assert read("same").users.ids == winner.users.ids


def test_an_archive_writes_only_inside_the_store(tmp_path, home):
    files = {"../../../interactions.csv": CLEAN, "..\\..\\kg.csv": GRAPH}
    write(tmp_path, {"sly.zip": zipped(files)})
    kgx("data", "import", tmp_path / "sly.zip")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "sly.zip"]
    assert sorted(stored_files(home)) == [f"datasets/sly/{name}" for name in ("dataset.json", *NATIVE)]


def test_a_pickle_is_never_opened(tmp_path, home):
    write(tmp_path, {"log.pkl": pickle.dumps([(1, 7)])})
    assert ".pkl files are not read" in kgx(
        "data", "import", "--interactions", tmp_path / "log.pkl", status=2
    )


def test_imports_outlive_their_source_and_the_cache(mine):
    expected = pairs(read(mine))
    for file in mine.iterdir():
        file.unlink()
    kgx("cache", "clear")
    assert pairs(read("mine")) == expected


def test_lists_and_explanations_stand_beside_the_built_in_ones(mine, tmp_path):
    explanations = "user;rank;item;history_items;attributes\n2;1;7;007;Kieślowski\n".encode("cp1250")
    write(tmp_path, {"ease.csv": "user,item,score\n2,7,0.1\n2,NA,0.9\n", "theirs.csv": explanations})
    kgx("data", "import", "--lists", tmp_path / "ease.csv", "--dataset", "mine")
    kgx("data", "import", "--explanations", tmp_path / "theirs.csv", "--dataset", "mine", "--encoding=cp1250")
    workspace = package.open("mine")
    assert workspace.recommend("ease-file").to_frame()["item"].tolist() == ["NA", "7"]
    assert workspace.explain("theirs", "theirs").to_frame()["attributes"].tolist() == ["Kieślowski"]
    assert "lists: ease-file" in kgx("data", "list")
    assert not store.imported_lists(str(mine))  # the folder is another dataset

    for options, message in [
        (["--name=ease"], "is taken"),
        (["--name=theirs"], "is taken"),
        ([], "is taken"),
    ]:
        assert message in kgx(
            "data", "import", "--lists", tmp_path / "ease.csv", "--dataset=mine", *options, status=2
        )
    assert "ease.csv recommends items" in kgx("data", "import", "--lists", tmp_path / "ease.csv", status=2)
    assert not store.imported_lists("demo")


def test_deleting_asks_first(mine, home):
    write(mine, {"lists.csv": "user,item,rank\n1,12,1\n"})
    for name in ("one", "two"):
        kgx("data", "import", "--lists", mine / "lists.csv", "--dataset", "mine", "--name", name)
    before = stored_files(home)
    kgx("data", "remove", "mine", typed="n\n", status=1)
    for name in ("demo", "..", str(mine)):
        kgx("data", "remove", name, "--yes", status=2)
    assert stored_files(home) == before
    kgx("data", "remove", "one", "--lists", "--dataset", "mine", "--yes")
    assert list(store.imported_lists("mine")) == ["two"]
    kgx("data", "remove", "mine", typed="y\n")
    assert not stored_files(home)
    assert (mine / "kg.csv").exists()
