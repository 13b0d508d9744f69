"""Progress and cancelling for long work, without handing a callback down every call."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context

Listener = Callable[[str, float], None]

_PACE_SECONDS = 1  # of work, before its pace says anything

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, fraction: float) -> None:
    """Say how far `task` is, from 0 to 1. If the work has been cancelled, this raises `Cancelled`."""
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


def part(start: float, end: float, task: str = "") -> AbstractContextManager[None]:
    """Count this block's reports as the stretch from `start` to `end` of the work around it, named `task`."""
    return relayed(lambda own, fraction: report(task or own, start + (end - start) * fraction))


class Pace:
    """Estimates the time that work has left, from how quickly its reported fraction has grown."""

    def __init__(self) -> None:
        self._first = self._last = (time.monotonic(), 0.0)  # when each was reported, and its fraction

    def note(self, fraction: float) -> None:
        is_new_work = not fraction or fraction < self._last[1]
        if is_new_work or fraction > self._last[1]:
            self._last = (time.monotonic(), fraction)
        if is_new_work:
            self._first = self._last

    @property
    def seconds_left(self) -> float | None:
        """None until there is a pace to go by. Between reports it counts down, as far as half."""
        (begun, first), (latest, fraction) = self._first, self._last
        if latest - begun < _PACE_SECONDS or fraction == first:
            return None
        left = (latest - begun) * (1 - fraction) / (fraction - first)
        return max(left - (time.monotonic() - latest), left / 2)

    def __str__(self) -> str:
        """Such as "about 3 min left"; empty while that is unknown."""
        if (seconds := self.seconds_left) is None:
            return ""
        if seconds < 90:
            return f"about {max(round(seconds), 1) if seconds < 10 else 5 * round(seconds / 5)} s left"
        return (
            f"about {seconds / 60:.0f} min left" if seconds < 5400 else f"about {seconds / 3600:,.1f} h left"
        )
