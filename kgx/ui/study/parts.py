"""What a study in the making and a finished one share: work in the background, the preview and the flags."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from kgx.errors import KgxError
from kgx.figures.table import Table
from kgx.study import key
from kgx.study.forms import form, survey
from kgx.study.handouts import questionnaire_html
from kgx.study.model import MAX_PARTICIPANTS, Study
from kgx.ui import background, text, url, widgets
from kgx.ui.study.slides import record_form
from kgx.views import launch

T = TypeVar("T")

# What a visitor's study may hold, over all participants, since the server draws and writes it all.
_VISITORS_PAGES, _VISITORS_BYTES = 300, 30e6
_VISITORS_PICTURE, _VISITORS_PICTURES = 6e6, 600e6  # areas; a list of five takes about 0.3e6


def most_participants(pages: int) -> int:
    """How many participants a study with this many pages may have on this server."""
    return _VISITORS_PAGES // pages if launch.current().read_only else MAX_PARTICIPANTS


def within_bounds(study: Study) -> Study:
    """The study, unless it is more than a visitor may ask a read-only server to write."""
    if launch.current().read_only and not _is_small(study):
        raise KgxError("This study is too large for a shared server. Use kgx on your own computer.")
    return study


def _is_small(study: Study) -> bool:
    if len(study.participants) > most_participants(study.pages):
        return False
    words = (
        len(study.questionnaire.model_dump_json()) * study.pages + len(study.picture_address) * study.pages
    )
    sizes = [words + len(profile.model_dump_json()) for profile in study.profiles]
    shown = (
        study.profiles[one.profile].stimuli[name]
        for one in study.participants
        for on in one.pages
        for name in on
    )
    areas = [one.picture.width * one.picture.height for one in shown if one.picture]
    return (
        sum(sizes[one.profile] for one in study.participants) <= _VISITORS_BYTES
        and max(areas, default=0) <= _VISITORS_PICTURE
        and sum(areas) <= _VISITORS_PICTURES
    )


def remembered(slot: str, name: str, work: Callable[[], T]) -> T | None:
    """The result of `work`, done again only when its `name` changes. None after a refusal, which is shown."""
    if st.session_state.get(slot, [None])[0] != name:
        try:
            st.session_state[slot] = (name, background.wait(name, work))
        except KgxError as error:
            text.notice(str(error), "error")
            return None
    result: T = st.session_state[slot][1]
    return result


def preview(study: Study) -> None:
    by_code = {participant.code: participant for participant in study.participants}
    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {"width": 110, "label_visibility": "collapsed"}
        participant = by_code[url.one_of(st.selectbox, "Participant", "participant", list(by_code), **look)]
        profile = study.profiles[participant.profile]
        who = f"user {profile.source} ({profile.stratum})" if study.has_personas else profile.source
        who += " of the likes that they may pick" * bool(study.picking)
        pages = "; then ".join(" beside ".join(map(study.titles.__getitem__, on)) for on in participant.pages)
        text.hint(f"Only you see this line: {pages}, for {who}.")
    with st.container(border=True):
        html = questionnaire_html(survey(study), form(study, participant), preview=True)
        st.iframe(html, height=720, alt="The questionnaire as this participant sees it")
    record_form(survey(study), form(study, participant))


def flags(study: Study) -> None:
    table = key.flag_table(study)
    if table.empty:
        text.notice("Every item is explained, and no two explainers word one alike.")
        return
    text.caption(
        "These items can't tell the explainers apart, show a note in place of an explanation, "
        "or give an outside explainer away by a link that the graph lacks."
    )
    widgets.sortable_table(Table.of("flags", table))


def warnings(study: Study) -> None:
    if found := key.warnings(study):
        text.notice("\n".join(found), "warning")
