"""From an address's choices to a saved view."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kgx.core.escaping import join_ids, split_ids
from kgx.errors import KgxError
from kgx.explainers import DEFAULT_EXPLAINER
from kgx.explainers.explained import ExplainedList
from kgx.figures.cards import cards
from kgx.figures.paths import path_diagram
from kgx.figures.person import likes
from kgx.io.folders import known_datasets
from kgx.metrics import METRICS, PAPER_METRICS
from kgx.talks.tours import NAME_LENGTH, Content, Graph, Item, Panel, SavedView, page_title
from kgx.views.view import View, with_choices
from kgx.workspace import Workspace

LIST_PAGES = ("explore", "side_by_side")  # the pages that show one person's explained list

_OF_THE_PRESENT_PAGE = ("tour", "present", "start")


def name_of(source: str) -> str:
    """What addresses call a dataset: its name, or its folder's."""
    return source if source in known_datasets() else Path(source).resolve().name


def is_of(choices: Mapping[str, str], source: str) -> bool:
    """Whether a view is of this dataset. The app adds "-folder" to a folder's name if that is taken."""
    names = [name_of(source), *([] if source in known_datasets() else [f"{name_of(source)}-folder"])]
    return choices.get("dataset", names[0]) in names


def workspace_for(choices: Mapping[str, str], given: Workspace) -> Workspace:
    """The workspace of a saved view. It names its dataset; only `given` can say where a folder is."""
    if not is_of(choices, given.spec.dataset):
        if (name := choices["dataset"]) not in known_datasets():
            raise KgxError(f"A view is of the dataset {name!r}. Give its folder with --dataset.")
        given = Workspace(name, settings=given.spec.settings, seed=given.spec.seed)
    return with_choices(given, choices)


def views_of(workspace: Workspace, page: str, choices: Mapping[str, str]) -> list[View]:
    """The explained lists that a page shows under these choices."""
    if page not in LIST_PAGES:
        return []
    view = View.of(workspace, choices)
    if page == "explore":
        return [view]
    names = split_ids(choices["explainers"]) if "explainers" in choices else first_compared(view.explainer)
    offered = workspace.components.explainers(view.recommender)
    return [replace(view, explainer=name) for name in names if name in offered]


def first_compared(explainer: str) -> list[str]:
    """What Side by side opens with."""
    return list(dict.fromkeys([explainer, DEFAULT_EXPLAINER, "explod", "pem"]))[:3]


def capture(workspace: Workspace, page: str, choices: Mapping[str, str]) -> SavedView:
    """What the page shows now, with every default spelt out so that a later default cannot change it."""
    settings = workspace.components.shareable_settings()
    kept = {name: value for name, value in choices.items() if name not in _OF_THE_PRESENT_PAGE}
    dataset = name_of(workspace.spec.dataset)
    dataset += "-folder" * (dataset != workspace.spec.dataset and dataset in known_datasets())
    if variants := workspace.spec.variants:
        settings["variants"] = join_ids(f"{name}={method}" for name, method in variants.items())
    kept = {"dataset": dataset, "seed": str(workspace.spec.seed), **settings, **kept}
    if page not in LIST_PAGES:
        return SavedView(name=page_title(page), page=page, choices=kept)

    views = views_of(workspace, page, choices)
    if not views:
        raise KgxError("Choose the explainers to set side by side first.")
    view, lists = views[0], [one.explain() for one in views]
    if not lists[0].explanations:
        raise KgxError("This list is empty, so there is nothing to show.")
    kept |= {"recommender": view.recommender, "explainer": view.explainer, "user": view.user or ""}
    if page == "side_by_side":
        kept["explainers"] = join_ids(one.explainer for one in views)
    content = Content(
        person=_describe(view, lists[0]),
        recommender=workspace.components.title(view.recommender),
        notice=workspace.dataset.notice,
        panels=[_panel(one, shown) for one, shown in zip(views, lists, strict=True)],
    )
    name = (
        f"Why these {lists[0].wording.kind(lists[0].dataset).plural}?" if len(views) == 1 else "Side by side"
    )
    return SavedView(name=name[:NAME_LENGTH], page=page, choices=kept, content=content)


def _describe(view: View, shown: ExplainedList) -> str:
    who = "A new person" if view.user is None else f"User {view.user}" + ", edited" * view.is_edited
    words, size, tastes = shown.wording.kind(shown.dataset), len(shown.history), likes(shown)
    facts = [who, f"{size:,} {words.noun if size == 1 else words.plural}"]
    return " · ".join(facts + [f"likes {', '.join(tastes)}"] * bool(tastes))


def _panel(view: View, shown: ExplainedList) -> Panel:
    values = view.metrics(shown)
    return Panel(
        explainer=view.explainer,
        title=view.workspace.components.title(view.explainer),
        metrics={METRICS[m].title: None if math.isnan(values[m]) else values[m] for m in PAPER_METRICS},
        items=[
            Item(**card._asdict(), graph=Graph.model_validate(path_diagram(shown, card.id)))
            for card in cards(shown)
        ],
        graph=Graph.model_validate(path_diagram(shown)),
    )
