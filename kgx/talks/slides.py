"""A tour as assets/player.js plays it, in the app or in a page of its own."""

import base64
import re
from itertools import product
from pathlib import Path
from typing import Any

from kgx.errors import KgxError
from kgx.figures.markup import render
from kgx.figures.network import network_data
from kgx.figures.pictures import diagram_svg_file
from kgx.figures.theme import colour_of
from kgx.talks.content import Content
from kgx.talks.frames import screen_frames
from kgx.talks.tours import SavedView, Tour, page_title
from kgx.talks.web_page import PLAYER_STYLES, plotly_script, web_page
from kgx.views import parameters

_ROWS = 3  # explainers on one screen
_WIDEST, _TALLEST = 700, 470  # beyond this, a list's graph has labels under 16 pixels on a 1280×720 screen


def link(view: SavedView) -> str:
    """The URL at which the app shows this view, relative to its root."""
    return parameters.link(view.page, view.choices)


def file_stem(name: str) -> str:
    """The name as part of a file name that any system allows."""
    return "-".join(re.findall(r"[^\W_]+", name.lower()))[:50].rstrip("-") or "untitled"


def thumbnail(view: SavedView) -> str | None:
    """The view's graph, as an image's data URL."""
    if view.content is None:
        return None
    picture = diagram_svg_file(view.content.panels[0].graph.diagram(), view.choices.get("item"))
    return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"


def deck(tour: Tour) -> dict[str, Any]:
    """A slide for each view."""
    slides = list(map(_slide, tour.views))
    has_charts = any(frame.get("charts") for slide in slides for frame in slide["frames"])
    return {"name": tour.name, "slides": slides, "hasCharts": has_charts}


def _slide(view: SavedView) -> dict[str, Any]:
    slide: dict[str, Any] = {"name": view.name, "note": view.note, "source": "", "graphs": [], "frames": []}
    if view.content:
        slide |= _frames(view, view.content)
    picks = [frame["chosen"] for frame in slide["frames"]]
    start = picks.index(item) if (item := view.choices.get("item")) in picks else 0
    if view.screen:  # Explore's tabs are about the chosen item, so they follow it
        slide["frames"][start + 1 : start + 1] = screen_frames(view, view.screen, slide["graphs"])
        slide["source"] = view.screen.notice
    if view.is_blank:
        html = render("slide_blank.html", view=view, title=page_title(view.page))
        slide["frames"] = [{"html": str(html), "graphs": [], "chosen": None}]
    return slide | {"start": start}


def _frames(view: SavedView, content: Content) -> dict[str, Any]:
    """A frame for each item and screenful of explainers. Frames name their graphs by position."""
    panels = content.panels
    whole = panels[0].graph.diagram() if len(panels) == 1 else None
    if whole and (whole.width > _WIDEST or whole.height > _TALLEST):
        whole = None
    graphs, frames = [network_data(whole)] if whole else [], []
    screens = -(-len(panels) // _ROWS)
    groups = [panels[n * len(panels) // screens : (n + 1) * len(panels) // screens] for n in range(screens)]
    for (place, item), group in product(enumerate(panels[0].items), groups):
        if not whole:
            graphs += [network_data(panel.items[place].graph.diagram()) for panel in group]
        values = {"view": view, "content": content, "panels": group, "place": place, "whole": bool(whole)}
        html = render("slide.html", **values, colour=colour_of)
        shown = list(range(len(graphs) - len(group), len(graphs)))
        frames.append({"html": str(html), "graphs": shown, "chosen": item.id})
    return {"graphs": graphs, "frames": frames, "source": content.notice}


def standalone_html(tour: Tour) -> bytes:
    """A tour as one web page, which holds its scripts, styles and fonts and asks nothing of the network."""
    if not tour.views:
        raise KgxError("This tour has no views yet.")
    slides = deck(tour)
    scripts: list[str | Path] = [*[plotly_script()] * slides["hasCharts"], "player.js"]
    return web_page("tour.html", list(PLAYER_STYLES), scripts, title=tour.name, deck=slides)
