"""The errors that reach people, and the remedies that they name.

A message never spells out a flag or a button. It holds a `Remedy`, which the command line words as a flag,
a page as its control, and Python as an argument.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Self


class Remedy(NamedTuple):
    """Something to use, worded as a noun: "Give its encoding with REMEDY"."""

    kind: Literal["setting", "argument", "action"]
    name: str  # such as `data.split`, `skip_unknown` or `data remove`
    value: object = None  # an example, or what the action is done to

    def __str__(self) -> str:
        if self.kind == "action":  # only the command line and the pages offer these
            return f"`kgx {self.name} {self.value}`" if self.value else f"`kgx {self.name}`"
        value = "..." if self.value is None else repr(self.value)
        return f"settings={{{self.name!r}: {value}}}" if self.kind == "setting" else f"{self.name}={value}"


class Message(str):
    """Text with its remedies worded for Python. It remembers them, also when it is sent to another process."""

    parts: tuple[str | Remedy, ...]

    def __new__(cls, *parts: str | Remedy) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(one for part in parts for one in getattr(part, "parts", [part]))
        return message


def worded(message: str, word: Callable[[Remedy], str | Remedy]) -> Message:
    """The message, with `word(remedy)` in place of each of its remedies."""
    return Message(*(word(part) if isinstance(part, Remedy) else part for part in Message(message).parts))


class KgxError(Exception):
    """A mistake that the user can put right. Its message says how, and is shown without a traceback."""

    def __init__(self, *parts: str | Remedy) -> None:
        super().__init__(Message(*parts))

    def __str__(self) -> str:
        return Message(*self.args)


class Cancelled(Exception):
    """Raised inside long work once nobody waits for it."""


@contextmanager
def from_setting(argument: str, setting: str) -> Iterator[None]:
    """For calls whose `argument` is taken from a setting: their errors then name that setting."""

    def renamed(remedy: Remedy) -> Remedy:
        return Remedy("setting", setting, remedy.value) if remedy.name == argument else remedy

    try:
        yield
    except KgxError as error:
        error.args = (worded(str(error), renamed),)
        raise


def failure_text(error: BaseException) -> str:
    """One line about failed work. A fault in code, such as a plug-in's, says where it happened."""
    if isinstance(error, KgxError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This needs more memory than the machine has. Try smaller settings, or one job at a time."
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
