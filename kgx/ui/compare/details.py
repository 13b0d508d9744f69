"""Compare's sections about one recommender's lists."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from kgx.experiments import breakdowns, significance
from kgx.experiments.evaluation import Evaluation
from kgx.figures import compare_users as charts
from kgx.figures.markup import render
from kgx.ui import background, text, url, widgets
from kgx.ui.compare import choices
from kgx.ui.compare.results import downloads, has_cells, notes

_LISTED_USERS = 10


def _focus(evaluation: Evaluation) -> tuple[str, str]:
    """Call it inside a horizontal container."""
    return choices.recommender(evaluation), choices.any_metric(evaluation)


def _clickable(evaluation: Evaluation, recommender: str, figure: go.Figure, name: str, points: int) -> str:
    """A chart whose points are users: a click opens one in Explore. Returns what to tell the reader."""
    event = widgets.chart(figure, name, on_select="rerun", selection_mode="points")
    for point in event.selection.points:
        if tags := point.get("customdata"):
            user, _, explainer = tags.values() if isinstance(tags, Mapping) else tags
            st.switch_page(
                "pages/explore.py",
                query_params=choices.explore_choices(evaluation, recommender, explainer, user),
            )
    sampled = " They are a sample, evenly spread by rank." if points > charts.MOST_POINTS else ""
    return f"Points are users: click one to open it in Explore.{sampled}"


def distributions(evaluation: Evaluation) -> None:
    with st.container(horizontal=True):
        recommender, metric = _focus(evaluation)
    if not has_cells(evaluation, recommender) or not _is_defined(evaluation, recommender, metric):
        return
    title, (left, right) = evaluation.describe(metric).title, st.columns([3, 2], gap="large")
    with left:
        values = breakdowns.per_user(evaluation, recommender, metric)
        figure = charts.distributions(values, title, evaluation.title)
        hint = _clickable(evaluation, recommender, figure, "distributions", values.size)
        text.caption(f"Boxes hold the middle half of all users, and whiskers 90%. {hint}")
        downloads(evaluation, values.reset_index(), "distributions", [metric])
    with right:
        groups = breakdowns.by_history_length(evaluation, recommender, metric)
        widgets.chart(charts.by_history_length(groups, title, evaluation.title), "history-length")
        text.caption("Groups of about equally many users, with 95% bootstrap intervals.")
        downloads(evaluation, groups, "history-length", [metric])
    notes(evaluation, metric)


def differences(evaluation: Evaluation) -> None:
    with st.container(horizontal=True):
        recommender, metric = _focus(evaluation)
    if not has_cells(evaluation, recommender, 2) or not _is_defined(evaluation, recommender, metric):
        return
    key = ("tests", metric, *evaluation.row(recommender).items(), recommender)
    tests = background.wait(key, lambda: significance.tests_frame(evaluation, [recommender], [metric]))
    left, right = st.columns([2, 3], gap="large")
    with left:
        widgets.chart(
            charts.differences(tests, evaluation.describe(metric).title, evaluation.title), "differences"
        )
    with right:
        st.html(significance.tests_html(evaluation, tests))
        downloads(evaluation, tests, "significance", latex=significance.tests_latex(evaluation, tests))
    text.caption(f"{significance.METHOD} A filled point, and a bold p, is significant at 0.05.")
    notes(evaluation, metric)


def attributes(evaluation: Evaluation) -> None:
    recommender = choices.recommender(evaluation)
    if not has_cells(evaluation, recommender):
        return
    favourites = breakdowns.favourite_attributes(evaluation, recommender)
    if not len(favourites):
        text.notice("No explanation of these lists names an attribute.")
        return
    widgets.chart(charts.favourites(favourites, evaluation.title), "attributes")
    text.caption(
        "The share of an explainer's explanations that have this key attribute: the one next to the item."
    )
    downloads(evaluation, favourites, "attributes")
    if len(relations := breakdowns.relation_shares(evaluation, recommender)):
        widgets.chart(charts.relations(relations, evaluation.title), "relations")
        downloads(evaluation, relations, "relations")
    notes(evaluation)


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
    title = evaluation.describe(metric).title

    def link(user: str) -> str:
        return choices.explore_link(evaluation, recommender, first, user)

    if second and _is_defined(evaluation, recommender, metric, [second]):
        left, right = st.columns([2, 3], gap="large")
        with left:
            values = breakdowns.per_user(evaluation, recommender, metric)
            figure = charts.one_against_another(values, first, second, title, evaluation.title)
            text.caption(_clickable(evaluation, recommender, figure, "one-against-another", len(values)))
        with right:
            text.subheading("Where they disagree most")
            found = breakdowns.disagreements(evaluation, recommender, first, second, metric, _LISTED_USERS)
            header = [
                "Different reasons",
                *(f"{title}, {evaluation.title(name)}" for name in (first, second)),
            ]
            _users_table(evaluation, found, header, link, "disagreements", metric)
    text.subheading(f"Worst explained by {evaluation.title(first)}")
    found = breakdowns.worst_explained(evaluation, recommender, first, metric, _LISTED_USERS)
    _users_table(
        evaluation,
        found,
        [evaluation.describe(name).title for name in found.columns[2:]],
        link,
        "worst-explained",
        metric,
    )
    notes(evaluation, "coverage", metric)


def _users_table(
    evaluation: Evaluation,
    users: pd.DataFrame,
    header: list[str],
    link: Callable[[str], str],
    name: str,
    metric: str,
) -> None:
    st.html(render("report_users.html", rows=users.to_numpy().tolist(), header=header, link=link))
    downloads(evaluation, users, name, [metric])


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
