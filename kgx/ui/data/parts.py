"""What the sections of the Data page share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from kgx.errors import KgxError
from kgx.figures import table as table_model
from kgx.io import importing, store
from kgx.io.tables.columns import Columns
from kgx.io.tables.reading import Table
from kgx.storage.fingerprint import fingerprint
from kgx.ui import background, text, url
from kgx.ui.screen import recording

T = TypeVar("T")

_ENCODINGS = ("utf-8", "cp1252", "latin-1", "utf-16", "cp1250", "cp1251", "shift_jis", "gb18030")
_CONTROLS = {
    "data.encoding": "the Encoding menu",
    "data.date_order": "the Date order menu",
    "data.split": "the Split menu",
}
_PREVIEW_ROWS = 4
SAMPLE_ROWS = 200  # that a form guesses from


def refusal(error: KgxError) -> None:
    text.notice(str(error), "error", _CONTROLS)


def announce(news: str, dataset: str | None = None) -> None:
    """Redraw the page with a line of news, on another dataset if one is named."""
    if dataset is not None:
        url.replace({"dataset": dataset} if dataset else {"section": url.get("section")})
    st.session_state.update({"data.news": news, "data.news-choices": url.current()})
    st.rerun()


def show_news() -> None:
    """Show what was announced, until the URL changes. A progress bar redraws the page too."""
    if st.session_state.get("data.news-choices") != url.current():
        st.session_state.pop("data.news", None)
    if message := st.session_state.get("data.news"):
        text.notice(message)


def import_button(key: str, work: Callable[[], T]) -> T | None:
    """The Import button, with its progress or refusal beside it: below, they would be off the screen."""
    with st.container(horizontal=True, vertical_alignment="center"):
        return run_on_click(st.button("Import", type="primary"), key, work)


def run_on_click(clicked: bool, key: str, work: Callable[[], T]) -> T | None:
    """The result of the work that a button started; None before the click, and after a refusal."""
    if clicked:
        st.session_state["data.working"] = key
        st.session_state.pop("background.cancelled", None)
    if st.session_state.get("data.working") != key:
        return None
    try:
        result = background.wait(key, work, stays=True)
    except KgxError as error:
        refusal(error)
        result = None
    del st.session_state["data.working"]
    return result


@dataclass(frozen=True)
class Uploads:
    """Uploaded files in a scratch folder, which goes with other uploads or with the browser session."""

    key: str
    _scratch: TemporaryDirectory[str]
    _memory: dict[object, Any]

    @property
    def folder(self) -> Path:
        return Path(self._scratch.name)

    def remembered(self, key: object, read: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = read()
        return cast(T, self._memory[key])


def received(files: Sequence[UploadedFile], form: str) -> Uploads:
    key = fingerprint([file.file_id for file in files])
    uploads: Uploads | None = st.session_state.get(f"data.uploads:{form}")
    if uploads is None or uploads.key != key:
        uploads = Uploads(key, store.scratch_folder(), {})
        for file in files:
            file.seek(0)
            importing.receive(file.name, file, uploads.folder)
        st.session_state[f"data.uploads:{form}"] = uploads
    return uploads


def kept(
    choices: dict[str, Any], name: str, default: Any, valid: Callable[[Any], bool] = lambda _: True
) -> dict[str, Any]:
    """Arguments that make a widget show what the user last chose under `name`, and until then `default`.

    Streamlit forgets a widget that a run does not draw, so the choice is held in `choices`.
    """
    key = f"data.choice:{fingerprint(name)}"
    st.session_state[key] = choices[name] if name in choices and valid(choices[name]) else default
    return {"key": key, "on_change": lambda: choices.update({name: st.session_state[key]})}


def encoding_choice(choices: dict[str, Any] | None = None, default: str = "utf-8") -> str:
    """A menu of encodings, which keeps its choice in `choices` if those are given."""
    names = list(dict.fromkeys([default, *_ENCODINGS, (choices or {}).get("encoding") or default]))
    state = {} if choices is None else kept(choices, "encoding", default)
    return st.selectbox("Encoding", names, accept_new_options=True, width=130, **state) or default


def column_choices(
    choices: dict[str, Any], table: Table, wanted: Columns, stated: dict[str, str]
) -> dict[str, str]:
    """A menu for each column of this kind of table, set to the guess. Returns the corrections."""
    headers = ["", *table.frame.columns]
    chosen = {}
    for column in wanted.names:
        guess = stated.get(column, table.columns.get(column, ""))
        chosen[column] = st.selectbox(
            f"{column.replace('_', ' ').capitalize()} column",
            headers,
            format_func=lambda header: header or "—",
            width=150,
            **kept(
                choices, f"column:{table.name}:{column}", guess * (guess in headers), headers.__contains__
            ),
        )
    return {column: header for column, header in chosen.items() if header != table.columns.get(column, "")}


def first_rows(frame: pd.DataFrame) -> None:
    st.dataframe(frame.head(_PREVIEW_ROWS), hide_index=True, row_height=28, height="content")
    recording().table(table_model.Table.of("first-rows", frame.head(_PREVIEW_ROWS)))
