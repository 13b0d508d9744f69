"""What a study in the making and a finished one share: uploads, the preview and the flags."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from kgx.data import importing
from kgx.errors import KgxError
from kgx.study import key
from kgx.study.build import MAX_PARTICIPANTS
from kgx.study.forms import form, survey
from kgx.study.model import Study
from kgx.study.web_form import questionnaire_html
from kgx.ui import background, data_parts, text, url, widgets

T = TypeVar("T")

UPLOAD_MEGABYTES = 200


@contextmanager
def on_disk(uploads: Sequence[UploadedFile]) -> Iterator[list[Path]]:
    """The files, with archives unpacked, for as long as they are read. Participants' data is never kept."""
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(uploads))]  # names may repeat
        for upload, folder in zip(uploads, folders, strict=True):
            upload.seek(0)
            importing.receive(upload.name, upload, folder, most_files=2 * MAX_PARTICIPANTS)  # some repeat
        yield [file for folder in folders for file in sorted(folder.glob("*"))]


def remembered(slot: str, name: str, work: Callable[[], T]) -> T | None:
    """The result of `work`, done again only when its `name` changes. None after a refusal, which is shown."""
    if st.session_state.get(slot, [None])[0] != name:
        try:
            st.session_state[slot] = (name, background.wait(name, work))
        except KgxError as error:
            data_parts.refusal(KgxError(re.sub(r" \(--[\w-]+\)", "", str(error))))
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
        pages = "; then ".join(" beside ".join(map(study.titles.__getitem__, on)) for on in participant.pages)
        text.caption(f"Only you see this line: {pages}, for {who}.")
    with st.container(border=True):
        html = questionnaire_html(survey(study), form(study, participant), preview=True)
        st.iframe(html, height=720, alt="The questionnaire as this participant sees it")


def flags(study: Study) -> None:
    table = key.flag_table(study)
    if table.empty:
        text.notice("Every item is explained, and no two explainers word one alike.")
        return
    text.caption(
        "These items can't tell the explainers apart, show a note in place of an explanation, "
        "or give an outside explainer away by a link that the graph lacks."
    )
    widgets.table(table, "flags")


def warnings(study: Study) -> None:
    if found := key.warnings(study):
        text.notice(" ".join(found), "warning")
