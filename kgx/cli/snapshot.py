"""`kgx snapshot`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import (
    OUTPUT_FILE,
    dataset_option,
    lists_option,
    plugin_option,
    run_spec,
    seed_option,
    set_option,
    typed_only,
)
from kgx.cli.output import say
from kgx.errors import KgxError

if TYPE_CHECKING:
    from kgx.snapshots.baseline import Plan, Snapshot

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _size(_context: click.Context, _option: click.Parameter, value: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d{1,5})[x×](\d{1,5})", value)):
        raise click.BadParameter(f"{value!r} is not WIDTHxHEIGHT, such as 1280x720.")
    return int(sides[1]), int(sides[2])


@click.command()
@click.option("--out", type=_FOLDER, metavar="DIR", help="Save a snapshot in this folder.")
@click.option("--check", type=_FOLDER, metavar="DIR", help="Take this folder's snapshot again, and compare.")
@click.option("--update", is_flag=True, help="With --check: accept the changes.")
@click.option(
    "--report", type=OUTPUT_FILE, help="Where a failed check writes its report.  [default: DIR/report.html]"
)
@click.option(
    "--tour", metavar="NAME|FILE", help="Take this tour's views, computed afresh.  [default: every page]"
)
@dataset_option
@lists_option
@set_option
@seed_option
@plugin_option
@click.option(
    "--size",
    default="1440x900",
    callback=_size,
    metavar="WIDTHxHEIGHT",
    help="The size of the browser's window.",
)
@click.option("--scale", default=1.0, help="The pixel density; 2 is sharp in print.")
@click.option(
    "--theme", default="light", type=click.Choice(["light", "dark"]), help="The colours of the pages."
)
@click.option(
    "--whole-page/--window", default=True, help="Take all of each page, or only what the window shows."
)
@click.option(
    "--pictures/--no-pictures",
    default=True,
    help="Without pictures, only the explanations are kept, and no browser is needed.",
)
def snapshot(
    out: Path | None, check: Path | None, update: bool, report: Path | None, tour: str | None, **choices: Any
) -> None:
    """Save screenshots with the explanations behind them, or check that none has changed.

    A check exits with 0 if nothing changed, and otherwise with 1. It repeats the options of the snapshot,
    but for those given now.
    """
    from kgx.snapshots import baseline
    from kgx.snapshots import report as reports
    from kgx.snapshots.capture import capture

    folder = out or check
    if folder is None or (out and check):
        raise click.UsageError("Give either --out DIR or --check DIR.")
    before = baseline.read(folder) if check else None
    plan, report = _plan(before, tour, choices), report or folder / "report.html"
    # Refusals come before the work.
    if before is None or update:
        baseline.check_room(folder, plan)
    else:
        reports.check_room(report)

    after = capture(plan)
    changes = reports.compare(before, after) if before else []
    if before and (notice := reports.browser_notice(before, after)):
        say(notice)
    for change in changes:
        say(f"{change.stem}: {change.kind}")
    if before is None or update:
        baseline.write(folder, after)
        say(f"Saved {after.contents()} in {folder}.")
    elif changes:
        reports.write(report, before, after, changes)
        say(f"{len(changes)} changed. See {report}, and add --update to accept.")
        raise SystemExit(1)
    else:
        say(f"Nothing changed in {after.contents()}.")
    reports.discard(report)


def _plan(before: Snapshot | None, tour: str | None, choices: dict[str, Any]) -> Plan:
    from kgx.snapshots.baseline import RUN_OPTIONS, Plan, views_of_tour
    from kgx.storage.documents import validated
    from kgx.talks import store

    given = typed_only(choices)
    options = {name: given.pop(name) for name in RUN_OPTIONS if name in given}
    earlier = before.plan if before else Plan()
    # A folder from elsewhere must not choose code to run.
    if earlier.run.plugins and "plugins" not in options:
        flags = " ".join(f"--plugin {file}" for file in earlier.run.plugins)
        raise KgxError(f"This snapshot was taken with your own code, which runs only if you name it: {flags}")
    # New settings add to the earlier ones, but new lists replace theirs.
    given["run"] = run_spec(
        options, earlier.run.model_copy(update={"lists": {}} if "lists" in options else {})
    )
    if tour is not None:
        given["views"] = views_of_tour(store.find(tour))
        if not given["views"]:
            raise KgxError("This tour has no views yet.")
    return validated(Plan, dict(earlier) | given, "--")
