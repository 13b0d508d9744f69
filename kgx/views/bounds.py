"""What a visitor of a shared server may change. The settings that it was launched with are the bounds."""

from collections.abc import Mapping
from typing import Literal

from kgx.errors import KgxError
from kgx.pipeline import options
from kgx.settings import as_text

Bound = Literal["free", "at most", "fixed"]

# These cost neither memory nor time, whatever their value.
_FREE = {
    *("regularisation", "regularization", "learning_rate", "hardness", "sharing", "margin", "graph_weight"),
    *("alpha", "slope", "learn_slope", "layer_scale", "rarity", "commonplace", "sensitive"),
}
# These cost more, the higher they are.
_AT_MOST = {
    *("size", "layers", "negatives", "memory_limit", "threads"),
    *("epochs", "patience", "refit", "warm_start", "validation_users", "random_draws"),
}
_ZERO_IS_NO_BOUND = ("epochs", "patience")  # there 0 means automatic, or never stopping
_HOW_FILES_ARE_READ = ("data.encoding", "data.outside_encoding", "data.date_order")


def bound(name: str, option: str) -> Bound:
    """An option of an algorithm that trains is fixed unless it is known to be harmless, a plug-in's too."""
    if option in _AT_MOST:
        return "at most"
    trains = (algorithm := options.algorithm(name)) is not None and algorithm.learns()
    return (
        "fixed" if (trains and option not in _FREE) or f"{name}.{option}" in _HOW_FILES_ARE_READ else "free"
    )


def check(asked: Mapping[str, object], launched: Mapping[str, object]) -> None:
    """Refuse settings that go beyond those of the launch. A preset counts as the values that it stands for."""
    changed = {key.rpartition(".")[0] for key in asked if key not in launched or asked[key] != launched[key]}
    for name in sorted(changed):
        limits = options.settings_of(name, launched)
        for option, value in options.settings_of(name, asked):
            limit, kind = getattr(limits, option), bound(name, option)
            if value == limit or kind == "free" or (kind == "at most" and _is_within(option, value, limit)):
                continue
            allowed = "at most" if kind == "at most" and _is_within(option, limit, limit) else "only"
            raise KgxError(
                f"On this shared server {name}.{option} can be {allowed} {as_text(limit) or 'empty'}, "
                f"and {as_text(value)} was asked for. Its owner sets the bounds, with kgx app --set."
            )


def allows(asked: Mapping[str, object], launched: Mapping[str, object]) -> bool:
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
