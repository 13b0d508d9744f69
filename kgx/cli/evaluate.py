"""`kgx evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from kgx.cli.options import (
    EXISTING_FILE,
    comma_list,
    dataset_option,
    explanations_option,
    figure_options,
    k_option,
    lists_option,
    out_option,
    plugin_option,
    run_spec,
    seed_option,
    set_option,
    typed_only,
)
from kgx.cli.output import deliver, log, write_figures
from kgx.cli.overwriting import files_of, protect
from kgx.io.tables.writing import check_table_name, write_table
from kgx.storage.files import write_file

if TYPE_CHECKING:
    from kgx.experiments.config import Config
    from kgx.experiments.evaluation import Evaluation

_FILE = click.Path(dir_okay=False)


def _seeds(_context: click.Context, _option: click.Parameter, value: str | None) -> int | list[int] | None:
    if value is None:
        return None
    try:
        return [int(seed) for seed in value.split(",") if seed] if "," in value else int(value)
    except ValueError:
        raise click.BadParameter("give how many, such as 5, or the seeds, such as 1,2,3.") from None


@click.command()
@click.option(
    "--config", type=EXISTING_FILE, help="A TOML file that describes the experiment. Options override it."
)
@dataset_option
@click.option(
    "--recommender",
    "recommenders",
    callback=comma_list,
    metavar="R,...",
    help="The recommenders. NAME=ALGORITHM makes a variant with its own settings.  "
    "[default: the six of Zanon et al.]",
)
@click.option(
    "--explainer",
    "explainers",
    callback=comma_list,
    metavar="E,...|none",
    help="The explainers, which may be variants too. With none, only accuracy is measured.  "
    "[default: the six of Zanon et al.]",
)
@lists_option
@explanations_option
@k_option
@set_option
@click.option(
    "--preset",
    metavar="paper|paper-recipe",
    help="Use the settings of Zanon et al. With paper-recipe, also train embeddings their slow way.",
)
@seed_option
@click.option(
    "--seeds", callback=_seeds, metavar="N|S,...", help="Repeat for N seeds from --seed on, or for these."
)
@click.option(
    "--folds",
    type=int,
    metavar="N",
    help="Repeat for each fold of an N-fold split. Outside files were made for one split, so they rule it out.",
)
@click.option(
    "--faithfulness",
    is_flag=True,
    help="Also measure necessity: whether items leave the list without their cited history.",
)
@click.option(
    "--by",
    metavar="COLUMN|activity",
    help="Also break every metric down by a column of the user table, with each group's gap to the others.",
)
@plugin_option
@out_option
@click.option("--tests", type=_FILE, help="Write the paired tests to a .csv, .json or .parquet file.")
@click.option("--latex", type=_FILE, help="Write the results table as LaTeX.")
@click.option("--report", type=_FILE, help="Write a self-contained HTML report.")
@figure_options
@click.option(
    "--metrics",
    callback=comma_list,
    metavar="M,...",
    help="The metrics of the tests, the LaTeX table, the report and the figures.  [default: lir,sep,etd]",
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="How many processes to use. Each holds the dataset in memory.  [default: one for each core, up to 4]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
def evaluate(config: Path | None, jobs: int | None, scheduler: str | None, **chosen: Any) -> None:
    """Compare recommenders and explainers over all users.

    Finished cells are kept in the cache, so an interrupted run resumes.
    """
    from kgx.experiments.config import OUTPUTS
    from kgx.experiments.evaluation import Evaluation
    from kgx.experiments.experiment import Experiment
    from kgx.figures.table import departure_lines

    described = _config(config, chosen)
    for table in filter(None, (described.out, described.tests)):
        check_table_name(Path(table))
    experiment = Experiment(described.with_imports())
    protect(files_of(experiment.pipeline), [getattr(described, output) for output in OUTPUTS])
    evaluation = Evaluation.run(experiment, jobs, scheduler)
    if evaluation.cells:
        _write(evaluation, described)
        metrics = experiment.metrics() if experiment.explainers else []
        for note in [*evaluation.notes(), *departure_lines(evaluation.departures(metrics))]:
            log.warning(note)
        if experiment.explainers:
            log.warning(experiment.components.sources_note())
    evaluation.complete()


def _config(file: Path | None, chosen: dict[str, Any]) -> Config:
    """The file's experiment, or the default one, changed by the options that were typed.

    Outside files join the algorithms that are named. With none of either, it is the paper's six by six.
    """
    from kgx.experiments.config import Config, read_config
    from kgx.explainers import PAPER_EXPLAINERS
    from kgx.recommenders import PAPER_RECOMMENDERS

    config = cast(Config, run_spec(typed_only(chosen), read_config(file) if file else Config()))
    recommenders = (
        [*(config.recommenders or []), *config.lists] or list(config.explanations) or PAPER_RECOMMENDERS
    )
    explainers = [
        *(PAPER_EXPLAINERS if config.explainers is None else config.explainers),
        *config.explanations,
    ]
    return config.choosing(
        recommenders=recommenders, explainers=[name for name in explainers if name != "none"]
    )


def _write(evaluation: Evaluation, described: Config) -> None:
    from kgx.experiments import paper
    from kgx.experiments.groups import group_notes

    table, experiment = evaluation.to_frame(), evaluation.experiment
    if described.preset and (printed := paper.origin(experiment.pipeline, "train")):
        beside = evaluation.against_paper(printed)
        names = ["recommender", "explainer", "metric"]
        beside, names = (beside.assign(group=""), [*names, "group"]) if described.by else (beside, names)
        table = table.merge(beside[[*names, "published_mean", "published_std"]], how="left", on=names)
        for caveat in paper.caveats(experiment.pipeline, experiment.k, printed):
            log.warning(caveat)
    if described.by:
        for note in group_notes(evaluation, described.by, table[table["group"] != ""]):
            log.warning(note)
    if not described.out:  # the notes say as much, and a terminal is narrow
        table = table.drop(columns=["reranked", "low", "high", "effect", "p"], errors="ignore")
    if described.by and not described.out:  # the rows of all users have no gaps, so they stand apart
        deliver(
            table[table["group"] == ""].drop(columns=["group", "gap", "gap_low", "gap_high", "p_holm"]), None
        )
        click.echo()
        table = table[table["group"] != ""]
    deliver(table, Path(described.out) if described.out else None)
    if described.tests:
        write_table(evaluation.tests(), Path(described.tests))
    if described.latex:
        write_file(Path(described.latex), evaluation.latex().encode())
    if described.report:
        evaluation.report(described.report)
    write_figures(evaluation.figures, described.figures, described.figure_format, described.figure_width)
