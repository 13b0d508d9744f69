"""How many participants a new study needs."""

import streamlit as st

from kgx.figures.study import power_curves
from kgx.metrics.statistics import ALPHA
from kgx.settings import as_text
from kgx.study.questionnaire import Design
from kgx.study.sample_size import EFFECT, POWER, participants_needed, power, power_sentence
from kgx.ui import text, url, widgets

_POINTS = 60
_INPUTS = {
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


def _value(name: str) -> float:
    _, default, low, high, *_ = _INPUTS[name]
    try:
        value = float(url.get(name))
    except ValueError:
        return default
    return value if low <= value <= high else default


def sentence(design: Design, explainers: int, participants: int) -> str:
    return power_sentence(participants, design, explainers, *map(_value, _INPUTS))


def show(design: Design, explainers: int, participants: int | None, tests: int) -> None:
    effect, alpha, wanted = map(_value, _INPUTS)
    levels = {"one test": alpha} | (
        {f"{tests} tests with Holm's correction": alpha / tests} if tests > 1 else {}
    )
    needed = {
        name: participants_needed(design, explainers, effect, at, wanted) for name, at in levels.items()
    }
    left, right = st.columns([1, 2], gap="medium")
    with left:
        for name, (label, _, low, high, step, hint) in _INPUTS.items():
            binding = url.bound(name, _value(name), as_text)
            st.number_input(label, low, high, step=step, format="%g", help=hint, **binding)
        text.notice("\n".join(f"{count:,} participants for {name}" for name, count in needed.items()))
        text.caption("The corrected number is an upper bound. Recruit more, for those who will be excluded.")
    block = 1 if design == "within" else explainers
    most = round(1.25 * max(*needed.values(), participants or 0))
    sizes = range(3 * block, most + block, block * max(most // block // _POINTS, 1))
    curves = {name: [power(n, design, explainers, effect, at) for n in sizes] for name, at in levels.items()}
    with right:
        widgets.chart(power_curves(sizes, curves, wanted, participants), "power")
