"""`kgx evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kgx.cli.options import comma_list, k_option, out_option, with_workspace
from kgx.cli.output import deliver

if TYPE_CHECKING:
    from kgx.workspace import Workspace


@click.command()
@with_workspace
@click.option("--recommender", callback=comma_list, metavar="R,...", help="[default: the paper's six]")
@click.option("--explainer", callback=comma_list, metavar="E,...|none", help="[default: the paper's six]")
@k_option
@out_option
def evaluate(
    workspace: Workspace,
    listed: list[str],
    recommender: list[str] | None,
    explainer: list[str] | None,
    k: int,
    out: Path | None,
) -> None:
    """Compare recommenders and explainers over all users."""
    from kgx.explainers import PAPER_EXPLAINERS
    from kgx.recommenders import PAPER_RECOMMENDERS

    recommenders = [*(recommender or []), *listed] or PAPER_RECOMMENDERS
    explainers = [] if explainer == ["none"] else explainer or PAPER_EXPLAINERS
    deliver(workspace.evaluate(recommenders, explainers, k=k).to_frame(), out)
