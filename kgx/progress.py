"""Progress and cancelling for long work, without handing a callback down every call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

Listener = Callable[[str, float], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, fraction: float) -> None:
    """Say how far `task` is, from 0 to 1. Raises `Cancelled` if the listener wants the work stopped."""
    if listener := _listener.get():
        listener(task, min(max(fraction, 0.0), 1.0))


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the reports made in this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def relayed(relay: Listener) -> Iterator[None]:
    """Send this block's reports to `relay`, whose own reports reach the listener around the block."""
    outer = copy_context()
    with listening(lambda task, fraction: outer.run(relay, task, fraction)):
        yield
