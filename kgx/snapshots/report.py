"""The page that shows a failed check: before, after and difference."""

import base64
import os
from pathlib import Path

from kgx.errors import KgxError, Remedy
from kgx.figures.markup import render
from kgx.snapshots.baseline import Snapshot
from kgx.snapshots.changes import Change
from kgx.storage.files import trying_to, write_file

_OWN = b'<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="kgx snapshot">'


def browser_notice(before: Snapshot, after: Snapshot) -> str:
    if not (before.browser and after.browser) or before.browser == after.browser:
        return ""
    return (
        f"The browser version differs: the baseline's was {before.browser}, and this is {after.browser}. "
        "That alone can change the drawing, but never the explanations."
    )


def check_room(path: Path) -> None:
    if os.path.lexists(path) and not _is_a_report(path):
        raise KgxError(
            f"{path} is not a snapshot's report. Move it, or name another file with ",
            Remedy("argument", "report"),
            ".",
        )


def write(path: Path, before: Snapshot, after: Snapshot, changes: list[Change]) -> None:
    check_room(path)
    unchanged = [stem for stem in after.shots if stem not in {change.stem for change in changes}]
    notice = browser_notice(before, after)
    page = render("snapshot_report.html", changes=changes, unchanged=unchanged, notice=notice, embed=_embed)
    write_file(path, _OWN + b"\n" + page.encode())


def discard(path: Path) -> None:
    """Delete a report that is out of date."""
    if _is_a_report(path):
        with trying_to(f"delete the old {path}"):
            path.unlink()


def _is_a_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_OWN)) == _OWN
    except OSError:
        return False


def _embed(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"
