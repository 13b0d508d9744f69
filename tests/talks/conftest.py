import pytest
from click.testing import CliRunner

from kgx.cli import main
from kgx.talks import store


def run_kgx(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def no_tours(tmp_path, monkeypatch):
    """An empty list of tours, while models stay in the shared cache."""
    monkeypatch.setitem(vars(store.TOURS), "subfolder", tmp_path / "tours")
