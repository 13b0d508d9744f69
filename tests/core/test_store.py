"""What tours, studies and drafts share."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kgx.errors import KgxError
from kgx.storage.store import Store, Versioned


class Tally(Versioned):
    description = "a tally"

    format: int = 2
    count: int = 0

    def migrated(self):
        return Tally(count=12 * self.count) if self.format == 1 else self


@pytest.fixture
def tallies(tmp_path, monkeypatch):
    monkeypatch.setenv("KGX_HOME", str(tmp_path))
    return Store(
        "tally", "tallies", "*/t.json", "{}/t.json".format, lambda p: p.parent.name, Tally.from_bytes
    )


def test_older_formats_are_migrated_and_others_refused():
    assert Tally.from_bytes(b'{"format": 1, "count": 2}', "It") == Tally(count=24)
    for content, message in {
        b'{"format": 3, "count": []}': "newer kgx",
        b'{"count": 1}': "It is not a tally",
        b'{"format": 2, "count": []}': "It is damaged. count",
    }.items():
        with pytest.raises(KgxError, match=message):
            Tally.from_bytes(content, "It")


def test_only_stored_files_are_found_or_deleted(tallies, tmp_path):
    for name in ("b", "A", "../outside"):
        tallies.save(name, Tally())
    (notes := tallies.path("b").with_name("notes.txt")).write_text("mine")
    assert tallies.names() == ["A", "b"]
    with pytest.raises(KgxError, match="already"):
        tallies.check_unused("a")
    with pytest.raises(KgxError, match="Stored: A, b"):
        tallies.delete("../outside")
    for name in tallies.names():
        tallies.delete(name)
    assert not tallies.names() and not tallies.path("A").parent.exists()
    assert notes.exists() and (tmp_path / "outside" / "t.json").exists()


def test_changes_under_the_lock_lose_nothing(tallies):
    def add_one(_):
        with tallies.lock(), tallies.lock():
            tallies.save("a", Tally(count=tallies.load("a").count + 1))

    tallies.save("a", Tally())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(20)))
    assert tallies.load("a").count == 20
