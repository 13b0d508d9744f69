"""The store of what users make: tours, studies and drafts, each a versioned JSON file in KGX_HOME."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import pydantic
from filelock import FileLock

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.storage.documents import check_format, parse_json, validated
from kgx.storage.files import read_file, trying_to, write_file


class Versioned(pydantic.BaseModel, defer_build=True):
    """A document that states its format's version, and opens in every later kgx.

    The number is in the field `format`, or in `version` if `format` holds a name. Its default is the newest.
    """

    description: ClassVar[str]  # completes "This file is not ..."

    def migrated(self) -> Self:
        """This document in the newest format."""
        return self

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode()

    @classmethod
    def from_bytes(cls, content: bytes, source: str) -> Self:
        """The document in a file's content. `source` names the file in messages."""
        stored, fields = parse_json(content, source), cls.model_fields
        key = "version" if "version" in fields else "format"
        is_another_kind = key == "version" and stored.get("format") != fields["format"].default
        if is_another_kind or not isinstance(stored.get(key), int):
            raise KgxError(f"{source} is not {cls.description}.")
        check_format(source, stored[key], fields[key].default)
        return validated(cls, stored, f"{source} is damaged. ").migrated()


VersionedT = TypeVar("VersionedT", bound=Versioned)


@dataclass(frozen=True)
class Store(Generic[VersionedT]):
    """The documents of one kind, by name. Hold `lock` around a change that depends on what is stored."""

    noun: str
    subfolder: str
    pattern: str  # a glob that finds the files
    file_of: Callable[[str], str]  # from a name to its file's path in the subfolder
    name_of: Callable[[Path], str]
    parse: Callable[[bytes, str], VersionedT]

    def folder(self) -> Path:
        return locations.home() / self.subfolder

    def path(self, name: str) -> Path:
        return self.folder() / self.file_of(name)

    def __contains__(self, name: str) -> bool:
        """Whether a file has this name, even a damaged one. A name such as `../x` finds nothing."""
        return self.path(name) in self.folder().glob(self.pattern)

    def listing(self, name_of: Callable[[Path], str] | None = None) -> tuple[dict[str, Path], list[str]]:
        """The files by name, in order, and a message for each file whose name can't be told."""
        files, problems = {}, []
        for path in self.folder().glob(self.pattern):
            try:
                if self.path(name := (name_of or self.name_of)(path)) != path:
                    raise KgxError(f"{path} was not stored by kgx. Import it to use it.")
                files[name] = path
            except KgxError as error:
                problems.append(str(error))
        return {name: files[name] for name in sorted(files, key=str.casefold)}, problems

    def names(self) -> list[str]:
        return list(self.listing()[0])

    def existing(self, name: str) -> Path:
        """The file of a document that must be there."""
        if name not in self:
            raise KgxError(
                f"There is no {self.noun} named {name!r}. Stored: {', '.join(self.names()) or 'none'}."
            )
        return self.path(name)

    def check_unused(self, name: str) -> None:
        """Refuse a name whose file is taken, even in another case, which some disks don't tell apart."""
        taken = (str(path).casefold() for path in self.folder().glob(self.pattern))
        if str(self.path(name)).casefold() in taken:
            raise KgxError(f"There is already a {self.noun} named {name!r}. Choose another name.")

    def load(self, name: str) -> VersionedT:
        return self.parse(read_file(self.existing(name)), f"The {self.noun} {name!r}")

    def save(self, name: str, document: VersionedT) -> VersionedT:
        write_file(self.path(name), document.to_bytes())
        return document

    def delete(self, name: str) -> None:
        file = self.existing(name)
        with self.lock(), trying_to(f"delete the {self.noun} {name!r}"):
            file.unlink()
            if file.parent != self.folder():
                with suppress(OSError):  # anything else in its folder was put there by its owner, and stays
                    file.parent.rmdir()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other threads and processes from changing the store. One thread may take it again."""
        with trying_to(f"write in {self.folder()}"), FileLock(self.folder() / ".lock", is_singleton=True):
            yield
