import os
from pathlib import Path

import pytest

from kgx.explainers import EXPLAINERS
from kgx.metrics import METRICS
from kgx.recommenders import RECOMMENDERS

IN_CI = bool(os.environ.get("CI"))


def reference_folder():
    return Path(os.environ.get("KGX_REFERENCE", Path(__file__).parents[2] / "shared")).resolve()


def unavailable(reason):
    """Skip on a laptop; in CI nothing may skip."""
    (pytest.fail if IN_CI else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """One store for the whole run, so that models are trained once and nobody's own is touched."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "home"
    os.environ["KGX_HOME"] = str(home)
    return home


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store for one test."""
    monkeypatch.setenv("KGX_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def forget_plugins():
    """What one test registers is not offered to the next."""
    yield
    for registry in (RECOMMENDERS, EXPLAINERS, METRICS):
        registry.added.clear()


@pytest.fixture(scope="session")
def reference():
    """The folder with the real datasets (data/) and the first paper's outputs (published/)."""
    folder = reference_folder()
    if not (folder / "data" / "movielens").is_dir():
        unavailable("KGX_REFERENCE does not name a folder with the real datasets")
    return folder


def pytest_collection_modifyitems(items):
    for item in items:
        if "reference" in item.fixturenames:
            item.add_marker("real_data")
        if "browser" in item.fixturenames:
            item.add_marker("browser")
