"""Widgets for any algorithm's settings, built from their types, bounds and descriptions."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import streamlit as st

from kgx.settings import Settings, as_text
from kgx.ui import text, url
from kgx.views import bounds, launch
from kgx.workspace import Workspace

_SLIDER_STEPS = 20


def schema_of(workspace: Workspace, name: str) -> dict[str, dict[str, Any]]:
    """The options that a visitor may change, as JSON Schema. `prominent` marks those that are always on show."""
    return _schema(workspace.components.settings_type(name))


@lru_cache
def _schema(kind: type[Settings]) -> dict[str, dict[str, Any]]:
    fields = kind.model_json_schema()["properties"]
    return {option: field for option, field in fields.items() if option not in kind.file_options()}


def form(workspace: Workspace, name: str, wanted: Callable[[str, dict[str, Any]], bool]) -> None:
    """A widget for each wanted option of `name`. A value that is refused leaves the old one, and says why."""
    values = workspace.components.settings_of(name)
    for option, field in schema_of(workspace, name).items():
        if wanted(option, field):
            key = f"{name}.{option}"
            _widget(workspace, key, _within_bounds(workspace, name, option, field), getattr(values, option))
            if refusal := url.refusal(key):
                text.notice(refusal, "error")


def is_allowed(workspace: Workspace, settings: Mapping[str, object]) -> bool:
    """Whether this server lets a visitor have these settings."""
    started = launch.current()
    return not started.is_shared or bounds.allows(workspace.spec.changed(settings=settings), started.spec)


def _within_bounds(workspace: Workspace, name: str, option: str, field: dict[str, Any]) -> dict[str, Any]:
    """The option's schema, narrowed on a shared server to what a visitor may ask for."""
    if (
        not (started := launch.current()).is_shared
        or (bound := bounds.bound(workspace.components, name, option)) == "free"
    ):
        return field
    limit = getattr(bounds.limits(workspace.components, name, started.spec), option)
    if bound == "fixed" or not limit:
        return field | {"readOnly": True}
    return field if isinstance(limit, tuple) else field | {"maximum": limit}


def preset(workspace: Workspace, name: str) -> None:
    key = f"{name}.preset"
    if presets := [
        preset
        for preset in workspace.components.settings_type(name).presets
        if is_allowed(workspace, {key: preset})
    ]:
        own = [f"{name}.{option}" for option in schema_of(workspace, name)]
        chosen = workspace.spec.settings.get(key, "default")
        binding = url.bound(key, chosen, lambda value: None if value == "default" else str(value), own)
        st.selectbox("Preset", ["default", *presets], **binding)


def of_any(workspace: Workspace, choice: str, names: Sequence[str], on_show: Sequence[str]) -> None:
    """A menu of algorithms, and all the settings of the one picked: at first, the last of those on show."""
    first = next((name for name in reversed(on_show) if name in names), None)
    name = url.one_of(
        st.selectbox, "Settings of", choice, names, first, format_func=workspace.components.title
    )
    preset(workspace, name)
    form(workspace, name, lambda *_: True)


def _widget(workspace: Workspace, key: str, field: dict[str, Any], value: object) -> None:
    def write(new: object) -> str | None:
        # An emptied field goes back to its default, but an emptied threshold means that there is none.
        if not (typed := as_text(new).strip()) and key != "data.threshold":
            return None
        spec = workspace.changed({key: typed}).spec  # refuses an invalid value
        if launch.current().is_shared:
            bounds.check(spec, launch.current().spec)
        return typed

    label, kind = field.get("title", key).capitalize(), field.get("type")
    low, high = field.get("minimum"), field.get("maximum")
    common: dict[str, Any] = {
        "label": label,
        "help": field.get("description"),
        "disabled": "readOnly" in field,
    }
    if "enum" in field:
        st.selectbox(options=field["enum"], **common, **url.bound(key, value, write))
    elif kind == "boolean":
        st.toggle(**common, **url.bound(key, value, write))
    elif kind == "number" and low is not None and high is not None and isinstance(value, int | float):
        scale = {"min_value": float(low), "max_value": float(high), "step": (high - low) / _SLIDER_STEPS}
        st.slider(**scale, **common, **url.bound(key, float(value), write))
    elif kind == "integer":
        lowest = low if "exclusiveMinimum" not in field else field["exclusiveMinimum"] + 1
        if "automatic" in field:
            value, common = value or None, common | {"value": None, "placeholder": "Automatic"}
        st.number_input(min_value=lowest, max_value=high, step=1, **common, **url.bound(key, value, write))
    else:
        hint = "None" if value is None else None
        st.text_input(placeholder=hint, **common, **url.bound(key, as_text(value), write))
