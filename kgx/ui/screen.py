"""Each browser session's recording of the page on its screen."""

import streamlit as st

from kgx.talks.recording import Recording

KEY = "screen"
_FOLDED = {"expandable", "popover"}


def start() -> None:
    """Begin a new recording, as a page starts to be drawn."""
    st.session_state[KEY] = Recording()


def last() -> Recording:
    """The recording of the page as it was last drawn."""
    found: Recording = st.session_state.setdefault(KEY, Recording())
    return found


def recording() -> Recording:
    """Where to note what is being drawn. What goes into the sidebar, a dialog or a fold is not kept."""
    block = st._main._active_dg  # Streamlit has no public way to ask which container is open
    if block._root_container != st._main._root_container or _FOLDED & set(block._ancestor_block_types):
        return Recording()
    found = last()
    # Columns of one row have the same parent.
    column = next((one for one in block._ancestors if one._block_type == "column"), None)
    found.row = None if column is None else column._parent
    return found
