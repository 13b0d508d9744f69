"""Importing a dataset: upload, look, correct the guesses, import."""

from pathlib import Path
from typing import Any, get_args

import streamlit as st

from kgx import cache
from kgx.data import guessing, importing, manifest, store
from kgx.data.folders import file_names, known_datasets
from kgx.data.settings import DataSettings
from kgx.errors import KgxError
from kgx.ui import data_parts, text
from kgx.ui.data_parts import Uploads
from kgx.workspace import Workspace

_ROLES = {
    "interactions": "Interactions",
    "train": "Training interactions",
    "valid": "Validation interactions",
    "test": "Test interactions",
    "graph": "Graph or attribute table",
    "items": "Item names",
    "hierarchy": "Class hierarchy",
    "": "Not used",
}
_SPLITS = {"auto": "As given", "random": "Random", "time": "By time", "kfold": "k-fold"}
_DATE_ORDERS = {"auto": "Automatic", "dmy": "Day first (dmy)", "mdy": "Month first (mdy)"}
_INTRODUCTION = (
    "You need who used what (user, item, and if you have them rating and timestamp) and facts about the "
    "items (item, relation, attribute, or a wide table such as item, genre, director). CSV, Excel, Parquet "
    "and JSON are read, and so are the files or the zip of a MovieLens, KGAT, RecBole or paper folder."
)


def show(_workspace: Workspace) -> None:
    text.caption(_INTRODUCTION)
    if files := st.file_uploader("Your files", accept_multiple_files=True, label_visibility="collapsed"):
        try:
            _form(data_parts.received(files), files[0].name if len(files) == 1 else "my-data")
        except KgxError as error:
            data_parts.refusal(error)


def _form(uploads: Uploads, suggested_name: str) -> None:
    stated = manifest.read_manifest(uploads.folder)
    defaults = stated.defaults()
    tables, options = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with options:
        name = st.text_input("Name", _unused(store.name_from(suggested_name)), width=150).strip()
        kinds = [None, *get_args(manifest.Kind)]
        kind = st.selectbox(
            "Items are", kinds, kinds.index(stated.kind), lambda k: f"{k}s" if k else "Automatic", width=130
        )
        stated = stated.changed(settings={"encoding": _encodings(uploads, defaults.encoding)})
    encoding = stated.defaults().encoding
    layout, guessed = uploads.remembered(encoding, lambda: guessing.guess_files(uploads.folder, encoding))
    with tables:
        if layout in guessing.TABLE_LAYOUTS:
            files, columns = _tables(uploads, guessed, stated)
        else:
            files, columns = {role: uploads.folder / file for role, file in guessed.items()}, {}
    with options:
        settings = _settings(defaults, has_test_file="test" in files)
    source = importing.of_files(
        uploads.folder, layout, files, stated.changed(kind=kind, columns=columns, settings=settings)
    )
    if layout not in guessing.TABLE_LAYOUTS:
        with tables:
            text.notice(
                f"These files are in the {source.layout_title} layout: {', '.join(guessed.values())}."
            )

    key = cache.fingerprint(
        uploads.key, name, source.manifest.model_dump(), {r: f.name for r, f in files.items()}
    )
    # The work holds `uploads`, so that its folder outlives a visitor who leaves.
    if data_parts.import_button(key, lambda: (importing.import_dataset(name, source), uploads)):
        del st.session_state["data.uploads"]
        data_parts.announce(f"Imported as {name}. Explore now shows its explanations.", name)


def _encodings(uploads: Uploads, stated: str) -> str:
    """The visitor names the files that are not UTF-8: another encoding would garble one that is."""
    encoding, names = data_parts.encoding_choice(stated), file_names(uploads.folder)
    if encoding == stated or ":" in encoding or len(names) == 1:
        return encoding
    chosen = st.multiselect("Files in that encoding", names, placeholder="Choose them", width=260)
    if not chosen:
        raise KgxError(f"Now choose the files that are in {encoding}. The others are read as {stated}.")
    return "|".join([stated, *(f"{name}:{encoding}" for name in chosen)])


def _unused(name: str) -> str:
    taken = known_datasets()
    return next(
        free for free in (name, *(f"{name}-{n}" for n in range(2, len(taken) + 3))) if free not in taken
    )


def _tables(
    uploads: Uploads, guessed: dict[str, str], stated: manifest.Manifest
) -> tuple[dict[str, Path], dict[str, dict[str, str]]]:
    """A card for each file. Returns the files by role, and the corrected columns."""
    files: dict[str, Path] = {}
    columns: dict[str, dict[str, str]] = {}
    roles, encoding = {name: role for role, name in guessed.items()}, stated.defaults().encoding
    names = [name for name in file_names(uploads.folder) if name != manifest.NAME]
    for name in sorted(names, key=lambda name: list(_ROLES).index(roles.get(name, ""))):
        key = cache.fingerprint(uploads.key, name, roles.get(name))
        with st.container(border=True, gap="xsmall"):
            text.subheading(name, f"{(uploads.folder / name).stat().st_size / 1e3:,.1f} kB")
            with st.container(horizontal=True):
                start = list(_ROLES).index(roles.get(name, ""))
                role = st.selectbox(
                    "Holds", _ROLES, start, _ROLES.__getitem__, key=f"data.role:{key}", width=220
                )
                try:
                    table = data_parts.preview(uploads, name, role or "interactions", encoding)
                except KgxError as error:
                    table, problem = None, error
                if table and role:
                    columns[role] = data_parts.column_choices(table, role, key, stated.chosen(role))
            if role or not guessing.is_companion(name):
                if table:
                    data_parts.first_rows(table)
                else:
                    data_parts.refusal(problem)
            if role == "graph" and table and not (table.columns | columns[role]).get("relation"):
                text.caption("A wide table: every other column becomes a relation, with | between values.")
        if role in files:
            raise KgxError(f"{files[role].name} and {name} can't both hold the {_ROLES[role].lower()}.")
        if role:
            files[role] = uploads.folder / name
    return files, columns


def _settings(defaults: DataSettings, has_test_file: bool) -> dict[str, Any]:
    splits = list(_SPLITS)[0 if has_test_file else 1 :]
    start = splits.index(defaults.split) if defaults.split in splits else 0
    chosen: dict[str, Any] = {
        "date_order": st.selectbox(
            "Date order",
            _DATE_ORDERS,
            list(_DATE_ORDERS).index(defaults.date_order),
            _DATE_ORDERS.__getitem__,
            width=170,
        ),
        "threshold": st.number_input(
            "Lowest rating that counts",
            value=defaults.threshold,
            step=0.5,
            format="%g",
            placeholder="Any",
            width=180,
        ),
        "split": st.selectbox("Split", splits, start, _SPLITS.__getitem__, width=130),
    }
    if chosen["split"] == "kfold":
        chosen["folds"] = st.number_input("Folds", 2, 100, defaults.folds, width=130)
    elif chosen["split"] != "auto":
        chosen["test_share"] = st.number_input("Test share", 0.0, 0.9, defaults.test_share, 0.05, width=130)
    return chosen
