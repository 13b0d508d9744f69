"""The panels under Explore's board."""

import inspect
import math

import numpy as np
import streamlit as st

from kgx.core.explanation import Kind, Node
from kgx.explainers.explained import ExplainedList
from kgx.figures.cards import card
from kgx.figures.markup import render
from kgx.figures.paths import date_text
from kgx.figures.person import pushes, timeline
from kgx.figures.reranking import lists_by_weight, moves_table
from kgx.figures.table import Column, Table
from kgx.ui import background, text, widgets
from kgx.ui.screen import recording
from kgx.views.view import View

_CANDIDATES = 6


def why(view: View, shown: ExplainedList, chosen: str) -> None:
    """The chosen path beside the runners-up, with the terms of their scores."""
    explainer, place = (
        view.workspace.explainer(view.explainer, view.recommender),
        shown.item_ids.index(chosen),
    )
    (items, at), own = shown.explained_among(place), shown.explanations[place]
    candidates = explainer.candidates(shown.history.without(items), items, _CANDIDATES)[at]
    if shown.moves and own.paths:  # re-ranking may have chosen another than the explainer's first
        candidates = [own, *(found for found in candidates if found.paths != own.paths)][:_CANDIDATES]
    if not candidates:
        text.notice(shown.sentences()[place])
        return
    top = max((found.score for found in candidates if found.score > 0), default=math.inf)
    # A sentence counts people, so paths through two of them can read alike.
    are_alike = len({shown.wording.sentence(shown.dataset, found) for found in candidates}) < len(candidates)
    rows = [
        {
            "card": card(shown, found),
            "users": [node.label(shown.dataset) for node in found.nodes_of(Kind.USER) if are_alike],
            "terms": dict(found.terms),
            "score": found.score,
            "share": round(100 * found.score / top) if found.score > 0 else 0,
        }
        for found in candidates
    ]
    terms: dict[str, list[float]] = {}
    for name, value in (term for found in candidates for term in found.terms):
        terms.setdefault(name, []).append(value)
    forms = {name: _number_format(values) for name, values in terms.items()}
    label, form = shown.dataset.items.labels[own.item], _number_format([one.score for one in candidates])
    st.html(
        render("why.html", rows=rows, terms=forms, score_format=form, label=label, has_bars=top < math.inf)
    )
    columns = [Column(f"Paths to {label}"), *map(Column, forms, forms.values()), Column("score", form)]
    cells = [[card(shown, one).parts, *map(dict(one.terms).get, terms), one.score] for one in candidates]
    recording().table(Table("paths", columns, cells, legend="The first path is the chosen one."))
    summary, _, details = (inspect.getdoc(explainer) or "").partition("\n\n")
    text.caption(" ".join((details.partition("\n\n")[0] or summary).split()))


def _number_format(values: list[float]) -> str:
    """One format for a whole column, with three digits of its largest value, so that the decimals line up."""
    sizes = [abs(value) for value in values if math.isfinite(value)]
    if all(size == round(size) for size in sizes):
        return ",.0f"
    decimals = 2 - math.floor(math.log10(max(sizes)))
    return f",.{max(decimals, 0)}f" if decimals <= 6 else ".2e"


def history(view: View, shown: ExplainedList, chosen: str) -> None:
    """Each item's push for or against the chosen recommendation, the timeline, and the ranks that cite it."""
    import pandas as pd

    place = shown.item_ids.index(chosen)
    name = shown.wording.label(shown.dataset, Node(Kind.ITEM, shown.explanations[place].item))
    beside = st.container()
    if pushed := pushes(shown, place):
        left, beside = st.columns(2, gap="large")
        with left:
            widgets.chart(pushed, "history-pushes")
            came_in = shown.moves and shown.moves.own_rank(shown.explanations[place].item) > view.k
            text.caption(
                f"How much further {name} falls behind the recommender's own first items without each one."
                if came_in
                else f"How much the lead of {name} over the items below the list shrinks without each one."
            )
    with beside:
        _timeline(view, shown, chosen)
    cited = [{node.number for node in found.cited} for found in shown.explanations]
    rows = pd.DataFrame(
        {
            "item": shown.dataset.items.labels[item],
            "when": "" if math.isnan(time) else date_text(time),
            "cited for": ", ".join(str(rank) for rank, items in enumerate(cited, 1) if item in items),
        }
        for item, time in zip(shown.history.items.tolist(), shown.history.times.tolist(), strict=True)
    )
    if shown.influence and pushed:
        rows[push := f"push for item {place + 1}"] = shown.influence.shares(place)
        rows = rows.sort_values(push, ascending=False, kind="stable")
    widgets.sortable_table(Table.of("history", rows), height=280)


def _timeline(view: View, shown: ExplainedList, chosen: str) -> None:
    if figure := timeline(shown, chosen, view.workspace.components.settings_of("metrics").smoothing):
        widgets.chart(figure, "history-timeline")
        if untimed := int(np.isnan(shown.history.times).sum()):
            text.caption(f"Not on the timeline, for want of a time: {untimed:,} of {len(shown.history):,}.")
    else:
        text.notice("This history has fewer than two distinct times, so there is no timeline and LIR is n/a.")


def reranking(view: View, shown: ExplainedList, _chosen: str) -> None:
    """Which items are in the list at each weight, and the terms that decide it at this one."""
    key = background.key_of(view.workspace, "reranked", view.recommender, view.explainer, view.asking())
    reranked, labels = background.wait(key, view.reranked), shown.dataset.items.labels
    widgets.chart(lists_by_weight(reranked, labels), "lists-by-weight")
    text.caption("The items by their own rank, and their rank in the list at each weight. Red ones move in.")
    widgets.table(moves_table(reranked, labels))
