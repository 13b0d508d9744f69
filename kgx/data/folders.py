"""Finding a dataset's folder, and telling its layout from the names of its files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kgx import paths
from kgx.data.manifest import Manifest, read_manifest
from kgx.errors import KgxError
from kgx.files import trying_to

DEMO = "demo"
PUBLISHED = ("movielens", "lastfm", "kgat-amazon-book", "kgat-last-fm")

_PACKED = ("", ".gz", ".zip")
_TABLES = [f"{end}{packed}" for end in (".csv", ".tsv", ".txt", ".dat") for packed in _PACKED]
_TABLES += [".parquet", ".xlsx", ".json", ".jsonl"]


def _named(*stems: str, endings: Sequence[str] = _TABLES) -> list[str]:
    return [stem + ending for stem in stems for ending in endings]


# For each layout, the names that each of its files may have, the usual one first.
_NATIVE = {
    "interactions": [*_named("interactions", "ratings"), "u.data"],
    "train": _named("train"),
    "valid": _named("valid", "validation"),
    "test": _named("test"),
    "graph": _named("kg"),
    "items": [*_named("items", "movies"), "u.item"],
    "hierarchy": _named("hierarchy"),
}
_PAPER = {
    "train": _named("train.dat", endings=_PACKED),
    "test": _named("test.dat", endings=_PACKED),
    "graph": _named("kg", "props_wikidata_movielens_small", "props_artists_id"),
    "items": _named("movies", "artists"),
    "tags": _named("user_taggedartists"),
    "hierarchy": _named(
        "hierarchy", "props_hierarchy_wikidata_movielens_small", "props_hierarchy_wikidata_lastfm_small"
    ),
}
_KGAT = {
    role: _named(f"{role}.txt", endings=_PACKED)
    for role in ("train", "valid", "test", "entity_list", "relation_list", "item_list")
} | {"graph": [*_named("kg_final.txt", endings=_PACKED), "kg_final.zip"]}
_RECBOLE = {"train": ".train.inter", "valid": ".valid.inter", "test": ".test.inter"}
_RECBOLE |= {"interactions": ".inter", "graph": ".kg", "link": ".link", "items": ".item"}


@dataclass(frozen=True)
class Folder:
    path: Path
    layout: str  # a module of kgx.data.layouts
    files: dict[str, Path]  # the files that are read, by what they hold
    manifest: Manifest

    @property
    def layout_title(self) -> str:
        return {"kgat": "KGAT", "recbole": "RecBole", "movielens": "MovieLens"}.get(self.layout, self.layout)


def stored_datasets() -> Path:
    """Where downloaded and imported datasets live."""
    return paths.home() / "datasets"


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
        return paths.BUNDLED_DATA / DEMO if source == DEMO else stored_datasets() / source
    path = os.path.expanduser(source)  # noqa: PTH111 - these take any text; pathlib raises on some
    if os.path.isdir(path):  # noqa: PTH112
        return Path(os.path.abspath(path))  # noqa: PTH100
    if source in PUBLISHED:
        raise KgxError(f"{source} is not downloaded yet. Run `kgx data get {source}`, or use the Data page.")
    if os.path.isfile(path):  # noqa: PTH113
        raise KgxError(
            f"{source} is a file, and a dataset is a folder. `kgx data import` takes single files."
        )
    raise KgxError(
        f"There is no dataset {str(source)!r}. Give a folder, or one of: {', '.join(known_datasets())}."
    )


def as_source(folder: str | Path) -> str:
    """A folder's path as text that `locate` won't take for a dataset's name."""
    return f"./{folder}" if str(folder) in known_datasets() else str(folder)


def file_names(path: Path) -> list[str]:
    with trying_to(f"read {path}"):
        return sorted(entry.name for entry in os.scandir(path) if entry.is_file() and entry.name[0] != ".")


def recognise(names: list[str]) -> tuple[str, dict[str, str]]:
    """The layout that files with these names make, and what each holds."""
    present = {name.lower(): name for name in names}

    def pick(layout: dict[str, list[str]]) -> dict[str, str]:
        found = {role: [present[name] for name in layout[role] if name in present] for role in layout}
        return {role: matches[0] for role, matches in found.items() if matches}

    if any(name.removesuffix(".gz").endswith(".inter") for name in present):
        files: dict[str, str] = {}
        for lowered, name in present.items():
            roles = [role for role, end in _RECBOLE.items() if lowered.removesuffix(".gz").endswith(end)]
            if roles and files.setdefault(roles[0], name) != name:
                raise KgxError(f"{files[roles[0]]} and {name} belong to two datasets. Keep one in a folder.")
        return "recbole", files
    if (files := pick(_KGAT)).keys() - {"train", "valid", "test"}:
        if "graph" not in files:
            raise KgxError("These files are in the KGAT layout, but kg_final.txt is missing.")
        return "kgat", files
    if "train" in (files := pick(_PAPER)):
        return "paper", files
    files = pick(_NATIVE)
    if "train" in files and "test" in files:
        files.pop("interactions", None)
    elif "interactions" in files:
        files.pop("train", None)
        files.pop("valid", None)
    return table_layout(files), files


def table_layout(files: Mapping[str, str]) -> str:
    """Tables make the native layout, unless they have MovieLens's names."""
    stems = [files.get(role, "").lower().partition(".")[0] for role in ("interactions", "items")]
    return "movielens" if stems in (["ratings", "movies"], ["u", "u"]) else "native"


def describe(path: Path) -> Folder:
    manifest, names = read_manifest(path), file_names(path)
    chosen = {str(role): name for role, name in manifest.files.items()}
    layout, files = (table_layout(chosen), chosen) if chosen else recognise(names)
    if missing := [name for name in files.values() if name not in names]:
        raise KgxError(f"{path.name} has no file {missing[0]!r}, which its dataset.json names.")
    if "interactions" not in files and "train" not in files:
        raise KgxError(
            f"{path.name} has no interactions. A dataset needs interactions.csv (or train.csv and test.csv) "
            "and kg.csv, or the files of the paper, KGAT, RecBole or MovieLens layout. "
            f"It has: {', '.join(names[:8]) or 'no files'}."
        )
    return Folder(path, layout, {role: path / name for role, name in files.items()}, manifest)
