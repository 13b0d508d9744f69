"""`kgx embed`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import OUTPUT_FILE, comma_list, figure_options, table_file, with_workspace
from kgx.cli.output import deliver, log, say, write_figures

if TYPE_CHECKING:
    from kgx.workspace import Workspace


def _axes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not OPTION=A,B, such as size=200,400.")
    pairs = (value.split("=", 1) for value in values)
    return {name.rpartition(".")[2]: comma_list(context, option, given) or [] for name, given in pairs}


@click.command()
@with_workspace
@click.option(
    "--model",
    callback=comma_list,
    metavar="M,...",
    help="The models: transe, rotate, complex, or a PyKEEN model such as distmult.  [default: the first three]",
)
@click.option("--out", type=OUTPUT_FILE, help="Write one model's vectors to this .npz file.")
@click.option(
    "--table",
    type=OUTPUT_FILE,
    callback=table_file,
    help="Also write the results, or a search's trials, to a .csv, .json or .parquet file.",
)
@click.option(
    "--search", is_flag=True, help="First search for the best size, learning rate, batch size and negatives."
)
@click.option(
    "--try",
    "axes",
    multiple=True,
    callback=_axes,
    metavar="OPTION=A,B",
    help="Search these values of an option.",
)
@figure_options
def embed(
    workspace: Workspace,
    model: list[str] | None,
    out: Path | None,
    table: Path | None,
    search: bool,
    axes: dict[str, list[str]],
    **saving: Any,
) -> None:
    """Train graph embeddings, and test them on link prediction."""
    from kgx.experiments.embeddings import Table2, export, with_models
    from kgx.experiments.paper import PAPER_MODELS
    from kgx.figures.table import departure_lines
    from kgx.storage.files import write_file

    workspace, names = with_models(workspace, model or PAPER_MODELS)
    if (out or search or axes) and len(names) > 1:
        raise click.UsageError("--out and --search take one --model.")
    if out and out.suffix.lower() != ".npz":
        raise click.UsageError(f"Vectors are written as .npz, which {out.name!r} does not end in.")
    if search or axes:
        workspace, table = _search(workspace, names[0], axes, table), None
    results = Table2.of(workspace, names)
    deliver(results.to_frame().drop(columns=["epochs", "seconds"]), None)
    for note in ["mrr is the mean reciprocal rank.", *results.notes]:
        say(note)
    for line in departure_lines(results.departures):
        log.warning(line)
    if table:
        deliver(results.to_frame(), table)
    if out:
        write_file(out, export(workspace, names[0]))
    write_figures(lambda: workspace.embedding_figures(names), **saving)


def _search(workspace: Workspace, name: str, axes: dict[str, list[str]], table: Path | None) -> Workspace:
    from kgx.experiments.embeddings import Search
    from kgx.settings import as_text

    found = Search.of(workspace, name, axes)
    trials = found.to_frame()
    if table:
        deliver(trials, table)
    say("On validation triples:")
    deliver(trials.astype({"epochs": "string"}).fillna({"epochs": "n/a"}), None)
    best = " ".join(f"--set {name}.{option}={as_text(found.trials[0][option])}" for option in found.options)
    say(f"\nThe best: {best}\n\nIt alone, on test triples:")
    return found.best
