"""`kgx data`: getting, checking, importing and removing datasets."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.data_import import check, import_, summarise
from kgx.cli.options import (
    EXISTING_FILE,
    dataset_option,
    figure_options,
    folder_option,
    seed_option,
    set_option,
)
from kgx.cli.output import say, write_figures
from kgx.storage.files import check_free

if TYPE_CHECKING:
    from kgx.io.store import Result


@click.group()
def data() -> None:
    """Download, check, import, describe, export and remove datasets."""


data.add_command(check)
data.add_command(import_)


@data.command()
@click.argument("name")
@click.option("--base-url", help="A mirror of https://raw.githubusercontent.com; also KGX_DOWNLOAD_BASE.")
def get(name: str, base_url: str | None) -> None:
    """Download one of the papers' datasets: movielens, lastfm, kgat-amazon-book or kgat-last-fm."""
    from kgx.io import downloads
    from kgx.io.folders import known_datasets

    offer = downloads.offer(name)
    say(f"{offer.title}: {offer.about}\nSize: about {offer.megabytes} MB")
    say(f"Terms: {offer.terms}\nCredit: {offer.credit}\n")
    if name in known_datasets():
        downloads.check_is_download(name)
        say(f"{name} is already here.")
    else:
        summarise(downloads.download(name, base_url))
    say(f"Open it with: kgx app --dataset {name}")


@data.command()
@dataset_option
@set_option
@seed_option
@folder_option
def export(dataset: str, settings: dict[str, str], seed: int, out: Path) -> None:
    """Write the training and test split and the graph, to train a recommender of your own on."""
    from kgx.io import exporting
    from kgx.workspace import Workspace

    check_free(out)  # now, not after the reading
    found = Workspace(dataset, settings=settings, seed=seed).dataset
    exporting.write(found, out)
    counts = ", ".join(f"{len(rows):,} in {name}" for name, rows in exporting.split_files(found).items())
    say(f"Wrote the graph and the interactions to {out}: {counts}.")
    say("Train on train.csv and mask its items. Give your lists as --lists, with the same options as here.")


@data.command()
@dataset_option
@set_option
@seed_option
@figure_options
def describe(dataset: str, settings: dict[str, str], seed: int, **saving: Any) -> None:
    """Print a dataset's statistics, as the Data page shows them."""
    from kgx.workspace import Workspace

    workspace = Workspace(dataset, settings=settings, seed=seed)
    summarise(workspace.dataset)
    write_figures(workspace.dataset_figures, **saving)


@data.command("list")
def list_() -> None:
    """List the datasets that are here, their imported lists and explanations, and the downloads."""
    from kgx.io import store
    from kgx.io.folders import DEMO, PUBLISHED, known_datasets, stored_datasets

    say(str(stored_datasets()))
    here = known_datasets()
    for name in here:
        say(f"  {name:<24} " + ("built in" if name == DEMO else store.size_text(name)))
        for kind in store.RESULTS:
            if found := store.imported(name, kind):
                say(f"    {kind}: {', '.join(found)}")
    if absent := [name for name in PUBLISHED if name not in here]:
        say(f"To download with `kgx data get NAME`: {', '.join(absent)}")


@data.command()
@click.argument("name")
@click.option("--lists", "kind", flag_value="lists", help="NAME is lists imported for --dataset.")
@click.option("--explanations", "kind", flag_value="explanations", help="NAME is imported explanations.")
@dataset_option
@click.option("--yes", is_flag=True, help="Don't ask first.")
def remove(name: str, kind: Result | None, dataset: str, yes: bool) -> None:
    """Delete a downloaded or imported dataset, or imported lists or explanations."""
    from kgx.io import store

    if kind:
        store.find_result(dataset, kind, name)
        question = f"Delete the {kind} {name} of {dataset}?"
    else:
        store.check_removable(name)
        question = f"Delete {name}, with the lists and explanations imported for it?"
    if not yes:
        click.confirm(question, abort=True, err=True)
    if kind:
        store.remove_result(dataset, kind, name)
    else:
        store.remove_dataset(name)
    say(f"Deleted {name}.")


@data.command()
@click.argument("ids", type=EXISTING_FILE)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for kg.csv, hierarchy.csv and items.csv.",
)
@click.option("--contact", required=True, help="Your email address or web page, which Wikidata asks for.")
@click.option(
    "--properties",
    default="film",
    help="The properties to fetch: film or artist for those of Zanon et al., or ids such as P50,P136.",
)
@click.option("--levels", default=3, type=click.IntRange(0, 20), help="Levels of broader classes to fetch.")
@click.option(
    "--endpoint", default="https://query.wikidata.org/sparql", help="The URL of the SPARQL service."
)
@click.option("--encoding", default="utf-8", help="The encoding of IDS.")
def wikidata(
    ids: Path, out: Path, contact: str, properties: str, levels: int, endpoint: str, encoding: str
) -> None:
    """Build a graph and a class hierarchy from Wikidata.

    IDS holds one IMDb or Wikidata id a line, or is a table such as item,imdb or MovieLens's links.csv.
    After an interruption, run the same command again: it goes on where it stopped.
    """
    from kgx.io.wikidata import building
    from kgx.io.wikidata.service import Journal, Service

    items, wanted = building.read_ids(ids, encoding), building.properties(properties)
    building.check_target(out)
    built = building.build(Service(endpoint, contact, Journal(out / building.JOURNAL)), items, wanted, levels)
    building.write(built, out)
    say(f"Wrote {len(built.triples):,} triples and {len(built.hierarchy):,} hierarchy links to {out}.")
    if built.missing:
        examples = ", ".join(built.missing[:5])
        say(f"No facts for {len(built.missing):,} of {len(items):,} items, such as {examples}.")
