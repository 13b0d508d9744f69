"""Text shown exactly as typed. Streamlit's own labels and messages are Markdown, so users' text goes here."""

from collections.abc import Mapping, Sequence
from typing import Literal

import streamlit as st
from markupsafe import Markup

from kgx.errors import Remedy, worded
from kgx.figures.markup import render
from kgx.text.sentences import Part
from kgx.ui.screen import recording
from kgx.views.launch import for_visitors

# What the pages call the actions and arguments that a message may name.
_CONTROLS = {
    "data get": "the Data page's Download tab",
    "data import": "the Data page's “Import a dataset” tab",
    "data remove": "the Data page's Stored tab",
    "encoding": "the Encoding menu",
    "skip_unknown": "the switch under “More”",
    "lowest_rating": "the field under “More”",
}


def notice(
    message: str,
    level: Literal["info", "warning", "error"] = "info",
    controls: Mapping[str, str] | None = None,
) -> None:
    """A message in a box. `controls` says what a form calls the settings that it offers."""

    def as_control(remedy: Remedy) -> str:
        example = "" if remedy.value is None else f"={remedy.value}"
        return {**_CONTROLS, **(controls or {})}.get(remedy.name, f"the setting {remedy.name}{example}")

    message = worded(message, as_control)
    message = message if level == "info" else for_visitors(message)
    role = "alert" if level == "error" else "note"
    st.html(Markup('<div class="kgx-notice kgx-{}" role="{}">{}</div>').format(level, role, message))
    if level == "info":
        recording().paragraph([Part(message)])
    else:
        recording().warning(message)


def caption(message: str) -> None:
    hint(message)
    recording().caption(message)


def hint(message: str) -> None:
    """A caption on how to use the page, which slides leave out."""
    st.html(Markup('<p class="kgx-caption">{}</p>').format(message))


def sentence(parts: Sequence[Part], explained: bool = True) -> None:
    """An explanation, with its names emphasised."""
    st.html(render("answer.html", card={"parts": parts, "explained": explained}))
    recording().paragraph(parts)


def code(source: str, language: str, wrap_lines: bool = False) -> None:
    st.code(source, language, wrap_lines=wrap_lines)
    recording().paragraph([Part(source)], "code")


def heading(title: str, question: str = "") -> None:
    """A page's or section's title, and the question that it answers."""
    st.html(Markup('<div class="kgx-heading"><h2>{}</h2><span>{}</span></div>').format(title, question))
    recording().heading(title)


def subheading(title: str, aside: str = "") -> None:
    st.html(Markup('<h3 class="kgx-subject">{}<small>{}</small></h3>').format(title, aside))
    recording().heading(title, aside)
