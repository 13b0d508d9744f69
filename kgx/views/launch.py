"""What the server was started with. Visitors choose among what is named here and, if they may write, stored."""

import os
import socket
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

import pydantic

from kgx.errors import KgxError
from kgx.io.folders import DEMO, known_datasets
from kgx.pipeline.spec import RunSpec
from kgx.storage.files import without_folders

VARIABLE = "KGX_LAUNCH"


class Launch(pydantic.BaseModel, frozen=True):
    spec: RunSpec = pydantic.Field(default_factory=RunSpec)  # what visitors start from, on the first dataset
    datasets: list[str] = []  # names or folders; the first opens at once
    tours: list[str] = []  # the stored tours that a read-only server shows
    read_only: bool = False  # nothing is imported, saved or deleted, and only what is named here is shown
    is_open: bool = False  # other machines may visit

    @property
    def is_shared(self) -> bool:
        """Whether visitors are not the owner. They then see no paths, and `spec` holds their bounds."""
        return self.read_only or self.is_open

    def sources(self) -> dict[str, str]:
        """The datasets on offer, by the name that URLs use. A URL never names a path."""
        stored, offered = known_datasets(), dict[str, str]()
        sources = [*filter(is_there, self.datasets), *(() if self.read_only else stored)]
        for source in dict.fromkeys(sources or [DEMO]):
            name = Path(source).name
            while name in offered or (name != source and name in stored):
                name += "-folder"
            offered[name] = source
        return offered

    def spec_for(self, dataset: str) -> RunSpec:
        """What visitors start from on this dataset. The outside files belong to the first."""
        files: dict[str, dict[str, str]] = (
            {} if dataset == self.spec.dataset else {"lists": {}, "explanations": {}}
        )
        spec = self.spec.model_copy(update={"dataset": dataset, **files})
        return spec if self.read_only else spec.with_imports()

    def to_environment(self) -> dict[str, str]:
        return {VARIABLE: self.model_dump_json()}


def is_there(source: str) -> bool:
    """Whether a dataset that was named at launch has not been deleted since."""
    return source in known_datasets() or (Path(source).is_absolute() and Path(source).is_dir())


def current() -> Launch:
    return _parsed(os.environ.get(VARIABLE, "{}"))


_parsed = lru_cache(maxsize=1)(Launch.model_validate_json)


def for_visitors(message: str) -> str:
    """On a shared server, the message with each path cut to its last name."""
    return without_folders(message) if current().is_shared else message


def listen(host: str, port: int) -> socket.socket:
    """A server's socket at this address."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise KgxError(
            f"Can't listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None


def reachable_name(host: str) -> str:
    """What others call a server that listens at this address."""
    return socket.gethostname() if host in {"0.0.0.0", "::"} else host


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:  # a name
        return host == "localhost"
