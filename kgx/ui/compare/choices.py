"""What Compare is asked: the algorithms, the repeats, and what a section looks at."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from kgx.experiments import paper
from kgx.experiments.experiment import Experiment
from kgx.experiments.grid import Grid
from kgx.explainers import PAPER_EXPLAINERS
from kgx.metrics import describe
from kgx.recommenders import DEFAULT_RECOMMENDER, PAPER_RECOMMENDERS
from kgx.settings import as_text
from kgx.ui import sample, settings_form, sidebar, text, url
from kgx.ui.screen import recording
from kgx.views.parameters import changed, link
from kgx.views.state import PageState
from kgx.workspace import Workspace

_PRESET_TITLES = {
    "": "As in the sidebar",
    "paper": "The authors' settings",
    "paper-recipe": "Their settings and training",
}


def experiment(state: PageState, header: Any) -> Experiment:
    """Draw the choices, with their buttons in `header`, and return the experiment that they make."""
    with st.container(horizontal=True, vertical_alignment="center"):
        left, right = st.columns([5, 6])
        sample.choose(state.workspace)
    with left:
        recommenders = sidebar.algorithms(
            state, state.recommenders(), "Recommenders", label_visibility="collapsed"
        )
    with right:
        sidebar.algorithms(state, state.explainers(), "Explainers", label_visibility="collapsed")
    with header:
        whole_study = {"recommenders": PAPER_RECOMMENDERS, "explainers": PAPER_EXPLAINERS}
        st.button(
            "The paper's six by six", icon=":material/grid_on:", on_click=url.update, args=(whole_study,)
        )
        with st.popover("Protocol", icon=":material/tune:"):
            _protocol(state)
    if not recommenders:
        text.notice("Choose at least one recommender.")
        st.stop()
    return state.experiment()


def record(experiment: Experiment) -> None:
    """Record what a slide says in place of the menu of recommenders."""
    pipeline = experiment.pipeline
    titles = ", ".join(map(pipeline.components.title, experiment.recommenders))
    recording().choice("Recommender", titles)
    recording().warning(pipeline.sample_note())


def _protocol(state: PageState) -> None:
    workspace, most = state.workspace, state.most_repeats
    seeds, folds = state.repeats("seeds"), state.repeats("folds")
    hint = "Train, and split, again with this many seeds. A user's repeats are averaged before any statistic."
    st.number_input("Seeds", 1, most, help=hint, **url.bound("seeds", seeds, as_text))
    hint = "Cross-validate over this many folds. 1 keeps the dataset's own split."
    st.number_input("Folds", 1, most, help=hint, **url.bound("folds", folds, as_text))
    preset = paper.preset_of(workspace.pipeline, paper.ALGORITHMS) or ""
    st.session_state["compare.preset"] = preset
    st.selectbox(
        "Settings",
        list(_PRESET_TITLES),
        format_func=_PRESET_TITLES.__getitem__,
        key="compare.preset",
        on_change=lambda: use_preset(workspace, st.session_state["compare.preset"]),
        help=" ".join(f"**{_PRESET_TITLES[name]}.** {meaning}" for name, meaning in paper.PRESETS.items()),
    )
    hint = f"{describe('necessity').definition} It asks the recommender again, so not for a file's lists."
    st.toggle(
        "Necessity",
        help=hint,
        disabled=not state.can_probe(),
        **url.bound("faithfulness", state.probes(), as_text, ["metrics"]),
    )


def use_preset(workspace: Workspace, preset: str) -> None:
    """Put a preset in the URL as plain settings, so that the sidebar and the other pages follow it.

    What a shared server's bounds rule out stays as it is, and so is listed among the departures.
    """
    cleared = {key: None for name in paper.PRESETS for key in paper.preset_settings(name, workspace.pipeline)}
    wanted = paper.preset_settings(preset, workspace.pipeline) if preset else {}
    url.update(
        cleared
        | {key: value for key, value in wanted.items() if settings_form.is_allowed(workspace, {key: value})}
    )


def algorithm(grid: Grid, label: str, name: str, offered: Sequence[str], default: str | None = None) -> str:
    """The one of these algorithms that a section looks at. With only one there is nothing to choose."""
    if len(offered) == 1:
        return offered[0]
    return url.one_of(st.selectbox, label, name, offered, default, format_func=grid.title, width=180)


def recommender(grid: Grid) -> str:
    return algorithm(grid, "Recommender", "recommender", grid.experiment.recommenders, DEFAULT_RECOMMENDER)


def metric(grid: Grid, label: str, name: str, offered: Sequence[str], default: str | None = None) -> str:
    return url.one_of(
        st.selectbox, label, name, offered, default, format_func=lambda m: grid.describe(m).title, width=190
    )


def any_metric(evaluation: Grid, offered: Sequence[str] = ()) -> str:
    """The one metric that a section shows. Without timestamps it starts on SEP, since LIR is n/a."""
    untimed = np.isnan(evaluation.dataset.train.times).all()
    return metric(
        evaluation, "Metric", "metric", offered or evaluation.experiment.metrics(), "sep" if untimed else None
    )


def explore_choices(grid: Grid, recommender: str, explainer: str, user: str) -> dict[str, str]:
    """The query parameters that show this user in Explore, under the first repeat's seed and fold."""
    shown = {"recommender": recommender, "explainer": explainer, "user": user, "add": None, "remove": None}
    return changed(url.current(), {**shown, "fold": "1" if grid.experiment.spec.folds else None})


def explore_link(grid: Grid, recommender: str, explainer: str, user: str) -> str:
    return f"./{link('explore', explore_choices(grid, recommender, explainer, user))}"
