"""How Sphinx builds the manual, and generates its reference. Run `make docs`."""

import inspect
import re
import sys
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1]))  # describe this checkout, whatever is installed

from kgx import __version__
from kgx.cli import main
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec
from kgx.settings import as_text

project = "kgx"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3  # the same anchors as on a code host, so that links work in both places

html_theme = "furo"  # it uses the system's fonts, and makes no outside request
html_title = "kgx manual"
html_logo = html_favicon = "../assets/icon.svg"
html_static_path = html_css_files = ["manual.css"]
html_show_copyright = html_copy_source = html_use_index = html_domain_indices = False

default_role = "code"  # docstrings put code between single backticks
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # aliases would be spelt out in full; `name_the_result` keeps the useful part
autodoc_class_signature = "separated"  # users are handed most of these objects, so constructors are left out
autodoc_default_options = {"exclude-members": "__init__, __new__"}
toc_object_entries_show_parents = "hide"


def table(headings, rows):
    rows = [headings, ["---"] * len(headings), *rows] if rows else []
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)


def with_code(text):
    """A help text in which each option is set as code, unless it is already."""
    return re.sub(r"`[^`]*`|(--[a-z][a-z-]*)", lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def command_sections(group):
    """Markdown blocks with the `--help` of each command below this context's, in the order of `--help`."""
    for name in group.command.list_commands(group):
        command = group.command.get_command(group, name)
        context = click.Context(command, group, name)
        records = [part.get_help_record(context) for part in command.params if isinstance(part, click.Option)]
        yield f"{'###' if group.parent else '##'} {context.command_path}"
        yield with_code(inspect.cleandoc(command.help))
        yield f"```text\n{context.command_path} {' '.join(command.collect_usage_pieces(context))}\n```"
        yield table(["Option", "Meaning"], [(f"`{option}`", with_code(text)) for option, text in records])
        if isinstance(command, click.Group):
            yield from command_sections(context)


def settings_sections():
    """Markdown blocks with what `kgx settings` prints."""
    components = Components(RunSpec())
    for name in components.owners():
        kind, rows = components.settings_type(name), []
        for option, field in kind.model_fields.items():
            default = kind.shown(option, field.default)
            rows.append((f"`{option}`", default and f"`{default}`", field.description))
        for preset, values in kind.presets.items():
            changes = ", ".join(f"`{option}={as_text(value)}`" for option, value in values.items())
            rows.append((f"`preset={preset}`", "", f"Sets {changes}."))
        yield f"## {name}"
        yield components[name].kind.summary() if components.is_algorithm(name) else ""
        yield table(["Option", "Default", "Meaning"], rows)


def add_generated_sections(_app, page, source):
    if page == "reference/commands":
        source[0] += "\n\n".join(["", *command_sections(click.Context(main, None, "kgx", show_default=True))])
    if page == "reference/settings":
        source[0] += "\n\n".join(["", *settings_sections()])


def name_the_result(_app, _kind, _name, function, _options, signature, _result):
    """Show the class that a function returns, which Sphinx links to its own entry."""
    result = getattr(function, "__annotations__", {}).get("return")
    name = result.__name__ if inspect.isclass(result) else str(result).removeprefix("Any")
    if signature and result and re.fullmatch(r"[\w.]+", name) and name not in ("None", "Self"):
        return signature, name
    return None


def setup(app):
    app.connect("source-read", add_generated_sections)
    app.connect("autodoc-process-signature", name_the_result)
