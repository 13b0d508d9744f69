"""What differs between two snapshots, and the page that shows it: before, after and difference."""

import base64
import difflib
import io
import os
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from kgx.errors import KgxError, Remedy
from kgx.figures.markup import render
from kgx.snapshots.baseline import Shot, Snapshot
from kgx.storage.files import trying_to, write_file

_MARK = (232, 0, 110)
_HALO = 9  # pixels around a change that are tinted, so that a single one can be found
_REPORT_START = b'<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="kgx snapshot">'


class Difference(NamedTuple):
    where: str
    field: str
    before: str
    after: str


@dataclass(frozen=True)
class Change:
    stem: str
    before: Shot | None
    after: Shot | None
    explanations: list[Difference]
    text: list[Difference]
    pixels: int = 0
    picture: bytes | None = None  # the new one, faded, with the changed pixels marked

    @property
    def kind(self) -> str:
        if self.before is None or self.after is None:
            return "new" if self.after else "gone"
        if self.after.error:
            return "shows an error"
        if self.explanations:
            return "explanations changed"
        if not self.picture:
            return "earlier picture missing or damaged"
        return "text or figures changed" if self.text else "drawing changed"


def compare(before: Snapshot, after: Snapshot) -> list[Change]:
    """Pictures count only if `after` has them. Any pixel counts."""
    changes = []
    for stem in dict.fromkeys([*after.shots, *before.shots]):
        old, new = before.shots.get(stem), after.shots.get(stem)
        if old is None or new is None:
            changes.append(Change(stem, old, new, [], []))
            continue
        explanations = _explanations(old.explanations, new.explanations)
        pixels, picture = (0, None)
        if new.picture and new.picture != old.picture:
            pixels, picture = _pixels(old.picture or b"", new.picture)
        if explanations or pixels:
            text = _text(old.text, new.text) if picture else []
            changes.append(Change(stem, old, new, explanations, text, pixels, picture))
    return changes


def _explanations(before: list[dict[str, Any]], after: list[dict[str, Any]]) -> list[Difference]:
    found = []
    for old, new in zip_longest(before, after, fillvalue=dict[str, Any]()):
        row = new or old
        where = f"{row.get('explainer')}, item {row.get('rank')}"
        fields = [field for field in {**new, **old} if old.get(field) != new.get(field)]
        found += [Difference(where, field, _cell(old.get(field)), _cell(new.get(field))) for field in fields]
    return found


def _cell(value: object) -> str:
    return "" if value is None else "\n".join(map(str, value)) if isinstance(value, list) else str(value)


def _text(before: tuple[str, ...], after: tuple[str, ...]) -> list[Difference]:
    edits = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return [
        Difference("", "", "\n".join(before[a:b]), "\n".join(after[c:d]))
        for edit, a, b, c, d in edits
        if edit != "equal"
    ]


def _pixels(before: bytes, after: bytes) -> tuple[int, bytes | None]:
    """How many pixels differ, and a picture of where. Without a readable `before`, all differ."""
    import numpy as np
    from PIL import Image, ImageFilter

    new = Image.open(io.BytesIO(after)).convert("RGBA")
    try:
        old = Image.open(io.BytesIO(before)).convert("RGBA")
    except (OSError, SyntaxError):  # Pillow's word for a broken PNG
        return new.width * new.height, None
    frame = (0, 0, max(old.width, new.width), max(old.height, new.height))  # padded with clear pixels
    old, new = old.crop(frame), new.crop(frame)
    differs = (np.asarray(old) != np.asarray(new)).any(axis=2)
    if not differs.any():
        return 0, None
    mask = Image.fromarray(differs).convert("L")
    marked = new.convert("L").point(lambda grey: 170 + grey // 3).convert("RGB")
    marked.paste(_MARK, mask=mask.filter(ImageFilter.BoxBlur(_HALO)).point(lambda near: 40 * bool(near)))
    marked.paste(_MARK, mask=mask)
    file = io.BytesIO()
    marked.save(file, "PNG")
    return int(differs.sum()), file.getvalue()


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
    write_file(path, _REPORT_START + b"\n" + page.encode())


def discard(path: Path) -> None:
    """Delete a report that is out of date."""
    if _is_a_report(path):
        with trying_to(f"delete the old {path}"):
            path.unlink()


def _is_a_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_REPORT_START)) == _REPORT_START
    except OSError:
        return False


def _embed(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"
