"""Finished studies: saving, reopening, downloading and deleting them, and analysing their answers."""

import hashlib
from pathlib import Path
from typing import Any

import streamlit as st

from kgx.errors import KgxError
from kgx.figures.study import diverging_bars
from kgx.figures.table import Table
from kgx.io.store import name_from
from kgx.io.tables.writing import csv_bytes
from kgx.storage import cache
from kgx.storage.fingerprint import fingerprint
from kgx.study import key, store
from kgx.study.analysis import Analysis, analyse
from kgx.study.live import results, server
from kgx.study.model import Study
from kgx.study.report import report_html
from kgx.ui import confirm, text, url, widgets
from kgx.ui.screen import recording
from kgx.ui.study import live, parts, uploads
from kgx.views import launch

NEW, UNSTORED = "+", "~"  # no stored study can have these names

_HELD = "study.held"
_TABS = {
    "files": "Files and key",
    "preview": "Preview",
    "flags": "Flags",
    "live": "Live",
    "results": "Results",
}


def choose() -> str:
    """Draw the menu of studies. A read-only server's stored ones hold keys, and stay hidden."""
    titles = {NEW: "New study"} | ({UNSTORED: "This visit's study"} if _HELD in st.session_state else {})
    titles |= {name: name for name in ([] if launch.current().read_only else store.STUDIES.names())}
    look: dict[str, Any] = {"format_func": titles.get, "label_visibility": "collapsed", "width": 220}
    name = url.one_of(st.selectbox, "Study", "study", list(titles), resets=("step", "participant"), **look)
    if st.button("Open a file", icon=":material/folder_open:"):
        _open_file()
    return name


def _switch_to(name: str | None) -> None:
    url.update({"study": name, "step": None, "participant": None})
    st.rerun()


def _hold(study: Study) -> None:
    st.session_state[_HELD] = study
    _switch_to(UNSTORED)


@st.dialog("Open a study")
def _open_file() -> None:
    label = "Its study.json, or the zip of its key"
    if given := st.file_uploader(label, ["json", "zip"], max_upload_size=uploads.megabytes()):
        try:
            uploads.check_size([upload := uploads.Upload.of(given)])
            with uploads.on_disk([upload]) as (file,):
                _hold(parts.within_bounds(store.read_file(file)))
        except KgxError as error:
            text.notice(str(error), "error")


def save_button(study: Study, label: str) -> None:
    """The button that stores a study, or on a read-only server holds it for this visit."""
    if st.button(label, type="primary"):
        (_hold if launch.current().read_only else _name)(study)


@st.dialog("Name the study")
def _name(study: Study) -> None:
    if study.picking:
        text.caption("A stored study never changes. It needs this dataset, as it is now, to be served.")
    else:
        text.caption("A stored study never changes: its stimuli stay the same whatever happens to the data.")
    with st.form("study.name", border=False):
        name = st.text_input("Name", name_from("-vs-".join(study.titles)), max_chars=50).strip()
        if st.form_submit_button("Save", type="primary"):
            try:
                store.save(study, name)
            except KgxError as error:
                text.notice(str(error), "error")
            else:
                _switch_to(name)


def _delete(name: str) -> None:
    answers = store.live_answers(store.STUDIES.path(name))

    def delete() -> None:
        server.delete(answers)
        store.STUDIES.delete(name)
        _switch_to(None)

    consequence = f"Without the key of {name}, its answers can never be analysed. Download it first."
    if answers.exists():
        consequence = (
            f"{name} will be deleted with all the answers that it got live. Download its results first."
        )
    confirm.deletion(consequence, delete)


def _stored(name: str) -> Study:
    changed = store.STUDIES.existing(name).stat().st_mtime_ns
    return cache.remember("large", (name, changed), lambda: store.STUDIES.load(name))


def show(name: str) -> None:
    about = st.sidebar.container()
    # Before the reading, so that a damaged study can be deleted too.
    if name != UNSTORED and st.sidebar.button("Delete this study", icon=":material/delete:"):
        _delete(name)
    study: Study = st.session_state[_HELD] if name == UNSTORED else _stored(name)
    recording().of_dataset(study.dataset, study.summary())
    with about:
        text.heading(study.questionnaire.title)
        text.caption(study.summary())
        text.caption(
            ", ".join(f"{what} {value}" for what, value in study.made_with.items() if what != "data")
        )
    if name == UNSTORED:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(
                "This study is not stored here. Download its key before you leave or reload.", "warning"
            )
            if not launch.current().read_only:
                save_button(study, "Store it")
    # Only a stored study has a place for its answers, and a read-only server shows none of those.
    offered = {id_: title for id_, title in _TABS.items() if id_ != "live" or name != UNSTORED}
    tab, container = url.tabs("step", offered)
    with container:
        if tab == "files":
            _files(study, "study" if name == UNSTORED else name)
        elif tab == "live":
            live.show(study, name)
        elif tab == "results":
            _answers(study, None if name == UNSTORED else store.live_answers(store.STUDIES.path(name)))
        else:
            {"preview": parts.preview, "flags": parts.flags}[tab](study)


def _files(study: Study, name: str) -> None:
    theirs, yours = st.columns(2, border=True)
    with theirs:
        if study.picking:
            text.notice(
                "Participants pick their own likes, so there are no files for them. Serve it under Live."
            )
        else:
            _participants_files(study)
    with yours:
        widgets.download("The key", lambda: store.zipped(key.files(study)), f"{name}-key.zip", "secondary")
        text.caption(
            "Who is shown which explainer, the flags, and the study itself, which reopens it here or in "
            "kgx study analyse. Keep it from participants."
        )
    parts.warnings(study)
    widgets.sortable_table(Table.of("key", key.key_table(study)))


def _participants_files(study: Study) -> None:
    # The study's own name may well name its methods.
    archive = f"participants-{study.id}.zip"
    widgets.download(
        "Participants' files", lambda: store.zipped(store.participants_files(study)), archive, "primary"
    )
    text.caption(
        "A questionnaire for each participant, the stimuli with pictures, and surveys to import into "
        "Qualtrics or LimeSurvey. Nothing in it names a method. Send each person only their own file or "
        "link, and hand out the codes in order."
    )


def _answers(study: Study, stored: Path | None) -> None:
    """The Results tab: the answers that were given live, and those uploaded, unblinded and tested."""
    stores = [stored] if stored and stored.exists() else []

    def news() -> list[str]:
        return [results.news(study, one) for one in stores]

    drawn = news()
    if stores:
        live.follow(lambda: news() != drawn)
        text.hint(
            "Recruit the number that you planned: stopping at the first small p makes false findings likely."
        )
    slot = f"study.answers.{study.id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = "The questionnaire's files, exports from Qualtrics or LimeSurvey, or a zip of them. None is stored."
        held = uploads.held(slot, label, several=True)
        uploads.removal(slot)
        encoding = uploads.encoding(slot)
    if not held and not stores:
        text.notice(
            "Answers are unblinded, charted and tested here: those given live as they come, and others once you "
            "upload them, at once or bit by bit."
        )
        return
    given = list(held.values())

    def work() -> Analysis:
        with uploads.on_disk(given) as files:
            found = analyse(study, [*stores, *files], encoding)
        _ = found.tests  # here, so that the page does not wait for them
        return found

    # Two studies that show the same have one id, but may have different keys.
    name = fingerprint(hashlib.sha256(study.to_bytes()).hexdigest(), list(held), encoding, drawn)
    if analysis := parts.remembered("study.analysis", name, work):
        _results(analysis)


def _results(analysis: Analysis) -> None:
    text.caption(" ".join(analysis.notes()))
    if analysis.kept:
        _findings(analysis)
    else:
        text.notice("No answers count so far.", "warning")
    for title, table in analysis.side_tables().items():
        # In a fold, which a saved view leaves out: a tour is passed on, and outlives a person's deletion.
        with st.expander(title, expanded=True):
            widgets.sortable_table(table)


def _findings(analysis: Analysis) -> None:
    text.notice("\n".join(analysis.findings()))
    for number, bars in enumerate(analysis.bars(), 1):
        text.heading(bars.title or "Answers")
        widgets.chart(diverging_bars(bars), f"answers-{number}")
    widgets.table(analysis.table(), said=analysis.notes())
    with st.container(horizontal=True):
        widgets.download("Report", lambda: report_html(analysis), "report.html", "secondary")
        widgets.download("Exact tests", lambda: csv_bytes(analysis.tests), "tests-exact.csv", "secondary")
        widgets.download("Unblinded answers", lambda: csv_bytes(analysis.scores), "scores.csv", "secondary")
