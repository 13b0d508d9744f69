"""A diagram as an SVG picture, for papers, notebooks and questionnaires."""

from kgx.figures import diagram as sizes
from kgx.figures import theme
from kgx.figures.diagram import Diagram
from kgx.figures.markup import render


def diagram_svg(diagram: Diagram, chosen: str | None = None) -> str:
    """On white. With a `chosen` item, its paths are strong and the rest faint."""
    boxes = {box.id: box for box in diagram.boxes}
    return str(render("diagram.svg", diagram=diagram, boxes=boxes, chosen=chosen, theme=theme, sizes=sizes))
