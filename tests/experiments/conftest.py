import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from kgx.cli import main

HOSTILE = "<img src=//example.invalid/x> & 100%_$a$"

# Each fit leaves a line in the file that FITS names. Once, Fragile kills the process that runs it.
PLUGIN = """
import os, signal
import numpy as np
from kgx.explainers.pem import Pem
from kgx.recommenders import Recommender

def note(name):
    with open(os.environ["FITS"], "a") as log:
        log.write(name + "\\n")

class Lucky(Recommender):
    def fit(self):
        note(f"lucky {self.seed}")
        return {"luck": np.random.default_rng(self.seed).random(len(self.dataset.items))}

    def scores(self, queries):
        return np.tile(self.learnt["luck"], (len(queries), 1))

class Broken(Lucky):
    def fit(self):
        raise ValueError("no luck")

class Fragile(Pem):
    title = "Fragile"

    def fit(self):
        note(f"fragile {self.seed}")
        return {}

    def users(self):
        try:
            os.remove(os.environ["FUSE"])
        except (KeyError, FileNotFoundError):
            return super().users()
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """40 users, 30 items and a random graph; the last three items have no facts."""
    folder, random = tmp_path_factory.mktemp("small"), np.random.default_rng(5)
    rows = [
        (f"u{user}", f"i{item}", 1_600_000_000 + int(random.integers(10**7)))
        for user in range(40)
        for item in random.permutation(30)[: random.integers(6, 16)]
    ]
    pd.DataFrame(rows, columns=["user", "item", "timestamp"]).to_csv(folder / "interactions.csv", index=False)
    pools = {
        "genre": ["drama", "comedy", HOSTILE],
        "director": [f"d{n}" for n in range(8)],
        "star": list("abcdef"),
    }
    facts = [(f"i{item}", name, random.choice(pool)) for item in range(27) for name, pool in pools.items()]
    pd.DataFrame(facts, columns=["item", "relation", "attribute"]).to_csv(folder / "kg.csv", index=False)
    return folder


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("FITS", str(tmp_path / "fits.log"))
    (tmp_path / "mine.py").write_text(PLUGIN)
    return tmp_path / "mine.py"


@pytest.fixture
def fits(tmp_path):
    """Reads and empties the log of fits."""

    def fits():
        log = tmp_path / "fits.log"
        lines = sorted(log.read_text().splitlines()) if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    return fits


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Runs `kgx evaluate` in the test's own folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def evaluate(*arguments, status=0):
        result = CliRunner().invoke(main, ["evaluate", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return evaluate
