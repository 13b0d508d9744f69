"""No command writes over a file that it reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kgx.errors import KgxError
from kgx.storage.files import trying_to

if TYPE_CHECKING:
    from kgx.pipeline.pipeline import Pipeline


def protect(inputs: Iterable[str | Path], outputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse an output that is an input too. The running command's own file options count as well."""
    read = [*map(Path, inputs), *_given(existing=True)]
    for target in (*map(Path, filter(None, outputs)), *_given(existing=False)):
        with trying_to(f"write {target}"):
            if target.exists() and any(file.exists() and file.samefile(target) for file in read):
                raise KgxError(f"{target} is an input of this command, and would be lost. Write elsewhere.")


def files_of(pipeline: Pipeline) -> Iterator[Path]:
    """The dataset's files, the plug-ins, the outside files, and the files that settings name."""
    from kgx.io import folders

    spec = pipeline.spec
    named = [value for key, value in spec.settings.items() if pipeline.components.names_a_file(key)]
    yield from folders.files_of(spec.dataset).values()
    yield from map(Path, map(str, (*spec.plugins, *spec.lists.values(), *spec.explanations.values(), *named)))


def _given(existing: bool) -> Iterator[Path]:
    """The files named by the options that want one to exist, or by those that don't."""
    context = click.get_current_context()
    for option in context.command.params:
        if isinstance(option.type, click.Path) and option.type.exists == existing:
            value = context.params.get(option.name or "")
            yield from map(Path, filter(None, value if isinstance(value, tuple) else [value]))
