"""`kgx data check` and `kgx data import`, which take the same files and options."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import EXISTING_FILE, Command, dataset_option, set_option
from kgx.cli.output import say
from kgx.errors import KgxError

if TYPE_CHECKING:
    from kgx.core.dataset import Dataset
    from kgx.io.folders import Folder
    from kgx.io.store import Result

_FILES = {
    "interactions": ("--interactions", "A table of user,item, optionally with rating and timestamp."),
    "train": ("--train", "The training part of a given split."),
    "valid": ("--valid", "The validation part of a given split."),
    "test": ("--test", "The test part of a given split."),
    "graph": ("--kg", "A table of item,relation,attribute, or a wide one such as item,genre,director."),
    "items": ("--items", "A table of item,label, and any columns of facts."),
    "hierarchy": ("--hierarchy", "A table of attribute,broader."),
    "link": ("--link", "A table of item,entity, if the graph has other ids than the interactions."),
    "users": ("--users", "A table of user and any columns, such as gender."),
}
_SHORTCUTS = {
    "threshold": "The lowest rating that counts as an interaction.",
    "split": "How test items are chosen: given, random, time or kfold.",
    "encoding": "The encoding of the text files, such as cp1252, or of some, as in items.csv:cp1252|kg.csv:utf-16.",
}


def _source_options(command: Command) -> Command:
    options = [
        click.argument("sources", nargs=-1, type=click.Path(path_type=Path), metavar="[FOLDER | FILE...]"),
        *(
            click.option(flag, role, type=EXISTING_FILE, multiple=True, help=about)
            for role, (flag, about) in _FILES.items()
        ),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="[TABLE.]COLUMN=HEADER",
            help="Correct a guess, as in user=customer or kg.item=sku. An empty header means none.",
        ),
        click.option("--fact", "facts", multiple=True, metavar="HEADER", help="Read this column as facts."),
        click.option(
            "--not-fact",
            "not_facts",
            multiple=True,
            metavar="HEADER",
            help="Don't read this column as facts.",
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
    from kgx.io.loading import open_folder

    with _source(options) as folder:
        try:
            dataset = open_folder(folder)
        except KgxError:  # a wrong guess may be the cause
            say("Tried: " + ", ".join(f"{source.name} as {role}" for role, source in folder.sources))
            raise
        summarise(dataset)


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
    from kgx.io import store
    from kgx.io.importing import import_dataset, no_facts_warning

    given = [*options["sources"], *(file for role in _FILES for file in options[role])]
    results = {kind: options[kind] for kind in store.RESULTS if options[kind]}
    if len(results) + bool(given) > 1:
        raise KgxError("Import one thing at a time: a dataset, --lists or --explanations.")
    for kind, file in results.items():
        _import_result(dataset, kind, name, file, options)
        return
    with _source(options) as folder:
        first = given[0].resolve()
        name = name or store.name_from(first.name if len(given) == 1 else first.parent.name)
        summarise(imported := import_dataset(name, folder))
    say(f"Imported as {name}. " + (no_facts_warning(imported) or f"Open it with: kgx app --dataset {name}"))


def _import_result(
    dataset: str, kind: Result, asked: str | None, file: Path, options: Mapping[str, Any]
) -> None:
    from kgx.io.results.importing import default_name, keep_result, receipt
    from kgx.plugins import taken_names
    from kgx.workspace import Workspace

    name = asked or default_name(file.name, taken_names())

    def accepted(draft: Path) -> int:
        files: dict[str, Any] = {kind: {name: draft}}
        return len(Workspace(dataset, settings=options["settings"], **files).recommend(name))

    encoding = _settings(options).get("encoding", "utf-8")
    chosen = _columns(options["columns"], [kind]).get(kind)
    users = keep_result(
        dataset, kind, name, file, taken=taken_names(), check=accepted, encoding=encoding, chosen=chosen
    )
    use = f"--recommender {name}" + (f" --explainer {name}" if kind == "explanations" else "")
    say(f"{receipt(kind, name, users)} Use them with {use}, or in the app.")


def _settings(options: Mapping[str, Any]) -> dict[str, str]:
    if others := [key for key in options["settings"] if not key.startswith("data.")]:
        raise KgxError(f"Only data.* settings apply here, and {others[0]} is not one.")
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
    from kgx.io import importing, store
    from kgx.io.folders import locate, scan
    from kgx.io.manifest import read_manifest
    from kgx.io.recognition import TABLE_LAYOUTS, TITLES, Source
    from kgx.io.tables.columns import PARTS

    sources: tuple[Path, ...] = options["sources"]
    named = {role: list(map(Source, options[role])) for role in _FILES if options[role]}
    if not sources and not named:
        raise KgxError("Name a folder or some files, or give --interactions and --kg.")
    with store.scratch_folder() as scratch:
        path = Path(scratch)
        if len(sources) == 1 and not sources[0].is_file():
            path = sources[0] if sources[0].is_dir() else locate(str(sources[0]))
        else:
            for source in sources:
                importing.receive_file(source, path)
        facts = dict.fromkeys(options["facts"], True) | dict.fromkeys(options["not_facts"], False)
        stated = read_manifest(path).changed(kind=options["kind"], settings=_settings(options), facts=facts)
        folder = scan(path, stated)
        if named and folder.layout not in TABLE_LAYOUTS:
            raise KgxError(
                f"The {TITLES[folder.layout]} layout is read whole: put all its files in the folder."
            )
        replaced = ("interactions", "train", "valid") if named.keys() & {"interactions", "train"} else ()
        given = {source.path.resolve() for role in named for source in named[role]}
        kept = {
            role: [source for source in tables if source.sheet or source.path.resolve() not in given]
            for role, tables in folder.tables.items()
            if role not in replaced
        }
        folder = folder.with_tables({role: tables for role, tables in (kept | named).items() if tables})
        parts = [role for role in PARTS if role in folder.tables]
        yield replace(folder, manifest=stated.changed(columns=_columns(options["columns"], parts))).checked()


def summarise(dataset: Dataset) -> None:
    """Print what became of each file, sheet and column, and then the dataset's numbers."""
    from kgx.io.dataset_statistics import statistics

    say(f"Layout: {dataset.layout}")
    for account in (account for account in dataset.accounts if account.role):
        uses = "; ".join(f"{use}={headers}" for use, headers in account.uses)
        say(f"  {account.title}: {account.name}" + f" ({uses})" * bool(uses))
        for line in [account.remark, *(f"not read: {headers} ({why})" for why, headers in account.reasons)]:
            if line:
                say(f"    {line}")
    for account in (account for account in dataset.accounts if not account.role):
        say(f"  Not read: {account.name} ({account.remark})")
    say()
    summary = statistics(dataset)
    for name, value in [*summary.interaction_rows(), *summary.graph_rows()]:
        say(f"{name:<32}{value}")
    if dataset.dropped:
        say("\nLeft out on reading:")
    for reason, count in dataset.dropped.items():
        say(f"  {reason}: {count:,}")
    say(f"\n{dataset.notice}\n" if dataset.notice else "")
