"""Running, starting and stopping a live study's server. A lock beside the store allows one at a time."""

import asyncio
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kgx import progress
from kgx.errors import KgxError
from kgx.storage.files import trying_to
from kgx.study import store
from kgx.study.live import database
from kgx.study.live.options import Options
from kgx.study.live.picker import Picker
from kgx.study.model import Study
from kgx.views.launch import listen, reachable_name

LOOPBACK = "127.0.0.1"

_MOST_CONNECTIONS, _STOP_SECONDS = 1000, 5
# Out of reach of the terminal's Ctrl-C, and of its closing.
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}


@contextmanager
def _lock(answers: Path, seconds: float) -> Iterator[None]:
    """The system frees it if its holder is killed."""
    lock = FileLock(answers.with_suffix(".lock"))
    try:
        with trying_to(f"write in {answers.parent}"), suppress(Timeout):
            lock.acquire(seconds)
        if not lock.is_locked:
            raise _AlreadyServed("This study is being served already.")
        yield
    finally:
        lock.release()


class _AlreadyServed(KgxError):
    pass


def is_served(answers: Path) -> bool:
    try:
        with _lock(answers, 0.1):  # someone else may be asking the same
            return False
    except _AlreadyServed:
        return True


def configure(study: Study, answers: Path, changes: Mapping[str, Any]) -> Options:
    """Lay these changes over the options that the study was last served with, and keep the result."""
    Options().changed(study, changes)  # so that a mistake leaves no store behind
    with database.opened(answers, study, create=True) as kept, kept.transaction():
        options = kept.options().changed(study, changes)
        kept.note("options", options.model_dump_json())
        for name in ("address", "stop"):
            kept.note(name, "")
    return options


def serve(
    source: str | Path,
    changes: Mapping[str, Any],
    ready: Callable[[Study, Options, str], object],
    host: str = LOOPBACK,
    dataset: str = "",
    plugins: Sequence[str] = (),
) -> None:
    """Serve a study until it is stopped. `ready` is called with its address once participants can come."""
    import uvicorn

    from kgx.study.live.app import HEADERS, application
    from kgx.study.live.flow import Flow

    study, answers = store.read(source), store.live_answers(source)
    if not study.picking and (dataset or plugins):
        raise KgxError("This study holds its own lists and sentences, so it needs no dataset or plug-in.")
    with _lock(answers, 2):
        options = configure(study, answers, changes)
        picker = Picker(study, study.picking, dataset, plugins) if study.picking else None
        with database.opened(answers, study) as kept, listen(host, options.port) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            listener.listen(_MOST_CONNECTIONS)

            def tend() -> None:
                with suppress(KgxError):  # a full disk is reported to whoever tries to answer
                    kept.checkpoint()
                    server.should_exit |= bool(kept.about("stop"))

            config = uvicorn.Config(
                application(Flow(study, kept, options, picker), study.id),
                access_log=False,  # it would hold addresses and ids
                log_level="warning",
                ws="none",
                lifespan="off",
                server_header=False,
                headers=list(HEADERS.items()),
                forwarded_allow_ips=list(filter(None, [LOOPBACK, "::1", options.proxy])),
                limit_concurrency=_MOST_CONNECTIONS,
                timeout_graceful_shutdown=_STOP_SECONDS,
                callback_notify=lambda: asyncio.to_thread(tend),
                timeout_notify=0,  # which makes it every second
            )
            server = uvicorn.Server(config)
            if ":" in (name := reachable_name(host)):  # an IPv6 address
                name = f"[{name}]"
            address = f"http://{name}:{listener.getsockname()[1]}/"
            kept.note("address", address)
            ready(study, options, address)
            with suppress(KeyboardInterrupt):
                server.run([listener])


def address(study: Study, answers: Path) -> str:
    """Where the study is being served; empty if it is not, or not yet."""
    if not answers.exists() or not is_served(answers):
        return ""
    with database.opened(answers, study) as kept:
        return kept.about("address")


def start(source: str | Path, changes: Mapping[str, Any], plugins: Sequence[str] = ()) -> None:
    """Serve the study on loopback, in a process that outlives this one, and wait until it is ready."""
    study, answers = store.read(source), store.live_answers(source)
    with _lock(answers, 2):
        configure(study, answers, changes)
    command = [sys.executable, "-m", "kgx", "study", "serve", str(store.locate(source).absolute())]
    command += [f"--plugin={file}" for file in plugins if study.picking]
    log = answers.with_suffix(".log")
    with trying_to(f"write {log}"), log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **_DETACHED
        )
    while not address(study, answers):
        if process.poll() is not None:
            lines = log.read_text("utf-8", "replace").strip().splitlines() or [""]
            raise KgxError(f"The study's server did not start. {lines[-1].removeprefix('Error: ')}")
        progress.report("Starting the study's server", 0)
        time.sleep(0.2)


def stop(study: Study, answers: Path) -> None:
    """Ask the study's server to stop, whoever started it, and wait until it has."""
    with database.opened(answers, study) as kept:
        kept.note("stop", "asked")
    try:
        with _lock(answers, 4 * _STOP_SECONDS):
            pass
    except _AlreadyServed:
        raise KgxError("The study's server is still busy. It will stop as soon as it can.") from None


def delete(answers: Path) -> None:
    """Delete a study's store, and the files that go with it."""
    if is_served(answers):
        raise KgxError("This study is being served. Stop it first.")
    with trying_to(f"delete {answers}"):
        for ending in (f"{answers.suffix}-wal", f"{answers.suffix}-shm", answers.suffix, ".log", ".lock"):
            answers.with_suffix(ending).unlink(missing_ok=True)
