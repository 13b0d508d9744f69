"""`kgx tour`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kgx.cli.options import (
    EXISTING_FILE,
    OUTPUT_FILE,
    comma_list,
    one_recommender,
    recommender_option,
    with_workspace,
)
from kgx.cli.output import log, say
from kgx.cli.overwriting import protect
from kgx.errors import KgxError
from kgx.storage.files import write_file

if TYPE_CHECKING:
    from kgx.workspace import Workspace


@click.group(invoke_without_command=True)
@click.pass_context
def tour(context: click.Context) -> None:
    """List, build, export and import tours of saved views."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@tour.command("list")
@click.argument("name", required=False)
def list_(name: str | None) -> None:
    """Show the stored tours and their views, or those of one tour or file."""
    from kgx.talks import store
    from kgx.talks.slides import link

    tours, problems = ({name: store.find(name)}, []) if name else store.stored()
    for one in tours.values():
        say(click.style(one.name, bold=True))
        for number, view in enumerate(one.views, 1):
            say(f"  {number:>2}  {view.name}  /{link(view)}")
    for problem in problems:
        log.warning(problem)
    for file in () if name else store.damaged():
        log.warning(f"`kgx tour remove {file}` deletes that file.")
    if not tours:
        say("There are no tours yet. Use “Save view” in the app, or `kgx tour add`.")


@tour.command()
@click.argument("tour_name", metavar="TOUR")
@click.argument("name")
@with_workspace
@recommender_option
@click.option(
    "--explainer", callback=comma_list, metavar="E,...", help="The explainer, or several to set side by side."
)
@click.option("--user", help="One user's id.  [default: the first]")
@click.option("--item", help="The item to start at.  [default: the first]")
@click.option("-k", default=5, help="The length of the list.")
@click.option("--note", default="", help="A note to show under the slide.")
def add(
    workspace: Workspace,
    listed: list[str],
    explained: list[str],
    tour_name: str,
    name: str,
    recommender: str | None,
    explainer: list[str] | None,
    user: str | None,
    item: str | None,
    k: int,
    note: str,
) -> None:
    """Save a view called NAME at the end of TOUR, which starts if it is new."""
    from kgx.core.escaping import join_ids
    from kgx.talks import store
    from kgx.talks.capture import capture
    from kgx.talks.tours import labelled

    source = one_recommender(workspace, recommender, listed, explained)
    methods = list(dict.fromkeys([*(explainer or []), *explained]))
    workspace.components.pairs([source], methods)
    page, key = ("side_by_side", "explainers") if len(methods) > 1 else ("explore", "explainer")
    asked = {"recommender": source, key: join_ids(methods), "user": user, "item": item, "k": str(k)}
    view = capture(workspace, page, {choice: value for choice, value in asked.items() if value})
    if page == "side_by_side" and workspace.pipeline.reranking.weight:
        log.warning("Side by side shows the recommender's own list. For a re-ranked one, name one explainer.")
    if item and view.content and item not in (ids := [one.id for one in view.content.panels[0].items]):
        raise KgxError(f"{item!r} is not in this list, which has: {', '.join(ids)}.")
    saved = store.add_view(tour_name, labelled(view, name, note))
    say(f"Saved as view {len(saved.views)} of {saved.name}.")


@tour.command()
@click.argument("name", metavar="TOUR|FILE")
@click.option(
    "--out",
    required=True,
    type=OUTPUT_FILE,
    help="A .json file to import elsewhere, or an .html page that plays by itself.",
)
def export(name: str, out: Path) -> None:
    """Write a tour as one file."""
    from kgx.talks import store
    from kgx.talks.rehearsal import completed
    from kgx.talks.slides import standalone_html
    from kgx.talks.tours import Tour
    from kgx.views.launch import Launch

    writers = {".json": Tour.to_bytes, ".html": standalone_html}
    if out.suffix.lower() not in writers:
        raise KgxError(f"Can't tell a format from {out.name!r}. End it with .json or .html.")
    protect([name])
    whole = completed(store.find(name), Launch())
    if name in store.TOURS:
        store.fill_in(whole)
    write_file(out, writers[out.suffix.lower()](whole))
    if blank := [view.name for view in whole.views if view.is_blank]:
        log.warning(
            f"These views were saved without their content, and can't be drawn here: {', '.join(blank)}. "
            "If their data is in a folder, run `kgx prepare --tour TOUR --dataset FOLDER` first."
        )


@tour.command("import")
@click.argument("file", type=EXISTING_FILE)
def import_(file: Path) -> None:
    """Store the tour in a file. It never replaces another."""
    from kgx.talks import store

    say(f"Imported as {store.add_tour(store.read(file)).name}.")


@tour.command()
@click.argument("name", metavar="TOUR")
@click.option("--yes", is_flag=True, help="Don't ask first.")
def remove(name: str, yes: bool) -> None:
    """Delete a stored tour and its views. A damaged one may also be given by its file's name."""
    from kgx.talks import store

    if file := next((one for one in (store.TOURS.path(name).name, name) if one in store.damaged()), None):
        what, delete = f"{name}, which can't be opened,", partial(store.remove_damaged, file)
    else:
        what, delete = f"{name} and its {len(store.load(name).views)} views", partial(store.remove_tour, name)
    if yes or click.confirm(f"Delete {what} for good?", abort=True):
        delete()
