"""`kgx settings`."""

from pathlib import Path

import click

from kgx.cli.options import plugin_option
from kgx.cli.output import say


@click.command()
@click.argument("names", nargs=-1)
@plugin_option
def settings(names: tuple[str, ...], plugins: tuple[Path, ...]) -> None:
    """List the algorithms, and the settings that --set can change. NAMES limits the list to those."""
    from kgx.pipeline.components import Components
    from kgx.pipeline.spec import RunSpec
    from kgx.settings import as_text

    components = Components(RunSpec())
    for name in names or components.owners():
        kind, is_algorithm = components.settings_type(name), components.is_algorithm(name)
        say(click.style(name, bold=True) + (f": {components[name].kind.summary()}" if is_algorithm else ""))
        for option, field in kind.model_fields.items():
            say(f"  {f'{name}.{option}={kind.shown(option, field.default)}':<38} {field.description or ''}")
        for preset, values in kind.presets.items():
            changes = ", ".join(f"{option}={as_text(value)}" for option, value in values.items())
            say(f"  {f'{name}.preset={preset}':<38} Sets {changes}.")
