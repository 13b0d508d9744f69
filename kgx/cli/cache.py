"""`kgx cache`."""

import click

from kgx.cli.output import say


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show or clear the computed results that are kept."""
    if context.invoked_subcommand is None:
        context.invoke(info)


@cache.command()
def info() -> None:
    """Show where the cache is, and what it holds."""
    from kgx.storage.cache import folder, usage

    say(str(folder()))
    kinds = usage()
    for kind in kinds:
        say(f"  {kind.kind:<14}{kind.entries:>6,} entries{kind.size / 1e6:>10,.1f} MB")
    if not kinds:
        say("  empty")


@cache.command()
def clear() -> None:
    """Delete every computed result. Imported data, studies and saved views stay."""
    from kgx.storage.cache import clear, usage

    freed = sum(kind.size for kind in usage())
    clear()
    say(f"Freed {freed / 1e6:,.1f} MB.")
