"""The switch between a sample of a large dataset's users and all of them."""

import streamlit as st

from kgx.ui import url
from kgx.views.view import PAGE_SAMPLE, SAMPLE, sampled
from kgx.workspace import Workspace


def choose(workspace: Workspace) -> Workspace:
    """The workspace to measure. The switch is drawn only where a sample would leave somebody out."""
    workspace, users = sampled(workspace), len(workspace.dataset.active_users)
    size = workspace.components.settings_of("metrics").sample
    if (part := size if 0 < size < users else PAGE_SAMPLE) < users:
        titles: dict[int, str] = {part: f"{part:,} users", 0: f"All {users:,}"}
        st.segmented_control(
            "Users to measure",
            list(titles),
            format_func=titles.__getitem__,
            required=True,
            label_visibility="collapsed",
            **url.bound(SAMPLE, part if size == part else 0, str),
        )
    return workspace
