"""Compare's tabs about one recommender's lists."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from kgx.experiments import sections, significance
from kgx.experiments.evaluation import Evaluation
from kgx.experiments.sections import Chart
from kgx.ui import background, text, url
from kgx.ui.compare import choices
from kgx.ui.compare.results import draw, draw_chart, draw_notes, draw_table, has_cells


def _focus(evaluation: Evaluation) -> tuple[str, str]:
    """The recommender and the metric that a tab is about. Call it inside a horizontal container."""
    return choices.recommender(evaluation), choices.any_metric(evaluation)


def _clickable(evaluation: Evaluation, recommender: str, chart: Chart) -> None:
    """A chart whose points are users: a click opens one in Explore."""
    event = draw_chart(chart, on_select="rerun", selection_mode="points")
    text.hint("Click a point to open its user in Explore.")
    for point in event.selection.points:
        if tags := point.get("customdata"):
            user, _, explainer = tags.values() if isinstance(tags, Mapping) else tags
            st.switch_page(
                "pages/explore.py",
                query_params=choices.explore_choices(evaluation, recommender, explainer, user),
            )


def distributions(evaluation: Evaluation) -> None:
    with st.container(horizontal=True):
        recommender, metric = _focus(evaluation)
    if not has_cells(evaluation, recommender) or not _is_defined(evaluation, recommender, metric):
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        each = sections.distributions(evaluation, recommender, metric)
        _clickable(evaluation, recommender, *each.charts)
        draw_table(each)
    with right:
        draw(groups := sections.history_length(evaluation, recommender, metric))
    draw_notes(each, groups)


def differences(evaluation: Evaluation) -> None:
    with st.container(horizontal=True):
        recommender, metric = _focus(evaluation)
    if not has_cells(evaluation, recommender, 2) or not _is_defined(evaluation, recommender, metric):
        return
    key = ("tests", metric, *evaluation.row(recommender).items(), recommender)
    tests = background.wait(key, lambda: significance.tests_frame(evaluation, [recommender], [metric]))
    section = sections.differences(evaluation, recommender, tests)
    left, right = st.columns([2, 3], gap="large")
    with left:
        for chart in section.charts:
            draw_chart(chart)
    with right:
        draw_table(section)
    draw_notes(section)


def attributes(evaluation: Evaluation) -> None:
    recommender = choices.recommender(evaluation)
    if not has_cells(evaluation, recommender):
        return
    if not (found := sections.attributes(evaluation, recommender)):
        text.notice("No explanation of these lists names an attribute.")
    for section in found:
        draw(section)
    draw_notes(*found)


def users(evaluation: Evaluation) -> None:
    with st.container(horizontal=True):
        recommender, metric = _focus(evaluation)
        offered = [explainer for name, explainer in evaluation.experiment.pairs if name == recommender]
        if offered:
            style: dict[str, Any] = {"format_func": evaluation.title, "width": 180}
            first = url.one_of(st.selectbox, "Explainer", "explainer", offered, **style)
            others = [name for name in offered if name != first]
            second = (
                url.one_of(st.selectbox, "Against", "against", others, others[-1], **style) if others else ""
            )
    if not has_cells(evaluation, recommender):
        return
    if not {first, second or first} <= evaluation.row(recommender).keys():
        text.notice("This is drawn as soon as its cells are finished.")
        return
    if not _is_defined(evaluation, recommender, metric, [first]):
        return
    link, drawn = partial(choices.explore_link, evaluation, recommender, first), []
    if second and _is_defined(evaluation, recommender, metric, [second]):
        drawn.append(sections.disagreements(evaluation, recommender, first, second, metric, link))
        left, right = st.columns([2, 3], gap="large")
        with left:
            _clickable(evaluation, recommender, *drawn[0].charts)
        with right:
            text.subheading(drawn[0].title)
            draw_table(drawn[0])
    worst = sections.worst_explained(evaluation, recommender, first, metric, link)
    text.subheading(worst.title)
    draw_table(worst)
    draw_notes(*drawn, worst)


def _is_defined(
    evaluation: Evaluation, recommender: str, metric: str, explainers: Sequence[str] = ()
) -> bool:
    """Whether the metric has a value under any of these explainers, or of all. If not, says so."""
    cells = [
        cell for name, cell in evaluation.row(recommender).items() if name in explainers or not explainers
    ]
    if any(metric in cell.summaries and cell.summaries[metric].users for cell in cells):
        return True
    under = f"under {', '.join(map(evaluation.title, explainers))}" if explainers else "here"
    text.notice(
        f"{evaluation.describe(metric).title} is n/a for every user {under}. {evaluation.describe(metric).definition}"
    )
    return False
