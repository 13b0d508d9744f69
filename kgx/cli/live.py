"""The commands of `kgx study` that concern a live study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kgx.cli.options import (
    EXISTING_FILE,
    OUTPUT_FILE,
    figure_options,
    out_option,
    plugin_option,
    table_file,
    typed_only,
)
from kgx.cli.output import deliver, say, write_figures
from kgx.cli.overwriting import protect

if TYPE_CHECKING:
    from kgx.study import Study
    from kgx.study.live.options import Options

study_argument = click.argument("source", metavar="STUDY")


@click.command()
@study_argument
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The port to listen on; 0 takes any free one.  [default: 8600]",
)
@click.option(
    "--host", default="127.0.0.1", help="The address to listen on. Prefer a reverse proxy with TLS."
)
@click.option(
    "--id-parameter",
    metavar="NAME",
    help="The query parameter that holds a participant's id.  [default: PROLIFIC_PID]",
)
@click.option(
    "--require-id/--no-require-id",
    default=None,
    help="Turn away links without an id.  [default: if there is a completion address]",
)
@click.option(
    "--completion-address", metavar="URL", help="Where people go at the end; may hold {id} and {code}."
)
@click.option("--refusal-address", metavar="URL", help="Where people go who do not consent.")
@click.option(
    "--idle-minutes",
    type=float,
    help="Give an idle person's place to someone else after this long.  [default: 15]",
)
@click.option(
    "--replace-failed/--no-replace-failed",
    default=None,
    help="Give the place of someone who fails an attention check again.  [default: no]",
)
@click.option("--rate", type=int, help="The most requests in a minute from one IP address.  [default: 1200]")
@click.option("--proxy", metavar="ADDRESS", help="The IP address of a reverse proxy on another machine.")
@click.option("--questionnaire", type=EXISTING_FILE, help="A file whose [live] words replace the study's.")
@click.option("--dataset", default="", metavar="NAME|FOLDER", help="The data to pick from, if it has moved.")
@plugin_option
def serve(
    source: str,
    host: str,
    dataset: str,
    plugins: tuple[Path, ...],
    questionnaire: Path | None,
    **options: Any,
) -> None:
    """Serve a study at one link, and store its answers beside it.

    STUDY is a folder, a study.json, or a stored study's name. It remembers these options for the next time,
    apart from --host, --dataset and --plugin.
    """
    from kgx.study import store
    from kgx.study.live import server
    from kgx.study.questionnaire import read_changes
    from kgx.views.launch import is_loopback

    changes = typed_only(options)
    if questionnaire:
        wording = read_changes(questionnaire)
        changes["words"] = wording.pop("live", {})
        if wording:
            say(f"A study's other words never change, so these are not used: {', '.join(wording)}.")

    def ready(study: Study, options: Options, address: str) -> None:
        say(f"{study.summary()}\n\nServing at {address}")
        if study.has_named_people:
            say(f"Each person has a link of their own: kgx study links {source} --address {address}")
        else:
            need = "must end" if options.needs_id else "may end"
            say(f"A participant's link {need} with ?{options.id_parameter}=THEIR-ID")
        say(f"Those who finish go to {options.completion_address or 'a page of thanks'}")
        say(f"Answers are stored in {store.live_answers(source)}")
        if is_loopback(host):
            say("Only this machine can reach it. Put a reverse proxy with TLS in front of it for others.")
        else:
            say("Other machines can reach it, and nothing is encrypted unless a reverse proxy does that.")
        say("Ctrl+C stops it. Participants can go on when it is started again.")

    server.serve(source, changes, ready, host, dataset, [str(file.resolve()) for file in plugins])


@click.command()
@study_argument
def stop(source: str) -> None:
    """Stop serving a study, wherever it was started."""
    from kgx.study import store
    from kgx.study.live import server

    study, answers = store.read(source), store.live_answers(source)
    if not (answers.exists() and server.is_served(answers)):
        say("The study is not being served.")
        return
    server.stop(study, answers)
    say("Stopped.")


@click.command()
@study_argument
@out_option
@click.option(
    "--pages", type=OUTPUT_FILE, callback=table_file, help="Write each page's words and time to a table file."
)
@figure_options
def participants(source: str, out: Path | None, pages: Path | None, **saving: Any) -> None:
    """List those who have come to a live study, with their ids, for paying them."""
    from kgx.io.tables.writing import write_table
    from kgx.study import store
    from kgx.study.live.results import recruitment

    protect(store.own_files(source))
    found = recruitment(store.read(source), store.live_answers(source))
    say(f"{found.summary()}\n")
    deliver(found.balance().texts(), None)
    say()
    deliver(found.participants(), out)
    if pages:
        write_table(found.pages(), pages)
    write_figures(found.figures, **saving)


@click.command()
@study_argument
@click.option("--address", required=True, metavar="URL", help="Where participants reach the study.")
@out_option
def links(source: str, address: str, out: Path | None) -> None:
    """List each person's own link to a live study that was made from a file of likes."""
    from kgx.study import store
    from kgx.study.live import results

    protect(store.own_files(source))
    deliver(results.links(store.read(source), store.live_answers(source), address), out)


@click.command()
@study_argument
@click.argument("who", metavar="ID|CODE")
@click.option("--yes", is_flag=True, help="Don't ask first.")
def forget(source: str, who: str, yes: bool) -> None:
    """Delete one person's data from a live study, and free their place."""
    from kgx.study import store
    from kgx.study.live import results

    study, answers = store.read(source), store.live_answers(source)
    if yes or click.confirm(f"Delete all the data of {who} for good?", err=True):
        say(f"Deleted {results.forget(study, answers, who)}. Tables that you wrote earlier still hold them.")
        if study.has_named_people:
            say("Their name and likes are part of the study itself, and stay in its study.json.")


COMMANDS = (serve, stop, participants, links, forget)
