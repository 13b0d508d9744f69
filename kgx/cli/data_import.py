"""`kgx data check` and `kgx data import`, which take the same files and options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import EXISTING_FILE, Command, dataset_option, set_option
from kgx.cli.output import say
from kgx.errors import KgxError

if TYPE_CHECKING:
    from kgx.data.dataset import Dataset
    from kgx.data.folders import Folder
    from kgx.data.store import Result

_FILES = {
    "interactions": ("--interactions", "A table of user,item, optionally with rating and timestamp."),
    "train": ("--train", "The training part of a given split."),
    "test": ("--test", "The test part of a given split."),
    "graph": ("--kg", "A table of item,relation,attribute, or a wide one such as item,genre,director."),
    "items": ("--items", "A table of item,label."),
    "hierarchy": ("--hierarchy", "A table of attribute,broader."),
}
_SHORTCUTS = {
    "threshold": "The lowest rating that counts as an interaction.",
    "split": "given, random, time or kfold.",
    "encoding": "The encoding of the text files, if not UTF-8.",
}


def _source_options(command: Command) -> Command:
    options = [
        click.argument("sources", nargs=-1, type=click.Path(path_type=Path), metavar="[FOLDER | FILE...]"),
        *(click.option(flag, role, type=EXISTING_FILE, help=about) for role, (flag, about) in _FILES.items()),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="[TABLE.]COLUMN=HEADER",
            help="Correct a guess, as in user=customer or kg.item=sku. An empty header means none.",
        ),
        *(click.option(f"--{name}", help=about) for name, about in _SHORTCUTS.items()),
        click.option("--kind", help="What sentences call an item: film, artist, book or item."),
        set_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_source_options
def check(**options: Any) -> None:
    """Report how files would be read, without importing them."""
    from kgx.data.guessing import TABLE_LAYOUTS, preview
    from kgx.data.loading import open_folder

    with _source(options) as folder:
        say(f"Layout: {folder.layout_title}")
        for role, path in folder.files.items():
            used = ""
            if folder.layout in TABLE_LAYOUTS:
                table = preview(path, role, folder.manifest.defaults().encoding, folder.manifest.chosen(role))
                used = f" ({', '.join(f'{column}={header}' for column, header in table.columns.items())})"
            say(f"  {role}: {path.name}{used}")
        say()
        summarise(open_folder(folder))


@click.command("import")
@_source_options
@click.option("--name", help="The name to keep it under.  [default: the folder's or file's]")
@click.option("--lists", type=EXISTING_FILE, help="Import another program's lists for --dataset.")
@click.option(
    "--explanations", type=EXISTING_FILE, help="Import another program's explanations for --dataset."
)
@dataset_option
def import_(name: str | None, dataset: str, **options: Any) -> None:
    """Keep a copy of a dataset under a name, or of outside lists or explanations.

    Give a folder or a zip archive in any known layout, or tables in CSV, Excel, Parquet or JSON. What each
    table and column holds is guessed; `kgx data check` shows the guesses. The choices made here become the
    dataset's defaults.
    """
    from kgx.data import store
    from kgx.data.importing import import_dataset

    given = [*options["sources"], *filter(None, map(options.get, _FILES))]
    results = {kind: options[kind] for kind in store.RESULTS if options[kind]}
    if len(results) + bool(given) > 1:
        raise KgxError("Import one thing at a time: a dataset, --lists or --explanations.")
    for kind, file in results.items():
        _import_result(dataset, kind, name, file, options)
        return
    with _source(options) as folder:
        first = given[0].resolve()
        name = name or store.name_from(first.name if len(given) == 1 else first.parent.name)
        summarise(import_dataset(name, folder))
    say(f"Imported as {name}. Open it with: kgx app --dataset {name}")


def _import_result(
    dataset: str, kind: Result, asked: str | None, file: Path, options: Mapping[str, Any]
) -> None:
    from kgx.data.keeping import default_name, keep_result, receipt
    from kgx.options import owners
    from kgx.workspace import Workspace

    name = asked or default_name(file.name, owners())

    def accepted(draft: Path) -> int:
        files: dict[str, Any] = {kind: {name: draft}}
        return len(Workspace(dataset, settings=options["settings"], **files).lists(name).users)

    encoding = _settings(options).get("encoding", "utf-8")
    chosen = _columns(options["columns"], [kind]).get(kind)
    users = keep_result(
        dataset, kind, name, file, taken=owners(), check=accepted, encoding=encoding, chosen=chosen
    )
    use = f"--recommender {name}" + (f" --explainer {name}" if kind == "explanations" else "")
    say(f"{receipt(kind, name, users)} Use them with {use}, or in the app.")


def _settings(options: Mapping[str, Any]) -> dict[str, str]:
    if strangers := [key for key in options["settings"] if not key.startswith("data.")]:
        raise KgxError(f"Only data.* settings apply here, and {strangers[0]} is not one.")
    named = {key.removeprefix("data."): value for key, value in options["settings"].items()}
    return named | {name: options[name] for name in _SHORTCUTS if options[name] is not None}


def _columns(corrections: tuple[str, ...], unnamed_tables: Sequence[str]) -> dict[str, dict[str, str]]:
    chosen: dict[str, dict[str, str]] = {}
    for correction in corrections:
        target, equals, header = correction.partition("=")
        if not equals:
            raise KgxError(
                f"--column takes COLUMN=HEADER, such as user=customer; {correction!r} is not that."
            )
        table, _, column = target.rpartition(".")
        for role in ["graph" if table == "kg" else table] if table else unnamed_tables:
            chosen.setdefault(role, {})[column] = header
    return chosen


@contextmanager
def _source(options: Mapping[str, Any]) -> Iterator[Folder]:
    """The files and choices on the command line. Loose files and archives go to a scratch folder."""
    from kgx.data import guessing, importing, limits, store
    from kgx.data.columns import PARTS
    from kgx.data.folders import locate
    from kgx.data.manifest import read_manifest

    sources: tuple[Path, ...] = options["sources"]
    named = {role: options[role] for role in _FILES if options[role]}
    if not sources and not named:
        raise KgxError("Name a folder or some files, or give --interactions and --kg.")
    with store.scratch_folder() as scratch:
        path = Path(scratch)
        if len(sources) == 1 and not sources[0].is_file():
            path = sources[0] if sources[0].is_dir() else locate(str(sources[0]))
        else:
            for source in sources:
                importing.receive_file(source, path)
        stated = read_manifest(path).changed(kind=options["kind"], settings=_settings(options))
        layout, names = guessing.guess_files(path, stated.defaults().encoding)
        if named and layout not in guessing.TABLE_LAYOUTS:
            raise KgxError(
                "The paper, KGAT and RecBole layouts are read whole: put all their files in the folder."
            )
        replaced = {"interactions", "train", "valid"} if named.keys() & {"interactions", "train"} else set()
        files = {role: path / name for role, name in names.items() if role not in replaced} | named
        for file in path.glob("[!.]*.[ct]sv") if "graph" not in files else ():
            if file not in files.values() and not guessing.is_companion(file.name):
                limits.read_text(file, stated.defaults().encoding)  # the graph may be in another encoding
        parts = [role for role in PARTS if role in files]
        stated = stated.changed(columns=_columns(options["columns"], parts))
        yield importing.of_files(path, layout, files, stated)


def summarise(dataset: Dataset) -> None:
    from kgx.data.glance import glance

    summary = glance(dataset)
    for name, value in [*summary.interaction_rows(), *summary.graph_rows()]:
        say(f"{name:<32}{value}")
    if dataset.dropped:
        say("\nLeft out on reading:")
    for reason, count in dataset.dropped.items():
        say(f"  {reason}: {count:,}")
    say(f"\n{dataset.notice}\n" if dataset.notice else "")
