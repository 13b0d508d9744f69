"""`kgx publish`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kgx.cli.options import comma_list, k_option, with_workspace
from kgx.cli.output import log, say

if TYPE_CHECKING:
    from kgx.workspace import Workspace

_NAMED = 50  # more ids than this would bury the rest of the message


def _how_many(_context: click.Context, _option: click.Parameter, value: str | None) -> int | str | None:
    if value is None or value == "all":
        return value
    if not value.isdecimal() or not int(value):
        raise click.BadParameter(f"{value!r} is neither a number of users nor `all`. Give ids with --user.")
    return int(value)


@click.command()
@with_workspace
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder, or an earlier site.",
)
@click.option(
    "--recommender",
    callback=comma_list,
    metavar="R,...",
    help="The recommenders to show.  [default: ease,userknn; on large data, ease-approx,userknn]",
)
@click.option(
    "--explainer",
    callback=comma_list,
    metavar="E,...",
    help="The explainers to show.  [default: those that train nothing]",
)
@click.option(
    "--users",
    callback=_how_many,
    metavar="N|all",
    help="How many users to show, drawn at random, or all who have a list.  [default: 20]",
)
@click.option("--user", callback=comma_list, metavar="ID,...", help="Show these users, in place of a sample.")
@k_option
@click.option("--title", default="", help="The site's heading.")
@click.option("--credit", default="", help="Whose data it is. kgx knows that of its downloads.")
@click.option("--dry-run", is_flag=True, help="Say whose data it would hold, and write nothing.")
def publish(
    workspace: Workspace,
    listed: list[str],
    explained: list[str],
    out: Path,
    recommender: list[str] | None,
    explainer: list[str] | None,
    users: int | str | None,
    user: list[str] | None,
    k: int,
    title: str,
    credit: str,
    dry_run: bool,
) -> None:
    """Write a static site of explained lists and their comparison, to go with a paper."""
    from kgx.talks.site import Site, own_files, usual_explainers

    if users and user is not None:
        raise click.UsageError("Give either --users or --user.")
    own_files(out)  # a folder that is not ours is refused before any work
    sources = [*(recommender or []), *listed] or explained
    if explained:
        explainer = [*(explainer or usual_explainers(workspace, sources)), *explained]
    site = Site.of(
        workspace,
        recommenders=sources,
        explainers=explainer,
        users=users if user is None else user,
        k=k,
        title=title,
        credit=credit,
    )
    more = f", and {len(site.users) - _NAMED:,} more" * (len(site.users) > _NAMED)
    say(f"{site.disclosure()}\nUsers: {', '.join(site.users[:_NAMED])}{more}")
    if site.credit:
        say(f"Credit: {site.credit}")
    else:
        log.warning("The site credits nobody for its data. Check the data's terms, and give --credit.")
    if not dry_run:
        site.write(out)
        say(f"Wrote {out / 'index.html'}. Open it, or put the whole folder on any static host.")
