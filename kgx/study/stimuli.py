"""One person's list as participants see it under each explainer: sentences, a picture and the history."""

from collections.abc import Sequence
from typing import Any

from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.figures.diagram import Diagram, widen
from kgx.figures.paths import path_diagram
from kgx.study.model import Item, Profile, Stimulus
from kgx.study.questionnaire import CONTROL
from kgx.text.phrasebook import Part
from kgx.workspace import Workspace

_HISTORY_SHOWN = 12


def explained_profile(
    workspace: Workspace,
    source: str,
    stratum: str,
    likes: Sequence[str] | None,
    recommender: str,
    explainers: Sequence[str],
    k: int,
    pictures: bool,
    unexplained: str,
) -> Profile:
    """The profile of someone with these `likes`, or without them, of the dataset's user `source`."""
    user = source if likes is None else None
    lists = {
        name: workspace.explain(recommender, name, user=user, history=likes, k=k)[0]
        for name in explainers
        if name != CONTROL
    }
    first = next(iter(lists.values()))
    items, history = first.dataset.items, first.history.items.tolist()
    if not first.explanations:
        raise KgxError(f"There is nothing left to recommend to {source}.")
    # All that any explainer cites, so that every sentence makes sense, and no group sees another persona.
    cited = {node.number for one in lists.values() for found in one.explanations for node in found.cited}
    others = [item for item in history if item not in cited]
    shown = [item for item in history if item in cited]
    shown += others[: max(_HISTORY_SHOWN - len(shown), 0)] if stratum else others
    # "Not in the graph" means nothing to participants, and would set an outside explainer apart.
    diagrams = {name: path_diagram(one, mark_unverified=False) for name, one in lists.items() if pictures}
    widest = max((diagram.width for diagram in diagrams.values()), default=0)
    for diagram in diagrams.values():  # or the larger type of one would sway the comparison
        widen(diagram, widest)
    length = len(first.explanations)
    bare = Stimulus(sentences=((),) * length, explained=(True,) * length, picture=None)
    return Profile(
        source=source,
        stratum=stratum,
        history=tuple(
            sorted((items.labels[item] for item in shown), key=lambda text: (text.casefold(), text))
        ),
        history_size=len(history),
        items=tuple(Item(id=items.ids[one.item], label=items.labels[one.item]) for one in first.explanations),
        stimuli={
            name: _stimulus(lists[name], diagrams.get(name), unexplained) if name in lists else bare
            for name in explainers
        },
    )


def _stimulus(explained: ExplainedList, diagram: Diagram | None, unexplained: str) -> Stimulus:
    """Why an item is `unexplained` means nothing to participants, and would set one explainer apart."""
    found = explained.explanations
    return Stimulus(
        sentences=tuple(
            tuple(explained.wording.parts(explained.dataset, one)) if one.paths else (Part(unexplained),)
            for one in found
        ),
        explained=tuple(bool(one.paths) for one in found),
        unverified=tuple(one.is_unverified for one in found),
        picture=_picture(diagram) if diagram else None,
    )


def _picture(diagram: Diagram) -> Any:
    """The diagram as plain values, like those of a reopened study, less what only the app shows."""
    boxes, links = (
        [vars(part) | {"tooltip": "", "picks": []} for part in parts]
        for parts in (diagram.boxes, diagram.links)
    )
    return vars(diagram) | {"boxes": boxes, "links": links}
