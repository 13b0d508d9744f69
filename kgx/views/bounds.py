"""What a visitor of a shared server may change. The settings that it was launched with are the bounds."""

from typing import Literal

from kgx.errors import KgxError
from kgx.pipeline.components import Components
from kgx.pipeline.spec import RunSpec
from kgx.settings import Settings, as_text, resolve

Bound = Literal["free", "at most", "fixed"]

# These cost neither memory nor time, whatever their value.
_FREE = {
    *("regularisation", "learning_rate", "hardness", "sharing", "margin", "graph_weight"),
    *("alpha", "slope", "learn_slope", "layer_scale", "rarity", "commonplace", "sensitive"),
}
# These cost more, the higher they are.
_AT_MOST = {
    *("size", "layers", "negatives", "memory_limit", "threads", "passes"),
    *("epochs", "patience", "refit", "warm_start", "validation_users", "random_draws"),
    *("depth", "paths", "runners_up"),
}
_MOST_VARIANTS = 4  # each may be one more model to train and to hold
_ZERO_IS_NO_BOUND = ("epochs", "patience")  # there 0 means automatic, or never stopping
_HOW_FILES_ARE_READ = ("data.encoding", "data.outside_encoding", "data.date_order")


def bound(components: Components, name: str, option: str) -> Bound:
    """How far a visitor may change an option. Those of what trains are fixed, unless known to be harmless."""
    if option in _AT_MOST:
        return "at most"
    trains = components.is_algorithm(name) and components[name].kind.learns()
    return (
        "fixed" if (trains and option not in _FREE) or f"{name}.{option}" in _HOW_FILES_ARE_READ else "free"
    )


def limits(components: Components, name: str, launched: RunSpec) -> Settings:
    """The settings of `name` at launch. A visitor's own variant is bounded as its algorithm is."""
    is_own = components.is_algorithm(name) and name not in launched.variants
    return resolve(
        components.settings_type(name), components[name].method if is_own else name, launched.settings
    )


def check(asked: RunSpec, launched: RunSpec) -> None:
    """Refuse settings that go beyond those of the launch. A preset counts as the values that it stands for."""
    if len(asked.variants.keys() - launched.variants.keys()) > _MOST_VARIANTS:
        raise KgxError(f"On this shared server you can add at most {_MOST_VARIANTS} variants.")
    components, given = Components(asked), launched.settings
    changed = {
        key.rpartition(".")[0]
        for key, value in asked.settings.items()
        if key not in given or value != given[key]
    }
    for name in sorted({*changed, *asked.variants}):
        highest = limits(components, name, launched)
        for option, value in resolve(type(highest), name, asked.settings):
            limit, kind = getattr(highest, option), bound(components, name, option)
            if value == limit or kind == "free" or (kind == "at most" and _is_within(option, value, limit)):
                continue
            allowed = "at most" if kind == "at most" and _is_within(option, limit, limit) else "only"
            raise KgxError(
                f"On this shared server {name}.{option} can be {allowed} {as_text(limit) or 'empty'}, "
                f"and {as_text(value)} was asked for. Its owner sets the bounds, with kgx app --set."
            )


def allows(asked: RunSpec, launched: RunSpec) -> bool:
    try:
        check(asked, launched)
    except KgxError:
        return False
    return True


def _is_within(option: str, value: object, limit: object) -> bool:
    if isinstance(value, tuple) and isinstance(limit, tuple):
        return len(value) <= len(limit) and all(a <= b for a, b in zip(value, limit, strict=False))
    if isinstance(value, int | float) and isinstance(limit, int | float):
        return value <= limit and (value > 0 or option not in _ZERO_IS_NO_BOUND)
    return False
