"""The docs' examples run as written, and their links lead somewhere.

`python` and `sh` blocks run, in order, in an empty folder. One that starts with a comment naming a file is
saved under that name instead. Commands that need the network, a display or your own files are in `console` blocks.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if {"python", "sh"} & dict(blocks(p)).keys()], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page):
        if name := re.match(r"# ([\w-]+\.\w+)\n", code):
            (tmp_path / name[1]).write_text(code, "utf-8")
        elif program := {"python": [sys.executable, "-c"], "sh": ["bash", "-ec"]}.get(language):
            result = subprocess.run(
                [*program, code], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, f"{code}\n{result.stderr}"


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([\w./-]+\.\w+)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]
