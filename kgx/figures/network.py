"""A diagram as a pyvis network, in the form that assets/board.js draws."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from markupsafe import Markup

from kgx.figures.diagram import Diagram, Link


def vis_script() -> Path:
    """pyvis's own copy of vis-network, found without importing pyvis, which is slow."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    return Path(spec.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js"


def content_of(html: Markup, diagrams: Sequence[Diagram] = (), chosen: str | None = None) -> dict[str, Any]:
    """What `kgxBoard` takes: HTML, a graph for each of its .kgx-graph elements, and the pick to light."""
    return {"html": str(html), "graphs": [network_data(diagram) for diagram in diagrams], "chosen": chosen}


def network_data(diagram: Diagram) -> dict[str, Any]:
    """Nodes and edges at fixed positions, as JSON values."""
    from pyvis.network import Network

    network = Network(directed=True)  # an undirected one drops parallel edges
    for box in diagram.boxes:
        look = {
            name: getattr(box, name)
            for name in ("role", "lines", "caption", "notes", "mark", "picks", "width", "height")
        }
        network.add_node(box.id, box.label, shape="custom", x=box.x, y=box.y, title=box.tooltip, look=look)
    for link in diagram.links:
        look = {"weight": link.weight, "picks": link.picks, "lanes": link.lanes}
        network.add_edge(
            link.source, link.target, title=_tooltip(link), dashes=link.dashed, arrows="", look=look
        )
    size = {"width": diagram.width, "height": diagram.height}
    return {"nodes": network.nodes, "edges": network.edges, "headings": diagram.headings, **size}


def _tooltip(link: Link) -> str:
    """Tours have stored `A — relation — B` in the order of drawing, which may be the fact's reverse."""
    first, found, rest = link.tooltip.partition(f" — {link.label} — ")
    return f"{link.label}: between {first} and {rest}" if found and not link.fact else link.tooltip
