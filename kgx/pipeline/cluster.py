"""Tasks on a Dask cluster whose workers share no folder with this machine.

Files go out with the tasks that read them. Every result, models included, comes back into this machine's
cache and goes out again from there, so losing a worker loses only the task that it was running.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from kgx.core.arrays import Record
from kgx.errors import KgxError
from kgx.experiments.recipe import Recipe
from kgx.io import manifest
from kgx.io.folders import describe, locate
from kgx.pipeline.executors import Pending
from kgx.pipeline.stages import Entry, Task, failure_text
from kgx.storage import cache
from kgx.storage.files import content_digest, write_file

_CONNECT_SECONDS = 10
_unpacking = threading.Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import dask.config
            from distributed import Client
        except ImportError:
            raise KgxError("--scheduler needs Dask: pip install 'dask[distributed]'.") from None
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})  # they are meant to be
        self._address = address
        self._shared: dict[object, Any] = {}
        self._packed: dict[tuple[Path, ...], str] = {}
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise KgxError(f"Could not reach a Dask scheduler at {address}. {error}") from None

    @property
    def slots(self) -> int:
        try:
            if self._client.status != "running":
                raise OSError
            return int(sum(self._client.nthreads().values()))
        except OSError:
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it would add a traceback
            raise KgxError(f"The scheduler at {self._address} is gone. Run again to resume.") from None

    def start(self, task: Task) -> tuple[Pending, Callable[[], str | None]]:
        folders: list[str] = []

        def send(*files: Path) -> str:
            folders.append(self._folder_of(files))
            return folders[-1]

        dataset = describe(locate(task.workspace.source))
        described = [file for file in [dataset.path / manifest.NAME] if file.exists()]
        recipe = Recipe.of(task).with_paths(
            send(*dataset.files.values(), *described), lambda file: f"{send(Path(file))}/{Path(file).name}"
        )
        needed = [entry for need in task.needs() for entry in need.entries]
        future = self._client.submit(
            _work,
            partial(_same, recipe),
            [self._shared[folder] for folder in folders],
            [self._share(entry, partial(_entry, entry)) for entry in needed],
            pure=False,
        )

        def finish() -> str | None:
            try:
                failure, records = future.result()
            except Exception as error:
                return f"The cluster lost this task. {failure_text(error)}"
            for (kind, key), record in records.items():
                cache.write(kind, key, record)
            return failure  # type: ignore[no-any-return]

        return future, finish

    def close(self) -> None:
        self._shared.clear()
        self._client.close()

    def _folder_of(self, files: tuple[Path, ...]) -> str:
        """Offer these files to the workers, in a folder named by their content."""
        if files not in self._packed:
            name = self._packed[files] = cache.fingerprint(
                {file.name: content_digest(file) for file in files}
            )
            self._share(name, lambda: {f"{name}/{file.name}": file.read_bytes() for file in files})
        return self._packed[files]

    def _share(self, key: object, read: Callable[[], object]) -> Any:
        """A value sent once. As a task, the scheduler can make it again; scattered, it would die with a worker."""
        if key not in self._shared:
            self._shared[key] = self._client.submit(partial(_same, read()), pure=False)
        return self._shared[key]


def _same(value: Any) -> Any:
    """Wrapped in this, a value travels as it is: Dask would search a plain argument for its own keys."""
    return value


def _entry(entry: Entry) -> tuple[Entry, Record | None]:
    return entry, cache.read(*entry)


def _work(
    recipe_of: Callable[[], Recipe],
    folders: list[dict[str, bytes]],
    inputs: list[tuple[Entry, Record | None]],
) -> tuple[str | None, dict[Entry, Record]]:
    """On a worker: lay out the files and the inputs, do the task, and return what it left in the cache."""
    from distributed import get_worker

    logging.getLogger("kgx").setLevel(logging.ERROR)  # the client repeats each note
    root = Path(get_worker().local_directory) / "kgx"
    with _unpacking:
        for name, content in (item for folder in folders for item in folder.items()):
            if not (root / name).exists():
                write_file(root / name, content)
        for entry, record in inputs:
            if record is not None and not cache.contains(*entry):
                cache.write(*entry, record)
    recipe = recipe_of()
    if failure := recipe.with_paths(str(root / recipe.source), lambda file: str(root / file)).follow():
        return failure, {}
    records = {entry: record for entry in recipe.entries if (record := cache.read(*entry)) is not None}
    if len(records) < len(set(recipe.entries)):
        return "A worker could not store its result. Set KGX_HOME there to a folder that it may write to.", {}
    return None, records
