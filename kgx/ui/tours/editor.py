"""The Tours page when nothing is playing: the tours, their views in order, export and import."""

import shlex
import uuid
from functools import partial

import streamlit as st

from kgx.figures.markup import render
from kgx.talks import store
from kgx.talks.rehearsal import fillable
from kgx.talks.slides import file_stem, standalone_html, thumbnail
from kgx.talks.tours import NAME_LENGTH, NOTE_LENGTH, SavedView, Tour, page_title
from kgx.ui import confirm, text, url, widgets
from kgx.ui.tours import presenting
from kgx.ui.tours.saving import tour_picker
from kgx.views import launch

# The id makes each use differ from the last, or the browser would not run it again.
_REFOCUS = (
    '<i class="kgx-unseen" id="{}"></i><script>document.querySelector(".st-key-{} button").focus()</script>'
)


def choose(tours: dict[str, Tour]) -> Tour | None:
    """Draw the sidebar, and return the chosen tour."""
    with st.sidebar:
        tour = tours[url.one_of(st.selectbox, "Tour", "tour", list(tours))] if tours else None
        if launch.current().read_only:
            return tour
        if tour and st.button("Rename", icon=":material/edit:", width="stretch"):
            _rename(tour)
        if tour and st.button("Delete tour", icon=":material/delete:", width="stretch"):
            consequence = f"“{tour.name}” and all its views will be gone for good."
            confirm.deletion(consequence, partial(store.remove_tour, tour.name))
        if st.button("Import a tour", icon=":material/upload:", width="stretch"):
            _import()
    return tour


def damaged(problems: list[str]) -> None:
    """Say why some tours can't be opened, and offer to delete them."""
    files = {} if launch.current().read_only else {why: file for file, why in store.damaged().items()}
    for problem in problems:
        with st.container(horizontal=True, wrap=True, vertical_alignment="center"):
            text.notice(problem, "warning")
            if (file := files.get(problem)) and st.button("Delete it", f"damaged:{file}"):
                confirm.deletion(
                    f"The file {file} will be gone for good.", partial(store.remove_damaged, file)
                )


def play_and_export(tour: Tour) -> None:
    """Call it inside a horizontal container."""
    play, stem = {"present": presenting.TOUR, "tour": tour.name}, file_stem(tour.name)
    st.button(
        "Play the tour", type="primary", icon=":material/play_arrow:", on_click=url.update, args=(play,)
    )
    widgets.download(
        "Web page", lambda: standalone_html(presenting.completed(tour)), f"{stem}.html", "secondary"
    )
    widgets.download("Tour file", lambda: presenting.completed(tour).to_bytes(), f"{stem}.json", "secondary")


def views(tour: Tour) -> None:
    for number, view in enumerate(tour.views, 1):
        with st.container(border=True, horizontal=True, wrap=True, vertical_alignment="center", gap="xsmall"):
            shown = {"picture": thumbnail(view), "page": page_title(view.page), "number": number}
            st.html(render("saved_view.html", view=view, fillable=fillable(view, launch.current()), **shown))
            with st.container(horizontal=True, gap="xsmall", width="content"):
                _view_buttons(tour, view, number)
    # A moved row is drawn anew, without the keyboard's focus.
    if moved := st.session_state.pop("tour.moved", None):
        st.html(_REFOCUS.format(uuid.uuid4().hex, moved), unsafe_allow_javascript=True)


def publishing() -> None:
    """The command that publishes the dataset on show."""
    offered = launch.current().sources()
    source = offered.get(url.get("dataset"), next(iter(offered.values())))
    text.subheading("A site to go with a paper")
    text.caption(
        "This command writes a folder in which readers choose a user, a recommender and an explainer for "
        "themselves. It works on any static host, and holds only a sample of the users."
    )
    command = shlex.join(["kgx", "publish", "--dataset", source, "--out", "site"])
    text.code(launch.for_visitors(command), "bash", wrap_lines=True)


def _view_buttons(tour: Tour, view: SavedView, number: int) -> None:
    def button(label: str, icon: str, disabled: bool = False) -> bool:
        key = f"view-{icon}-{view.id}"
        return st.button(label, key=key, help=label, icon=f":material/{icon}:", disabled=disabled)

    if button("Play from here", "play_arrow"):
        url.update({"present": presenting.TOUR, "tour": tour.name, "start": str(number)})
        st.rerun()
    if button("Open in the app", "open_in_new"):
        url.visit(view.page, {**view.choices, "tour": tour.name})
    if launch.current().read_only:
        return
    for label, icon, by in (("Move up", "arrow_upward", -1), ("Move down", "arrow_downward", 1)):
        if button(label, icon, not 1 <= number + by <= len(tour.views)):
            st.session_state["tour.moved"] = f"view-{icon}-{view.id}"
            confirm.attempt(partial(store.move_view, tour.name, view.id, by))
    if button("Edit or copy", "edit"):
        _edit(tour, view)
    if button("Delete view", "delete"):
        confirm.deletion(
            f"“{view.name}” will be gone for good.", lambda: store.remove_view(tour.name, view.id)
        )


@st.dialog("Import a tour")
def _import() -> None:
    if file := st.file_uploader("A tour file", type="json", max_upload_size=64):
        confirm.attempt(
            lambda: url.update({"tour": store.add_tour(Tour.from_bytes(file.getvalue(), file.name)).name})
        )


@st.dialog("Rename the tour")
def _rename(tour: Tour) -> None:
    with st.form("tour.rename", border=False):
        name = st.text_input("Name", tour.name, max_chars=NAME_LENGTH)
        if st.form_submit_button("Save", type="primary"):
            confirm.attempt(lambda: url.update({"tour": store.rename_tour(tour.name, name)}))


@st.dialog("Edit the view")
def _edit(tour: Tour, view: SavedView) -> None:
    with st.form("tour.edit", border=False):
        name = st.text_input("Name", view.name, max_chars=NAME_LENGTH)
        note = st.text_area("Note", view.note, max_chars=NOTE_LENGTH, height=80)
        if st.form_submit_button("Save", type="primary"):
            confirm.attempt(lambda: store.relabel_view(tour.name, view.id, name, note))
    with st.form("tour.copy", border=False):
        other = tour_picker("Put a copy in", tour.name)
        if st.form_submit_button("Copy"):
            confirm.attempt(lambda: store.add_view(other, view))
