"""`kgx app`."""

import os
from typing import Any

import click

from kgx.cli.options import (
    explanations_option,
    lists_option,
    plugin_option,
    run_spec,
    seed_option,
    set_option,
)


@click.command()
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    metavar="NAME|FOLDER",
    help="Open this dataset first. Repeat it to offer several.",
)
@click.option(
    "--tour",
    "tours",
    multiple=True,
    metavar="NAME",
    help="Offer this stored tour on a read-only server; repeatable.",
)
@lists_option
@explanations_option
@set_option
@seed_option
@plugin_option
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    help="The port to listen on.  [default: 8501, or the next free one]",
)
@click.option(
    "--host",
    default="127.0.0.1",
    help="The address to listen on. Any but loopback lets other machines visit, with no login.",
)
@click.option(
    "--read-only/--writable",
    default=None,
    help="Read-only shows only what is named here, and stores nothing.  [default: if other machines may visit]",
)
@click.option("--browser/--no-browser", default=True, help="Open a browser window, if there is a screen.")
def app(
    datasets: tuple[str, ...],
    tours: tuple[str, ...],
    port: int | None,
    host: str,
    read_only: bool | None,
    browser: bool,
    **options: Any,
) -> None:
    """Open the dashboard.

    Files of lists and explanations belong to the first dataset. Visitors start from the settings given here.
    """
    from kgx.io.folders import DEMO, known_datasets, locate
    from kgx.talks import store
    from kgx.ui.server import serve
    from kgx.views.launch import Launch, is_loopback
    from kgx.workspace import Workspace

    sources = [name if name in known_datasets() else str(locate(name).resolve()) for name in datasets]
    launch = Launch(
        spec=run_spec({"dataset": [*sources, DEMO][0], **options}),
        datasets=sources,
        tours=[store.load(name).name for name in tours],
        read_only=not is_loopback(host) if read_only is None else read_only,
        is_open=not is_loopback(host),
    )
    # Mistakes belong in the terminal, before a page opens. What is read here stays in memory for the page.
    for source in sources[1:]:
        _ = Workspace.of(launch.spec_for(source)).dataset
    first = Workspace.of(launch.spec)
    _ = first.dataset, [first.recommender(name) for name in (*launch.spec.lists, *launch.spec.explanations)]
    os.environ.update(launch.to_environment())
    serve(host, port, browser)
