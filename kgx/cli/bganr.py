"""`kgx bganr`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import OUTPUT_FILE, comma_list, figure_options, out_option, table_file, with_workspace
from kgx.cli.output import deliver, log, say, write_figures

if TYPE_CHECKING:
    from kgx.experiments.bganr import Contest
    from kgx.workspace import Workspace


_SEEDS = "How many seeds to train under, counting up from --seed."
_curves_option = click.option(
    "--curves",
    type=OUTPUT_FILE,
    callback=table_file,
    help="Also write Recall and NDCG against epochs to this .csv, .json or .parquet file.",
)


@click.group()
def bganr() -> None:
    """Rerun Ning et al.'s experiments on BGANR."""


@bganr.command()
@with_workspace
@click.option(
    "--recommender",
    callback=comma_list,
    metavar="R,...",
    help="The baselines to train beside kgat and bganr.  [default: bpr,nfm,cke,cfkg]",
)
@click.option(
    "--paper", is_flag=True, help="Train every model with the paper's settings, which is far slower."
)
@click.option("--seeds", default=1, type=click.IntRange(min=1), help=_SEEDS)
@_curves_option
@out_option
@figure_options
def compare(
    workspace: Workspace,
    listed: list[str],
    recommender: list[str] | None,
    paper: bool,
    seeds: int,
    curves: Path | None,
    out: Path | None,
    **saving: Any,
) -> None:
    """Compare BGANR with the paper's five baselines."""
    from kgx.experiments import bganr as experiment
    from kgx.experiments.departures import departures

    if paper:
        workspace = workspace.changed({f"{name}.preset": "paper" for name in experiment.MODELS})
    contest = experiment.compare(workspace, seeds, [*(recommender or experiment.MODELS), *listed])
    _report(
        contest,
        departures(contest.grid.experiment.pipeline, contest.names, bpr_of_ning=True),
        curves,
        out,
        **saving,
    )


@bganr.command()
@with_workspace
@click.option(
    "--alpha",
    "alphas",
    multiple=True,
    type=click.FloatRange(0, 1),
    help="A value of alpha to try; repeat it for more.  [default: 0, 0.25, 0.5, 0.75, 1]",
)
@click.option("--seeds", default=3, type=click.IntRange(min=1), help=_SEEDS)
@_curves_option
@out_option
@figure_options
def ablate(
    workspace: Workspace,
    alphas: tuple[float, ...],
    seeds: int,
    curves: Path | None,
    out: Path | None,
    **saving: Any,
) -> None:
    """Train BGANR with alpha from 0 to 1, and with PReLU on and off."""
    from kgx.experiments import bganr as experiment
    from kgx.experiments.departures import departures

    contest = experiment.ablate(workspace, seeds, alphas or experiment.ALPHAS)
    _report(contest, departures(workspace.pipeline, ["bganr"]), curves, out, **saving)


def _report(
    contest: Contest, departures: list[str], curves: Path | None, out: Path | None, **saving: Any
) -> None:
    from kgx.experiments.figure_sets import of_recommenders
    from kgx.figures.table import departure_lines

    deliver(contest.to_frame(), out)
    if curves:
        deliver(contest.curves(), curves)
    say(contest.verdict() if out else f"\n{contest.verdict()}")
    for line in departure_lines(departures):
        log.warning(line)
    write_figures(lambda: of_recommenders(contest.grid), **saving)
