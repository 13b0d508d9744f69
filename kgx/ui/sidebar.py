"""The choices that pages share: dataset, recommender, explainer and their settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from kgx.errors import KgxError
from kgx.explainers import DEFAULT_EXPLAINER
from kgx.io.folders import DEMO, known_datasets
from kgx.pipeline.components import MAX_SEED
from kgx.recommenders import DEFAULT_RECOMMENDER
from kgx.settings import as_text
from kgx.ui import background, settings_form, text, url
from kgx.views import bounds, launch
from kgx.views.view import MAX_K, whole_number, with_choices
from kgx.workspace import Workspace

_OF_ONE_DATASET = (
    "user",
    "item",
    "add",
    "remove",
    "data.exclude",
    "data.split",
    "data.fold",
    "data.threshold",
)
_SPLIT_OPTIONS = ("split", "test_share", "folds", "fold", "threshold")


@dataclass(frozen=True)
class Selection:
    workspace: Workspace  # its dataset is loaded
    recommender: str
    explainer: str
    k: int


def datasets() -> dict[str, str]:
    """The sources on offer, by the name that the address uses. A visitor never names a path."""
    started, stored, offered = launch.current(), known_datasets(), dict[str, str]()
    sources = [*filter(_is_there, started.datasets), *(() if started.read_only else stored)]
    for source in dict.fromkeys(sources or [DEMO]):
        name = Path(source).name
        while name in offered or (name != source and name in stored):
            name += "-folder"
        offered[name] = source
    return offered


def _is_there(source: str) -> bool:
    """A dataset that was named at launch may have been deleted since."""
    return source in known_datasets() or (Path(source).is_absolute() and Path(source).is_dir())


def workspace_from_url() -> Workspace:
    """The workspace that the address describes. Its dataset is not loaded yet."""
    started, offered = launch.current(), datasets()
    name = url.get("dataset", next(iter(offered)))
    if name not in offered:
        raise KgxError(f"There is no dataset {name!r} on this server. It has: {', '.join(offered)}.")
    workspace = with_choices(Workspace.of(started.spec_for(offered[name])), url.current())
    if started.is_shared:
        bounds.check(workspace.spec, started.spec)
    return workspace


def choose(*, recommender: bool = True, explainer: bool = True, tuned: Sequence[str] = ()) -> Selection:
    """Draw the sidebar, and return what is chosen. `tuned` names further algorithms whose settings to show."""
    with st.sidebar:
        url.one_of(st.selectbox, "Dataset", "dataset", list(datasets()), resets=_OF_ONE_DATASET)
        for source in filterfalse(_is_there, launch.current().datasets):
            text.notice(f"The dataset {Path(source).name} is no longer there.", "warning")
    workspace = workspace_from_url()
    chosen = [url.get("recommender", DEFAULT_RECOMMENDER), url.get("explainer", DEFAULT_EXPLAINER)]
    with st.sidebar:
        if recommender:
            chosen[0] = _algorithm(
                workspace, "recommender", workspace.components.recommenders(), DEFAULT_RECOMMENDER
            )
        if explainer:
            chosen[1] = _algorithm(
                workspace, "explainer", workspace.components.explainers(chosen[0]), DEFAULT_EXPLAINER
            )
        shown = [name for name, wanted in zip(chosen, (recommender, explainer), strict=True) if wanted]
        names = [name for name in dict.fromkeys([*shown, *tuned]) if workspace.components.is_algorithm(name)]
        for name in names:
            if any(field.get("prominent") for field in settings_form.schema_of(workspace, name).values()):
                if name not in shown:
                    text.caption(workspace.components.title(name).upper())
                with st.container(horizontal=True, gap="small", key=f"prominent-{name}"):
                    settings_form.form(workspace, name, lambda _, field: bool(field.get("prominent")))
        panel = st.expander("Settings", key="sidebar.settings", on_change="rerun")
    k = whole_number(url.current(), "k", 5, 1, MAX_K)
    if panel.open:  # before the reading, so that a setting which breaks it stays within reach
        with panel:
            _settings(workspace, names, k)
    dataset = background.wait(background.key_of(workspace, "dataset"), lambda: workspace.dataset)
    if panel.open:
        with panel:
            _relation_filter(workspace)
    with st.sidebar:
        if dataset.notice:
            text.caption(dataset.notice)
        _theme_links()
    return Selection(workspace, chosen[0], chosen[1], k)


def _algorithm(workspace: Workspace, role: str, names: list[str], default: str) -> str:
    asked = url.get(role, default)
    if asked not in [*workspace.components.recommenders(), *workspace.components.explainers()]:
        text.notice(
            f"There is no {role} {asked!r} here, so this is {workspace.components.title(default)}.", "warning"
        )
    resets = ["item"] if role == "recommender" else []
    name = url.one_of(
        st.selectbox, role.capitalize(), role, names, default, resets, format_func=workspace.components.title
    )
    text.caption(workspace.components[name].kind.summary())
    return name


def _settings(workspace: Workspace, names: Sequence[str], k: int) -> None:
    for name in names:
        if settings_form.schema_of(workspace, name):
            text.caption(workspace.components.title(name).upper())
            settings_form.preset(workspace, name)
            settings_form.form(workspace, name, lambda _, field: not field.get("prominent"))
    text.caption("LISTS AND DATA")
    st.number_input("Items in a list", 1, MAX_K, **url.bound("k", k, as_text))
    st.number_input("Seed", 0, MAX_SEED, **url.bound("seed", workspace.spec.seed, as_text))
    settings_form.form(workspace, "metrics", lambda option, _: option != "sample")  # see ui.sample
    settings_form.form(workspace, "data", lambda option, _: option in _SPLIT_OPTIONS)


def _theme_links() -> None:
    """Streamlit reads a theme from the address, but only as a page loads."""
    themes = {
        "light": {"embed_options": "light_theme"},
        "dark": {"embed_options": "dark_theme"},
        "system": {},
    }
    link = Markup('<a href="?{}">{}</a>')
    links = (link.format(urlencode(url.current() | choice), name) for name, choice in themes.items())
    text.caption(Markup("Theme: ") + Markup(" · ").join(links))


def _relation_filter(workspace: Workspace) -> None:
    excluded = list(workspace.components.settings_of("data").exclude)
    relations = list(workspace.dataset.graph.relations.ids)
    st.multiselect("Relations to leave out", relations, **url.bound("data.exclude", excluded, as_text))
