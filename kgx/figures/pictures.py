"""A diagram as a file: PDF, SVG and PNG for papers, GraphML for graph tools. Only PDF needs a browser."""

import io
import re
from collections.abc import Callable
from pathlib import Path

from kgx.errors import KgxError
from kgx.figures import diagram as sizes
from kgx.figures import theme
from kgx.figures.browser import find_chromium
from kgx.figures.diagram import Diagram
from kgx.figures.markup import render
from kgx.figures.network import to_networkx
from kgx.figures.printing import Sheet, printed
from kgx.storage.files import write_file

_PRINT_SCALE = 4  # over 400 dots per inch across a page's width
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML has no way to write these


def _xml(text: str) -> bytes:
    return _NOT_XML.sub("\ufffd", text).encode()


def diagram_svg(diagram: Diagram, chosen: str | None = None) -> str:
    """The picture, on white. With a `chosen` item, its paths are strong and the rest faint."""
    boxes = {box.id: box for box in diagram.boxes}
    return str(render("diagram.svg", diagram=diagram, boxes=boxes, chosen=chosen, theme=theme, sizes=sizes))


def diagram_svg_file(diagram: Diagram, chosen: str | None = None) -> bytes:
    return _xml(diagram_svg(diagram, chosen))


def diagram_pdf(diagram: Diagram, chosen: str | None = None) -> bytes:
    (content,) = printed([Sheet("graph.pdf", diagram_svg_file(diagram, chosen).decode())])
    return content


def diagram_png(diagram: Diagram, chosen: str | None = None, scale: float = _PRINT_SCALE) -> bytes:
    """The SVG picture with `scale` pixels for each of its units.

    The font is installed with kgx, so every machine draws the same; its own fonts serve other scripts.
    """
    import resvg_py

    return resvg_py.svg_to_bytes(
        diagram_svg_file(diagram, chosen).decode(),
        zoom=scale,
        background="#fff",
        font_files=list(map(str, theme.font_files().values())),
        style_sheet=f'text {{ font-family: "{theme.OWN_FONT}" }}',
    )


def diagram_graphml(diagram: Diagram, chosen: str | None = None) -> bytes:
    import networkx as nx

    file = io.BytesIO()
    nx.write_graphml_xml(to_networkx(diagram, chosen), file)
    return _xml(file.getvalue().decode())


FORMATS: dict[str, Callable[[Diagram, str | None], bytes]] = {
    "PDF": diagram_pdf,
    "SVG": diagram_svg_file,
    "PNG": diagram_png,
    "GraphML": diagram_graphml,
}
_BY_ENDING = {f".{name.lower()}": write for name, write in FORMATS.items()}


def check_picture_name(path: Path) -> None:
    """Refuse a file that can't be written, before the work that it is to show."""
    if path.suffix.lower() not in _BY_ENDING:
        raise KgxError(f"Can't tell a format from {path.name!r}. End it with {', '.join(_BY_ENDING)}.")
    if path.suffix.lower() == ".pdf":
        find_chromium()


def write_picture(diagram: Diagram, path: Path, chosen: str | None = None) -> None:
    """Write PDF, SVG, PNG or GraphML, by the name's ending."""
    check_picture_name(path)
    write_file(path, _BY_ENDING[path.suffix.lower()](diagram, chosen))
