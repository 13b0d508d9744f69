"""Every choice lives in the address bar, by id, so that a link reopens the same view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from kgx.core.escaping import join_ids, split_ids

T = TypeVar("T")


def get(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def get_list(name: str) -> list[str]:
    return list(split_ids(get(name)))


def current() -> dict[str, str]:
    return st.query_params.to_dict()


def update(changes: Mapping[str, str | Sequence[str] | None]) -> None:
    """Change several choices as one step of the browser's history. None removes a choice."""
    texts = {k: v if v is None or isinstance(v, str) else join_ids(v) for k, v in changes.items()}
    replace({name: value for name, value in {**current(), **texts}.items() if value is not None})


def replace(choices: Mapping[str, str]) -> None:
    if choices != current():
        st.session_state["url.before"] = current()
        st.query_params.from_dict(choices)
    st.session_state["url.choices"] = dict(choices)


def before() -> dict[str, str] | None:
    """The choices before the last change that was made on this page, if there was one."""
    return st.session_state.get("url.before")


def clear() -> None:
    replace({})


def carry_over(page: str) -> None:
    """Keep the choices when the visitor moves to another page, which empties the address."""
    moved = st.session_state.get("url.page", page) != page
    st.session_state["url.page"] = page
    replace(st.session_state["url.choices"] if moved and not current() else current())
    if moved:
        st.session_state.pop("url.before", None)


def bound(
    name: str,
    value: T,
    write: Callable[[T], str | Sequence[str] | None],
    resets: Sequence[str] = (),
) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and on a change put `write(new value)` in the address."""
    key = f"url:{name}"
    arguments: dict[str, Any] = {"key": key}
    arguments["on_change"] = lambda: update({**dict.fromkeys(resets), name: write(st.session_state[key])})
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
    """A selectbox, radio or segmented control for the choice `name`. Changing it drops those in `resets`."""
    value = next(choice for choice in (get(name), default or options[0], options[0]) if choice in options)
    widget(label, options, **bound(name, value, lambda chosen: chosen, resets), **arguments)
    return value


def some_of(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[str],
    default: Sequence[str],
    **arguments: Any,
) -> list[str]:
    """A multiselect, or pills with `selection_mode="multi"`, for the choice `name`."""
    values = [value for value in (get_list(name) if name in st.query_params else default) if value in options]
    widget(label, options, **bound(name, values, list), **{"wrap": True, **arguments})
    return values


def tabs(name: str, titles: Mapping[str, str]) -> tuple[str, Any]:
    """Tabs by id and title. Returns the open one's id and container, so that only it is computed."""
    ids = {title: id_ for id_, title in titles.items()}
    chosen = get(name) if get(name) in titles else next(iter(titles))
    containers = st.tabs(list(ids), **bound(name, titles[chosen], ids.get))
    return chosen, containers[list(titles).index(chosen)]
