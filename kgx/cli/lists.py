"""`kgx recommend`, `kgx explain`, `kgx why` and `kgx score`."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import (
    OUTPUT_FILE,
    figure_options,
    k_option,
    one_recommender,
    out_option,
    recommender_option,
    with_workspace,
)
from kgx.cli.output import deliver, log, print_rows, say, write_figures
from kgx.storage.files import write_file

if TYPE_CHECKING:
    from kgx.pipeline.results import Recommendations
    from kgx.workspace import Workspace

user_option = click.option("--user", help="One user's id.  [default: all users]")
explainer_option = click.option(
    "--explainer",
    help="The explainer's name.  [default: the recommender's own paths; else faithful; else balanced]",
)
history_option = click.option(
    "--history",
    multiple=True,
    metavar="ITEM",
    help="The id or label of an item in a new person's history; repeat it, oldest first.",
)


@click.command()
@with_workspace
@recommender_option
@click.option("--explainer", help="The explainer to re-rank the lists by, if rerank.weight is set.")
@user_option
@history_option
@k_option
@out_option
def recommend(
    workspace: Workspace,
    listed: list[str],
    explained: list[str],
    recommender: str | None,
    explainer: str | None,
    user: str | None,
    history: tuple[str, ...],
    k: int,
    out: Path | None,
) -> None:
    """Rank items for users."""
    name = one_recommender(workspace, recommender, listed, explained)
    explainer = explainer or [*explained, workspace.components.default_explainer(name)][0]
    workspace.components.pairs([name], [explainer])
    found = workspace.recommend(name, user=user, history=history or None, k=k, explainer=explainer)
    _say_if_reranked(workspace, found, explainer)
    deliver(found.to_frame(), out)


def _say_if_reranked(workspace: Workspace, found: Recommendations, explainer: str) -> None:
    if found.reranked:
        log.warning(
            f"{found.reranked.settings.note()} The explainer is {workspace.components.title(explainer)}."
        )
        for note in found.reranked.notes():
            log.warning(note)


@click.command()
@with_workspace
@recommender_option
@explainer_option
@user_option
@history_option
@k_option
@out_option
@click.option(
    "--graph",
    type=OUTPUT_FILE,
    help="Also write one person's paths as a .pdf, .svg, .png or .graphml file.",
)
@figure_options
def explain(
    workspace: Workspace,
    listed: list[str],
    explained: list[str],
    recommender: str | None,
    explainer: str | None,
    user: str | None,
    history: tuple[str, ...],
    k: int,
    out: Path | None,
    graph: Path | None,
    **saving: Any,
) -> None:
    """Explain each recommended item by paths in the graph."""
    from kgx.figures.paths import path_diagram
    from kgx.figures.pictures import check_picture_name, write_picture

    if graph:
        check_picture_name(graph)
    if (graph or saving["figures"]) and user is None and not history:
        raise click.UsageError("--graph and --figures draw one person's list. Give --user or --history too.")
    if len(explained) > 1 and not explainer:
        raise click.UsageError("Give one --explanations file, or choose among them with --explainer.")
    source = one_recommender(
        workspace, recommender, listed, [explainer] if explainer in explained else explained
    )
    explainer = explainer or [*explained, workspace.components.default_explainer(source)][0]
    found = workspace.explain(source, explainer, user=user, history=history or None, k=k)
    if (component := workspace.components.explainer(explainer)).is_renamed:
        log.warning(f"These explanations are those of {component.title}.")
    _say_if_reranked(workspace, found.recommendations, explainer)
    if graph:
        write_picture(path_diagram(found[0]), graph)
    write_figures(
        partial(workspace.user_figures, source, explainer, user=user, history=history or None, k=k), **saving
    )
    if out:
        deliver(found.to_frame(), out)
    else:  # without pandas, whose import would take a third of a cached run
        print_rows(
            found.columns(),
            [row for explained in found for row in explained.rows()],
            ["user", "rank", "item", "label", "sentence"],
        )


@click.command()
@with_workspace
@recommender_option
@explainer_option
@click.option("--user", help="The user's id.")
@history_option
@click.option("--item", required=True, help="The item's id or label.")
@k_option
@click.option("--out", type=OUTPUT_FILE, help="Write the answer as JSON in place of printing.")
def why(
    workspace: Workspace,
    listed: list[str],
    recommender: str | None,
    explainer: str | None,
    user: str | None,
    history: tuple[str, ...],
    item: str,
    k: int,
    out: Path | None,
) -> None:
    """Say why an item is recommended, or why not, and what would change that."""
    if out and out.suffix.lower() != ".json":
        raise click.UsageError(f"The answer is written as JSON, and {out.name!r} does not end in .json.")
    name = one_recommender(workspace, recommender, listed, [])
    answer = workspace.why(name, explainer, item=item, user=user, history=history or None, k=k)
    if out:
        write_file(out, json.dumps(answer.to_dict(), ensure_ascii=False, indent=2).encode())
    else:
        say("\n".join([str(answer), *answer.explained.sentences()]))


@click.command()
@with_workspace
@out_option
def score(workspace: Workspace, explained: list[str], out: Path | None) -> None:
    """Measure the explanations in the file given as --explanations."""
    if len(explained) != 1:
        raise click.UsageError("Give one file as --explanations. `kgx evaluate` compares several.")
    deliver(workspace.score(workspace.spec.explanations[explained[0]]), out)
    log.warning(workspace.components.sources_note())
