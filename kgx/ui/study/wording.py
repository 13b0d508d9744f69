"""Editing a new study's consent text, questions and attention checks."""

from typing import Any

import streamlit as st

from kgx.errors import KgxError
from kgx.study import drafts
from kgx.study.questionnaire import DEFAULTS, Design, read_changes, wording_for
from kgx.text.sentences import Part
from kgx.ui import text, url, widgets
from kgx.ui.data import parts
from kgx.ui.screen import recording
from kgx.ui.study import uploads
from kgx.views import launch

_DRAFT = "draft"  # the query parameter
_LOADS = "study.wording-loads"  # how many files were loaded; each gets new widgets
_SHARED = ("title", "consent", "comment")
_LISTS = ("questions", "item_questions", "checks")
_FIELDS = {
    "title": ("Title", ""),
    "consent": ("Consent text", "Add who you are and how to reach you. An empty line starts a paragraph."),
    "comment": ("Open question at the end", "Leave it empty to ask none."),
    "instruction": ("Instruction", ""),
    "questions": ("Questions", "One a line: a short name for the results, a colon, and the question."),
    "item_questions": ("Questions about each item", "As above. They use the same scale."),
    "scale": ("Scale", "One label a line, from A to B or from low to high."),
    "checks": ("Attention checks", "One a line: the point of the scale that passes, a colon, and the text."),
}


def open_draft() -> None:
    """Name the draft in the URL as the tab first opens, so that even a link clicked mid-edit finds it."""
    if url.get("step") == "wording" and not st.session_state.get("study.draft-named"):
        st.session_state["study.draft-named"] = True
        url.update({_DRAFT: _draft_id()})


def _draft_id() -> str:
    named = url.get(_DRAFT)
    id_: str = st.session_state.setdefault(
        "study.draft-id", named if drafts.is_id(named) else drafts.new_id()
    )
    return id_


def _draft() -> drafts.Draft:
    return drafts.find(_draft_id())


def _note(key: str, widget: str) -> None:
    _draft().typed[key] = st.session_state[widget]
    _keep()


def _keep() -> None:
    url.update({_DRAFT: _draft_id()})
    try:
        if not launch.current().read_only:
            drafts.save(_draft_id())
    except KgxError as error:
        st.session_state["study.wording-problem"] = error


def _key(design: Design, field: str) -> str:
    return f"study.text.{'all' if field in _SHARED else design}.{field}"


def _as_lines(field: str, value: Any) -> str:
    if field in _LISTS:
        return "\n".join(f"{one.get('id', one.get('answer'))}: {one['text']}" for one in value)
    return "\n".join(value) if field == "scale" else str(value)


def _from_lines(field: str, typed: str) -> Any:
    lines = [line.strip() for line in typed.splitlines() if line.strip()]
    if field not in _LISTS:
        return lines if field == "scale" else typed.strip()
    if faulty := next((line for line in lines if ":" not in line), None):
        raise KgxError(f"{_FIELDS[field][0]}: the line {faulty!r} has no colon. {_FIELDS[field][1]}")
    first = "answer" if field == "checks" else "id"
    return [{first: a.strip().lower(), "text": b.strip()} for a, b in (line.split(":", 1) for line in lines)]


def changes(design: Design, has_control: bool, rate_items: bool) -> dict[str, Any]:
    """The questionnaire as it now stands, whether or not its tab is open."""
    typed = {
        field: _draft().typed.get(_key(design, field))
        for field in _FIELDS
        if rate_items or field != "item_questions"
    }
    base = wording_for(design, _draft().uploaded, has_control)
    return base | {field: _from_lines(field, one) for field, one in typed.items() if one is not None}


def show(design: Design, has_control: bool, rate_items: bool) -> None:
    base = wording_for(design, _draft().uploaded, has_control)

    def edit(field: str, height: int | None = None) -> None:
        label, hint = _FIELDS[field]
        key = _key(design, field)
        # As the widget's default, the text reaches the browser even if the first run is cut short.
        widget = f"{key}.{st.session_state.get(_LOADS, 0)}.{has_control}"
        common: dict[str, Any] = {"key": widget, "help": hint, "on_change": _note, "args": (key, widget)}
        common["value"] = _draft().typed.get(key, _as_lines(field, base[field]))
        if height:
            st.text_area(label, height=height, **common)
        else:
            st.text_input(label, **common)
        recording().heading(label)
        recording().paragraph([Part(common["value"])])

    text.hint(
        "The default text is model-written and is no validated scale: have your ethics board read it. "
        "{items} becomes “films”, or whatever the dataset holds. This page's address reopens your draft."
    )
    left, right = st.columns([2, 3], gap="medium")
    with left:
        edit("title")
        edit("consent", 330)
        edit("comment")
    with right:
        edit("instruction", 90)
        edit("questions", 200)
        if rate_items:
            edit("item_questions", 90)
        scale, checks = st.columns([1, 2])
        with scale:
            edit("scale", 170)
        with checks:
            edit("checks", 170)
    with st.expander("Every other word, or another language"):
        widgets.download("The default questionnaire", DEFAULTS.read_bytes, "questionnaire.toml")
        upload: dict[str, Any] = {"key": "study.wording-upload", "on_change": _load}
        st.file_uploader(
            "Your edited copy, which replaces the text above", "toml", max_upload_size=1, **upload
        )
    if problem := st.session_state.pop("study.wording-problem", None):
        parts.refusal(problem)


def _load() -> None:
    try:
        upload = st.session_state["study.wording-upload"]
        with uploads.on_disk([uploads.Upload.of(upload)] if upload else []) as files:
            _draft().uploaded = read_changes(files[0]) if files else None
    except KgxError as error:
        st.session_state["study.wording-problem"] = error
        return
    _draft().typed.clear()
    _keep()
    st.session_state[_LOADS] = st.session_state.get(_LOADS, 0) + 1
