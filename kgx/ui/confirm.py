"""Changing and deleting what people have stored."""

from collections.abc import Callable

import streamlit as st

from kgx.errors import KgxError
from kgx.ui import text


def attempt(change: Callable[[], object]) -> None:
    """Make the change and redraw the page, or say why not."""
    try:
        change()
    except KgxError as error:
        text.notice(str(error), "error")
    else:
        st.rerun()


@st.dialog("Delete?")
def deletion(consequence: str, delete: Callable[[], object]) -> None:
    text.notice(consequence, "warning")
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep it"):
            st.rerun()
        confirmed = st.button("Delete", type="primary")
    if confirmed:
        attempt(delete)
