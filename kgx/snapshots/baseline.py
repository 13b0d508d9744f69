"""A snapshot in a folder. Its manifest lists its files, and no other file there is ever changed."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import pydantic

from kgx.errors import KgxError
from kgx.io.folders import as_source, known_datasets
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec, name_and_file
from kgx.snapshots.plan import Plan, Shot, Snapshot, Stem
from kgx.storage.documents import ModelT, parse_json, validated
from kgx.storage.files import read_file, trying_to, write_file
from kgx.talks.tours import Data

MANIFEST, EXPLANATIONS = "snapshot.json", "explanations.json"


class _Manifest(Data):
    format: Literal["kgx-snapshot"]
    version: Literal[1]
    browser: str
    plan: Plan
    pictures: dict[Stem, tuple[str, ...]]  # with their lines of text

    def files(self) -> set[str]:
        return {MANIFEST, EXPLANATIONS, *(f"{stem}.png" for stem in self.pictures)}


def read(folder: Path) -> Snapshot:
    """A picture that is gone is left out, and so counts as changed."""
    if not (folder / MANIFEST).is_file():
        raise KgxError(f"{folder} holds no snapshot. Make one with `kgx snapshot --out {folder}`.")
    manifest = _parse(folder / MANIFEST, _Manifest)
    explanations = _parse(folder / EXPLANATIONS, pydantic.RootModel[dict[Stem, list[dict[str, Any]]]]).root
    shots = {}
    for stem, rows in explanations.items():
        file = folder / f"{stem}.png"
        picture = read_file(file) if stem in manifest.pictures and file.is_file() else None
        shots[stem] = Shot(rows, picture, manifest.pictures.get(stem, ()))
    plan = _with_paths(manifest.plan, lambda path: os.path.normpath(folder.resolve() / path))
    return Snapshot(plan, manifest.browser, shots)


def check_room(folder: Path, plan: Plan) -> set[str]:
    """Refuse to replace a file that no snapshot made. Returns the names of those that one did."""
    own = _parse(folder / MANIFEST, _Manifest).files() if (folder / MANIFEST).exists() else set()
    wanted = [EXPLANATIONS, *(f"{stem}.png" for stem in plan.shots() if plan.pictures)]
    for name in wanted:
        if name not in own and os.path.lexists(folder / name):
            raise KgxError(f"{folder / name} is not from a snapshot. Move it, or choose another folder.")
    return own


def write(folder: Path, snapshot: Snapshot) -> None:
    for stem, shot in snapshot.shots.items():
        if shot.error:
            raise KgxError(f"Nothing was saved, because {stem} shows an error: {shot.error}")
    before = check_room(folder, snapshot.plan)
    pictures = {stem: shot for stem, shot in snapshot.shots.items() if shot.picture}
    manifest = _Manifest(
        format="kgx-snapshot",
        version=1,
        browser=snapshot.browser,
        plan=_with_paths(snapshot.plan, lambda path: _relative(path, folder)),
        pictures={stem: shot.text for stem, shot in pictures.items()},
    )
    for name in before - manifest.files():
        with trying_to(f"delete {folder / name}"):
            (folder / name).unlink(missing_ok=True)
    # The manifest goes first, so that a run which is cut short leaves no file that it does not own.
    files = {
        MANIFEST: _json(manifest.model_dump(mode="json")),
        EXPLANATIONS: _json({stem: shot.explanations for stem, shot in snapshot.shots.items()}),
        **{f"{stem}.png": shot.picture or b"" for stem, shot in pictures.items()},
    }
    for name, content in files.items():
        write_file(folder / name, content)


def _with_paths(plan: Plan, change: Callable[[str], str]) -> Plan:
    """The manifest gives paths from its own folder, so that a baseline works in any checkout."""
    changed = {
        "dataset": plan.dataset if plan.dataset in known_datasets() else as_source(change(plan.dataset)),
        "lists": [
            f"{name}={change(str(file))}" if name else change(str(file))
            for name, file in map(name_and_file, plan.lists)
        ],
        "plugins": list(map(change, plan.plugins)),
        "settings": {
            name: change(value) if value and Components(RunSpec()).names_a_file(name) else value
            for name, value in plan.settings.items()
        },
    }
    return plan.model_copy(update=changed)


def _relative(path: str, folder: Path) -> str:
    return Path(os.path.relpath(Path(path).expanduser().resolve(), folder.resolve())).as_posix()


def _parse(file: Path, kind: type[ModelT]) -> ModelT:
    return validated(kind, parse_json(read_file(file), str(file)), f"{file} is not as this kgx writes it. ")


def _json(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode()
