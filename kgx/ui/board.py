"""The component that shows cards and graphs, and reports clicks on them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st
from markupsafe import Markup

from kgx.figures.diagram import Diagram
from kgx.figures.network import content_of
from kgx.storage import locations
from kgx.ui.screen import recording


@cache
def component() -> Callable[..., Any]:
    script = (locations.ASSETS / "component.js").read_text("utf-8")
    html = '<div class="kgx-root kgx-busy"></div>'
    return st.components.v2.component("kgx_board", html=html, js=script, isolate_styles=False)


def board(key: str, content: dict[str, Any], on_pick: Callable[[str], None] | None = None) -> None:
    """Show `content`: escaped `html`, a graph for each of its .kgx-graph elements, and the `chosen` pick."""

    def picked() -> None:
        pick = st.session_state[key].get("pick")
        if on_pick and isinstance(pick, str):
            on_pick(pick)

    component()(key=key, data=content, on_pick_change=picked)


def graph(
    key: str, diagram: Diagram, height: int = 420, on_pick: Callable[[str], None] | None = None
) -> None:
    """One diagram by itself. A click on a node passes the first of its `picks` to `on_pick`."""
    html = Markup('<div class="kgx-graph" style="height: {}px"></div>').format(height)
    board(key, content_of(html, [diagram]), on_pick)
    recording().graph(diagram)
