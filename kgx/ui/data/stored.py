"""Downloading datasets, importing other programs' results, and deleting what is stored."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from kgx.errors import KgxError
from kgx.figures.markup import render
from kgx.io import downloads as catalogue
from kgx.io import exporting, store
from kgx.io.folders import file_names, known_datasets
from kgx.io.results.columns import EXPLANATIONS, LISTS
from kgx.io.results.importing import default_name, keep_result, receipt
from kgx.io.results.path_cells import ID_LISTS_FILE, MissingIdListsError
from kgx.io.results.reading import holds_explanations, special_layout
from kgx.io.tables.reading import read_table
from kgx.plugins import taken_names
from kgx.storage.fingerprint import fingerprint
from kgx.text.sentences import Part
from kgx.ui import confirm, sidebar, text, url, widgets
from kgx.ui.data import parts
from kgx.ui.screen import recording
from kgx.workspace import Workspace

_SHAPES = (
    "Lists are a table of user and item, with rank or score, and then stand beside the recommenders. "
    "Explanations are a table of user, rank, item, history_items and attributes, with | between the ids in a "
    "cell, as kgx explain writes it, and stand beside the explainers too. So do the paths of a path-reasoning "
    "model, as Balloccu et al. or hopwise write them."
)


def downloads(_workspace: Workspace) -> None:
    text.caption("The datasets of the two papers, from their authors' repositories. Every file is verified.")
    here = known_datasets()
    cards = [card for _ in range(2) for card in st.columns(2, border=True)]
    for card, (name, offer) in zip(cards, catalogue.OFFERS.items(), strict=True):
        with card:
            st.html(render("data_offer.html", name=name, offer=offer))
            recording().heading(offer.title)
            recording().paragraph([Part(f"{offer.about}\n{offer.terms}\n{offer.credit}")])
            if name in here:
                _open(name)
            elif st.button("Download", key=f"data.get:{name}", icon=":material/download:", type="primary"):
                st.session_state["data.clicked"] = name
    clicked = st.session_state.pop("data.clicked", None)
    for card, name in zip(cards, catalogue.OFFERS, strict=True):  # last, since waiting ends the page
        with card:
            if parts.run_on_click(clicked == name, f"download {name}", partial(catalogue.download, name)):
                parts.announce(f"Downloaded {name}. Explore now shows its explanations.", name)


def _open(name: str) -> None:
    try:
        catalogue.check_is_download(name)
    except KgxError as error:
        text.notice(str(error), "warning")
    else:
        st.button("Open", key=f"data.open:{name}", on_click=url.replace, args=({"dataset": name},))


def outside(workspace: Workspace) -> None:
    data = workspace.dataset
    text.caption(f"{_SHAPES} The ids must be those of {data.name}.")
    with st.container(horizontal=True, vertical_alignment="center", gap="small", width="content"):
        text.caption("Accuracy counts only for lists that were trained on this split:")
        for name, part in exporting.split_files(data).items():
            widgets.download(name, partial(exporting.interactions_csv, data, part), name)
    if upload := st.file_uploader("Your file", label_visibility="collapsed"):
        try:
            _outside_form(workspace, parts.received([upload], "outside"))
        except KgxError as error:
            parts.refusal(error)


def _outside_form(workspace: Workspace, uploads: parts.Uploads) -> None:
    tables = [name for name in file_names(uploads.folder) if not name.endswith(ID_LISTS_FILE)]
    file, *others = tables or [""]
    if others or not file:
        raise KgxError("Give exactly one table. hopwise's id lists are asked for after its paths.")
    explains = uploads.remembered("kind", lambda: holds_explanations(uploads.folder / file))
    kind = st.radio(
        "The file holds",
        store.RESULTS,
        store.RESULTS.index("explanations" if explains else "lists"),
        str.capitalize,
        key=f"data.kind:{uploads.key}",
        horizontal=True,
    )
    taken = [*taken_names(), *workspace.components.recommenders()]
    card = st.container(border=True, gap="xsmall")
    with st.container(horizontal=True):
        name = st.text_input("Name", default_name(file, taken_names()), width=220).strip()
        encoding = parts.encoding_choice(uploads.remembered("choices", dict))
    with card:
        text.subheading(file)
        try:
            chosen, id_lists = _outside_card(uploads, file, kind, encoding, None), None
        except MissingIdListsError:
            if not (id_lists := _id_lists(uploads)):
                return
            chosen = _outside_card(uploads, file, kind, encoding, id_lists)

    def accepted(draft: Path) -> str:
        lists = Workspace.of(workspace.spec.changed(**{kind: {name: str(draft)}})).recommend(name).lists
        return " ".join([receipt(kind, name, len(lists.users)), *lists.notes])

    def work() -> str:
        path = uploads.folder / file
        return keep_result(
            workspace.spec.dataset,
            kind,
            name,
            path,
            taken=taken,
            check=accepted,
            encoding=encoding,
            chosen=chosen,
            id_lists=id_lists,
        )

    key = fingerprint(uploads.key, workspace.spec.dataset, kind, name, encoding, chosen, str(id_lists))
    if news := parts.import_button(key, work):
        url.update(
            {**sidebar.state_of("data").showing_import(name, kind == "explanations"), "section": "stored"}
        )
        parts.announce(f"{news} Explore now shows them.")


def _id_lists(uploads: parts.Uploads) -> Path | None:
    """The file that says what hopwise's numbers mean, once the user has given it."""
    text.caption(f"These are hopwise's paths, in its own numbers. Add its id lists, {ID_LISTS_FILE}.")
    upload = st.file_uploader(
        "Its id lists", "json", key=f"data.ids:{uploads.key}", label_visibility="collapsed"
    )
    return next(parts.received([upload], "id lists").folder.iterdir(), None) if upload else None


def _outside_card(
    uploads: parts.Uploads, file: str, kind: str, encoding: str, id_lists: Path | None
) -> dict[str, str]:
    """The file's first rows as they will be read. Returns the corrected columns."""
    path, wanted = uploads.folder / file, LISTS if kind == "lists" else EXPLANATIONS
    if special := uploads.remembered(
        (kind, encoding, "layout", id_lists), lambda: special_layout(path, kind, encoding, id_lists)
    ):
        text.caption(f"Read as {special[0]}.")
        parts.first_rows(special[1])
        return {}
    table = uploads.remembered(
        (kind, encoding), lambda: read_table(path, wanted, encoding, limit=parts.SAMPLE_ROWS)
    )
    with st.container(horizontal=True):
        chosen = parts.column_choices(uploads.remembered("choices", dict), table, wanted, {})
    parts.first_rows(table.frame)
    return chosen


def stored(workspace: Workspace) -> None:
    source, names = workspace.spec.dataset, known_datasets()[1:]
    text.subheading("Datasets", "Downloaded or imported. Clearing the cache leaves them alone.")
    for name in names:
        about = store.size_text(name)
        also = "Its imported lists and explanations go with it. The files that you imported it from stay."
        _entry(name, about, also, partial(store.remove_dataset, name), leaves=name == source)
    if not names:
        text.caption("None yet.")
    text.subheading("Lists and explanations", f"Imported for {workspace.dataset.name}.")
    results = [(kind, name) for kind in store.RESULTS for name in store.imported(source, kind)]
    for kind, name in results:
        _entry(
            name, kind, "The file that you imported stays.", partial(store.remove_result, source, kind, name)
        )
    if not results:
        text.caption("None yet.")


def _entry(name: str, about: str, consequence: str, remove: Callable[[], None], leaves: bool = False) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", width=640):
        text.subheading(name, about)
        if st.button("Delete…", key=f"data.delete:{name}:{about}", icon=":material/delete:"):
            _confirm(name, consequence, remove, leaves)


def _confirm(name: str, consequence: str, remove: Callable[[], None], leaves: bool) -> None:
    def delete() -> None:
        remove()
        url.update({role: None for role in ("recommender", "explainer") if url.get(role) == name})
        parts.announce(f"Deleted {name}.", "" if leaves else None)

    confirm.deletion(f"Delete {name}? This can't be undone. {consequence}", delete)
