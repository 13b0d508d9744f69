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
    """Show where the cache is, what it holds, and its limit."""
    from kgx.storage.cache import folder, limit, usage

    say(str(folder()))
    kinds = usage()
    for kind in kinds:
        say(f"  {kind.kind:<14}{kind.entries:>6,} entries{kind.size / 1e6:>10,.1f} MB")
    if not kinds:
        say("  empty")
    used = sum(kind.size for kind in kinds)
    say(
        f"{used / 1e9:,.2f} of {limit() / 1e9:,g} GB are used. Past that limit, which KGX_CACHE_GB sets, "
        "the least recently used entries are deleted."
    )


@cache.command()
def clear() -> None:
    """Delete every computed result. Imported data, studies and saved views stay."""
    from kgx.storage.cache import clear, usage

    before = sum(kind.size for kind in usage())
    clear()
    freed = before - sum(kind.size for kind in usage())
    say(f"Freed {freed / 1e6:,.1f} MB.")
