import errno
import gc
import hashlib
import mmap
import os
import random
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import kgx
from kgx import progress
from kgx.cli import main
from kgx.errors import Cancelled, KgxError
from kgx.storage import archive, cache
from kgx.storage.files import atomic_write, content_digest
from kgx.views import launch
from tests.folders import random_tables, write_folder

RECORD = {"array": np.arange(500.0), "text": ["007", "é"]}

SLOW_WRITER = """
import sys, time
from kgx.storage import cache
def compute():
    print("computing", flush=True)
    time.sleep(float(sys.argv[1]))
    return {"value": 1}
assert cache.stored("kind", "key", compute) == {"value": 1}
"""


def writer(seconds):
    return subprocess.Popen(
        [sys.executable, "-c", SLOW_WRITER, str(seconds)], stdout=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize("mapped_from", [1000, archive.MAPPED_FROM])
def test_any_damage_heals(home, monkeypatch, mapped_from):
    monkeypatch.setattr(archive, "MAPPED_FROM", mapped_from)
    cache.stored("kind", "key", lambda: RECORD)
    file, rng = home / "cache" / "kind" / "key.npz", random.Random(0)
    whole = file.read_bytes()
    damaged = [b"", b"junk", whole[:100], whole[:-1]]
    for position in [*range(0, 200), *range(len(whole) - 420, len(whole)), 2000]:
        damaged.append(
            whole[:position] + bytes([whole[position] ^ rng.randrange(1, 256)]) + whole[position + 1 :]
        )
    for content in damaged:
        file.write_bytes(content)
        record = cache.stored("kind", "key", lambda: RECORD)
        assert record["text"] == RECORD["text"]
        assert np.array_equal(record["array"], RECORD["array"])
        assert cache.read("kind", "key") is not None


def test_two_processes_compute_once(home):
    outputs = [process.communicate()[0] for process in [writer(0.7), writer(0.7)]]
    assert sorted(outputs) == ["", "computing\n"]


def test_a_killed_run_leaves_no_entry_and_no_lock(home):
    with writer(60) as process:
        assert process.stdout.readline() == "computing\n"
        process.kill()
    assert cache.stored("kind", "key", lambda: {"value": 2}) == {"value": 2}


def test_a_failure_is_not_cached(home):
    with pytest.raises(ZeroDivisionError):
        cache.stored("kind", "key", lambda: {"value": 1 / 0})
    assert not cache.contains("kind", "key")


def test_a_full_disk_costs_neither_the_result_nor_the_old_file(home, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "mine").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert cache.stored("kind", "key", lambda: RECORD) is RECORD
    with pytest.raises(KgxError, match="No space left"), atomic_write(tmp_path / "mine") as file:
        file.write(b"new")
    assert (tmp_path / "mine").read_text() == "old"
    assert not list(tmp_path.rglob("*.part"))


def test_a_store_that_cannot_be_made_still_gives_results(home):
    home.write_text("a file where the folder should be")
    assert cache.stored("kind", "key", lambda: RECORD) is RECORD


def test_a_read_only_server_keeps_its_folders_to_itself(monkeypatch):
    message = "Could not read /srv/my data/set/kg.csv: gone. Is 03/04/2021 a date?"
    assert launch.for_visitors(message) == message
    monkeypatch.setenv(launch.VARIABLE, '{"read_only": true}')
    assert launch.for_visitors(message) == "Could not read kg.csv: gone. Is 03/04/2021 a date?"


def test_a_digest_follows_an_edit_that_keeps_the_size_and_date(tmp_path):
    file, digests = tmp_path / "lists.csv", set()
    for content in ("one", "two"):
        time.sleep(0.02)
        file.write_text(content)
        os.utime(file, (1000, 1000))
        digests.add(content_digest(file))
    assert digests == {hashlib.sha256(content).hexdigest() for content in (b"one", b"two")}


def test_threads_that_ask_together_build_once_and_a_failure_passes_the_turn():
    builds, waiting = [], threading.Event()

    def build():
        builds.append(1)
        if len(builds) == 1:
            assert waiting.wait(30)
            raise Cancelled
        return object()

    def ask():
        with progress.listening(lambda *_: waiting.set()):
            return cache.remember("results", "built once", build)

    with ThreadPoolExecutor(6) as pool:
        asked = [pool.submit(ask) for _ in range(6)]
    assert len(builds) == 2
    assert sum(isinstance(one.exception(), Cancelled) for one in asked) == 1
    assert len({one.result() for one in asked if not one.exception()}) == 1


def test_old_models_leave_memory_when_they_weigh_too_much(home, monkeypatch):
    monkeypatch.setenv("KGX_MEMORY_GB", "0.01")
    arrays = []
    for seed in range(4):
        model = cache.remember("models", seed, SimpleNamespace)
        model.index = {"built later": np.zeros(4_000_000, np.uint8)[:10]}
        model.shared, model.itself = RECORD, model
        arrays.append(weakref.ref(model.index["built later"]))
        cache.remember("models", 0, SimpleNamespace)
    draft = cache.remember("drafts", "mine", SimpleNamespace)
    cache.remember("models", "next", SimpleNamespace)
    # Two fit within the limit, and the largest array is not counted.
    assert [array() is not None for array in arrays] == [True, False, True, True]

    cache.remember("drafts", "another", SimpleNamespace)
    cache.remember("results", "large", lambda: [str(number) * 100 for number in range(100_000)])
    assert arrays[0]() is arrays[2]() is None
    assert cache.remember("drafts", "mine", SimpleNamespace) is draft


def test_further_seeds_push_old_datasets_and_their_models_out_of_memory(home, monkeypatch):
    monkeypatch.setenv("KGX_MEMORY_GB", "0.003")
    datasets = []
    for seed in range(6):
        datasets.append(weakref.ref(kgx.open(seed=seed).explain(user="1")[0].dataset))
    gc.collect()
    assert [dataset() is not None for dataset in datasets[:3] + datasets[-1:]] == [False, False, False, True]


def test_tests_groups_and_hopwise_metrics_keep_no_result_or_dataset_in_memory(home, tmp_path, monkeypatch):
    folder = write_folder(tmp_path / "small", **random_tables(0))
    found = kgx.open(folder, settings={"metrics.preset": "hopwise"}).evaluate("popular", ["explod", "pem"])
    assert len(found.tests()) and len(found.groups())
    held = [weakref.ref(one) for one in (found.dataset, *found.cells.values())]
    del found
    monkeypatch.setenv("KGX_MEMORY_GB", "1e-9")
    kgx.open(folder, seed=1).evaluate("popular", "pem")
    gc.collect()
    assert [one() for one in held] == [None] * 4


def test_the_least_recently_used_entries_make_room_and_nothing_else_does(home, monkeypatch):
    monkeypatch.setenv("KGX_CACHE_GB", "0.00035")
    (mine := home / "studies" / "mine.npz").parent.mkdir(parents=True)
    mine.write_bytes(bytes(1_000_000))
    for key in "abcad":
        cache.stored(f"kind-{key}", key, lambda: {"array": np.zeros(100_000, np.uint8)})
        time.sleep(0.02)  # some systems keep coarse times
    assert sorted(file.name for file in cache.folder().glob("*/*")) == ["a.npz", "c.npz", "d.npz"]
    assert "of 0.00035 GB" in CliRunner().invoke(main, ["cache"]).output

    cache.write("kind", "huge", {"array": np.zeros(500_000, np.uint8)})
    assert [kind[:2] for kind in cache.usage()] == [("kind", 1)]
    assert mine.exists()

    monkeypatch.setenv("KGX_CACHE_GB", "10 GB")
    with pytest.raises(KgxError, match="KGX_CACHE_GB must be a number"):
        cache.limit()


def test_large_arrays_are_mapped_and_outlast_their_file(home, monkeypatch):
    monkeypatch.setattr(archive, "MAPPED_FROM", 1000)
    record = {
        "odd": np.arange(3, dtype=np.uint8),
        "table": np.asfortranarray(np.arange(600.0).reshape(20, 30)),
    }
    table = cache.stored("kind", "key", lambda: record)["table"]
    assert isinstance(table.base.base.obj, mmap.mmap) and table.ctypes.data % 64 == 0
    cache.read("kind", "key")["table"][:] = 0
    with np.load(home / "cache" / "kind" / "key.npz") as file:
        assert np.array_equal(file["arr_1"], record["table"])
    cache.clear()
    assert np.array_equal(table, record["table"])
