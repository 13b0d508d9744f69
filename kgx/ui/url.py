"""Every choice is a query parameter of the URL, by id, so that a link reopens the same view.

The server holds each browser session's parameters, and the browser's URL follows them. The other way round, a
click that is made before the server has answered the last one would bring the older URL back.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from kgx.errors import KgxError
from kgx.ui.screen import recording
from kgx.views import parameters
from kgx.views.parameters import Changes, Parameters

T = TypeVar("T")

_LAG_SECONDS = 5  # how long a browser may go on reporting a widget's old value


@dataclass
class _Session:
    parameters: dict[str, str]
    page: str = ""
    before: dict[str, str] | None = None  # the parameters before the last change on this page
    drawn: dict[str, str] = field(default_factory=dict)  # the parameters as the page was last drawn
    refusals: dict[str, str] = field(default_factory=dict)  # why a value that was just typed was not taken
    values: dict[str, object] = field(default_factory=dict)  # of the widgets, by parameter
    # The widgets' old values, each with the time at which it was replaced.
    replaced: list[tuple[str, object, float]] = field(default_factory=list)
    last_changed: str = ""
    doubtful: Callable[[], None] | None = None  # a change that counts only if nothing else caused this run

    def show(self, name: str, value: object) -> None:
        if (old := self.values.setdefault(name, value)) != value:
            self.replaced = [*self.lately_replaced(), (name, old, time.monotonic())]
            self.values[name] = value

    def lately_replaced(self) -> list[tuple[str, object, float]]:
        return [entry for entry in self.replaced if time.monotonic() - entry[2] < _LAG_SECONDS]


def _session() -> _Session:
    if "url" not in st.session_state:
        st.session_state["url"] = _Session(st.query_params.to_dict())
    session: _Session = st.session_state["url"]
    return session


def get(name: str, default: str = "") -> str:
    return _session().parameters.get(name, default)


def get_list(name: str) -> list[str]:
    return parameters.names(current(), name)


def current() -> dict[str, str]:
    return dict(_session().parameters)


def page() -> str:
    return _session().page


def before() -> dict[str, str] | None:
    """The parameters before the last change that was made on this page, if there was one."""
    return _session().before


def refusal(name: str) -> str:
    """Why the value that was last typed for this parameter was not taken; empty if it was."""
    return _session().refusals.get(name, "")


def update(changes: Changes) -> None:
    """Change several parameters as one step of the browser's history, and drop what belonged to them."""
    replace(parameters.changed(current(), changes))


def replace(new: Parameters) -> None:
    if new != (session := _session()).parameters:
        session.before, session.parameters, session.refusals = session.parameters, dict(new), {}
    if new != st.query_params.to_dict():
        st.query_params.from_dict(new)


def restate(same: Parameters) -> None:
    """Hold the same choices in other words. The URL gets them with the next change, so Back still works."""
    _session().parameters = _session().drawn = dict(same)


def follow(page: str) -> None:
    """Settle the parameters as a page starts. Back, Forward and a switch of page bring their own."""
    session, asked, run = _session(), st.query_params.to_dict(), get_script_run_ctx()
    has_moved = session.page != page
    if (run and run.is_history_navigation) or (has_moved and asked):  # the menu empties the URL
        session.parameters = asked
    elif session.doubtful and session.parameters == session.drawn:
        session.doubtful()
    replace(parameters.on_page(session.parameters, page))
    session.page, session.drawn, session.doubtful = page, session.parameters, None
    if has_moved:
        session.before, session.refusals = None, {}


def visit(page: str, new: Parameters, redirects: bool = False) -> None:
    """Go to a page as one step of the browser's history, or if this one `redirects` there, in its place.

    `st.switch_page` takes two steps, for the parameters and for the page, so that Back stops halfway.
    """
    method, link = "replaceState" if redirects else "pushState", f"./{parameters.link(page, new)}"
    go = f"history.{method}({{}}, '', {json.dumps(link)}); dispatchEvent(new PopStateEvent('popstate'))"
    st.html(f'<i class="kgx-busy kgx-unseen"></i><script>{go}</script>', unsafe_allow_javascript=True)


def bound(
    name: str,
    value: T,
    write: Callable[[T], str | Sequence[str] | None],
    resets: Sequence[str] = (),
) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and on a change put `write(new value)` in the URL.

    `write` may refuse the value with a `KgxError`, whose message `refusal` then gives.
    """
    key, session = f"url:{name}", _session()

    def accept(new: T) -> None:
        session.show(name, new)
        session.last_changed = name
        session.refusals.pop(name, None)
        try:
            update({**dict.fromkeys(resets), name: write(new)})
        except KgxError as error:
            session.refusals[name] = str(error)

    def on_change() -> None:
        # Every request carries all widgets' values. One that has just been replaced may be a choice to go
        # back, or come from a browser that has not yet heard of its replacement.
        new, run = st.session_state[key], get_script_run_ctx()
        is_up_to_date = st.query_params.to_dict() == session.parameters
        if new == session.values[name]:
            return
        if not any(entry[:2] == (name, new) for entry in session.lately_replaced()):
            accept(new)
        elif run and not run.fragment_ids_this_run and (is_up_to_date or session.last_changed == name):
            session.doubtful = lambda: accept(new)

    session.show(name, value)
    arguments: dict[str, Any] = {"key": key, "on_change": on_change}
    # The value goes out with every run, since the browser may never see a run that was cut short. Setting it
    # would wipe what is being typed into a multiselect, so there it goes as the default.
    if isinstance(value, list):
        arguments["default"] = value
    if not isinstance(value, list) or st.session_state.get(key) != value:
        st.session_state[key] = value
    return arguments


def one_of(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[str],
    default: str | None = None,
    resets: Sequence[str] = (),
    **arguments: Any,
) -> str:
    """A selectbox, radio or segmented control for the parameter `name`. Changing it drops those in `resets`."""
    value = next(choice for choice in (get(name), default or options[0], options[0]) if choice in options)
    widget(label, options, **bound(name, value, lambda chosen: chosen, resets), **arguments)
    recording().choice(label, arguments.get("format_func", str)(value))
    return value


def some_of(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[str],
    default: Sequence[str],
    **arguments: Any,
) -> list[str]:
    """Pills with `selection_mode="multi"`, or a multiselect, for the parameter `name`."""
    values = [value for value in parameters.names(current(), name, default) if value in options]
    widget(label, options, **bound(name, values, list), **{"wrap": True, **arguments})
    return values


def tabs(name: str, titles: dict[str, str]) -> tuple[str, Any]:
    """Tabs by id and title. Returns the open one's id and container, so that only it is computed."""
    ids = {title: id_ for id_, title in titles.items()}
    chosen = get(name) if get(name) in titles else next(iter(titles))
    containers = st.tabs(list(ids), **bound(name, titles[chosen], ids.get))
    recording().open_tab(titles[chosen])
    return chosen, containers[list(titles).index(chosen)]
