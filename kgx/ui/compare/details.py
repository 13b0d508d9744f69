"""Compare's tabs about one recommender's lists."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from kgx.core.groups import group_columns
from kgx.experiments import sections, significance, sweep
from kgx.experiments.evaluation import Evaluation
from kgx.experiments.experiment import Experiment
from kgx.experiments.sections import Chart
from kgx.storage import cache
from kgx.storage.fingerprint import fingerprint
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
            url.visit("explore", choices.explore_choices(evaluation, recommender, explainer, user))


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


def reranking(evaluation: Evaluation) -> None:
    experiment = evaluation.experiment
    with st.container(horizontal=True):
        recommender = choices.recommender(evaluation)
        accuracy = choices.metric(evaluation, "Accuracy", "accuracy", experiment.all_accuracy_metrics())
    if not has_cells(evaluation, recommender):
        return
    # Explainers that failed or are still to come would spoil or hold up the others' curves.
    spec = experiment.spec.changed(explainers=list(evaluation.row(recommender)))
    key = fingerprint("reranking", recommender, spec.model_dump(), [goal.key for goal in experiment.goals()])
    trace = partial(sweep.reranking_curves, Experiment(spec), recommender)
    curves = background.wait(key, partial(cache.remember, "results", key, trace), lane="measuring")
    section = sections.reranking(evaluation, recommender, curves, accuracy)
    draw(section, min(len(section.charts), 3))
    draw_notes(section)


def groups(evaluation: Evaluation) -> None:
    experiment = evaluation.experiment
    with st.container(horizontal=True):
        column = url.one_of(
            st.selectbox, "Group users by", "by", group_columns(evaluation.dataset), width=180
        )
        recommender = choices.recommender(evaluation)
        offered = [
            *(experiment.metrics() if experiment.explainers else ()),
            *experiment.all_accuracy_metrics(),
        ]
        metric = choices.any_metric(evaluation, offered)
    cells = {pair: cell for pair, cell in evaluation.cells.items() if pair[0] == recommender}
    if not (counts := [cell.summaries[metric].users for cell in cells.values() if metric in cell.summaries]):
        is_coming = any(evaluation.is_pending(pair) for pair in experiment.stages if pair[0] == recommender)
        text.notice(
            "This is drawn as soon as its cells are finished."
            if is_coming
            else "These lists have no such figure."
        )
    elif not any(counts):
        title, definition = evaluation.describe(metric)
        text.notice(f"{title} is n/a for every user here. {definition}")
    else:
        key = ("groups", column, metric, *cells.items())
        section = background.wait(key, partial(sections.by_groups, evaluation, column, recommender, metric))
        draw(section, 2)
        draw_notes(section)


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
