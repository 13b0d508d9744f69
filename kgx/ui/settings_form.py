"""Widgets for any algorithm's settings, built from their types, bounds and descriptions."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from kgx.pipeline import options
from kgx.settings import as_text
from kgx.ui import url
from kgx.views import bounds, launch
from kgx.workspace import Workspace

_SLIDER_STEPS = 20


def schema_of(name: str) -> dict[str, dict[str, Any]]:
    """The options that a visitor may change, as JSON Schema."""
    fields = options.settings_schema(name)
    return {option: field for option, field in fields.items() if not field.get("path")}


def form(workspace: Workspace, name: str, wanted: Callable[[str, dict[str, Any]], bool]) -> None:
    values = workspace.settings_of(name)
    for option, field in schema_of(name).items():
        if wanted(option, field):
            _widget(f"{name}.{option}", _within_bounds(name, option, field), getattr(values, option))


def is_allowed(settings: Mapping[str, object]) -> bool:
    """Whether this server lets a visitor have these settings."""
    started = launch.current()
    return not started.is_shared or bounds.allows({**started.settings, **settings}, started.settings)


def _within_bounds(name: str, option: str, field: dict[str, Any]) -> dict[str, Any]:
    """The option's schema, narrowed on a shared server to what a visitor may ask for."""
    if not (started := launch.current()).is_shared or (bound := bounds.bound(name, option)) == "free":
        return field
    limit = getattr(options.settings_of(name, started.settings), option)
    if bound == "fixed" or not limit:
        return field | {"readOnly": True}
    return field if isinstance(limit, tuple) else field | {"maximum": limit}


def preset(workspace: Workspace, name: str) -> None:
    key = f"{name}.preset"
    if presets := [preset for preset in options.settings_type(name).presets if is_allowed({key: preset})]:
        own = [f"{name}.{option}" for option in schema_of(name)]
        chosen = workspace.settings.get(key, "default")
        binding = url.bound(key, chosen, lambda value: None if value == "default" else str(value), own)
        st.selectbox("Preset", ["default", *presets], **binding)


def of_any(workspace: Workspace, choice: str, names: Sequence[str], on_show: Sequence[str]) -> None:
    """A menu of algorithms, and all the settings of the one picked: at first, the last of those on show."""
    first = next((name for name in reversed(on_show) if name in names), None)
    name = url.one_of(st.selectbox, "Settings of", choice, names, first, format_func=workspace.title)
    preset(workspace, name)
    form(workspace, name, lambda *_: True)


def _widget(key: str, field: dict[str, Any], value: object) -> None:
    label, kind = field.get("title", key).capitalize(), field.get("type")
    low, high = field.get("minimum"), field.get("maximum")
    common: dict[str, Any] = {
        "label": label,
        "help": field.get("description"),
        "disabled": "readOnly" in field,
    }
    if "enum" in field:
        st.selectbox(options=field["enum"], **common, **url.bound(key, value, as_text))
    elif kind == "boolean":
        st.toggle(**common, **url.bound(key, value, as_text))
    elif kind == "number" and low is not None and high is not None and isinstance(value, int | float):
        scale = {"min_value": float(low), "max_value": float(high), "step": (high - low) / _SLIDER_STEPS}
        st.slider(**scale, **common, **url.bound(key, float(value), as_text))
    elif kind == "integer":
        lowest = low if "exclusiveMinimum" not in field else field["exclusiveMinimum"] + 1
        st.number_input(min_value=lowest, max_value=high, step=1, **common, **url.bound(key, value, as_text))
    elif key == "data.threshold":  # emptied, it stays in the address, or the dataset's own would come back
        st.text_input(placeholder="None", **common, **url.bound(key, as_text(value), str.strip))
    else:
        st.text_input(**common, **url.bound(key, as_text(value), lambda typed: typed.strip() or None))
