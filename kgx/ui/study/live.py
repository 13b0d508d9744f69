"""The Live tab of a stored study: starting and stopping its server, and who has come so far."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from kgx.figures.table import Column, Table
from kgx.io.tables.writing import csv_bytes
from kgx.study import store
from kgx.study.live import results, server
from kgx.study.live.options import Options
from kgx.study.live.results import Recruitment
from kgx.study.model import Study
from kgx.ui import background, confirm, text, widgets
from kgx.views import launch

_POLL_SECONDS = 3
_ADDRESS_HINT = "{id} stands for the id in the person's link, and {code} for their participant code."


def show(study: Study, name: str) -> None:
    answers = store.live_answers(store.STUDIES.path(name))

    def state() -> object:
        return server.address(study, answers), results.news(study, answers)

    drawn = state()  # before the rest is read, so that no change falls between the two
    found = results.recruitment(study, answers) if answers.exists() else None
    options = found.options if found else Options()
    if address := server.address(study, answers):
        _serving(study, answers, options, address)
    elif study.picking and launch.current().is_shared:  # it names files, which a visitor must never choose
        text.notice("This study reads the server's data, so its owner starts it, with kgx study serve.")
    else:
        _start(name, options)
    if found:
        _recruitment(found, answers)
        follow(lambda: state() != drawn)


def follow(has_news: Callable[[], bool]) -> None:
    """Draw the page again whenever it `has_news`, unless that is switched off."""
    kept: dict[str, Any] = {"key": "study.follow", "persist_state": "session"}
    if st.sidebar.toggle("Follow the answers as they come", True, **kept):
        background.watch(has_news, _POLL_SECONDS)


def _start(name: str, options: Options) -> None:
    with st.form(f"study.serve.{name}"):
        text.hint(
            "Serve the study at one link. It listens on this machine only, so participants elsewhere need a "
            "reverse proxy with TLS in front of it."
        )
        typed: dict[str, Any] = {}
        with st.container(horizontal=True):
            look: dict[str, Any] = {"placeholder": "https://", "help": _ADDRESS_HINT}
            typed["completion_address"] = st.text_input(
                "Completion address", options.completion_address, **look
            )
            typed["refusal_address"] = st.text_input(
                "Address after a refusal", options.refusal_address, **look
            )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            hint = "The part of the link that holds the platform's id for the person."
            typed["id_parameter"] = st.text_input(
                "Id in the link", options.id_parameter, help=hint, width=180
            )
            typed = {key: value.strip() for key, value in typed.items()}
            typed["port"] = st.number_input("Port", 0, 65535, options.port, width=130)
            hint = "Someone who sends nothing for so long has dropped out, and their place is given again."
            typed["idle_minutes"] = st.number_input(
                "Idle minutes", value=float(options.idle_minutes), step=5.0, format="%g", help=hint, width=130
            )
            label = "Replace those who fail a check"
            typed["replace_failed"] = st.checkbox(label, options.replace_failed)
        is_asked = st.form_submit_button("Start serving", type="primary", icon=":material/play_arrow:")
    if is_asked:
        plugins = launch.current().spec.plugins
        with st.spinner("Starting the study's server"):
            confirm.attempt(lambda: server.start(store.STUDIES.path(name), typed, plugins))


def _serving(study: Study, answers: Path, options: Options, address: str) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            link = f"{address}?{options.id_parameter}=pilot-1" if options.needs_id else address
            if study.has_named_people:
                text.hint(f"Serving at {address}")
            else:
                st.code(link, None)
                st.link_button("Open it", link, icon=":material/open_in_new:")
            is_stopped = st.button("Stop serving", icon=":material/stop:")
        onward = options.completion_address or "a page of thanks"
        text.hint(
            f"A platform puts each person's id after ?{options.id_parameter}=. Those who finish go to {onward}. "
            "A trial of your own counts until you delete it below. "
            "The server goes on when the dashboard is closed, until you stop it."
        )
        if study.has_named_people:
            text.hint("These people's likes are their own, so each needs their own link.")
            public = st.text_input("Where participants reach the study", address, width=400)
            widgets.download(
                "Personal links",
                lambda: csv_bytes(results.links(study, answers, public)),
                "links.csv",
                "secondary",
            )
        if is_stopped:
            confirm.attempt(lambda: server.stop(study, answers))


def _recruitment(found: Recruitment, answers: Path) -> None:
    text.subheading("Recruitment")
    text.caption(found.summary())
    if not found.people:
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        widgets.chart(found.figures()["recruitment"], "recruitment")
    with right:
        widgets.table(found.balance())
    # In a fold, which a saved view leaves out, since these ids are personal data.
    label = "Participants, their ids, and deleting someone's data"
    if (fold := st.expander(label, key="study.people", on_change="rerun")).open:
        with fold:
            _people(found, answers)


def _people(found: Recruitment, answers: Path) -> None:
    people = found.participants()
    columns = [Column(str(name), ".1f" if name == "minutes" else "") for name in people]
    widgets.sortable_table(Table.of("participants", people, *columns))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        who = st.text_input("Id or participant code", key="study.forget", width=280).strip()
        if st.button("Delete their data", icon=":material/delete:") and who:
            confirm.deletion(
                f"All that {who} saw and answered will be deleted for good, and their place is given again.",
                lambda: results.forget(found.study, answers, who),
            )
        st.space("stretch")
        widgets.download("Each page's words and time", lambda: csv_bytes(found.pages()), "pages.csv")
