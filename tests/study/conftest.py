import csv

import pytest
from click.testing import CliRunner

import kgx
from kgx import study
from kgx.cli import main
from kgx.study import store

AWKWARD = ["M*A*S*H", "${e://x}", "<b>x</b>", "</script>", "=1+1", "[[Block:x]]", "{1+1}", '"Żółć"\t東京\\']


def handouts(made):
    return {name.removeprefix("participants/"): content for name, content in store.participants_files(made)}


@pytest.fixture
def awkward(tmp_path):
    """Eight users of eight awkwardly named items. The last two items have no facts."""
    folder = tmp_path / "awkward"
    folder.mkdir()
    tables = {
        "train": [("user", "item"), *((f"u{u}", (u + step) % 8) for u in range(8) for step in range(3))],
        "test": [("user", "item"), ("u0", 4)],
        "kg": [("item", "relation", "attribute"), *((i, "genre", f"[[x{i % 2}]] ${{y}}") for i in range(6))],
        "items": [("item", "label"), *enumerate(AWKWARD)],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="session")
def demo(shared_home):
    return kgx.open("demo")


@pytest.fixture(scope="session")
def within(demo):
    return study.create(demo, ["explod", "pem"], 30, pictures=False)


@pytest.fixture(scope="session")
def between(demo):
    return study.create(demo, ["explod", "pem"], 60, design="between", pictures=False)


@pytest.fixture(scope="session")
def three(demo):
    return study.create(demo, ["explod", "explod2", "pem"], 36, pictures=False)


@pytest.fixture
def run():
    """Run `kgx study ...`, and check its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
