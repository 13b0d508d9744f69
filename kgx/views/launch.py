"""What the server was started with. Visitors choose among what is named here and, if they may write, stored."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from kgx.errors import KgxError

VARIABLE = "KGX_LAUNCH"

_FOLDERS = re.compile(r"(?<![^\s'\"(=“])(/|[A-Z]:\\)([^\s/\\][^/\\:\n]*[/\\])+")


@dataclass(frozen=True)
class Launch:
    datasets: list[str] = field(default_factory=list)  # names or folders; the first opens at once
    lists: dict[str, str] = field(default_factory=dict)  # outside files for the first dataset, by name
    explanations: dict[str, str] = field(default_factory=dict)
    plugins: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    seed: int = 0
    tours: list[str] = field(default_factory=list)  # the stored tours that a read-only server shows
    read_only: bool = (
        False  # nothing is imported, saved or deleted, and nothing stored is shown unless named here
    )
    is_open: bool = False  # other machines may visit

    @property
    def is_shared(self) -> bool:
        """Whether visitors are not the owner. They then see no paths, and `settings` are their bounds."""
        return self.read_only or self.is_open

    def files_for(self, source: str) -> dict[str, Any]:
        """The workspace's `lists` and `explanations` for this dataset."""
        first = source == [*self.datasets, "demo"][0]
        return {"lists": self.lists, "explanations": self.explanations} if first else {}

    def to_environment(self) -> dict[str, str]:
        return {VARIABLE: json.dumps(asdict(self))}


def current() -> Launch:
    return Launch(**json.loads(os.environ.get(VARIABLE, "{}")))


def for_visitors(message: str) -> str:
    """On a shared server, the message with each path cut to its last name."""
    return _FOLDERS.sub("", message) if current().is_shared else message


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:  # a name
        return host == "localhost"


def name_and_file(value: str) -> tuple[str, Path]:
    """The parts of `[NAME=]FILE`. A file whose own name has `=` in it wins."""
    name, _, file = value.partition("=")
    is_named = name and file and Path(name).name == name and not os.path.lexists(value)
    return (name, Path(file)) if is_named else ("", Path(value))


def file_names(values: Iterable[str | Path], taken: list[str]) -> dict[str, str]:
    """Each `[NAME=]FILE` by its name: the one given, or the file's own unless something else has that."""
    named: dict[str, str] = {}
    for given, file in map(name_and_file, map(str, values)):
        if given in named:
            raise KgxError(f"Two files are named {given}. Give each a name of its own.")
        name = given or file.name.partition(".")[0] or file.name
        while not given and (name in taken or name in named):
            name += "-file"
        named[name] = str(file.resolve())
    return named
