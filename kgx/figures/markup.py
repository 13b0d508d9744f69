"""HTML and SVG from the templates in assets/templates. Every value is escaped, so labels stay text."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from kgx.storage import locations

_templates = Environment(
    loader=FileSystemLoader(locations.ASSETS / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters["number"] = lambda value, form=".2f": "n/a" if value != value else format(value, form)


def render(template: str, **values: object) -> Markup:
    return Markup(_templates.get_template(template).render(values))
