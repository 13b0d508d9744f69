"""Splits, caching, and that the order of rows has no say."""

import random
import subprocess
import sys
from collections import Counter

import pytest

from kgx.core.explanation import Kind, Node
from kgx.errors import KgxError
from kgx.figures.dataset import about
from kgx.storage import cache
from kgx.text.sentences import Wording
from kgx.workspace import Workspace
from tests.data.samples import AWKWARD, CLEAN, GRAPH, KGAT, PAPER_ARTISTS, RECBOLE
from tests.data.support import facts, kgx, pairs, read, write

SIZES = {"a": 1, "b": 2, "c": 10, "d": 25, "e": 40}
LOG = "user,item,timestamp\n" + "".join(
    f"{u},{n},{100 - n}\n" for u, size in SIZES.items() for n in range(size)
)


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "data", {"interactions.csv": LOG, "kg.csv": GRAPH})


def held(data):
    return set(pairs(data, data.test))


def test_a_random_split_takes_a_tenth_of_each_user_and_follows_the_seed(folder):
    assert Counter(user for user, _ in held(read(folder))) == {"c": 1, "d": 3, "e": 4}
    assert held(read(folder, seed=1)) != held(read(folder)) == held(read(folder, split="random"))
    assert len(read(folder, test_share=0.9).active_users) == len(SIZES)


def test_a_time_split_takes_each_users_latest(folder):
    latest = {(user, str(n)) for user, count in {"c": 2, "d": 5, "e": 8}.items() for n in range(count)}
    assert held(read(folder, split="time", test_share=0.2)) == latest


def test_the_folds_share_out_every_row_of_users_who_have_two(folder):
    folds = [held(read(folder, split="kfold", folds=5, fold=fold)) for fold in range(1, 6)]
    assert sorted(pair for fold in folds for pair in fold) == sorted(
        pairs(read(folder)).keys() - {("a", "0")}
    )
    assert all(Counter(user for user, _ in fold)["e"] == 8 for fold in folds)


def test_a_given_split_can_be_made_anew(tmp_path):
    folder = write(tmp_path, AWKWARD)
    again = read(folder, split="random", test_share=0.5)
    assert pairs(again) == pairs(read(folder))
    assert len(again.test) > len(read(folder).test)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "given"}, "no test file"),
        ({"split": "kfold", "fold": 6}, "data.folds is 5"),
        ({"threshold": 3}, "needs ratings"),
        ({"exclude": "actor"}, "no relation 'actor'"),
    ],
)
def test_impossible_settings_are_refused(settings, message, folder):
    with pytest.raises(KgxError, match=message):
        read(folder, **settings)


@pytest.mark.parametrize(
    "files", [AWKWARD, KGAT, RECBOLE, PAPER_ARTISTS], ids=["native", "kgat", "recbole", "paper"]
)
def test_shuffling_rows_changes_nothing(files, tmp_path):
    def shuffled(name, content):
        if isinstance(content, bytes):
            return content
        lines = content.splitlines()
        start = 0 if lines[0][0].isdigit() else 1
        return "\n".join(lines[:start] + random.Random(name).sample(lines[start:], len(lines) - start))

    one, other = (
        read(write(tmp_path / name, version), split="random", test_share=0.4)
        for name, version in (("one", files), ("other", {n: shuffled(n, c) for n, c in files.items()}))
    )
    assert (one.fingerprint, one.items.labels, one.dropped) == (
        other.fingerprint,
        other.items.labels,
        other.dropped,
    )


def test_other_seeds_and_filters_reuse_what_they_can(folder, home):
    data, filtered = read(folder), read(folder, exclude="genre")
    assert read(folder) is read(str(folder)) is data
    assert read(folder, seed=1).graph is data.graph
    assert read(folder, seed=1, exclude="genre").graph is filtered.graph
    assert filtered.interactions_fingerprint == data.interactions_fingerprint
    assert {relation for _, relation, _ in facts(filtered)} == {"director"}
    assert [(usage.kind, usage.entries) for usage in cache.usage()] == [("datasets", 1)]


def test_an_edited_file_is_read_again(folder):
    read(folder)
    write(folder, {"interactions.csv": CLEAN})
    assert read(folder).users.ids == ["1", "2"]


def test_reopening_needs_no_pandas_and_a_damaged_cache_heals(folder, home):
    expected = read(folder).fingerprint
    script = "import sys; from kgx.io.loading import *; import kgx.io.results.reading, kgx.io.store;"
    script += "print(load(sys.argv[1], DataSettings(), 0).fingerprint, 'pandas' in sys.modules)"

    def reopen():
        return subprocess.check_output([sys.executable, "-c", script, folder], text=True).split()

    assert reopen() == [expected, "False"]
    (entry,) = (home / "cache" / "datasets").glob("*.npz")
    entry.write_bytes(entry.read_bytes()[:200])
    assert reopen() == [expected, "True"]


def test_a_folder_can_state_its_kind_notice_and_defaults(folder):
    write(folder, {"dataset.json": '{"kind": "book", "notice": "Made up.", "settings": {"test_share": 0}}'})
    data = read(folder)
    assert (data.kind, data.notice, len(data.test)) == ("book", "Made up.", 0)
    assert len(read(folder, test_share=0.1).test) == 8


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 4, "new": 1}', "newer kgx"),
        ("{", "dataset.json of data is damaged"),
        ('{"kind": "car"}', "kind: it can't be 'car'. Input should be"),
        ('{"settings": {"colour": 1}}', "no setting data.colour"),
        ('{"files": {"interactions": "../data/interactions.csv"}}', "has no file"),
    ],
)
def test_a_bad_manifest_is_refused(content, message, folder):
    with pytest.raises(KgxError, match=message):
        read(write(folder, {"dataset.json": content}))


def test_a_wrong_source_says_what_to_do(folder, tmp_path, home):
    for source, message in [
        ("nowhere", "one of: demo"),
        ("", "one of: demo"),
        ("lastfm", "kgx data get lastfm"),
        (folder / "kg.csv", "is a file"),
        (write(tmp_path / "odd", {"notes.txt": ""}), "It has: notes.txt"),
    ]:
        with pytest.raises(KgxError, match=message):
            read(source)


def test_browsing_counts_an_items_users_in_every_part(tmp_path):
    data = read(write(tmp_path, {"train.csv": "user,item\na,1\nb,1\nc,2\n", "test.csv": "user,item\nc,1\n"}))
    assert about(data, Wording.load(None), Node(Kind.ITEM, 0)).startswith("3 users (2 in training)")


def test_a_split_that_tests_nobody_or_only_a_few_says_so(tmp_path):
    four = "user,item\n" + "".join(f"{user},{item}\n" for user in "abc" for item in range(4))
    folder = write(
        tmp_path / "four", {"interactions.csv": four, "kg.csv": "item,relation,attribute\n1,genre,drama\n"}
    )
    assert "accuracy can't be measured" in read(folder).notice
    assert "can't be measured" in kgx(
        "evaluate", "--dataset", folder, "--recommender=popular", "--explainer=none"
    )
    assert read(folder, test_share=0.25).notice == read(folder, split="kfold").notice == ""
    write(folder, {"interactions.csv": four + "a,4\n"})
    assert "only 1 of 3 users" in read(folder).notice


def test_a_stored_file_that_was_cut_short_is_refused(folder, home):
    kgx("data", "import", folder, "--name", "mine")
    write(home / "datasets" / "mine", {"interactions.csv": LOG[: LOG.index("\ne,") + 1]})
    with pytest.raises(KgxError, match=r"interactions\.csv was cut short"):
        read("mine")


def test_work_from_before_an_edit_of_labels_is_not_collected_after_it(folder):
    from kgx.ui.background import key_of

    write(folder, {"items.csv": "item,label\n1,Old\n"})
    before = key_of(Workspace(folder), "explain")
    assert "Old" in read(folder).items.labels and key_of(Workspace(folder), "explain") == before
    write(folder, {"items.csv": "item,label\n1,Newer\n"})
    assert "Newer" in read(folder).items.labels and key_of(Workspace(folder), "explain") != before
