"""Computing beforehand what pages ask for, so that on stage they only read the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from kgx.errors import KgxError
from kgx.experiments import sweep
from kgx.experiments.embeddings import Table2, embedding_names
from kgx.experiments.experiment import Experiment
from kgx.pipeline.scheduler import Scheduler
from kgx.pipeline.spec import RunSpec
from kgx.pipeline.stages import Stage
from kgx.recommenders import DEFAULT_RECOMMENDER
from kgx.talks.capture import state_of
from kgx.talks.tours import SavedView, Tour
from kgx.views.parameters import names
from kgx.views.view import View, sampled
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
    """Compute every recommender with every explainer that applies, or those named. Yields each step as it ends.

    An algorithm that refuses the data is skipped, unless it was named.
    """
    components, pipeline = workspace.components, (workspace := sampled(workspace)).pipeline
    sources = components.recommenders() if recommenders is None else recommenders
    components.pairs(sources, explainers or [])  # a mistaken name is refused before any work

    ready = []
    for name in components.explainers() if explainers is None else explainers:
        component = components.explainer(name)
        if name == _ONLY_WHEN_NAMED and explainers is None:
            yield Step(component.title, f"It is slow to train. Ask for it with --explainer {name}.")
        elif getattr(component.kind, "asks_recommender", False):  # fitted with each recommender
            ready.append(name)
        else:
            yield (
                step := _attempt(component.title, partial(_explainer, workspace, name), explainers is None)
            )
            ready += [] if step.skipped else [name]

    traced = DEFAULT_RECOMMENDER if DEFAULT_RECOMMENDER in sources else next(iter(sources), None)
    for source in sources:
        title, spec = components.title(source), pipeline.spec.changed(recommenders=[source], k=k)
        # The lists may be cached without the model, which "What if?" needs.
        goals = partial(_run, [pipeline.recommender(source)], spec)
        yield (step := _attempt(title, goals, recommenders is None))
        for name in [] if step.skipped else [name for name in ready if components.applies(source, name)]:
            goals = partial(
                _run, View(workspace, source, name, k, None).populations(), spec.changed(explainers=[name])
            )
            yield _attempt(f"{title} with {components.title(name)}", goals, explainers is None)
        if not step.skipped and sweep.EXPLAINER in ready and source == traced:
            yield _attempt(
                f"{title}'s trade-off curves", partial(_trade_off, spec, source), explainers is None
            )


def prepare_tour(tour: Tour, given: Workspace) -> Iterator[Step]:
    """Compute what the app needs to open each view, and yield each step as it ends."""
    for view in tour.views:
        yield _attempt(view.name, partial(_saved_view, view, given.spec), may_skip=False)


def _attempt(title: str, work: Callable[[], object], may_skip: bool) -> Step:
    try:
        work()
    except KgxError as error:
        if not may_skip:
            raise KgxError(f"{title}: ", str(error)) from error
        return Step(title, str(error))
    return Step(title)


def _run(stages: Sequence[Stage[Any]], experiment: RunSpec) -> None:
    Scheduler([*stages, *Experiment(experiment).goals()]).run(jobs=1).check()


def _explainer(workspace: Workspace, name: str, recommender: str = DEFAULT_RECOMMENDER) -> None:
    workspace.explainer(name, recommender)
    if name in embedding_names(workspace):
        Table2.of(workspace, [name])


def _trade_off(spec: RunSpec, recommender: str, explainer: str = sweep.EXPLAINER) -> None:
    for weight in sweep.WEIGHTS:
        sweep.sweep(Experiment(spec), recommender, weight, explainer)


def _saved_view(saved: SavedView, given: RunSpec) -> None:
    state = state_of(saved, given)
    workspace = sampled(state.workspace)
    for view in state.views():
        spec = workspace.spec.changed(recommenders=[view.recommender], explainers=[view.explainer])
        _run([workspace.pipeline.recommender(view.recommender), *view.populations()], spec)
    if state.page == "compare" and state.recommenders().chosen:
        experiment = state.experiment()
        _run([], experiment.spec)
        if state.parameters.get("section") == "trade-off":
            traced = state.recommender if state.recommender in experiment.recommenders else None
            for name in sweep.traceable(experiment):
                _trade_off(experiment.spec, traced or experiment.recommenders[0], name)
    elif state.page in ("models", "study"):
        chosen = state.recommenders().chosen if state.page == "models" else []
        list(prepare(workspace, list(dict.fromkeys([state.recommender, *chosen])), [], state.spec.k))
        for name in (*state.explainers().chosen, *names(state.parameters, "embedding")):
            _explainer(workspace, name, state.recommender)
