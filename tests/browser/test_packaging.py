"""The wheel works away from the checkout, and `streamlit run` works within it."""

import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from kgx.snapshots.browser import running_app

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("kgx_dashboard-*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_has_the_app_and_the_demo(installed, tmp_path, monkeypatch, visit):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(installed))
    code = "import kgx.cli, kgx.storage.locations as at; print(at.APP_ROOT); kgx.cli.main(['explain', '--user', '1'])"
    output = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert output.startswith(str(installed))
    assert "Christopher Nolan" in output
    with running_app() as address:
        expect(visit(address).locator(".kgx-card")).to_have_count(5)
    assert not list(tmp_path.iterdir())


def test_streamlit_run_listens_on_loopback_only(visit):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("URL" in line for line in server.stdout)
            page = visit(f"http://127.0.0.1:{port}", "side_by_side")
            expect(page.locator(".kgx-card")).to_have_count(5)
            listening = [
                c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"
            ]
            assert listening == ["127.0.0.1"]
        finally:
            server.kill()
