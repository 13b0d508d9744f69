"""The two buttons in the top right corner of every page: Save view and Present."""

import streamlit as st

from kgx.errors import KgxError
from kgx.storage import locations
from kgx.talks import store
from kgx.talks.capture import LIST_PAGES, capture
from kgx.talks.tours import NAME_LENGTH, NOTE_LENGTH, labelled
from kgx.ui import sidebar, text, url
from kgx.ui.tours import presenting
from kgx.views import launch


def buttons(page: str) -> None:
    st.html(locations.ASSETS / "tours.css")
    if page == "present":
        return
    if url.get("present"):  # left by a link while it was loading; Tours should not start playing later
        url.update({"present": None, "start": None})
    with st.container(key="talk-buttons", horizontal=True, wrap=False, gap="small", width="content"):
        may_save = not launch.current().read_only
        if may_save and st.button("Save view", icon=":material/bookmark_add:", type="tertiary"):
            _save(page)
        if st.button("Present", icon=":material/play_arrow:", type="tertiary"):
            presenting.open_page("present", {**url.current(), "present": page})


def tour_picker(label: str, wanted: str) -> str:
    """A menu of the stored tours, in which a new name can be typed."""
    names = list(store.stored()[0]) or [store.DEFAULT_TOUR]
    place = names.index(wanted) if wanted in names else 0
    return str(
        st.selectbox(label, names, place, accept_new_options=True, help="Type a name to start a new tour.")
    )


@st.dialog("Save this view")
def _save(page: str) -> None:
    with st.form("talk.form", border=False):
        name = st.text_input("Name", max_chars=NAME_LENGTH, placeholder="The slide's title (optional)")
        note = st.text_area("Note", max_chars=NOTE_LENGTH, placeholder="Shown under the slide", height=80)
        tour = tour_picker("Tour", url.get("tour"))
        text.caption(
            "The list, its sentences and its graphs are kept exactly as they are now."
            if page in LIST_PAGES
            else "The choices on this page are kept, and the app draws it afresh each time."
        )
        if not st.form_submit_button("Save", type="primary"):
            return
    try:
        view = capture(sidebar.workspace_from_url(), page, url.current())
        saved = store.add_view(tour, labelled(view, name.strip() or view.name, note))
    except KgxError as error:
        text.notice(str(error), "error")
        return
    url.update({"tour": saved.name})
    st.toast(f"Saved as view {len(saved.views)} of the tour. It is on the Tours page.")
    st.rerun()
