"""The choices that pages share: dataset, recommender, explainer, their settings and their variants."""

import json
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from kgx.core.vocabulary import searchable
from kgx.errors import KgxError
from kgx.pipeline.components import MAX_SEED
from kgx.recommenders import DEFAULT_RECOMMENDER, default_recommender
from kgx.settings import as_text
from kgx.storage import locations
from kgx.talks.tours import pages
from kgx.ui import background, reranking, settings_form, text, url
from kgx.ui.screen import recording
from kgx.views import launch
from kgx.views.state import Menu, PageState
from kgx.views.view import MAX_K

_SPLIT_OPTIONS = ("split", "test_share", "folds", "fold", "threshold")

# Typing a word and Enter should choose one match, and not all that have its letters.
MULTISELECT: dict[str, Any] = {"select_all": False, "filter_mode": "contains"}


def state_of(page: str) -> PageState:
    """What the URL asks this page to show. Its dataset is not loaded yet."""
    started, offered = launch.current(), launch.current().sources()
    name = url.get("dataset", next(iter(offered)))
    if name not in offered:
        raise KgxError(f"There is no dataset {name!r} on this server. It has: {', '.join(offered)}.")
    return PageState(started.spec_for(offered[name]), page, url.current(), started.is_shared)


def choose(*, recommender: bool = True, explainer: bool = True) -> PageState:
    """Draw the sidebar, and return the page's state, with its dataset loaded."""
    with st.sidebar:
        url.one_of(st.selectbox, "Dataset", "dataset", list(launch.current().sources()))
        for source in filterfalse(launch.is_there, launch.current().datasets):
            text.notice(f"The dataset {Path(source).name} is no longer there.", "warning")
    state = state_of(url.page())
    url.restate(state.parameters)
    workspace, components = state.workspace, state.components
    defaults = st.session_state.setdefault("sidebar.default_recommenders", {})  # by dataset, as last found
    state.assumed_default = defaults.get(state.spec.dataset, DEFAULT_RECOMMENDER)
    with st.sidebar:
        if fold := state.parameters.get("fold"):
            text.notice(f"This is fold {fold} of the {state.repeats('folds')} that Compare measured.")
            st.button("Use the usual split", on_click=url.update, args=({"fold": None},))
        shown = []
        if recommender:
            shown.append(_algorithm(state, "recommender", components.recommenders(), state.recommender))
        if explainer:
            shown.append(
                _algorithm(state, "explainer", components.explainers(state.recommender), state.explainer)
            )
        menus = [] if state.page == "models" else state.menus()  # Models has settings beside its menus
        chosen = [*shown, *(name for menu in menus for name in menu.chosen)]
        names = list(filter(components.is_algorithm, dict.fromkeys(chosen)))
        for name in names:
            if any(field.get("prominent") for field in settings_form.schema_of(workspace, name).values()):
                if name not in shown:
                    _title(state, name)
                with st.container(horizontal=True, gap="small", key=f"prominent-{name}"):
                    settings_form.form(workspace, name, lambda _, field: bool(field.get("prominent")))
        reranking.controls(state)
        panel = st.expander("Settings", key="sidebar.settings", on_change="rerun")
        if state.page != "data":
            _variants(state, names)
    if panel.open:  # before the reading, so that a setting which breaks it stays within reach
        with panel:
            _settings(state, names)
    dataset = background.wait(background.key_of(workspace, "dataset"), lambda: workspace.dataset)
    defaults[state.spec.dataset] = default_recommender(dataset)
    if defaults[state.spec.dataset] != state.assumed_default:
        st.rerun()
    recording().of_dataset(dataset.name, dataset.notice)
    if panel.open:
        excluded, relations = list(components.settings_of("data").exclude), list(dataset.graph.relations.ids)
        binding = url.bound("data.exclude", excluded, as_text)
        panel.multiselect(
            "Relations to leave out", relations, format_func=searchable, **MULTISELECT, **binding
        )
    with st.sidebar:
        if dataset.notice:
            text.caption(dataset.notice)
        _theme_links()
    return state


def algorithms(state: PageState, menu: Menu, label: str, **arguments: Any) -> list[str]:
    """Draw one of the page's menus of several algorithms, and return those chosen."""
    arguments |= {"format_func": state.components.title, "placeholder": label, "wrap": True, **MULTISELECT}
    st.multiselect(label, menu.offered, **arguments, **url.bound(menu.parameter, menu.chosen, list))
    if menu.left_out:
        text.caption(f"Left out, as unknown or not applicable here: {', '.join(menu.left_out)}.")
    return menu.chosen


def _algorithm(state: PageState, role: str, offered: list[str], chosen: str) -> str:
    if note := state.substitution(role):
        text.notice(note, "warning")
    url.one_of(st.selectbox, role.capitalize(), role, offered, chosen, format_func=state.components.title)
    text.caption(state.components[chosen].kind.summary())
    return chosen


def _title(state: PageState, name: str) -> None:
    text.caption(state.components.title(name).upper())


def _settings(state: PageState, names: Sequence[str]) -> None:
    workspace = state.workspace
    for name in names:
        if settings_form.schema_of(workspace, name):
            _title(state, name)
            settings_form.preset(workspace, name)
            settings_form.form(workspace, name, lambda _, field: not field.get("prominent"))
    if workspace.pipeline.reranking.weight:
        text.caption("RE-RANKING")
        settings_form.form(workspace, "rerank", lambda option, _: option not in ("weight", "metrics"))
    text.caption("LISTS AND DATA")
    st.number_input("Items in a list", 1, MAX_K, **url.bound("k", state.spec.k, as_text))
    st.number_input("Seed", 0, MAX_SEED, **url.bound("seed", state.spec.seed, as_text))
    settings_form.form(workspace, "metrics", lambda option, _: option != "sample")  # see ui.sample
    settings_form.form(workspace, "data", lambda option, _: option in _SPLIT_OPTIONS)


def _variants(state: PageState, on_show: Sequence[str]) -> None:
    """A form that adds an algorithm under a second name, and a button to remove each that was added."""
    if not (panel := st.expander("Variants", key="sidebar.variants", on_change="rerun")).open:
        return
    components, variants = state.components, state.spec.variants
    with panel:
        text.caption("Use an algorithm twice, under a name of your own and with settings of its own.")
        for name in (name for name in variants if name not in state.start.variants):
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                text.caption(components.title(name))
                changes = state.removing_variant(name)
                st.button("Remove", f"variant:{name}", on_click=url.update, args=(changes,), type="tertiary")
        every = [*components.explainers(), *components.recommenders()]
        methods = [name for name in every if components.is_algorithm(name) and name not in variants]
        shown = {variants.get(name, name) for name in on_show}
        first = min(methods, key=lambda name: (name not in shown, name != state.explainer))
        with st.form("variant", clear_on_submit=True, border=False):
            place = methods.index(first)
            st.selectbox("Algorithm", methods, place, format_func=components.title, key="variant.method")
            st.text_input("Its second name", max_chars=50, placeholder="varied", key="variant.name")
            # A callback, since a run that is cut short before it gets here would lose the click.
            st.form_submit_button("Add variant", on_click=_add_variant, args=(state,))
        if refusal := st.session_state.pop("variant.refusal", ""):
            text.notice(refusal, "error")


def _add_variant(state: PageState) -> None:
    name, method = st.session_state["variant.name"].strip(), st.session_state["variant.method"]
    try:
        url.update(state.adding_variant(name, method))
    except KgxError as error:
        st.session_state["variant.refusal"] = str(error)


def _theme_links() -> None:
    """Links that reload the page in another theme, which assets/theme.js stores for every page."""
    link = Markup('<a href="?{}" data-kgx-theme="{}">{}</a>')
    links = (
        link.format(urlencode(url.current()), name, name.lower()) for name in ("Light", "Dark", "System")
    )
    text.caption(Markup("Theme: ") + Markup(" · ").join(links))
    script = (locations.ASSETS / "theme.js").read_text("utf-8")
    html = f'<i class="kgx-unseen"></i><script>({script})({json.dumps(pages())})</script>'
    st.html(html, unsafe_allow_javascript=True)
