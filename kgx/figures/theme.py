"""Colours and chart defaults. An algorithm keeps one colour everywhere."""

from __future__ import annotations

import html
import zlib
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import plotly.graph_objects as go

# The first paper's colours for the three kinds of node.
HISTORY, ATTRIBUTE, RECOMMENDED = "#3b7dd8", "#f2b824", "#dd4b42"
NEUTRAL = "#8b93a5"

# Readable on white and on near-black. Syntactic explainers are cool, and embedding ones warm.
_PALETTE = (
    "#3f7fd6",
    "#56b4e9",
    "#14a085",
    "#e69f00",
    "#d8602a",
    "#cc79a7",
    "#7c5cd6",
    "#8a9a2b",
    "#a9744f",
    "#d4456c",
    NEUTRAL,
)
_ORDERS = (
    (
        "explod",
        "explod2",
        "pem",
        "transe",
        "rotate",
        "complex",
        "balanced",
        "attention",
        "pykeen",
        "faithful",
    ),
    ("ease", "userknn", "pagerank", "bpr", "ncf", "nfm", "bganr", "cke", "cfkg", "kgat", "popular"),
)
_COLOURS = {name: colour for order in _ORDERS for name, colour in zip(order, _PALETTE, strict=False)}
_COLOURS |= {"pgpr": "#0e7f96", "pearlm": "#b04fb8", "paths": "#52bb5e"}
# For variants, plug-ins and files, which stand beside the built-in algorithms and so must differ from them all.
_OTHERS = ("#c8bc30", "#307830", "#f08878", "#e0409f", "#10c0d0", "#a07810")
_uses = Counter[str]()
# Not the page's own font: a saved SVG lacks that, and labels in a wider one would outgrow their margins.
FONT = "Arial, Helvetica, sans-serif"
OWN_FONT = "Source Sans Pro"  # installed with kgx, so that PDF and PNG files look the same from every machine


def font_files() -> dict[str, Path]:
    """The files of `OWN_FONT`, by weight."""
    from font_source_sans_pro import font_files_ttf

    return {
        "normal": Path(font_files_ttf["SourceSansPro"]),
        "bold": Path(font_files_ttf["SourceSansProBold"]),
    }


def colour_of(name: str) -> str:
    """The colour of a recommender or explainer."""
    return _COLOURS.get(name) or _other_colour(name)


@lru_cache(maxsize=1024)
def _other_colour(name: str) -> str:
    """For a variant, plug-in or file: the colour that its name picks, or the next one if that is taken."""
    first = zlib.crc32(name.encode()) % len(_OTHERS)
    colour = min(_OTHERS[first:] + _OTHERS[:first], key=_uses.__getitem__)
    _uses[colour] += 1
    return colour


def plain(text: object) -> str:
    """Text that Plotly shows as typed, where it would read tags, LaTeX and `%{...}` fields."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def shortened(label: str, letters: int) -> str:
    return label if len(label) <= letters else label[: letters - 1] + "…"


def styled(figure: go.Figure, height: int = 340, **layout: Any) -> go.Figure:
    """The figure with the font, margins and legend that all charts share. Colours follow the page's theme."""
    figure.update_layout(
        height=height,
        font={"family": FONT},
        margin={"l": 8, "r": 8, "t": 36, "b": 8},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "title": None},
        hoverlabel={"namelength": -1},
    )
    return figure.update_layout(**layout)


def toolbar(file_stem: str) -> dict[str, Any]:
    """Plotly's configuration: a camera that saves SVG, and nothing that reaches a cloud service."""
    return {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["toImage", "resetScale2d"]],
        "toImageButtonOptions": {"format": "svg", "filename": file_stem},
    }
