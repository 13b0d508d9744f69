"""The docs' examples run as written and print what the docs show, and their links lead somewhere.

A page's `python` and `sh` blocks run, in order, in an empty folder. One that starts with a comment naming a file is
saved under that name instead. A `text` block right after an example is its output. Commands that need the network,
a display or your own files are in `console` blocks.

Examples run in this process, since starting Python and importing torch for each would take most of the time.
"""

import re
import shlex
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from kgx.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    """Each block's language, its code, and the output that the page shows for it, if any."""
    block = r"^```(\S+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"
    return re.findall(block, page.read_text("utf-8"), re.M | re.S)


def run_commands(code):
    printed = ""
    for line in code.replace("\\\n", "").splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "kgx", line
            result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.stderr}"
            printed += result.stdout
    return printed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(language in ("python", "sh") for language, _, _ in blocks(page))],
    ids=lambda page: page.name,
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for language, code, shown in blocks(page):
        if name := re.match(r"# (([\w-]+)\.\w+)\n", code):
            (tmp_path / name[1]).write_text(code, "utf-8")
            monkeypatch.setitem(sys.modules, name[2], None)  # so that an import of it ends with this test
            del sys.modules[name[2]]
        elif language == "sh":
            printed = run_commands(code)
            assert printed == (shown or printed)
        elif language == "python":
            exec(compile(code, page.name, "exec"), {"__name__": "example"})
            printed = capsys.readouterr().out
            assert printed == (shown or printed)


def test_links_lead_somewhere():
    """Sphinx checks the anchors too, but does not read the README."""
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([\w./-]+\.\w+)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert not [(page.name, link) for page, link in links if not (page.parent / link).exists()]


def test_the_reference_has_every_name_that_the_examples_import():
    described = set(re.findall(r"auto\w+:: ([\w.]+)", (ROOT / "docs/reference/python.md").read_text("utf-8")))
    imported = {
        f"{module}.{name}"
        for page in PAGES
        for module, names in re.findall(r"^from (kgx\.[\w.]+) import (.+)", page.read_text("utf-8"), re.M)
        for name in names.split(", ")
    }
    assert len(imported) > 5
    assert not imported - described


def test_every_command_and_option_has_words_for_the_reference():
    def commands(group):
        for name in group.list_commands(click.Context(group)):
            yield (command := group.get_command(click.Context(group), name))
            if isinstance(command, click.Group):
                yield from commands(command)

    wordless = [
        (command.name, part.name)
        for command in commands(main)
        for part in (command, *command.params)
        if not isinstance(part, click.Argument) and not (part.help or "[").partition("[")[0].strip()
    ]
    assert not wordless
