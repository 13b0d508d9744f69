"""The Models page's section on recommenders: choosing them, and training those that are asked for."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kgx.experiments import bganr
from kgx.pipeline.jobs import Job
from kgx.pipeline.stage import Stage
from kgx.recommenders import PAPER_RECOMMENDERS
from kgx.ui import background, sample, settings_form, sidebar, text, url
from kgx.ui.models.accuracy import refusal, show
from kgx.views.state import PageState


def render(state: PageState) -> None:
    chosen, buttons = _choose(state)
    with buttons:
        workspace = sample.choose(state.workspace)
    started: dict[str, list[Job[None]]] = {}
    problems: dict[str, BaseException] = {}
    for name in chosen:
        try:
            stages: list[Stage[Any]] = [
                workspace.pipeline.recommender(name),
                workspace.pipeline.measured_lists(name),
            ]
            started[name] = [
                background.start(Job.of(one, "measuring")) for one in stages if not one.is_stored()
            ]
        except Exception as error:  # a plug-in that fails costs only its own row
            problems[name] = error
    waiting = background.unfinished(job for own in started.values() for job in own)
    ended = {name: own for name, own in started.items() if not set(own) & set(waiting)}
    problems |= {
        name: failure for name, own in ended.items() for job in own if (failure := job.future.exception())
    }
    with st.container():  # always there, so that the charts below keep their place in the page
        for name, problem in problems.items():
            text.notice(refusal(workspace, name, problem), "error")
        background.status(waiting)
    if not chosen:
        text.notice("Choose a recommender above.")
    if ready := [name for name in ended if name not in problems]:
        show(workspace, ready)


def _choose(state: PageState) -> tuple[list[str], DeltaGenerator]:
    workspace, menu, fitted = state.workspace, state.recommenders(), state.fitted()
    hint = "Those that are ready are shown at first. Adding another trains it."
    names, chosen = menu.offered, sidebar.algorithms(state, menu, "Recommenders", help=hint)
    groups = {"Zanon et al.'s six": PAPER_RECOMMENDERS, "Ning et al.'s six": bganr.MODELS, "All": names}
    buttons = st.container(horizontal=True, vertical_alignment="center", gap="small")
    with buttons:
        for label, group in groups.items():
            missing = len(set(group) - set(fitted))
            cost = f" · trains {missing}" if missing else ""
            st.button(
                label + cost,
                key=f"models.group:{label}",
                on_click=url.update,
                args=({menu.parameter: group},),
            )
        panel = st.popover("Training settings", key="models.settings", on_change="rerun")
    if panel.open:
        # Otherwise a change would make a model untrained, and drop it from the page.
        url.update({menu.parameter: chosen})
        with panel:
            tunable = [
                name
                for name in names
                if workspace.components.is_algorithm(name) and settings_form.schema_of(workspace, name)
            ]
            settings_form.of_any(workspace, "tune", tunable, chosen)
    return chosen, buttons
