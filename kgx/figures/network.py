"""A diagram as a pyvis network, for assets/board.js or by itself, and as a networkx graph."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from kgx.core.escaping import join_ids
from kgx.figures import theme
from kgx.figures.diagram import STYLES, Box, Diagram, Link
from kgx.storage import locations

if TYPE_CHECKING:
    import networkx as nx
    from pyvis.network import Network

Palette = Callable[[str], str]  # from a colour's name to its CSS value

_ON_WHITE = {
    "history": theme.HISTORY,
    "attribute": theme.ATTRIBUTE,
    "recommended": theme.RECOMMENDED,
    "neutral": theme.NEUTRAL,
    "ink": "#1b2030",
}
_LOOK = ("role", "lines", "caption", "notes", "mark", "picks", "width", "height")
_SPREAD_X, _SPREAD_Y = 1.8, 1.7  # vis-network writes a mark's label under it, which takes more room


def vis_script() -> Path:
    """pyvis's own copy of vis-network, found without importing pyvis, which is slow."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    return Path(spec.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js"


def content_of(html: Markup, diagrams: Sequence[Diagram] = (), chosen: str | None = None) -> dict[str, Any]:
    """What `kgxBoard` takes: HTML, a graph for each of its .kgx-graph elements, and the pick to light."""
    return {"html": str(html), "graphs": [network_data(diagram) for diagram in diagrams], "chosen": chosen}


def network_data(diagram: Diagram) -> dict[str, Any]:
    """The network's nodes, edges and options as JSON values, in the colours of the page's theme."""
    network = _network(diagram, "var(--kgx-{})".format)
    # The board fits the graph to its frame, and handles clicks itself.
    network.toggle_drag_nodes(False)
    vars(network.options.interaction).update(dragView=False, zoomView=False, selectable=False)
    vars(network.options.edges).update(chosen=False)
    vars(network.options).update(autoResize=False)
    drawing = {
        "nodes": network.nodes,
        "edges": network.edges,
        "options": json.loads(network.options.to_json()),
    }
    return {**drawing, "headings": diagram.headings, "width": diagram.width, "height": diagram.height}


def to_pyvis(diagram: Diagram) -> Network:
    """A network that draws itself, with arrows and relations, in one HTML file that needs no connection."""
    network = _network(diagram, _ON_WHITE.__getitem__)
    for node, box in zip(network.nodes, diagram.boxes, strict=True):
        node.update(x=box.x * _SPREAD_X, y=box.y * _SPREAD_Y, label="\n".join(box.lines))
        node["label"] = f"{box.mark}. " * bool(box.mark) + node["label"]
        if node["shape"] != "box":  # nearer to its own mark than to the next, and legible over edges
            node["font"].update(vadjust=-7, strokeWidth=3)
        # vis-network's own opacity would fade the border too, and let the edges show through.
        node["color"]["background"] = _over_white(node["color"]["background"], node.pop("opacity"))
        node["color"] |= {state: dict(node["color"]) for state in ("hover", "highlight")}  # or light blue
    last = {box.id for box in diagram.boxes if box.role == "recommended"}
    for edge, link in zip(network.edges, diagram.links, strict=True):
        if link.fact:
            edge["arrows"] = {
                "to" if link.fact[0] == link.source else "from": {"enabled": True, "scaleFactor": 0.5}
            }
        if link.labelled or link.target in last:
            edge.update(label=link.fact[1] if link.fact else link.label, font={"size": 11})
    # pyvis's template fetches Bootstrap, and shows every tooltip as HTML once one contains "href".
    network.set_template_dir(str(locations.ASSETS / "templates"), "pyvis.html")
    # pyvis writes files in the locale's encoding, so the page keeps to ASCII.
    script = vis_script().read_text("utf-8")
    network.templateEnv.globals["script"] = re.sub(
        r"[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], script
    )
    network.prep_notebook()  # or `show` would fail
    return network


def to_networkx(diagram: Diagram, chosen: str | None = None) -> nx.MultiGraph[str]:
    """Nodes and edges with their labels and positions. `items` names the items that each serves.

    An edge runs from its fact's head to its tail. A diagram that knows no directions gives an undirected graph.
    """
    import networkx as nx

    def serving(picks: list[str]) -> dict[str, object]:
        return {"items": join_ids(picks), "highlighted": chosen is None or chosen in picks}

    directed = any(link.fact for link in diagram.links)
    graph: nx.MultiGraph[str] = nx.MultiDiGraph() if directed else nx.MultiGraph()
    for box in diagram.boxes:
        rank = {"rank": int(box.mark)} if box.mark.isdecimal() else {}
        place = {"x": float(box.x), "y": float(box.y)}
        graph.add_node(
            box.id, label=box.label, role=box.role, details=box.tooltip, **rank, **place, **serving(box.picks)
        )
    for number, link in enumerate(diagram.links):
        head, relation, tail = link.fact or (link.source, link.label, link.target)
        look = {"label": relation, "weight": float(link.weight), "dashed": link.dashed}
        graph.add_edge(head, tail, f"e{number}", **look, **serving(link.picks))
    return graph


def _network(diagram: Diagram, palette: Palette) -> Network:
    """Everything in vis-network's terms, but for `look`, which holds what only the board can draw."""
    from pyvis.network import Network

    # An undirected network drops parallel edges, and other resources are copied to the working directory.
    network = Network(directed=True, cdn_resources="in_line")
    network.toggle_physics(False)
    network.inherit_edge_colors(False)
    vars(network.options.edges.color).update(color=palette("neutral"), highlight=palette("ink"))
    network.set_edge_smooth("cubicBezier")
    vars(network.options.edges.smooth).update(forceDirection="horizontal", roundness=0.5)
    vars(network.options.interaction).update(hover=True, tooltipDelay=120)
    vars(network.options).update(layout={"improvedLayout": False, "randomSeed": 1})
    for box in diagram.boxes:
        look = {name: getattr(box, name) for name in _LOOK}
        style = _node_style(box, palette)
        network.add_node(box.id, box.label or " ", x=box.x, y=box.y, title=box.tooltip, look=look, **style)
    for link in diagram.links:
        network.add_edge(
            link.source,
            link.target,
            title=_tooltip(link),
            width=1.4 * link.weight,
            selectionWidth=0.7 * link.weight,  # added to the width
            dashes=link.dashed,
            arrows="",
            look={"picks": link.picks, "lanes": link.lanes},
        )
    return network


def _node_style(box: Box, palette: Palette) -> dict[str, Any]:
    style = STYLES[box.role]
    is_box = style.shape == "box"
    # Yellow is light in both themes, so the text on it is always dark.
    ink = _ON_WHITE["ink"] if is_box and style.opacity == 1 else palette("ink")
    return {
        "shape": style.shape,
        **({} if is_box else {"size": style.size}),
        "color": dict.fromkeys(("background", "border"), palette(style.colour)),
        "opacity": style.opacity,
        "borderWidth": 1.5 * is_box,
        "shapeProperties": {"borderRadius": style.rounding, "borderDashes": list(style.dashes) or False},
        "font": {"color": ink, "size": 14.5},
    }


def _over_white(colour: str, opacity: float) -> str:
    return "#" + bytes(round(255 - (255 - part) * opacity) for part in bytes.fromhex(colour[1:])).hex()


def _tooltip(link: Link) -> str:
    """The link's tooltip. An older tour's `A — relation — B` may be the fact's reverse, so it is reworded."""
    first, found, rest = link.tooltip.partition(f" — {link.label} — ")
    return f"{link.label}: between {first} and {rest}" if found and not link.fact else link.tooltip
