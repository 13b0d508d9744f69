"""The published files of the papers' four datasets, each pinned by commit and checksum."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath


@dataclass(frozen=True)
class Pin:
    dataset: str
    repository: str
    commit: str
    path: str
    git_blob_sha1: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    def url(self, base: str) -> str:
        return f"{base.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"


@cache
def pins() -> tuple[Pin, ...]:
    lines = Path(__file__).with_name("pins.csv").read_text("utf-8").splitlines()
    return tuple(Pin(**row) for row in csv.DictReader(lines))


def checksum(path: Path) -> str:
    """The checksum that git gives the file."""
    prefix = f"blob {path.stat().st_size}\0".encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(prefix, usedforsecurity=False)).hexdigest()


def published_as(path: Path) -> str | None:
    """The dataset that this very file was published in, whatever it is called now."""
    found = checksum(path)
    return next((pin.dataset for pin in pins() if pin.git_blob_sha1 == found), None)
