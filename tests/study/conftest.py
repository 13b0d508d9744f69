import pytest
from click.testing import CliRunner

import kgx
from kgx import study
from kgx.cli import main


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
