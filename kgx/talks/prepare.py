"""Computing beforehand what pages ask for, so that on stage they only read the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from kgx.errors import KgxError
from kgx.experiments import sweep
from kgx.experiments.embeddings import Table2, embedding_names
from kgx.experiments.experiment import Experiment
from kgx.explainers.balanced import WEIGHTS
from kgx.pipeline.scheduler import Scheduler
from kgx.pipeline.spec import RunSpec
from kgx.pipeline.stage import Stage
from kgx.recommenders import default_recommender
from kgx.talks import store
from kgx.talks.capture import state_of
from kgx.talks.rehearsal import filled, launch_of, rehearse
from kgx.talks.tours import Tour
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

    An algorithm that refuses the data is skipped, unless it was named. A recommender that is slow to ask gets
    only its default explainer, unless anything was named.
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

    usual = default_recommender(workspace.dataset)
    traced = usual if usual in sources else next(iter(sources), None)
    if pipeline.reranking.weight:  # Compare then draws no trade-off curve
        traced = None
    for source in sources:
        title, spec = components.title(source), pipeline.spec.changed(recommenders=[source], k=k)
        # The lists may be cached without the model, which "What if?" needs.
        goals = partial(_run, [pipeline.recommender(source)], spec)
        yield (step := _attempt(title, goals, recommenders is None))
        paired = [] if step.skipped else [name for name in ready if components.applies(source, name)]
        if (
            paired
            and recommenders is None
            and explainers is None
            and components.asking_speed(source) == "slow"
        ):
            paired = [components.default_explainer(source)]
            yield Step(f"{title} with other explainers", f"They are slow. Ask with --recommender {source}.")
        for name in paired:
            goals = partial(
                _run, View(workspace, source, name, k, None).populations(), spec.changed(explainers=[name])
            )
            yield _attempt(f"{title} with {components.title(name)}", goals, explainers is None)
        if not step.skipped and sweep.EXPLAINER in ready and source == traced:
            yield _attempt(
                f"{title}'s trade-off curves", partial(_trade_off, spec, source), explainers is None
            )


def prepare_tour(tour: Tour, given: Workspace) -> Iterator[Step]:
    """Draw each view's page, so that the app opens it at once, and yield each step as it ends.

    If the tour is stored, its blank views get what their pages showed.
    """
    for view in tour.views:  # a missing dataset or algorithm is refused before any work
        _attempt(view.name, partial(state_of, view, given.spec), may_skip=False)
    for view, report in zip(tour.views, rehearse(tour.views, launch_of(given.spec)), strict=True):
        if report.problem:
            raise KgxError(f"{view.name}: {report.problem}")
        store.fill_in(Tour(name=tour.name, views=[filled(view, report)]))
        yield Step(view.name)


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


def _explainer(workspace: Workspace, name: str) -> None:
    workspace.explainer(name)
    if name in embedding_names(workspace):
        Table2.of(workspace, [name])


def _trade_off(spec: RunSpec, recommender: str) -> None:
    for weight in WEIGHTS:
        sweep.sweep(Experiment(spec), recommender, weight, sweep.EXPLAINER)
