"""Finding a dataset's folder, and the tables in it. Every way of opening a dataset starts at `describe`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kgx.core.accounts import ROLES
from kgx.errors import KgxError, Remedy
from kgx.io import manifest, recognition
from kgx.io.manifest import Manifest, read_manifest
from kgx.io.recognition import TABLE_LAYOUTS, Files, Source
from kgx.io.settings import DataSettings
from kgx.io.tables.columns import PARTS
from kgx.storage import cache, locations
from kgx.storage.cache import Record
from kgx.storage.files import trying_to
from kgx.storage.fingerprint import fingerprint

VERSION = 15  # raise it when reading changes, so that cached datasets are not reused
READING = "Reading the dataset"  # the task, as progress names it
DEMO = "demo"
PUBLISHED = ("movielens", "lastfm", "kgat-amazon-book", "kgat-last-fm")
NOT_CHOSEN = "it was not chosen"
_SEVERAL = ("interactions", "graph", "items", "hierarchy", "features")  # roles that many tables can share


@dataclass(frozen=True)
class Folder:
    path: Path
    layout: str  # a module of kgx.io.layouts
    tables: Mapping[str, Sequence[Source]]  # what is read, by what it holds
    manifest: Manifest
    unread: Mapping[str, str] = field(default_factory=dict)  # everything else that is there, and why

    @property
    def sources(self) -> list[tuple[str, Source]]:
        return [(role, source) for role, sources in self.tables.items() for source in sources]

    @property
    def files(self) -> dict[str, Path]:
        """Every file that reading can need, by role, as `graph` and `graph 2`. Spare splits go by their names."""
        spare = [
            name for split in recognition.own_splits(list(self.unread)).values() for (name,) in split.values()
        ]
        files = {name: self.path / name for name in spare if (self.path / name).is_file()}
        for role, sources in self.tables.items():
            files |= {f"{role} {at + 1}" if at else role: source.path for at, source in enumerate(sources)}
        return files

    def chosen(self, role: str, source: Source) -> dict[str, str]:
        """The columns that were chosen for a table, in place of the guesses."""
        stated = self.manifest.columns
        is_first = role in PARTS or source == self.tables[role][0]
        return (stated.get(role, {}) if is_first else {}) | stated.get(source.name, {})

    def with_tables(self, tables: Mapping[str, Sequence[Source]]) -> "Folder":
        """A copy that reads these tables instead. They may lie outside the folder."""
        if tables == self.tables:
            return self
        names = {role: [source.name for source in sources] for role, sources in tables.items()}
        unread = {**self.unread, **{source.name: NOT_CHOSEN for _, source in self.sources}}
        used = {name for role in names for name in names[role]}
        unread = {
            name: why for name, why in unread.items() if used.isdisjoint((name, name.partition("/")[0]))
        }
        layout = recognition.table_layout(names, self.manifest.verbatim)
        return Folder(
            self.path, layout if self.layout in TABLE_LAYOUTS else self.layout, tables, self.manifest, unread
        )

    def checked(self, files: str = "the files") -> "Folder":
        """This folder, after checking that its tables can make a dataset. `files` is what a refusal calls them."""
        if "interactions" not in self.tables and "train" not in self.tables:
            held = [f"{source.name} ({ROLES[role].lower()})" for role, source in self.sources]
            held += [f"{name} ({why})" for name, why in self.unread.items()]
            raise KgxError(
                f"None of {files} is known to hold interactions. They need a user and an item column; if these "
                "have unusual names, say which file and which columns they are. "
                f"It has: {', '.join(held[:8]) or 'no files'}."
            )
        if "interactions" in self.tables and "train" in self.tables:
            raise KgxError(
                "Give either one file of interactions, or a training and a test file, but not both."
            )
        for role, sources in self.tables.items():
            if len(sources) > 1 and role not in _SEVERAL:
                raise KgxError(
                    f"{sources[0].name} and {sources[1].name} can't both hold the {ROLES[role].lower()}."
                )
        known = {*ROLES, *self.unread, *(source.name for _, source in self.sources)}
        if unknown := self.manifest.columns.keys() - known:
            raise KgxError(f"Columns are chosen for {min(unknown)!r}, which is no table here, and no role.")
        return self


def files_of(source: str | Path) -> dict[str, Path]:
    """Every file that reading a dataset can need, by its name in the dataset's folder."""
    folder = describe(locate(source))
    files = [*folder.files.values(), folder.path / manifest.NAME]
    return {file.name: file for file in files if file.exists()}


def stored_datasets() -> Path:
    """Where downloaded and imported datasets live."""
    return locations.home() / "datasets"


def known_datasets() -> list[str]:
    """The demo, then the downloaded and imported datasets."""
    try:
        found = [entry.name for entry in os.scandir(stored_datasets()) if entry.is_dir()]
    except OSError:
        found = []
    return [DEMO, *sorted(name for name in found if not name.startswith(".") and name != DEMO)]


def locate(source: str | Path) -> Path:
    """The folder of a known name or a path. A name wins: `./name` means the folder."""
    if isinstance(source, str) and source in known_datasets():
        return locations.BUNDLED_DATA / DEMO if source == DEMO else stored_datasets() / source
    path = os.path.expanduser(source)  # noqa: PTH111 - pathlib raises on overlong names and NUL
    if os.path.isdir(path):  # noqa: PTH112
        return Path(os.path.abspath(path))  # noqa: PTH100
    if source in PUBLISHED:
        raise KgxError(
            f"{source} is not downloaded yet. Get it with ", Remedy("action", "data get", source), "."
        )
    if os.path.isfile(path):  # noqa: PTH113
        raise KgxError(
            f"{source} is a file, and a dataset is a folder. Bring single files with ",
            Remedy("action", "data import"),
            ".",
        )
    raise KgxError(
        f"There is no dataset {str(source)!r}. Give a folder, or one of: {', '.join(known_datasets())}."
    )


def as_source(folder: str | Path) -> str:
    """A folder's path as text that `locate` won't take for a dataset's name."""
    return f"./{folder}" if str(folder) in known_datasets() else str(folder)


def file_names(path: Path) -> list[str]:
    return [name for name, size, _, _ in contents(path) if size >= 0]


def contents(path: Path) -> tuple[tuple[str, int, int, int], ...]:
    """The name, size and times of change of each file in a folder. A folder inside it has the size -1."""
    with trying_to(f"read {path.name}"):
        entries = [entry for entry in os.scandir(path) if entry.name[0] != "."]
        stats = [(entry.name, entry.stat()) for entry in entries if entry.is_file()]
        folders = [(entry.name, -1, 0, 0) for entry in entries if entry.is_dir()]
    return tuple(sorted([*folders, *((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats)]))


def describe(path: Path, settings: DataSettings | None = None) -> Folder:
    """The dataset in a folder."""
    return scan(path, read_manifest(path), settings).checked(f"the files in {path.name}")


def scan(path: Path, stated: Manifest, settings: DataSettings | None = None) -> Folder:
    """The folder with a role for each file: from its manifest, or else the file's name, or else its header."""
    state = contents(path)
    names = [name for name, size, _, _ in state if size >= 0 and name != manifest.NAME]
    layout, files = (
        _stated(path, stated, names) if stated.files else recognition.recognise(names, stated.verbatim)
    )
    if layout in TABLE_LAYOUTS:
        files = _with_own_split(
            files, names, stated.completed(settings or DataSettings()), bool(stated.files)
        )
    used = {name.partition("/")[0] for role in files for name in files[role]}
    unread = {name: recognition.known_reason(name, layout) for name in names if name not in used}
    unknown = [name for name, reason in unread.items() if not reason]
    is_open = layout in TABLE_LAYOUTS or (layout == "kgcn" and files.keys().isdisjoint(PARTS))
    if stated.files or stated.verbatim:
        unread |= dict.fromkeys(unknown, f"{manifest.NAME} does not ask for it")
    elif not is_open:
        unread |= dict.fromkeys(
            unknown, f"the {recognition.TITLES[layout]} layout is read from the other files"
        )
    elif unknown or any(name.lower().endswith(".xlsx") for name in used):

        def by_headers() -> Record:
            from kgx.io.roles import guess_roles

            return guess_roles(path, files, unknown)

        found = cache.stored("roles", fingerprint(VERSION, str(path), state, files), by_headers)
        files, unread = found["files"], {name: why for name, why in unread.items() if why} | found["unread"]
        layout = recognition.table_layout(files, False) if layout in TABLE_LAYOUTS else layout
    unread |= {
        name: "a folder, and only the files beside it are read" for name, size, _, _ in state if size < 0
    }
    tables = {role: [Source.named(path, name) for name in files[role]] for role in ROLES if role in files}
    folder = Folder(path, layout, tables, stated)
    read = {source.name for _, source in folder.sources}
    return replace(
        folder, unread={name: why for name, why in (unread | stated.unread).items() if name not in read}
    )


def _stated(path: Path, stated: Manifest, names: list[str]) -> tuple[str, Files]:
    files = {role: [name] if isinstance(name, str) else name for role, name in stated.files.items() if name}
    for role in files:
        if role not in ROLES:
            raise KgxError(
                f"{manifest.NAME} of {path.name} names a file for {role!r}. Roles: {', '.join(ROLES)}."
            )
        if missing := [name for name in files[role] if name.partition("/")[0] not in names]:
            raise KgxError(f"{path.name} has no file {missing[0]!r}, which its {manifest.NAME} names.")
    layout = stated.layout or recognition.table_layout(files, stated.verbatim)
    return recognition.complete(layout, files)


def _with_own_split(files: Files, names: list[str], settings: DataSettings, is_stated: bool) -> Files:
    """The files with one of MovieLens's own splits, if one is asked for or there is no other choice."""
    splits, name = recognition.own_splits(names), settings.given_split.lower()
    if name and name not in splits:
        raise KgxError(
            f"There is no given split {name!r}. This dataset has: {', '.join(splits) or 'none by name'}."
        )
    is_evident = not is_stated and (len(splits) == 1 or "interactions" not in files)
    if splits and "test" not in files and (is_evident or settings.split == "given"):
        name = name or next(iter(splits))
    return splits[name] | {role: files[role] for role in files if role not in PARTS} if name else files
