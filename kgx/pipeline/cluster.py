"""The executor for a Dask cluster, whose workers share no folder with this machine.

Files go out with the stages that read them. Every result, models included, comes back into this machine's
cache and goes out again from there, so losing a worker loses only the stage that it was running.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kgx.errors import KgxError, failure_text
from kgx.io.folders import files_of
from kgx.pipeline.executors import Running, packed, run_packed
from kgx.pipeline.stage import Stage
from kgx.storage import cache
from kgx.storage.cache import Record
from kgx.storage.files import content_digest, write_file
from kgx.storage.fingerprint import fingerprint

Entry = tuple[str, str]  # a folder and a key in the cache

_CONNECT_SECONDS = 10
_unpacking = threading.Lock()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import dask.config
            from distributed import Client
        except ImportError:
            raise KgxError("A cluster needs Dask: pip install 'dask[distributed]'.") from None
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})  # they are meant to be
        self._address = address
        self._shared: dict[object, Any] = {}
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

    def submit(self, stage: Stage[Any]) -> Running:
        folders = []

        def send(files: dict[str, Path]) -> str:
            """Offer these files to the workers, in a folder that is named by their content."""
            folder = fingerprint({name: content_digest(file) for name, file in files.items()})
            folders.append(
                self._share(folder, lambda: {f"{folder}/{n}": f.read_bytes() for n, f in files.items()})
            )
            return folder

        data = replace(stage.data, source=send(files_of(stage.data.source)))
        moved = stage.moved(data, lambda file: Path(send({file.name: file}), file.name))
        entries = [(need.folder, need.key) for need in stage.needs()]
        inputs = [self._share(entry, partial(_read, entry)) for entry in entries]
        future = self._client.submit(
            _work, packed(moved), (stage.folder, stage.key), folders, inputs, pure=False
        )

        def finish() -> str | None:
            try:
                outcome = future.result()
            except Exception as error:
                return f"The cluster lost this task. {failure_text(error)}"
            if isinstance(outcome, str):
                return outcome
            cache.write(stage.folder, stage.key, outcome)
            return None

        return Running(future, finish)

    def close(self) -> None:
        self._shared.clear()
        self._client.close()

    def _share(self, key: object, read: Callable[[], object]) -> Any:
        """A value sent once. As a task, the scheduler can make it again; scattered, it would die with a worker."""
        if key not in self._shared:
            self._shared[key] = self._client.submit(partial(_same, read()), pure=False)
        return self._shared[key]


def _same(value: Any) -> Any:
    """Wrapped in this, a value travels as it is: Dask would search a plain argument for its own keys."""
    return value


def _read(entry: Entry) -> tuple[Entry, Record | None]:
    return entry, cache.read(*entry)


def _work(
    stage: bytes, wanted: Entry, folders: list[dict[str, bytes]], inputs: list[tuple[Entry, Record | None]]
) -> Record | str:
    """On a worker: lay out the files and the inputs, run the stage, and return its record or its failure."""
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

    def settle(sent: Stage[Any]) -> Stage[Any]:
        here = sent.moved(replace(sent.data, source=str(root / sent.data.source)), root.joinpath)
        if here.key != wanted[1]:
            raise KgxError("A worker has other code or data. Install the same version of kgx everywhere.")
        return here

    unwritable = "A worker could not store its result. Set KGX_HOME there to a folder that it may write to."
    return run_packed(stage, settle) or cache.read(*wanted) or unwritable
