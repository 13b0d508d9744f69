"""Importing a dataset: upload, look, correct the guesses, import."""

import uuid
from dataclasses import dataclass, field, replace
from typing import Any, get_args

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from kgx.errors import KgxError
from kgx.io import importing, manifest, store
from kgx.io.folders import PUBLISHED, file_names, known_datasets, scan
from kgx.io.recognition import TABLE_LAYOUTS
from kgx.io.settings import DataSettings
from kgx.storage.fingerprint import fingerprint
from kgx.ui import text
from kgx.ui.data import cards, parts
from kgx.ui.data.parts import Uploads, kept
from kgx.workspace import Workspace

_SPLITS = {"auto": "As given", "random": "Random", "time": "By time", "kfold": "k-fold"}
_VALIDATION = {"train": "Join training", "apart": "Keep apart"}
_DATE_ORDERS = {"auto": "Automatic", "dmy": "Day first (dmy)", "mdy": "Month first (mdy)"}
_INTRODUCTION = (
    "You need who used what (user, item, and if you have them rating and timestamp) and facts about the "
    "items (item, relation, attribute, or a wide table such as item, genre, director). CSV, Excel, Parquet, "
    "JSON and RDF are read, and so are the files or the zip of a published dataset: MovieLens, HetRec, "
    "Amazon reviews, RecBole, KGAT, KGCN, RippleNet, MKR or KGGLM."
)


@dataclass
class _Draft:
    """An import that is not done yet. It outlasts mistakes, further files and visits to other pages."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    choices: dict[str, Any] = field(default_factory=dict)
    files: list[UploadedFile] = field(default_factory=list)
    earlier: list[UploadedFile] = field(default_factory=list)  # those that the upload box has forgotten


def show(_workspace: Workspace) -> None:
    text.caption(_INTRODUCTION)
    draft: _Draft = st.session_state.setdefault("data.draft", _Draft())
    key = f"data.files:{draft.id}"
    if key not in st.session_state:
        draft.earlier = draft.files
    added = st.file_uploader("Your files", accept_multiple_files=True, label_visibility="collapsed", key=key)
    draft.files = [*(file for file in draft.earlier if file.name not in {new.name for new in added}), *added]
    if not draft.files:
        return
    try:
        _form(draft, parts.received(draft.files, "dataset"))
    except KgxError as error:
        parts.refusal(error)
    if draft.earlier:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Start over", on_click=_forget)
            text.caption(f"Kept from before: {', '.join(file.name for file in draft.earlier)}.")


def _forget() -> None:
    for key in ("data.draft", "data.uploads:dataset"):
        st.session_state.pop(key, None)


def _form(draft: _Draft, uploads: Uploads) -> None:
    choices, stated = draft.choices, manifest.read_manifest(uploads.folder)
    defaults = stated.defaults()
    folder = uploads.remembered("folder", lambda: scan(uploads.folder, stated))
    # Chosen once, since the import itself takes the name.
    wish = store.name_from(draft.files[0].name) if len(draft.files) == 1 else "my-data"
    suggested = uploads.remembered("name", lambda: _unused(wish))
    tables, options = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with options:
        name = st.text_input("Name", width=150, **kept(choices, "name", suggested)).strip()
        kind = st.selectbox(
            "Items are",
            ["", *get_args(manifest.Kind)],
            format_func=lambda kind: f"{kind}s" if kind else "Automatic",
            width=130,
            **kept(choices, "kind", stated.kind or ""),
        )
        encoding, reminder = _encodings(choices, uploads, defaults.encoding)
    folder = replace(folder, manifest=stated.changed(kind=kind or None, settings={"encoding": encoding}))
    with tables:
        if folder.layout in TABLE_LAYOUTS:
            folder = cards.corrected(choices, uploads, folder)
        else:
            cards.published(folder)
    with options:
        settings = _settings(choices, defaults, set(folder.tables))
    if reminder:
        raise KgxError(reminder)
    source = replace(folder, manifest=folder.manifest.changed(settings=settings)).checked()

    roles = [(role, table.name) for role, table in source.sources]
    key = fingerprint(uploads.key, name, source.manifest.model_dump(), roles)
    # The work holds `uploads`, so that its folder outlives a closed browser session.
    if done := parts.import_button(key, lambda: (importing.import_dataset(name, source), uploads)):
        _forget()
        outlook = importing.no_facts_warning(done[0]) or "Explore now shows its explanations."
        parts.announce(f"Imported as {name}. {outlook}", name)


def _encodings(choices: dict[str, Any], uploads: Uploads, stated: str) -> tuple[str, str]:
    """The encoding, and a reminder if its files are still to be chosen: it would garble those in UTF-8."""
    encoding, names = parts.encoding_choice(choices, stated), file_names(uploads.folder)
    if encoding == stated or ":" in encoding or len(names) == 1:
        if encoding != stated and len(names) == 1:
            choices["encoded"] = names  # for when a file is added
        return encoding, ""
    choices["encoded"] = [name for name in choices.get("encoded", ()) if name in names]
    state = kept(choices, "encoded", [])
    chosen = st.multiselect("Files in that encoding", names, placeholder="Choose them", width=260, **state)
    if not chosen:
        return stated, f"Now choose the files that are in {encoding}. The others are read as {stated}."
    return "|".join([stated, *(f"{name}:{encoding}" for name in chosen)]), ""


def _unused(name: str) -> str:
    taken = {other.casefold() for other in (*known_datasets(), *PUBLISHED)}
    names = (name, *(f"{name[:45]}-{n}" for n in range(2, len(taken) + 3)))
    return next(free for free in names if free not in taken)


def _settings(choices: dict[str, Any], defaults: DataSettings, roles: set[str]) -> dict[str, Any]:
    def menu(label: str, name: str, titles: dict[str, str], width: int) -> str:
        default = getattr(defaults, name)
        state = kept(choices, name, default if default in titles else next(iter(titles)), titles.__contains__)
        return str(st.selectbox(label, list(titles), format_func=titles.__getitem__, width=width, **state))

    def number(label: str, name: str, width: int = 130, **bounds: Any) -> Any:
        return st.number_input(label, width=width, **bounds, **kept(choices, name, getattr(defaults, name)))

    chosen: dict[str, Any] = {
        "date_order": menu("Date order", "date_order", _DATE_ORDERS, 170),
        "threshold": number(
            "Lowest rating that counts",
            "threshold",
            180,
            value=None,
            step=0.5,
            format="%g",
            placeholder="Any",
        ),
        "split": menu("Split", "split", dict(list(_SPLITS.items())["test" not in roles :]), 130),
    }
    if chosen["split"] == "kfold":
        chosen["folds"] = number("Folds", "folds", min_value=2, max_value=100)
    elif chosen["split"] != "auto":
        chosen["test_share"] = number("Test share", "test_share", min_value=0.0, max_value=0.9, step=0.05)
    elif "valid" in roles:
        chosen["validation"] = menu("Validation rows", "validation", _VALIDATION, 150)
    return chosen
