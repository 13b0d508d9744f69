"""The two buttons in the top right corner of every page: Save view and Present."""

from typing import Any

import streamlit as st

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.talks import store
from kgx.talks.tours import NAME_LENGTH, NOTE_LENGTH, labelled
from kgx.ui import screen, text, url
from kgx.ui.tours import presenting
from kgx.views import launch


def buttons() -> None:
    st.html(locations.ASSETS / "tours.css")
    if (page := url.page()) == "present":
        return
    if url.get("present"):
        try:
            presenting.present_page()
            return
        except KgxError as error:
            text.notice(str(error), "error")
    with st.container(key="talk-buttons", horizontal=True, wrap=False, gap="small", width="content"):
        may_save = not launch.current().read_only
        if may_save and st.button("Save view", icon=":material/bookmark_add:", type="tertiary"):
            _save(page)
        look: dict[str, Any] = {"icon": ":material/play_arrow:", "type": "tertiary"}
        st.button("Present", on_click=url.update, args=({"present": page},), **look)


def tour_picker(label: str, wanted: str) -> str:
    """A menu of the stored tours, and a field for a new one's name, which wins. Returns the chosen name."""
    names = list(store.stored()[0]) or [store.DEFAULT_TOUR]
    with st.container(horizontal=True):
        chosen = st.selectbox(label, names, names.index(wanted) if wanted in names else 0)
        return (
            st.text_input("Or in a new tour", max_chars=NAME_LENGTH, placeholder="Its name").strip() or chosen
        )


@st.dialog("Save this view")
def _save(page: str) -> None:
    with st.form("talk.form", border=False):
        name = st.text_input("Name", max_chars=NAME_LENGTH, placeholder="The slide's title (optional)")
        note = st.text_area("Note", max_chars=NOTE_LENGTH, placeholder="Shown under the slide", height=80)
        tour = tour_picker("In the tour", url.get("tour"))
        with_panel = page == "explore" and st.checkbox(
            f"With the open tab, “{screen.last().tab}”", "panel" in url.current()
        )
        text.caption("What the page shows is kept exactly as it is now, and plays without the dataset.")
        if not st.form_submit_button("Save", type="primary"):
            return
    try:
        view = presenting.current_view(with_panel)
        saved = store.add_view(tour, labelled(view, name.strip() or view.name, note))
    except KgxError as error:
        text.notice(str(error), "error")
        return
    url.update({"tour": saved.name})
    st.toast(f"Saved as view {len(saved.views)} of the tour. It is on the Tours page.")
    st.rerun()
