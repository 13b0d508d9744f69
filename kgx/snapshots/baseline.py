"""What a snapshot is of, what it captured, and its folder.

The folder's manifest lists the snapshot's files, and no other file there is ever changed.
"""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field, StringConstraints

from kgx.errors import KgxError
from kgx.io.folders import as_source, known_datasets
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec, name_and_file
from kgx.storage.documents import parse_json, validated
from kgx.storage.files import read_file, trying_to, write_file
from kgx.storage.store import Versioned
from kgx.talks.content import Data
from kgx.talks.slides import file_stem
from kgx.talks.tours import SavedView, Tour, page_title, pages

Stem = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,80}$")]  # of a picture's name; never a path
Pixels = Annotated[int, Field(ge=320, le=4000)]

RUN_OPTIONS = ("dataset", "lists", "plugins", "settings", "seed")  # the fields that a snapshot takes
MANIFEST, EXPLANATIONS = "snapshot.json", "explanations.json"

_UNUSED = set(RunSpec.model_fields) - set(RUN_OPTIONS)
_Explanations = pydantic.RootModel[dict[Stem, list[dict[str, Any]]]]


class Plan(Data):
    """All that is needed to take the same snapshot again."""

    run: RunSpec = Field(default_factory=RunSpec)  # the data, files and settings that the app starts with
    views: dict[Stem, SavedView] | None = None  # a tour's, without their content; None for every page
    size: tuple[Pixels, Pixels] = (1440, 900)
    scale: float = Field(1, ge=0.5, le=4)
    theme: Literal["light", "dark"] = "light"
    whole_page: bool = True
    pictures: bool = True

    def shots(self) -> dict[str, SavedView]:
        if self.views is not None:
            return self.views
        views = [SavedView(name=page_title(page), page=page) for page in pages()]
        return by_stem(
            [*views, SavedView(name="Presentation", page="present", choices={"present": "explore"})]
        )


def views_of_tour(tour: Tour) -> dict[str, SavedView]:
    """The tour's views by stem, without their saved content: a check is of what the app computes today."""
    return by_stem([view.blank() for view in tour.views])


def by_stem(views: list[SavedView]) -> dict[str, SavedView]:
    """The views by the stems of their screenshots' names, which are numbered where they would repeat."""
    named: dict[str, SavedView] = {}
    for view in views:
        stem = file_stem(view.name)
        named[next(s for n in count(1) if (s := stem if n == 1 else f"{stem}-{n}") not in named)] = view
    return named


@dataclass(frozen=True)
class Shot:
    """What was captured of one view."""

    explanations: list[dict[str, Any]]  # a row for each item and explainer
    picture: bytes | None = None  # a PNG
    text: tuple[str, ...] = ()  # the page's lines, which help to say what changed in the picture
    error: str = ""  # what the page said in place of its content


@dataclass(frozen=True)
class Snapshot:
    plan: Plan
    browser: str  # its version; empty without pictures
    shots: dict[str, Shot]

    def contents(self) -> str:
        """What it holds, in words."""
        if self.plan.pictures:
            return ", ".join(self.shots)
        explained = [stem for stem, shot in self.shots.items() if shot.explanations]
        return f"the explanations of {', '.join(explained) or 'no view'}"


class _Manifest(Data, Versioned):
    description = "a snapshot's manifest"

    format: Literal["kgx-snapshot"] = "kgx-snapshot"
    version: Literal[1, 2] = 2
    browser: str
    plan: Plan
    pictures: dict[Stem, tuple[str, ...]]  # with their lines of text

    @pydantic.field_validator("plan", mode="before")
    @classmethod
    def _from_version_1(cls, plan: Any, about: pydantic.ValidationInfo) -> Any:
        """Version 1 had the run's options among the plan's own, and lists as `[NAME=]FILE`."""
        if about.data.get("version") != 1 or not isinstance(plan, dict):
            return plan
        run = {key: plan.pop(key) for key in RunSpec.model_fields if key in plan}
        if isinstance(lists := run.get("lists"), list):
            files = (str(name_and_file(str(one))[1]) for one in lists)
            run["lists"] = dict(zip(RunSpec().with_files("lists", lists).lists, files, strict=True))
        return {**plan, "run": run}

    def files(self) -> set[str]:
        return {MANIFEST, EXPLANATIONS, *(f"{stem}.png" for stem in self.pictures)}


def read(folder: Path) -> Snapshot:
    """The snapshot in a folder. A screenshot that is gone is left out, and so counts as changed."""
    if not (folder / MANIFEST).is_file():
        raise KgxError(f"{folder} holds no snapshot. Make one with `kgx snapshot --out {folder}`.")
    manifest = _manifest(folder)
    stored = parse_json(read_file(folder / EXPLANATIONS), str(folder / EXPLANATIONS))
    explanations = validated(_Explanations, stored, f"{folder / EXPLANATIONS} is damaged. ").root
    shots = {}
    for stem, rows in explanations.items():
        file = folder / f"{stem}.png"
        picture = read_file(file) if stem in manifest.pictures and file.is_file() else None
        shots[stem] = Shot(rows, picture, manifest.pictures.get(stem, ()))
    plan = _with_paths(manifest.plan, lambda path: os.path.normpath(folder.resolve() / path))
    return Snapshot(plan, manifest.browser, shots)


def check_room(folder: Path, plan: Plan) -> set[str]:
    """Refuse to replace a file that no snapshot made. Returns the names of those that one did."""
    own = _manifest(folder).files() if (folder / MANIFEST).exists() else set()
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
        browser=snapshot.browser,
        plan=_with_paths(snapshot.plan, lambda path: _relative(path, folder)),
        pictures={stem: shot.text for stem, shot in pictures.items()},
    )
    for name in before - manifest.files():
        with trying_to(f"delete {folder / name}"):
            (folder / name).unlink(missing_ok=True)
    # The manifest goes first, so that a run which is cut short leaves no file that it does not own.
    files = {
        MANIFEST: _json(manifest.model_dump(mode="json", exclude={"plan": {"run": _UNUSED}})),
        EXPLANATIONS: _json({stem: shot.explanations for stem, shot in snapshot.shots.items()}),
        **{f"{stem}.png": shot.picture or b"" for stem, shot in pictures.items()},
    }
    for name, content in files.items():
        write_file(folder / name, content)


def _with_paths(plan: Plan, change: Callable[[str], str]) -> Plan:
    """The plan with each path changed. Those in a manifest are relative, so that it works in any checkout."""
    run, names_a_file = plan.run, Components(RunSpec()).names_a_file
    run = run.changed(
        dataset=run.dataset if run.dataset in known_datasets() else as_source(change(run.dataset)),
        lists={name: change(file) for name, file in run.lists.items()},
        plugins=[change(str(file)) for file in run.plugins],
        settings={
            name: change(str(value)) for name, value in run.settings.items() if value and names_a_file(name)
        },
    )
    return plan.model_copy(update={"run": run})


def _relative(path: str, folder: Path) -> str:
    return Path(os.path.relpath(Path(path).expanduser().resolve(), folder.resolve())).as_posix()


def _manifest(folder: Path) -> _Manifest:
    return _Manifest.from_bytes(read_file(folder / MANIFEST), str(folder / MANIFEST))


def _json(value: object) -> bytes:
    return (json.dumps(value, ensure_ascii=False, indent=1) + "\n").encode()
