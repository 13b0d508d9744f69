"""From a page's state to a saved view, and back."""

import math
from collections.abc import Mapping
from pathlib import Path

from kgx.errors import KgxError, Remedy
from kgx.explainers.explained import ExplainedList
from kgx.figures.cards import cards
from kgx.figures.paths import path_diagram
from kgx.figures.person import likes
from kgx.io.folders import known_datasets
from kgx.pipeline.spec import RunSpec
from kgx.talks.content import Content, Graph, Item, Panel, Screen
from kgx.talks.rehearsal import launch_of, rehearse
from kgx.talks.tours import NAME_LENGTH, SavedView, page_title
from kgx.views.launch import Launch
from kgx.views.parameters import LIST_PAGES
from kgx.views.state import PageState
from kgx.views.view import View
from kgx.workspace import Workspace


def name_of(source: str) -> str:
    """What URLs call a dataset: its name, or its folder's."""
    return source if source in known_datasets() else Path(source).resolve().name


def is_of(choices: Mapping[str, str], source: str) -> bool:
    """Whether a view is of this dataset. The app adds "-folder" to a folder's name if that is taken."""
    names = [name_of(source), *([] if source in known_datasets() else [f"{name_of(source)}-folder"])]
    return choices.get("dataset", names[0]) in names


def state_of(view: SavedView, given: RunSpec) -> PageState:
    """The state of a saved view's page. It names its dataset; only `given` can say where a folder is."""
    if not is_of(view.choices, given.dataset):
        if (name := view.choices["dataset"]) not in known_datasets():
            raise KgxError(
                f"A view is of the dataset {name!r}. Give its folder with ",
                Remedy("argument", "dataset"),
                ".",
            )
        given = Launch(spec=given).spec_for(name)
    return PageState(given, view.shown_page, view.choices).checked()


def capture(workspace: Workspace, page: str, choices: Mapping[str, str]) -> SavedView:
    """The view that a page shows under these query parameters, ready to go into a tour."""
    state = PageState(workspace.spec, page, choices).checked()
    view = saved_view(state)
    if page in LIST_PAGES and "panel" not in choices:
        return view
    [report] = rehearse([view], launch_of(workspace.spec))
    if report.view is None:
        raise KgxError(report.problem or "The Tours page itself can't be saved.")
    return report.view


def saved_view(state: PageState, screen: Screen | None = None, tab: str = "") -> SavedView:
    """What the page shows now, with every default spelt out so that a later default cannot change it.

    A list follows from the state. All else is in the `screen` that was recorded under the open `tab`.
    """
    workspace, page, dataset = state.workspace, state.page, name_of(state.spec.dataset)
    dataset += "-folder" * (dataset != state.spec.dataset and dataset in known_datasets())
    kept = {"dataset": dataset, **state.spelt_out()}
    if page not in LIST_PAGES:
        name = ": ".join(filter(None, (page_title(page), tab)))
        return SavedView(name=name[:NAME_LENGTH], page=page, choices=kept, screen=screen)

    if not (views := state.views()):
        raise KgxError("Choose the explainers to set side by side first.")
    view, lists = views[0], [one.explain() for one in views]
    if not lists[0].explanations:
        raise KgxError("This list is empty, so there is nothing to show.")
    rule = workspace.pipeline.reranking.rule()
    content = Content(
        person=describe_person(view, lists[0]),
        recommender=workspace.components.title(view.recommender)
        + (f", re-ranked with {rule}" if rule else ""),
        notice=workspace.dataset.notice,
        panels=[_panel(one, shown) for one, shown in zip(views, lists, strict=True)],
    )
    name = (
        f"Why these {lists[0].wording.kind(lists[0].dataset).plural}?" if len(views) == 1 else "Side by side"
    )
    return SavedView(name=name[:NAME_LENGTH], page=page, choices=kept, content=content, screen=screen)


def describe_person(view: View, shown: ExplainedList) -> str:
    """Whose list it is, in one line."""
    who = "A new person" if view.user is None else f"User {view.user}" + ", edited" * view.is_edited
    words, size, tastes = shown.wording.kind(shown.dataset), len(shown.history), likes(shown)
    facts = [who, f"{size:,} {words.noun if size == 1 else words.plural}"]
    return " · ".join(facts + [f"likes {', '.join(tastes)}"] * bool(tastes))


def _panel(view: View, shown: ExplainedList) -> Panel:
    values, names = view.metrics(shown), view.main_metrics
    describe = view.workspace.components.describe
    return Panel(
        explainer=view.explainer,
        title=view.workspace.components.title(view.explainer),
        metrics={describe(m).title: None if math.isnan(values[m]) else values[m] for m in names},
        items=[
            Item(**card._asdict(), graph=Graph.model_validate(path_diagram(shown, card.id)))
            for card in cards(shown)
        ],
        graph=Graph.model_validate(path_diagram(shown)),
    )
