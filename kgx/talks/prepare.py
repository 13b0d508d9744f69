"""Computing beforehand what pages ask for, so that on stage they only read the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kgx.errors import KgxError
from kgx.explainers import EXPLAINERS
from kgx.recommenders import RECOMMENDERS
from kgx.talks.capture import views_of, workspace_for
from kgx.talks.tours import SavedView, Tour
from kgx.views import View
from kgx.workspace import ACCURACY_CUTOFFS, Workspace

_ONLY_WHEN_NAMED = "pykeen"


class Step(NamedTuple):
    title: str
    skipped: str = ""  # why, if it was


def prepare(
    workspace: Workspace,
    recommenders: Sequence[str] | None = None,
    explainers: Sequence[str] | None = None,
    k: int = 5,
) -> Iterator[Step]:
    """Every recommender with every explainer that applies, or those named. Yields each step as it ends.

    An algorithm that refuses the data is skipped, unless it was named.
    """
    sources = workspace.recommenders() if recommenders is None else recommenders
    workspace.pairs(sources, explainers or [])  # a mistaken name is refused before any work

    ready = []
    for name in workspace.explainers() if explainers is None else explainers:
        title = workspace.title(name)
        if name == _ONLY_WHEN_NAMED and explainers is None:
            yield Step(title, f"It is slow to train. Ask for it with --explainer {name}.")
        elif name in EXPLAINERS and EXPLAINERS[name].reads:  # fitted with each recommender that it reads
            ready.append(name)
        else:
            yield (step := _attempt(title, partial(workspace.explainer, name), explainers is None))
            ready += [] if step.skipped else [name]

    for source in sources:
        title = workspace.title(source)
        yield (step := _attempt(title, partial(_recommender, workspace, source, k), recommenders is None))
        for name in [] if step.skipped else [name for name in ready if name in workspace.explainers(source)]:
            measure = partial(_pair, View(workspace, source, name, k, None))
            yield _attempt(f"{title} with {workspace.title(name)}", measure, explainers is None)


def prepare_tour(tour: Tour, given: Workspace) -> Iterator[Step]:
    """What the app needs to open each view. Playing the views that hold their content needs nothing."""
    for view in tour.views:
        yield _attempt(view.name, partial(_saved_view, view, given), may_skip=False)


def _attempt(title: str, work: Callable[[], object], may_skip: bool) -> Step:
    try:
        work()
    except KgxError as error:
        if not may_skip:
            raise KgxError(f"{title}: {error}") from error
        return Step(title, str(error))
    return Step(title)


def _recommender(workspace: Workspace, name: str, k: int) -> None:
    if name in RECOMMENDERS:
        workspace.recommender(name)  # the lists may be cached without it, and "What if?" needs the model
    for depth in (k, *ACCURACY_CUTOFFS):
        workspace.lists(name, depth)


def _pair(view: View) -> None:
    view.workspace.explainer(view.explainer, view.recommender)
    view.population()


def _saved_view(saved: SavedView, given: Workspace) -> None:
    workspace = workspace_for(saved.choices, given)
    _ = workspace.dataset
    for view in views_of(workspace, saved.page, saved.choices):
        _recommender(workspace, view.recommender, view.k)
        _pair(view)
