"""From a workspace to a study: choose profiles, explain their lists, and deal them out."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import kgx
from kgx import cache, options, progress
from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.figures.diagram import Diagram, widen
from kgx.figures.paths import path_diagram
from kgx.recommenders import DEFAULT_RECOMMENDER
from kgx.study import counterbalance, personas
from kgx.study.forms import forms
from kgx.study.likes import read_likes
from kgx.study.model import Item, Method, Participant, Profile, Stimulus, Study
from kgx.study.questionnaire import DESIGNS, Design, questionnaire, texts_in, wording_for
from kgx.workspace import Workspace

MAX_PARTICIPANTS, MAX_EXPLAINERS = 5000, 6

_HISTORY_SHOWN = 12
_EVERYDAY_WORDS = {"attention", "balanced", "complex", "rotate", "ease", "popular", "popularity"}


def create(
    workspace: Workspace,
    explainers: Sequence[str],
    participants: int | None = None,
    *,
    recommender: str = DEFAULT_RECOMMENDER,
    design: Design = "within",
    k: int = 5,
    n_personas: int | None = None,
    likes: str | Path | None = None,
    skip_unknown: bool = False,
    encoding: str = "utf-8",
    wording: Mapping[str, Any] | None = None,
    pictures: bool = True,
    picture_address: str = "",
) -> Study:
    """A study for a number of `participants` who take on personas, or for the people in a file of `likes`.

    `encoding` is that file's. `wording` holds changes to the default questionnaire. The workspace's seed
    settles every draw.
    """
    explainers = list(dict.fromkeys(explainers))
    _check_plan(explainers, design, picture_address, pictures)
    workspace.pairs([recommender], explainers)
    words = workspace.wording.kind(workspace.dataset)
    asked = questionnaire(design, wording, words.noun, words.plural)
    _check_blind(workspace, [recommender, *explainers], design, wording, picture_address)
    drawing, dealing = np.random.default_rng(workspace.seed).spawn(2)

    # Those who share a persona get it under every choice of sides, or with every explainer.
    block = 1 if likes else 2 if design == "within" else len(explainers)
    people: list[tuple[str, str, list[str] | None]]
    if likes:
        reading = workspace.changed({"data.encoding": encoding}).settings_of("data")
        histories, notes = read_likes(Path(likes), workspace.dataset.items, reading, skip_unknown)
        if n_personas or participants not in (None, len(histories)):
            raise KgxError(
                f"{Path(likes).name} has the likes of {len(histories):,} participants. "
                "With such a file, leave out the numbers of participants and personas."
            )
        participants = _checked_count(len(histories), design, explainers)
        people = [(name, "", history) for name, history in histories.items()]
    else:
        participants = _checked_count(participants, design, explainers)
        wanted = min(n_personas or participants, -(-participants // block))
        people = [(*one, None) for one in _personas(workspace, recommender, explainers, wanted, drawing)]
        notes = []
        if len(people) < wanted:
            few = f"Only {len(people):,} users can be personas, so they repeat."
            notes.append(few if len(people) > 1 else "Only one user can be a persona, so it repeats.")

    profiles: list[Profile] = []
    for source, stratum, history in people:
        progress.report("Explaining the participants' lists", len(profiles) / len(people))
        user = source if history is None else None
        lists = {e: workspace.explain(recommender, e, user=user, history=history, k=k)[0] for e in explainers}
        profiles.append(_profile(source, stratum, lists, pictures))

    deal = (counterbalance.within if design == "within" else counterbalance.between)(explainers, dealing)
    digits = max(3, len(str(participants)))
    study = Study(
        id="s",
        design=design,
        explainers=tuple(Method(name=name, title=workspace.title(name)) for name in explainers),
        recommender=Method(name=recommender, title=workspace.title(recommender)),
        dataset=workspace.dataset.name,
        made_with={
            "kgx": kgx.__version__,
            "seed": str(workspace.seed),
            "data": workspace.dataset.fingerprint,
            **options.shareable(workspace.settings),
        },
        notes=tuple(notes),
        picture_address=picture_address.rstrip("/"),
        questionnaire=asked,
        profiles=tuple(profiles),
        participants=tuple(
            Participant(code=f"P{at + 1:0{digits}}", profile=at // block % len(profiles), pages=next(deal))
            for at in range(participants)
        ),
    )
    seen = cache.fingerprint(asked.model_dump_json(), [form.digest() for form in forms(study)])
    return study.model_copy(update={"id": f"s{seen[:10]}"})


def _check_plan(explainers: Sequence[str], design: str, picture_address: str, pictures: bool) -> None:
    if design not in DESIGNS:
        raise KgxError(f"A study's design is within or between, not {design!r}.")
    if not 2 <= len(explainers) <= MAX_EXPLAINERS:
        raise KgxError(
            f"A study compares 2 to {MAX_EXPLAINERS} different explainers, such as explod and pem."
        )
    if picture_address and not re.fullmatch(r"https?://[\w.~:/%@+-]+", picture_address):
        raise KgxError(
            f"{picture_address!r} is not the address of a folder, like https://example.org/pictures."
        )
    if picture_address and not pictures:
        raise KgxError("A study without pictures needs no address for them.")


def _checked_count(participants: int | None, design: Design, explainers: Sequence[str]) -> int:
    if participants is None:
        raise KgxError("Give the number of participants, or a file of their likes.")
    fewest = 1 if design == "within" else len(explainers)
    if not fewest <= participants <= MAX_PARTICIPANTS:
        raise KgxError(
            f"This study needs {fewest} to {MAX_PARTICIPANTS:,} participants, not {participants:,}."
        )
    return participants


def _check_blind(
    workspace: Workspace,
    names: Sequence[str],
    design: Design,
    wording: Mapping[str, Any] | None,
    address: str,
) -> None:
    """Refuse words of the researcher's own that name a method. `complex` is a word, and `ComplEx` a name."""
    own = {*texts_in(wording_for(design, wording)), address} - set(texts_in(wording_for(design)))
    for name in [*map(workspace.title, names), *names]:
        everyday = name.casefold() in _EVERYDAY_WORDS or len(name) < 3
        if everyday and name[1:] == name[1:].lower():
            continue
        pattern = re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", 0 if everyday else re.IGNORECASE)
        if text := min(filter(pattern.search, own), default=None):
            raise KgxError(f"Participants must not learn the methods, and would read {name} in: {text[:200]}")


def _personas(
    workspace: Workspace,
    recommender: str,
    explainers: Sequence[str],
    count: int,
    random: np.random.Generator,
) -> list[tuple[str, str]]:
    train, users = workspace.dataset.train, workspace.listed_users(recommender)
    # Someone who has had every item gets an empty list.
    users = users[train.user_counts[users] < np.count_nonzero(train.item_counts)]
    for name in explainers:
        users = np.intersect1d(users, workspace.explainer(name, recommender).users())
    if not len(users) or count < 1:
        raise KgxError("There are no personas: no user has a list that all these explainers cover.")
    drawn = personas.draw(train, users, count, random)
    return [(workspace.dataset.users.ids[user], stratum) for user, stratum in drawn]


def _profile(source: str, stratum: str, lists: Mapping[str, ExplainedList], pictures: bool) -> Profile:
    first = next(iter(lists.values()))
    items, history = first.dataset.items, first.history.items.tolist()
    if not first.explanations:
        raise KgxError(f"There is nothing left to recommend to {source}.")
    # All that any explainer cites, so that every sentence makes sense, and no group sees another persona.
    cited = {node.number for one in lists.values() for found in one.explanations for node in found.cited}
    others = [item for item in history if item not in cited]
    shown = [item for item in history if item in cited]
    shown += others[: max(_HISTORY_SHOWN - len(shown), 0)] if stratum else others
    diagrams = {name: path_diagram(explained) for name, explained in lists.items() if pictures}
    widest = max((diagram.width for diagram in diagrams.values()), default=0)
    for diagram in diagrams.values():  # or the larger type of one would sway the comparison
        widen(diagram, widest)
    return Profile(
        source=source,
        stratum=stratum,
        history=tuple(
            sorted((items.labels[item] for item in shown), key=lambda text: (text.casefold(), text))
        ),
        history_size=len(history),
        items=tuple(Item(id=items.ids[one.item], label=items.labels[one.item]) for one in first.explanations),
        stimuli={name: _stimulus(explained, diagrams.get(name)) for name, explained in lists.items()},
    )


def _stimulus(explained: ExplainedList, diagram: Diagram | None) -> Stimulus:
    found = explained.explanations
    return Stimulus(
        sentences=tuple(tuple(explained.wording.parts(explained.dataset, one)) for one in found),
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
