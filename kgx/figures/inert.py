"""A Plotly figure's JSON with nothing in it that links, loads or styles, so that one from a stranger can be drawn."""

import math
import re
from typing import Any

# Maps and images fetch what they show, so their traces and layout keys are not among these.
_TRACES = {
    *("bar", "box", "contour", "funnel", "heatmap", "histogram", "histogram2d", "pie"),
    *("sankey", "scatter", "scatterpolar", "sunburst", "treemap", "violin", "waterfall"),
}
_LAYOUT = re.compile(
    r"([xy]axis|legend|coloraxis|polar)\d*|(bar|box|violin)(mode|gap|groupgap|norm)|scatter(mode|gap)"
    r"|annotations|grid|height|hoverlabel|hovermode|margin|shapes|showlegend|title|uniformtext"
)
_KEY = re.compile(r"(?!constructor$|prototype$)[a-z][a-z0-9_]*")
_OTHER_TAG = re.compile(r"<(?!/?(b|i|br|sub|sup|extra)>)")
_DEEPEST = 12


def inert_figure(figure: dict[str, Any]) -> dict[str, Any]:
    """The figure's `data` and `layout`, less its template. Any tag but plain emphasis becomes text."""
    data, layout = figure.get("data"), figure.get("layout", {})
    if not (isinstance(data, list) and all(isinstance(part, dict) for part in [*data, layout])):
        raise ValueError("a chart needs a list of traces and a layout")
    if any(str(trace.get("type", "scatter")) not in _TRACES for trace in data):
        raise ValueError(f"a chart's traces must be among: {', '.join(sorted(_TRACES))}")
    if not isinstance(height := layout.get("height", 1), int | float) or not 0 < height < 100_000:
        raise ValueError("a chart's height must be a number of pixels")
    kept = {key: value for key, value in layout.items() if _LAYOUT.fullmatch(key)}
    return {"data": _inert(data), "layout": _inert(kept)}


def _inert(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST:
        raise ValueError("a chart is nested too deeply")
    if isinstance(value, dict):
        return {key: _inert(inner, depth + 1) for key, inner in value.items() if _KEY.fullmatch(key)}
    if isinstance(value, list):
        return [_inert(inner, depth + 1) for inner in value]
    if isinstance(value, str):
        return _OTHER_TAG.sub("&lt;", value.encode(errors="replace").decode())
    return None if isinstance(value, float) and not math.isfinite(value) else value
