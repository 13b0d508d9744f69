"""Computing beforehand what pages ask for, so that on stage they only read the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kgx.core.escaping import split_ids
from kgx.errors import KgxError
from kgx.experiments import sweep
from kgx.experiments.embeddings import Table2, embedding_names
from kgx.experiments.experiment import MOST_FOLDS, Experiment
from kgx.experiments.paper import PAPER_MODELS
from kgx.explainers import EXPLAINERS
from kgx.pipeline import options
from kgx.recommenders import DEFAULT_RECOMMENDER, RECOMMENDERS
from kgx.recommenders.ranking import ACCURACY_CUTOFFS
from kgx.talks.capture import LIST_PAGES, views_of, workspace_for
from kgx.talks.tours import SavedView, Tour
from kgx.views.view import View, sampled, whole_number
from kgx.workspace import Workspace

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
    workspace = sampled(workspace)

    ready = []
    for name in workspace.explainers() if explainers is None else explainers:
        title = workspace.title(name)
        if name == _ONLY_WHEN_NAMED and explainers is None:
            yield Step(title, f"It is slow to train. Ask for it with --explainer {name}.")
        elif name in EXPLAINERS and EXPLAINERS[name].reads:  # fitted with each recommender that it reads
            ready.append(name)
        else:
            yield (step := _attempt(title, partial(_explainer, workspace, name), explainers is None))
            ready += [] if step.skipped else [name]

    traced = DEFAULT_RECOMMENDER if DEFAULT_RECOMMENDER in sources else next(iter(sources), None)
    for source in sources:
        title = workspace.title(source)
        yield (step := _attempt(title, partial(_recommender, workspace, source, k), recommenders is None))
        for name in [] if step.skipped else [name for name in ready if name in workspace.explainers(source)]:
            measure = partial(_pair, View(workspace, source, name, k, None))
            yield _attempt(f"{title} with {workspace.title(name)}", measure, explainers is None)
        if not step.skipped and sweep.EXPLAINER in ready and source == traced:
            curves = partial(_trade_off, Experiment(workspace, source, sweep.EXPLAINER, k=k), source)
            yield _attempt(f"{title}'s trade-off curves", curves, explainers is None)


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
        workspace.measured_lists(name, depth)


def _explainer(workspace: Workspace, name: str) -> None:
    workspace.explainer(name)
    if name in embedding_names():
        Table2.of(workspace, [name])


def _pair(view: View) -> None:
    view.workspace.explainer(view.explainer, view.recommender)
    view.population()
    view.workspace.quality(view.recommender, view.explainer, view.k)  # Compare's, which may be of more users


def _trade_off(experiment: Experiment, recommender: str) -> None:
    for weight in sweep.WEIGHTS:
        sweep.sweep(experiment, recommender, weight)


def _saved_view(saved: SavedView, given: Workspace) -> None:
    workspace = sampled(workspace_for(saved.choices, given))
    if saved.page not in LIST_PAGES:
        _live_view(saved, workspace)
    for view in views_of(workspace, saved.page, saved.choices):
        _recommender(workspace, view.recommender, view.k)
        _pair(view)


def _live_view(saved: SavedView, workspace: Workspace) -> None:
    """The algorithms that its address names anywhere, and those that train nothing, which pages show unasked."""
    choices, k = saved.choices, View.of(workspace, saved.choices).k
    named = {name for value in choices.values() for name in split_ids(value)} | {DEFAULT_RECOMMENDER}
    kinds = {name: options.algorithm(name) for name in (*RECOMMENDERS, *EXPLAINERS)}
    named |= {name for name, kind in kinds.items() if kind and not kind.learns()}
    named |= set(PAPER_MODELS if saved.page == "models" else ())
    recommenders = [name for name in workspace.recommenders() if name in named]
    offered = {name for recommender in recommenders for name in workspace.explainers(recommender)}
    explainers = [name for name in workspace.explainers() if name in named & offered]
    list(prepare(workspace, recommenders, explainers, k))
    if saved.page == "compare":
        seeds, folds = (whole_number(choices, name, 1, 1, MOST_FOLDS) for name in ("seeds", "folds"))
        repeated = Experiment(
            workspace,
            split_ids(choices.get("recommenders", choices.get("recommender", DEFAULT_RECOMMENDER))),
            [name for name in explainers if name in split_ids(choices.get("explainers", name))],
            k=k,
            seeds=seeds,
            folds=folds if folds > 1 else None,
            faithfulness=choices.get("faithfulness") == "true",
        )
        for task in repeated.goals():
            task.step.perform(task.workspace)
