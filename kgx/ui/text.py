"""Text shown exactly as typed. Streamlit's own labels and messages are Markdown, so users' text goes here."""

from typing import Literal

import streamlit as st
from markupsafe import Markup

from kgx.views.launch import for_visitors


def notice(message: str, level: Literal["info", "warning", "error"] = "info") -> None:
    message = message if level == "info" else for_visitors(message)
    role = "alert" if level == "error" else "note"
    st.html(Markup('<div class="kgx-notice kgx-{}" role="{}">{}</div>').format(level, role, message))


def caption(message: str) -> None:
    st.html(Markup('<p class="kgx-caption">{}</p>').format(message))


def heading(title: str, question: str = "") -> None:
    """A page's or section's title, and the question that it answers."""
    st.html(Markup('<div class="kgx-heading"><h2>{}</h2><span>{}</span></div>').format(title, question))


def subheading(title: str, aside: str = "") -> None:
    st.html(Markup('<h3 class="kgx-subject">{}<small>{}</small></h3>').format(title, aside))
