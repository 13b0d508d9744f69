"""The import form's cards: one for each file or sheet, with what it holds and which column is which."""

from dataclasses import replace
from typing import Any

import streamlit as st

from kgx.core.accounts import ROLES, Account
from kgx.errors import KgxError
from kgx.figures.dataset import files_table
from kgx.io.folders import Folder
from kgx.io.layouts import item_tables, native
from kgx.io.layouts.reader import open_table
from kgx.io.recognition import TITLES, Source, is_rdf
from kgx.io.tables.columns import BY_ROLE
from kgx.io.tables.limits import ending
from kgx.io.tables.reading import Table
from kgx.ui import text, widgets
from kgx.ui.data import parts
from kgx.ui.data.parts import Uploads, kept

_HOLDS = {role: title for role, title in ROLES.items() if role in BY_ROLE} | {"": "Not used"}


def published(folder: Folder) -> None:
    """The files of a layout that leaves nothing to choose."""
    text.notice(f"These files are in the {TITLES[folder.layout]} layout.")
    accounts = [Account(source.name, role) for role, source in folder.sources]
    accounts += [Account(name, remark=reason) for name, reason in folder.unread.items()]
    widgets.bare_table(files_table(accounts))


def corrected(choices: dict[str, Any], uploads: Uploads, folder: Folder) -> Folder:
    """Draw the cards, and return the folder with the roles, columns and facts that they show."""
    guessed = {source.name: role for role, source in folder.sources} | dict.fromkeys(folder.unread, "")
    tables: dict[str, list[Source]] = {}
    columns: dict[str, dict[str, str]] = {}
    facts: dict[str, bool] = {}
    for name, guess in guessed.items():
        source = Source.named(folder.path, name)
        if not source.path.is_file():  # an earlier import left it behind
            continue
        with st.container(border=True, gap="xsmall"):
            size = f"{max(source.path.stat().st_size / 1e3, 0.1):,.1f} kB"
            text.subheading(source.sheet or name, f"a sheet of {source.path.name}" if source.sheet else size)
            menus = st.container(horizontal=True)
            state = kept(choices, f"role:{name}", guess)
            role = menus.selectbox("Holds", list(_HOLDS), format_func=_HOLDS.__getitem__, width=230, **state)
            if not role:
                text.caption(f"Not read: {folder.unread.get(name, 'it was not chosen')}.")
                continue
            tables.setdefault(role, []).append(source)
            if role == "graph" and is_rdf(name):
                text.caption(
                    f"An RDF graph ({ending(source.path)}). Its labels name the items and attributes."
                )
                continue
            try:
                table = _table(uploads, folder, source, role, {}, parts.SAMPLE_ROWS)
                with menus:
                    stated = folder.chosen(role, source) if role == guess else {}
                    columns[name] = parts.column_choices(choices, table, BY_ROLE[role], stated)
                parts.first_rows(table.frame)
                facts |= _other_columns(choices, uploads, folder, source, role, columns[name])
            except KgxError as error:
                parts.refusal(error)
    stated_now = folder.manifest.model_copy(update={"columns": columns, "facts": facts})
    return replace(folder.with_tables(tables), manifest=stated_now)


def _table(
    uploads: Uploads, folder: Folder, source: Source, role: str, chosen: dict[str, str], limit: int | None
) -> Table:
    encoding = folder.manifest.defaults().encoding
    return uploads.remembered(
        (source, role, encoding, tuple(chosen.items()), limit),
        lambda: open_table(source, role, folder.manifest, encoding, chosen, limit=limit),
    )


def _other_columns(
    choices: dict[str, Any],
    uploads: Uploads,
    folder: Folder,
    source: Source,
    role: str,
    chosen: dict[str, str],
) -> dict[str, bool]:
    """Say what becomes of the columns that no menu names. Returns the corrections to those that are facts."""
    table, stated = _table(uploads, folder, source, role, chosen, parts.SAMPLE_ROWS), folder.manifest
    is_wide = (
        table.has_header
        and "item" in table
        and (role == "items" or (role == "graph" and native.is_wide(table)))
    )
    if not is_wide or (stated.verbatim and role == "items" and "graph" in folder.tables):
        if others := ", ".join(table.other_columns):
            text.caption(f"{'Kept with the dataset' if role == 'users' else 'Other columns'}: {others}.")
        return {}
    reasons = uploads.remembered(
        (source, role, stated.defaults().encoding, tuple(chosen.items()), "reasons_against_facts"),
        lambda: item_tables.reasons_against_facts(
            _table(uploads, folder, source, role, chosen, None), stated.verbatim
        ),
    )
    if not reasons:
        return {}
    guess = [header for header, reason in reasons.items() if stated.facts.get(header, not reason)]
    name = f"facts:{source.name}"
    if name in choices:
        choices[name] = [header for header in choices[name] if header in reasons]
    wanted = st.multiselect(
        "Columns that hold facts", list(reasons), placeholder="None", **kept(choices, name, guess)
    )
    if left := [
        f"{header} ({reasons[header] or 'not chosen'})" for header in reasons if header not in wanted
    ]:
        text.caption(f"Not read: {', '.join(left)}.")
    return {
        header: header in wanted for header, reason in reasons.items() if (header in wanted) == bool(reason)
    }
