"""The Models page's section on recommenders: choosing them, and training those that are asked for."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from kgx.experiments import bganr
from kgx.recommenders import PAPER_RECOMMENDERS
from kgx.ui import background, sample, settings_form, sidebar, text, url
from kgx.ui.models.accuracy import measure, refusal, show
from kgx.views.state import PageState


def render(state: PageState) -> None:
    workspace, fitted = state.workspace, state.fitted()
    chosen, buttons = _choose(state, fitted)
    with buttons:
        workspace = sample.choose(workspace)
    # What came of each training that this visitor waited for: its error, or None.
    outcomes: dict[str, str | None] = st.session_state.setdefault("models.outcomes", {})
    keys = {name: background.key_of(workspace, "measure", name) for name in chosen}
    for name in chosen:
        if problem := outcomes.get(keys[name]):
            text.notice(problem, "error")
    usable = [name for name in chosen if not outcomes.get(keys[name])]
    ranked = [name for name in fitted if workspace.pipeline.measured_lists(name).is_stored()]
    ready = [name for name in usable if name in ranked or keys[name] in outcomes]
    waiting = [name for name in usable if name not in ready]
    # Stops the training of a recommender that was removed, or whose settings have changed since.
    background.want_only("models", {keys[name] for name in waiting})
    status = st.container()
    if not chosen:
        text.notice("Choose a recommender above.")
    if ready:
        show(workspace, ready)
    if waiting:  # last, so that the rest stays on show; one at a time, so that each appears when it is done
        with status:
            try:
                background.wait(keys[waiting[0]], lambda: measure(workspace, waiting[0]))
                outcomes[keys[waiting[0]]] = None
            except Exception as error:
                outcomes[keys[waiting[0]]] = refusal(workspace, waiting[0], error)
        st.rerun()


def _choose(state: PageState, fitted: list[str]) -> tuple[list[str], DeltaGenerator]:
    workspace, menu = state.workspace, state.recommenders()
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
        url.update(
            {menu.parameter: chosen}
        )  # or a change would make a model untrained, and drop it from the page
        with panel:
            tunable = [
                name
                for name in names
                if workspace.components.is_algorithm(name) and settings_form.schema_of(workspace, name)
            ]
            settings_form.of_any(workspace, "tune", tunable, chosen)
    return chosen, buttons
