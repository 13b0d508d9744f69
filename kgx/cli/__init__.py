"""The `kgx` command: one module and one line here for each subcommand.

Command modules import the rest of kgx inside their functions, so that `kgx --help` is instant.
"""

import atexit
import gc
import shlex
import sys
from pkgutil import resolve_name
from typing import IO, Any, cast

import click

from kgx.cli.encoding import suit_the_console
from kgx.cli.output import standard_error
from kgx.core import version
from kgx.errors import KgxError, Remedy, failure_text, worded

COMMANDS = {
    "app": "kgx.cli.app:app",
    "recommend": "kgx.cli.lists:recommend",
    "explain": "kgx.cli.lists:explain",
    "why": "kgx.cli.lists:why",
    "score": "kgx.cli.lists:score",
    "evaluate": "kgx.cli.evaluate:evaluate",
    "embed": "kgx.cli.embed:embed",
    "bganr": "kgx.cli.bganr:bganr",
    "prepare": "kgx.cli.prepare:prepare",
    "tour": "kgx.cli.tour:tour",
    "publish": "kgx.cli.publish:publish",
    "snapshot": "kgx.cli.snapshot:snapshot",
    "study": "kgx.cli.study:study",
    "settings": "kgx.cli.settings:settings",
    "data": "kgx.cli.data:data",
    "cache": "kgx.cli.cache:cache",
}


class _Mistake(click.ClickException):
    exit_code = 2

    def show(self, file: IO[Any] | None = None) -> None:
        super().show(file or sys.stderr)  # in the console's own encoding, as `output.say` explains


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return cast(click.Command, resolve_name(COMMANDS[cmd_name])) if cmd_name in COMMANDS else None

    def main(self, *args: Any, **options: Any) -> Any:
        suit_the_console()  # before --help is printed
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with standard_error():
                return super().invoke(ctx)
        except (KgxError, MemoryError) as error:
            raise _Mistake(worded(failure_text(error), _as_flag)) from error


def _as_flag(remedy: Remedy) -> str:
    if remedy.kind == "action":
        return str(remedy)
    value = "" if remedy.value is None or remedy.value is True else shlex.quote(str(remedy.value))
    if remedy.kind == "setting":
        return f"--set {remedy.name}={value}"
    return f"--{remedy.name.replace('_', '-')} {value}".strip()


@click.group(
    "kgx", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(version.VERSION, prog_name="kgx")
def main() -> None:
    """Explore knowledge-graph explanations of recommendations."""
    gc.set_threshold(20_000)  # at the default 700, a tenth of a short command goes on searching its imports
    atexit.register(gc.freeze)  # nor need it search them once more as it ends
