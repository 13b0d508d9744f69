"""`kgx prepare`."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import click

from kgx.cli.options import comma_list, k_option, with_workspace
from kgx.cli.output import say

if TYPE_CHECKING:
    from kgx.workspace import Workspace


@click.command()
@with_workspace
@click.option(
    "--recommender", callback=comma_list, metavar="R,...", help="Only these recommenders.  [default: all]"
)
@click.option(
    "--explainer",
    callback=comma_list,
    metavar="E,...|none",
    help="Only these explainers.  [default: all but pykeen]",
)
@click.option("--tour", metavar="NAME|FILE", help="Compute only what this tour's views need.")
@k_option
def prepare(
    workspace: Workspace,
    listed: list[str],
    explained: list[str],
    recommender: list[str] | None,
    explainer: list[str] | None,
    tour: str | None,
    k: int,
) -> None:
    """Compute all that a talk needs, so that nothing trains or waits on stage."""
    from kgx.talks import prepare as work
    from kgx.talks import store

    if tour is None:
        recommenders = recommender and [*recommender, *listed, *explained]
        explainers = [] if explainer == ["none"] else explainer and [*explainer, *explained]
        steps = work.prepare(workspace, recommenders, explainers, k)
    elif recommender or explainer:
        raise click.UsageError(
            "A tour names its own algorithms. Give --tour, or --recommender and --explainer."
        )
    else:
        steps = work.prepare_tour(store.find(tour), workspace)
    skipped, started = 0, time.monotonic()
    for step in steps:
        took, started = time.monotonic() - started, time.monotonic()
        say(f"skipped  {step.title}: {step.skipped}" if step.skipped else f"{took:5.1f} s  {step.title}")
        skipped += bool(step.skipped)
    say(f"Ready, but for the {skipped} skipped." if skipped else "Ready.")
