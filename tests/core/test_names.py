"""Things that share a name are not taken for one another."""

import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import kgx
from kgx.cli import main
from kgx.errors import KgxError
from kgx.experiments.config import read_config
from kgx.plugins import load_plugin, plugin_file
from kgx.recommenders import RECOMMENDERS
from kgx.talks import store
from kgx.talks.tours import Tour
from kgx.views import launch

RECOMMENDER = "from kgx.recommenders.popular import Popular as _Base\n\nclass {}(_Base): ...\n"
EXPLAINER = "from kgx.explainers.pem import Pem as _Base\n\nclass {}(_Base): ...\n"


@pytest.fixture
def folder_named_demo(tmp_path, monkeypatch):
    folder = tmp_path / "demo"
    folder.mkdir()
    (folder / "interactions.csv").write_text("user,item\nann,a\nbob,b\n")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plugin(tmp_path):
    """Writes a plug-in."""

    def write(name, code):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(code)
        return file

    return write


@pytest.mark.usefixtures("folder_named_demo")
def test_a_path_means_the_folder_even_if_a_dataset_has_its_name():
    assert kgx.open(Path("./demo")).changed().dataset.users.ids == ["ann", "bob"]
    assert "ann" not in kgx.open("demo").dataset.users.ids


@pytest.mark.usefixtures("folder_named_demo")
def test_an_experiment_file_can_name_such_a_folder():
    Path("run.toml").write_text('dataset = "./demo"')
    assert kgx.open(read_config(Path("run.toml")).dataset).dataset.users.ids == ["ann", "bob"]


@pytest.mark.usefixtures("folder_named_demo")
def test_the_app_tells_names_from_folders_as_other_commands_do(monkeypatch):
    monkeypatch.setenv(launch.VARIABLE, "{}")
    monkeypatch.setattr("kgx.ui.server.serve", lambda *_: None)
    assert CliRunner().invoke(main, ["app", "--dataset", "demo", "--dataset", "./demo"]).exit_code == 0
    assert launch.current().datasets == ["demo", str(Path("demo").resolve())]


def test_two_plugins_may_have_one_file_name(plugin):
    files = [plugin(f"{name}/model.py", RECOMMENDER.format(name)) for name in ("First", "Second")]
    for file in files:
        load_plugin(file)
    assert [plugin_file(RECOMMENDERS[name]) for name in ("first", "second")] == list(map(str, files))
    assert sys.modules[RECOMMENDERS["first"].__module__].First is RECOMMENDERS["first"]


@pytest.mark.parametrize(
    "code", [EXPLAINER.format("Popular"), RECOMMENDER.format("Pem"), RECOMMENDER.format("Data")]
)
def test_a_plugin_may_not_take_a_name_whose_settings_are_anothers(plugin, code):
    with pytest.raises(KgxError, match="Rename the plug-in"):
        load_plugin(plugin("clash.py", code))


@pytest.mark.parametrize(
    ("host", "expected"),
    [("localhost", True), ("127.0.0.2", True), ("::1", True), ("0.0.0.0", False), ("127.example.org", False)],
)
def test_only_loopback_addresses_count_as_private(host, expected):
    assert launch.is_loopback(host) is expected


def test_a_preset_that_is_no_text_is_refused():
    with pytest.raises(KgxError, match="has no preset"):
        kgx.open(settings={"explod.preset": ["paper"]})


def test_a_damaged_tour_is_refused_by_its_name_and_not_by_its_path(home):
    store.add_tour(Tour(name="Talk"))
    next(store.TOURS.folder().glob("*.json")).write_text("{")
    with pytest.raises(KgxError, match="Talk") as refusal:
        store.TOURS.load("Talk")
    assert str(home) not in str(refusal.value)
