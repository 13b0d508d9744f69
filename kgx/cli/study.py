"""`kgx study`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli import live
from kgx.cli.live import study_argument
from kgx.cli.options import (
    EXISTING_FILE,
    OUTPUT_FILE,
    comma_list,
    figure_options,
    folder_option,
    k_option,
    one_recommender,
    out_option,
    recommender_option,
    table_file,
    with_workspace,
)
from kgx.cli.output import deliver, say, write_figures
from kgx.cli.overwriting import protect
from kgx.errors import KgxError
from kgx.storage.files import write_file

if TYPE_CHECKING:
    from kgx.study import Study
    from kgx.study.questionnaire import Design
    from kgx.workspace import Workspace


design_option = click.option(
    "--design",
    type=click.Choice(["within", "between"]),
    default="within",
    help="Each participant compares explainers side by side, or rates just one.",
)


@click.group()
def study() -> None:
    """Build a user study, serve it, and analyse its answers."""


for command in live.COMMANDS:
    study.add_command(command)


@study.command()
@with_workspace
@recommender_option
@click.option(
    "--explainer",
    "explainers",
    callback=comma_list,
    metavar="A,B",
    help="Two to six explainers, counting any --explanations. `none` is the list without explanations.",
)
@design_option
@click.option(
    "--participants", type=int, help="How many people take part. Each gets a persona, unless they --pick."
)
@click.option("--personas", "n_personas", type=click.IntRange(min=1), help="Use no more personas than this.")
@click.option("--random-personas", is_flag=True, help="Don't prefer personas for whom the explainers differ.")
@click.option("--likes", type=EXISTING_FILE, help="A table of participant,item, in place of personas.")
@click.option(
    "--pick", type=int, metavar="N", help="Participants pick N or more likes, in `kgx study serve`."
)
@click.option("--skip-unknown", is_flag=True, help="Leave out likes that the dataset does not know.")
@click.option(
    "--lowest-rating", type=float, help="The lowest rating in the --likes file that counts as a like."
)
@click.option("--encoding", default="utf-8", help="The encoding of the --likes file, such as cp1252.")
@click.option(
    "--questionnaire",
    type=EXISTING_FILE,
    help="A TOML file of your changes to what `kgx study questionnaire` prints.",
)
@click.option("--rate-items", is_flag=True, help="Ask about each item too, and not only about the list.")
@click.option("--pictures/--no-pictures", default=True, help="Show the paths under the sentences.")
@click.option(
    "--picture-address", default="", metavar="URL", help="Where survey tools will find the pictures."
)
@k_option
@folder_option
def create(
    workspace: Workspace,
    listed: list[str],
    explained: list[str],
    explainers: list[str] | None,
    recommender: str | None,
    questionnaire: Path | None,
    out: Path,
    **plan: Any,
) -> None:
    """Build a study: what participants see goes to DIR/participants, and the key beside it."""
    from kgx.study import build, store
    from kgx.study.questionnaire import read_changes

    store.check_free(out)  # now, not after the work
    wording = read_changes(questionnaire) if questionnaire else None
    name = one_recommender(workspace, recommender, listed, explained)
    made = build.create(
        workspace, [*(explainers or []), *explained], recommender=name, wording=wording, **plan
    )
    _write(made, out)


@study.command()
@study_argument
@folder_option
def export(source: str, out: Path) -> None:
    """Write a study's files again. STUDY is a folder, a study.json, or a stored study's name."""
    from kgx.study import store

    _write(store.read(source), out)


def _write(made: Study, out: Path) -> None:
    from kgx.study import key, sample_size, store

    store.write(made, out)
    say(made.summary())
    say(sample_size.power_sentence(len(made.participants), made.design, len(made.explainers)))
    for warning in key.warnings(made):
        say(warning)
    if made.picking:
        say(f"\nServe it: kgx study serve {out}\nThen:     kgx study analyse {out}")
        return
    say(f"\nSend each person: only their own file from {out / 'participants' / 'questionnaire'},")
    say("                  or their own link from a survey tool")
    say(f"Or serve it:      kgx study serve {out}")
    say(f"Keep to yourself: {out / 'key.csv'}, flags.csv, study.json and all the rest")
    say(f"Then:             kgx study analyse {out} ANSWERS")


@study.command()
@study_argument
@click.argument("answers", nargs=-1, type=click.Path(exists=True, path_type=Path))
@out_option
@click.option(
    "--scores", type=OUTPUT_FILE, callback=table_file, help="Write every answer, unblinded, to a table file."
)
@click.option("--report", type=OUTPUT_FILE, help="Write the charts and tables to an .html file.")
@click.option("--encoding", default="utf-8", help="The encoding of the answer files, such as utf-16.")
@figure_options
def analyse(
    source: str,
    answers: tuple[Path, ...],
    out: Path | None,
    scores: Path | None,
    report: Path | None,
    encoding: str,
    **saving: Any,
) -> None:
    """Test the answers that the study got live, and any other ANSWERS.

    Those are the questionnaire's files, survey tools' exports, or folders or zips of them.
    """
    from kgx.figures.study import text_bars
    from kgx.io.tables.writing import write_table
    from kgx.study import analysis, store
    from kgx.study.answer_files import answer_files
    from kgx.study.report import report_html

    if report and report.suffix.lower() != ".html":
        raise KgxError(f"The report is a web page, so end {report.name!r} with .html.")
    opened = store.read(source)
    protect([*answer_files(answers), *store.own_files(source)])

    stored = store.live_answers(source)
    if stored.exists() and not any(map(stored.samefile, answers)):
        answers = (stored, *answers)
    if not answers:
        raise KgxError("This study has not been served, so name the files that hold its answers.")
    found = analysis.analyse(opened, answers, encoding)
    say("\n".join([opened.summary(), *found.notes()]))
    if found.exclusions:
        say()
        deliver(found.excluded(), None)
    if not found.kept:
        raise KgxError("No answers are left to analyse.")
    say("".join(f"\n{text_bars(bars)}\n" for bars in found.bars()))
    deliver(found.tests if out else found.table().texts(), out)
    say("\n".join(["", *found.findings(), found.method()]))
    if scores:
        write_table(found.scores, scores)
    if report:
        write_file(report, report_html(found))
    write_figures(found.figures, **saving)


@study.command()
@design_option
@click.option("--explainers", default=2, type=click.IntRange(min=2), help="How many explainers are compared.")
@click.option("--effect", default=0.5, help="The smallest difference worth finding, as Cohen's d.")
@click.option("--alpha", default=0.05, help="The significance level.")
@click.option("--power", "wanted", default=0.9, help="The chance of finding the difference.")
@click.option(
    "--questions", default=6, type=click.IntRange(min=1), help="How many questions are tested for each pair."
)
@figure_options
def power(
    design: Design, explainers: int, effect: float, alpha: float, wanted: float, questions: int, **saving: Any
) -> None:
    """Work out how many participants a study needs."""
    from kgx.figures.saving import Figures
    from kgx.study.sample_size import participants_needed, power_chart

    tests = questions * explainers * (explainers - 1) // 2
    say(f"{participants_needed(design, explainers, effect, alpha, wanted):,} participants for one test.")
    if tests > 1:
        needed = participants_needed(design, explainers, effect, alpha / tests, wanted)
        say(f"{needed:,} at most, with Holm's correction for {tests} tests, which the analysis applies.")
    write_figures(
        lambda: Figures(power=power_chart(design, explainers, effect, alpha, wanted, tests)), **saving
    )


@study.command("questionnaire")
def print_questionnaire() -> None:
    """Print the default consent text, questions and checks, to edit."""
    from kgx.study.questionnaire import DEFAULTS

    click.echo(DEFAULTS.read_bytes(), nl=False)


@study.command("list")
def list_stored() -> None:
    """List the studies that were made in the app."""
    from kgx.study import store

    say("\n".join(store.STUDIES.names()) or "No study is stored.")


@study.command("drafts")
@click.option("--delete", "unwanted", multiple=True, metavar="ID", help="Delete this draft; repeatable.")
@click.option("--yes", is_flag=True, help="Don't ask first.")
def list_drafts(unwanted: tuple[str, ...], yes: bool) -> None:
    """List or delete the drafts of wording that the Study page keeps."""
    from kgx.study import drafts

    for id_ in unwanted:
        if yes or id_ not in drafts.DRAFTS or click.confirm(f"Delete the draft {id_} for good?", err=True):
            drafts.DRAFTS.delete(id_)
    kept = drafts.stored()
    for id_, changed in kept.items():
        try:
            about = drafts.find(id_).excerpt()
        except KgxError as error:  # one that can't be opened hides none of the others
            about = str(error)
        say(f"{id_}  {changed:%Y-%m-%d %H:%M}  {about}")
    say("Reopen one in the app at /study?step=wording&draft=ID" if kept else "No draft is kept.")
