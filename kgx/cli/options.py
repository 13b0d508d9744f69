"""The options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from kgx.cli.overwriting import files_of, protect
from kgx.io.tables.writing import check_table_name

if TYPE_CHECKING:
    from kgx.pipeline.spec import RunSpec
    from kgx.workspace import Workspace

Command = Callable[..., None]

_OF_THE_RUN = ("dataset", "lists", "explanations", "settings", "seed", "plugins")

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def _pairs(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not NAME.option=VALUE, such as ease.regularisation=200.")
    return dict(value.split("=", 1) for value in values)


def _plugins(_context: click.Context, _option: click.Parameter, files: tuple[Path, ...]) -> tuple[Path, ...]:
    for file in files:
        from kgx.plugins import load_plugin

        load_plugin(file.resolve())
    return files


def _outside(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Each `[NAME=]FILE`, once the file is seen to exist, with its whole path."""
    if not values:
        return values
    from kgx.pipeline.spec import name_and_file

    for _, file in (parts := list(map(name_and_file, values))):
        EXISTING_FILE.convert(file, option, context)
    return tuple(f"{name}={file.absolute()}" if name else str(file.absolute()) for name, file in parts)


def table_file(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """A callback that refuses a table's unknown ending now, and not after the work."""
    if path:
        check_table_name(path)
    return path


def comma_list(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str] | None:
    """A callback for options like `--explainer A,B`."""
    return None if value is None else list(dict.fromkeys(filter(None, map(str.strip, value.split(",")))))


dataset_option = click.option(
    "--dataset", default="demo", metavar="NAME|FOLDER", help="A stored dataset, or a folder of tables."
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_pairs,
    metavar="NAME.OPTION=VALUE",
    help="Change a setting; repeatable. `kgx settings` lists them.",
)
seed_option = click.option("--seed", default=0, help="The seed of the split and of all training.")
plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=EXISTING_FILE,
    callback=_plugins,
    help="A Python file with your own recommenders, explainers or metrics.",
)
lists_option = click.option(
    "--lists",
    multiple=True,
    callback=_outside,
    metavar="[NAME=]FILE",
    help="Another program's lists: user,item with rank or score. `kgx data export` gives the split to train on.",
)
explanations_option = click.option(
    "--explanations",
    multiple=True,
    callback=_outside,
    metavar="[NAME=]FILE",
    help="Another program's explanations: as `kgx explain` writes them, as uid,pid,path, or from hopwise, "
    "with its tokens.json in the same folder.",
)
recommender_option = click.option(
    "--recommender", help="The recommender's name.  [default: ease, or ease-approx on large data]"
)
k_option = click.option("-k", default=5, type=click.IntRange(min=1), help="The length of each list.")
out_option = click.option(
    "--out",
    type=OUTPUT_FILE,
    callback=table_file,
    help="Write a .csv, .json or .parquet file in place of printing.",
)
folder_option = click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="A new or empty folder."
)


def _can_draw(_context: click.Context, _option: click.Parameter, folder: str | None) -> str | None:
    """A callback that finds a browser missing now, and not after the work."""
    if folder:
        from kgx.figures.browser import find_chromium

        find_chromium()
    return folder


def _figure_width(_context: click.Context, _option: click.Parameter, width: float | None) -> float | None:
    if width is not None:
        from kgx.figures.saving import check_width

        check_width(width)
    return width


def figure_options(command: Command) -> Command:
    """Add --figures and its format and width, whose values are the arguments of `output.write_figures`."""
    options = [
        click.option(
            "--figures",
            type=click.Path(file_okay=False),
            metavar="DIR",
            callback=_can_draw,
            help="Write every chart to this folder, sized for a paper.",
        ),
        click.option(
            "--figure-format",
            type=click.Choice(["pdf", "svg"]),
            default="pdf",
            help="The format of --figures.",
        ),
        click.option(
            "--figure-width",
            type=float,
            metavar="MM",
            callback=_figure_width,
            help="The width of --figures.  [default: 84, or 177 for a graph or a crowded chart]",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def run_spec(options: Mapping[str, Any], base: RunSpec | None = None) -> RunSpec:
    """The run specification that these options describe, or make of `base`."""
    from kgx.pipeline.spec import RunSpec

    spec, fields = base or RunSpec(), dict(options)
    lists, explanations = fields.pop("lists", ()), fields.pop("explanations", ())
    chosen = {role: fields.pop(role, None) for role in ("recommenders", "explainers")}
    if "plugins" in fields:
        fields["plugins"] = [str(file.resolve()) for file in fields["plugins"]]
    return (
        spec.changed(**fields)
        .with_files("lists", lists)
        .with_files("explanations", explanations)
        .choosing(**chosen)
    )


def with_workspace(command: Command) -> Command:
    """Add --dataset, --lists, --set, --seed and --plugin, and pass the workspace that they describe first.

    A command that takes a `listed` argument gets the names of the --lists files. One that takes `explained`
    has --explanations too, and gets their names. No output may replace an input.
    """

    @dataset_option
    @lists_option
    @set_option
    @seed_option
    @plugin_option
    @functools.wraps(command)
    def run(**options: Any) -> None:
        from kgx.workspace import Workspace

        spec = run_spec({name: options.pop(name) for name in _OF_THE_RUN if name in options})
        for role in ("recommender", "explainer"):  # these may be written as variants
            if (written := options.get(role)) not in (None, []):
                spec = spec.choosing(recommenders=written)
                options[role] = (
                    (spec.recommenders or [])[0] if isinstance(written, str) else spec.recommenders
                )
        names = {"listed": list(spec.lists), "explained": list(spec.explanations)}
        options |= {argument: names[argument] for argument in names.keys() & command.__annotations__}
        workspace = Workspace.of(spec.changed(recommenders=None).with_imports())
        protect(files_of(workspace.pipeline))
        command(workspace, **options)

    return explanations_option(run) if "explained" in command.__annotations__ else run


def typed_only(values: Mapping[str, Any]) -> dict[str, Any]:
    """Of the running command's options, those that were typed, and so override a file's."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in values.items() if source(name) is not ParameterSource.DEFAULT}


def one_recommender(
    workspace: Workspace, recommender: str | None, listed: list[str], explained: Sequence[str]
) -> str:
    """The one source of lists that --recommender or --lists names, or else the first --explanations file."""
    named = [recommender, *listed] if recommender else listed
    if len(named) > 1:
        raise click.UsageError("Give either --recommender or one --lists file.")
    return next(iter([*named, *explained]), None) or workspace.default_recommender()
