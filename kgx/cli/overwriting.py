"""No command writes over a file that it reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kgx.errors import KgxError
from kgx.storage.files import trying_to

if TYPE_CHECKING:
    from kgx.workspace import Workspace


def protect(inputs: Iterable[str | Path], outputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse an output that is an input too. The running command's own file options count as well."""
    read = [*map(Path, inputs), *_given(existing=True)]
    for target in (*map(Path, filter(None, outputs)), *_given(existing=False)):
        with trying_to(f"write {target}"):
            if target.exists() and any(file.exists() and file.samefile(target) for file in read):
                raise KgxError(f"{target} is an input of this command, and would be lost. Write elsewhere.")


def files_of(workspace: Workspace) -> Iterator[Path]:
    """The dataset's files, the outside files, and those that settings name."""
    from kgx.io import folders, manifest
    from kgx.pipeline.options import names_a_file

    folder = folders.describe(folders.locate(workspace.source))
    yield from (*folder.files.values(), folder.path / manifest.NAME)
    yield from (*workspace.list_files.values(), *workspace.explanation_files.values())
    yield from (Path(str(value)) for key, value in workspace.settings.items() if names_a_file(key))


def _given(existing: bool) -> Iterator[Path]:
    """The files named by the options that want one to exist, or by those that don't."""
    context = click.get_current_context()
    for option in context.command.params:
        if isinstance(option.type, click.Path) and option.type.exists == existing:
            value = context.params.get(option.name or "")
            yield from map(Path, filter(None, value if isinstance(value, tuple) else [value]))
