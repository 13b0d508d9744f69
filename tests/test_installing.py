"""Which torch set-up takes, with stand-ins for pip and the driver; and what differs on other systems."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import make
from kgx.io.importing import safe_name
from kgx.storage import files
from tests.folders import write_folder

LOCAL, INDEX = "--no-index", make.CPU_INDEX


@pytest.fixture
def set_up(tmp_path, monkeypatch, capsys):
    """Runs the set-up of a made-up machine. Returns where each call of pip looked, and what was printed."""

    def set_up(system="Linux", gpu=None, failing=(LOCAL,)):
        def run(command, **_):
            if command[0] == "nvidia-smi":
                if gpu is None:
                    raise FileNotFoundError
                return subprocess.CompletedProcess(command, 0, gpu)
            calls.extend({LOCAL, INDEX, ".[figures]"} & set(command))
            return subprocess.CompletedProcess(command, int(bool(set(failing) & set(command))))

        calls = []
        monkeypatch.setattr(make, "VENV", tmp_path)
        monkeypatch.setattr(make.platform, "system", lambda: system)
        monkeypatch.setattr(make.subprocess, "run", run)
        make.main("install")
        return calls, capsys.readouterr().out

    monkeypatch.delenv("KGX_TORCH", raising=False)
    return set_up


@pytest.mark.parametrize("gpu", [None, "", "7.0, 580.65.06\n", "8.6, 535.104.05\n", "[N/A], 470.82\n"])
def test_without_a_usable_gpu_the_cpu_build_is_taken_once(set_up, gpu):
    calls, said = set_up(gpu=gpu)
    assert calls == [LOCAL, INDEX, ".[figures]"] and "CPU build" in said
    assert set_up(gpu=gpu) == ([], "")


def test_a_usable_gpu_gets_the_large_build_after_a_warning(set_up):
    calls, said = set_up(gpu="6.1, 580.65.06\n9.0, 580.65.06\n")
    assert calls == [".[figures]"] and "3 GB" in said and "KGX_TORCH=cpu" in said


def test_a_choice_and_a_local_wheel_come_first(set_up, monkeypatch):
    monkeypatch.setenv("KGX_TORCH", "cpu")
    assert set_up(gpu="9.0, 590.1\n", failing=())[0] == [LOCAL, ".[figures]"]


def test_windows_takes_everything_from_pypi(set_up):
    assert set_up("Windows")[0] == [".[figures]"]


def test_the_large_build_is_never_a_silent_fallback(set_up, tmp_path):
    with pytest.raises(SystemExit, match=r"3 GB.*KGX_TORCH=cuda"):
        set_up(failing=(LOCAL, INDEX))
    assert not (tmp_path / "installed").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("encoding", "label"), [("cp1252", "Zólta lódz – ?"), ("ascii", "Zolta lodz - ?")])
def test_a_terminal_gets_its_nearest_letters_and_a_file_gets_all(tmp_path, encoding, label):
    items = [("a", "Żółta łódź – 東"), ("b", "B")]
    kg = [("a", "genre", "x"), ("b", "genre", "x")]
    folder = write_folder(
        tmp_path / "d", train=[("u", "b"), ("v", "a")], test=[("u", "a")], kg=kg, items=items
    )
    script = (
        "import sys; from kgx.cli import main\n"
        "for more in ([], ['--out', 'out.csv'], ['--user', 'Żółta']):\n"
        "    try: main(['recommend', '--dataset', sys.argv[1], '--recommender', 'popular', '--user', 'u', *more])\n"
        "    except SystemExit as end: print('status', end.code)"
    )
    screen, terminal = os.openpty()
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    subprocess.run(
        [sys.executable, "-c", script, folder],
        stdout=terminal,
        stderr=terminal,
        cwd=tmp_path,
        env=environment,
    )
    os.close(terminal)
    with open(screen, "rb", buffering=0) as file:  # noqa: PTH123
        shown = file.read(4000).decode(encoding)
    assert label in shown and f"'{label[:5]}'" in shown and shown.count("status 0") == 2
    assert items[0][1] in (tmp_path / "out.csv").read_text("utf-8")


def test_a_file_that_windows_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    def replace(source, target):
        if refusals:
            raise refusals.pop()
        return real(source, target)

    real, refusals = Path.replace, [PermissionError(), PermissionError()]
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "_PAUSES", (0, 0))
    files.write_file(tmp_path / "tour.json", b"whole")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"whole"]


def test_names_and_paths_of_windows():
    assert list(map(safe_name, ["aux.csv", "NUL", "kg.csv. ", "auxiliary.csv"])) == [
        "_aux.csv",
        "_NUL",
        "kg.csv",
        "auxiliary.csv",
    ]
    for path in (
        r"C:\Users\Ann Lee\kg.csv",
        "c:/data/kg.csv",
        r"\\server\share\kg.csv",
        r"C:\\Users\\ann\\kg.csv",
    ):
        assert files.without_folders(f"Could not read '{path}'.") == "Could not read 'kg.csv'."
