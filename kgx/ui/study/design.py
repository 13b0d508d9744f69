"""A new study. It is rebuilt at every change, so the preview and the flags are those of the real thing."""

from math import comb
from typing import Any

import streamlit as st

from kgx.errors import KgxError
from kgx.metrics.statistics import ALPHA
from kgx.settings import as_text
from kgx.study.build import create
from kgx.study.model import MAX_EXPLAINERS, MAX_LIKES, MAX_PARTICIPANTS, Study
from kgx.study.questionnaire import CONTROL, Design
from kgx.study.sample_size import EFFECT, POWER, levels, participants_needed, power_chart, power_sentence
from kgx.ui import background, sidebar, text, url, widgets
from kgx.ui.study import opened, parts, wording
from kgx.ui.study import uploads as study_uploads
from kgx.ui.study.uploads import Upload
from kgx.views import launch
from kgx.views.parameters import whole_number
from kgx.views.state import PageState
from kgx.workspace import Workspace

_FIRST_PARTICIPANTS = 48  # the 47 that the default power takes, and one to balance the sides
_FIRST_LIKES = 5
_LIKES = "study.likes"
_DESIGNS = {"within": "Within subjects", "between": "Between subjects"}
_PROFILES = {"personas": "Personas", "pick": "They pick, live", "likes": "A file of likes"}
_TABS = {"preview": "Preview", "wording": "Questions and consent", "power": "Power", "flags": "Flags"}
# Each has a label, a default, two bounds, a step and a hint.
_POWER_INPUTS = {
    "effect": (
        "Effect size d",
        EFFECT,
        0.1,
        3.0,
        0.05,
        "The smallest mean difference worth finding, in SDs.",
    ),
    "alpha": ("Significance level α", ALPHA, 0.001, 0.2, 0.01, "The analysis itself uses 0.05."),
    "power": ("Power", POWER, 0.5, 0.99, 0.05, "The chance of finding such a difference."),
}


def show() -> None:
    wording.open_draft()  # before the sidebar, whose links carry the URL's parameters
    state = sidebar.choose(explainer=False)
    workspace, (plan, likes) = state.workspace, _plan(state)
    plan |= {"recommender": state.recommender, "k": state.spec.k}
    design, n_explainers = plan["design"], max(len(plan["explainers"]), 2)
    status = st.container(gap="small")
    tab, container = url.tabs("step", _TABS)
    if tab == "wording":  # before the building, so that text which breaks it stays within reach
        with container:
            wording.show(design, CONTROL in plan["explainers"], plan["rate_items"])
    with status:
        study = _draft(workspace, plan, likes)
        if study:
            with st.container(horizontal=True, wrap=False, vertical_alignment="center", key="study-summary"):
                inputs = map(_power_input, _POWER_INPUTS)
                chance = power_sentence(len(study.participants), design, n_explainers, *inputs)
                text.caption(f"{study.summary()} {chance}")
                opened.save_button(study, "Create study")
            parts.warnings(study)
    with container:
        if tab == "power":
            tests = len(study.pairs) * len(study.questionnaire.questions) if study else 1
            _power(design, n_explainers, len(study.participants) if study else None, tests)
        elif study and tab == "preview":
            parts.preview(study)
        elif study and tab == "flags":
            parts.flags(study)


def _plan(state: PageState) -> tuple[dict[str, Any], dict[str, Upload]]:
    """The arguments of `create`, and the file of likes if there is one."""
    plan: dict[str, Any] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        menu = state.explainers()
        most = max(MAX_EXPLAINERS, len(menu.chosen))
        plan["explainers"] = sidebar.algorithms(state, menu, "Explainers", max_selections=most)
        plan["explainers"] = [*plan["explainers"], *[CONTROL] * (url.get("control") == "true")]
        hint = "Within: each person compares explainers side by side. Between: each rates just one."
        plan["design"] = _menu("Design", "design", _DESIGNS, hint)
        hint = "Personas are users of the dataset, drawn evenly by their history's length and popularity."
        # Such a study holds the path of its dataset, which visitors must not see.
        offered = {
            id_: one for id_, one in _PROFILES.items() if id_ != "pick" or not launch.current().is_shared
        }
        profiles = _menu("Profiles", "profiles", offered, hint)
        pages = max(comb(len(plan["explainers"]), 2), 1) if plan["design"] == "within" else 1
        most = plan["most_participants"] = parts.most_participants(pages)
        if profiles != "likes":
            count = whole_number(url.current(), "participants", _FIRST_PARTICIPANTS, 1, MAX_PARTICIPANTS)
            binding = url.bound("participants", min(count, most), as_text)
            plan["participants"] = st.number_input("Participants", 1, most, width=130, **binding)
        with st.popover("More"):
            plan |= _further_options(profiles)
    if profiles != "likes":
        return plan, {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = "A table of participant and item, with items by id or by name. It is not stored."
        likes = study_uploads.held(_LIKES, label, several=False)
        study_uploads.removal(_LIKES)
    for upload in likes.values():
        text.caption(f"The likes are those in {upload.name}.")
    return plan, likes


def _menu(label: str, name: str, titles: dict[str, str], hint: str) -> str:
    return url.one_of(st.selectbox, label, name, list(titles), format_func=titles.get, help=hint, width=175)


def _toggle(label: str, name: str, default: bool = False, hint: str | None = None) -> bool:
    is_on = {"true": True, "false": False}.get(url.get(name), default)
    return st.toggle(label, help=hint, **url.bound(name, is_on, as_text))


def _further_options(profiles: str) -> dict[str, Any]:
    _toggle("Add “no explanation” as a condition", "control")
    chosen: dict[str, Any] = {"rate_items": _toggle("Ask about each item too", "rate_items")}
    if profiles == "pick":
        fewest = whole_number(url.current(), "pick", _FIRST_LIKES, 1, MAX_LIKES)
        binding = url.bound("pick", fewest, as_text)
        chosen["pick"] = st.number_input("Likes to pick, at least", 1, MAX_LIKES, **binding)
    elif profiles == "personas":
        most = whole_number(url.current(), "personas", 0, 0, MAX_PARTICIPANTS)
        label, binding = "Personas at most (0 for no limit)", url.bound("personas", most, as_text)
        chosen["n_personas"] = st.number_input(label, 0, MAX_PARTICIPANTS, **binding) or None
        hint = "Otherwise they are users whom the explainers tell different things."
        chosen["random_personas"] = _toggle("Draw the personas at random", "random_personas", hint=hint)
    else:
        chosen["skip_unknown"] = _toggle("Skip likes that the dataset does not know", "skip_unknown")
        rating: dict[str, Any] = {"key": "study.lowest-rating", "persist_state": "session", "format": "%g"}
        chosen["lowest_rating"] = st.number_input(
            "Lowest rating that is a like", value=None, step=1.0, **rating
        )
        chosen["encoding"] = study_uploads.encoding(_LIKES)
    chosen["pictures"] = _toggle("Show the paths as pictures", "pictures", default=True)
    if chosen["pictures"] and profiles != "pick":
        hint = "Qualtrics and LimeSurvey show the pictures only if you put them on the web, in this folder."
        kept: dict[str, Any] = {"key": "study.address", "persist_state": "session", "help": hint}
        chosen["picture_address"] = st.text_input("Pictures' address", placeholder="https://", **kept).strip()
    return chosen


def _draft(workspace: Workspace, plan: dict[str, Any], likes: dict[str, Upload]) -> Study | None:
    if len(plan["explainers"]) < 2:
        text.notice("Choose at least two explainers to compare, or one and “no explanation” under “More”.")
        return None
    if not likes and "participants" not in plan:
        text.notice("Upload the participants' likes to see their study.")
        return None
    design: Design = plan["design"]
    try:
        plan = {**plan, "wording": wording.changes(design, CONTROL in plan["explainers"], plan["rate_items"])}
    except KgxError as error:
        text.notice(str(error), "error")
        return None

    background.train(workspace, plan["recommender"], [name for name in plan["explainers"] if name != CONTROL])

    uploads = list(likes.values())

    def build() -> Study:
        with study_uploads.on_disk(uploads) as files:
            return parts.within_bounds(create(workspace, likes=files[0] if files else None, **plan))

    name = background.key_of(workspace, "study", workspace.dataset.fingerprint, plan, list(likes))
    return parts.remembered("study.draft", name, build)


def _power_input(name: str) -> float:
    _, default, low, high, *_ = _POWER_INPUTS[name]
    try:
        value = float(url.get(name))
    except ValueError:
        return default
    return value if low <= value <= high else default


def _power(design: Design, explainers: int, participants: int | None, tests: int) -> None:
    """The Power tab: how many participants the study needs."""
    effect, alpha, wanted = map(_power_input, _POWER_INPUTS)
    needed = {
        name: participants_needed(design, explainers, effect, at, wanted)
        for name, at in levels(alpha, tests).items()
    }
    left, right = st.columns([1, 2], gap="medium")
    with left:
        for name, (label, _, low, high, step, hint) in _POWER_INPUTS.items():
            binding = url.bound(name, _power_input(name), as_text)
            st.number_input(label, low, high, step=step, format="%g", help=hint, **binding)
        text.notice("\n".join(f"{count:,} participants for {name}" for name, count in needed.items()))
        text.caption("The corrected number is an upper bound. Recruit more, for those who will be excluded.")
    with right:
        widgets.chart(power_chart(design, explainers, effect, alpha, wanted, tests, participants), "power")
