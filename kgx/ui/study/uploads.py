"""Participants' files. They stay in the browser session's memory, whatever tab or page is open."""

import hashlib
import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from kgx.errors import KgxError
from kgx.io.importing import safe_name
from kgx.io.tables import limits
from kgx.text.phrasebook import count_of
from kgx.ui import text
from kgx.views import launch

_MEGABYTES, _VISITORS_MEGABYTES = 200, 5  # of one study's files together, once unpacked
# Other formats can unpack to far more than their size says.
_VISITORS_TYPES = ("csv", "tsv", "txt", "json", "xlsx", "zip")
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "latin-1", "cp1250", "cp1251", "shift_jis", "gb18030")


class Upload(NamedTuple):
    name: str
    content: bytes

    @classmethod
    def of(cls, file: UploadedFile) -> "Upload":
        return cls(safe_name(file.name), file.getvalue())


def megabytes() -> int:
    return _VISITORS_MEGABYTES if launch.current().read_only else _MEGABYTES


def held(slot: str, label: str, several: bool) -> dict[str, Upload]:
    """Draw an upload box, and return what it was given in this session, by a digest of name and content."""
    files: dict[str, Upload] = st.session_state.setdefault(slot, {})
    # Streamlit's own box forgets its files once it is off the screen, so each is taken out of it at once.
    box = f"{slot}.box{st.session_state.setdefault(f'{slot}.boxes', 0)}"

    def take() -> None:
        given = st.session_state[box]
        new = [Upload.of(file) for file in (given if several else [given]) if file]
        st.session_state[f"{slot}.boxes"] += 1
        kept = {hashlib.sha256(repr(one).encode()).hexdigest(): one for one in new}
        kept = files | kept if several else kept
        try:
            check_size(kept.values())
        except KgxError as error:
            st.session_state[f"{slot}.problem"] = str(error)
        else:
            st.session_state[slot] = kept

    types = _VISITORS_TYPES if launch.current().read_only else None
    st.file_uploader(label, types, several, box, on_change=take, max_upload_size=megabytes())
    if problem := st.session_state.pop(f"{slot}.problem", None):
        text.notice(problem, "error")
    return files


def removal(slot: str) -> None:
    """Draw the list of the files that are held, from which any can be removed."""
    files: dict[str, Upload] = st.session_state[slot]
    if not files:
        return
    with st.popover(count_of(len(files), "file"), icon=":material/draft:"):
        look: dict[str, Any] = {"index": None, "placeholder": "Choose a file", "width": 300}
        names = {id_: f"{number}. {one.name}" for number, (id_, one) in enumerate(files.items(), 1)}
        box = f"{slot}.remove"

        def remove() -> None:
            files.pop(st.session_state[box], None)
            st.session_state[box] = None

        look |= {"format_func": names.get, "key": box, "on_change": remove}
        st.selectbox("Remove one", names, **look)
        st.button("Remove all", on_click=files.clear, key=f"{slot}.clear")


def encoding(slot: str) -> str:
    kept: dict[str, Any] = {"key": f"{slot}.encoding", "persist_state": "session"}
    return st.selectbox("Encoding", _ENCODINGS, accept_new_options=True, width=130, **kept) or "utf-8"


def check_size(uploads: Iterable[Upload]) -> None:
    if sum(_unpacked_size(one.content) for one in uploads) > megabytes() * 1e6:
        raise KgxError(f"This page takes {megabytes()} MB of files at most, once they are unpacked.")


def _unpacked_size(content: bytes, depth: int = 2) -> int:
    """The size of a file, or of what is in it: a zip may hold workbooks, which are zips themselves."""
    # What can't be unpacked here can't be read later either, and is named then.
    with suppress(KgxError), limits.reading(Path()), zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if depth > 1 and size <= megabytes() * 1e6:
            size = max(size, sum(_unpacked_size(archive.read(one), depth - 1) for one in archive.infolist()))
        return max(size, len(content))
    return len(content)


@contextmanager
def on_disk(uploads: Iterable[Upload]) -> Iterator[list[Path]]:
    """The files, for as long as they are read. Participants' data is never stored."""
    with TemporaryDirectory() as scratch:
        # A folder for each, since names may repeat.
        files = {Path(scratch, str(number), one.name): one for number, one in enumerate(uploads)}
        for file, upload in files.items():
            file.parent.mkdir()
            file.write_bytes(upload.content)
        yield list(files)
