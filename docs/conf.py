"""How Sphinx builds the manual. Run `make docs`, and open build/manual/index.html."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # describe this checkout, whatever is installed

from kgx import __version__
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec
from kgx.settings import as_text

project = "kgx"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
myst_heading_anchors = 3  # the same anchors as on a code host, so that links work in both places

html_theme = "furo"  # it uses the system's fonts, and makes no outside request
html_title = "kgx manual"
html_logo = html_favicon = "../assets/icon.svg"
html_static_path = ["manual.css"]
html_css_files = ["manual.css"]
html_show_copyright = html_copy_source = html_use_index = html_domain_indices = False
smartquotes = False  # they would turn the two hyphens of an option into a dash

default_role = "code"  # docstrings and help texts put code between single backticks
autodoc_member_order = "bysource"
autodoc_class_signature = "separated"  # users are given most of these objects, so constructors are left out
autodoc_default_options = {"exclude-members": "__init__, __new__"}
autodoc_preserve_defaults = True
autodoc_type_aliases = {"Choice": "Choice", "Metrics": "Metrics"}
add_module_names = False
python_use_unqualified_type_names = True
maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"


def settings_tables():
    """A section of Markdown for each name that has settings, with the content of `kgx settings`."""
    components, lines = Components(RunSpec()), []
    for name in components.owners():
        kind = components.settings_type(name)
        lines += ["", f"## {name}", ""]
        if components.is_algorithm(name):
            lines += [components[name].kind.summary(), ""]
        rows = [
            (f"`{option}`", f"`{default}`" if (default := as_text(field.default)) else "", field.description)
            for option, field in kind.model_fields.items()
        ]
        for preset, values in kind.presets.items():
            changes = ", ".join(f"`{option}={as_text(value)}`" for option, value in values.items())
            rows.append((f"`preset={preset}`", "", f"Sets {changes}."))
        if rows:
            rows = [("Option", "Default", "Meaning"), ("---",) * 3, *rows]
            lines += ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(lines)


def setup(app):
    def add_settings(_app, page, source):
        if page == "reference/settings":
            source[0] += settings_tables()

    app.connect("source-read", add_settings)
