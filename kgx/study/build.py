"""From a workspace to a study: choose profiles, explain their lists, and deal them out."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from kgx import progress
from kgx.core import version
from kgx.errors import KgxError
from kgx.explainers.explained import ExplainedList
from kgx.figures.diagram import Diagram, widen
from kgx.figures.paths import path_diagram
from kgx.recommenders import DEFAULT_RECOMMENDER
from kgx.storage.fingerprint import fingerprint
from kgx.study import assignment
from kgx.study.forms import codes_for_names, codes_in_order, forms
from kgx.study.likes import read_likes
from kgx.study.model import (
    MAX_EXPLAINERS,
    MAX_PARTICIPANTS,
    Item,
    Method,
    Participant,
    Profile,
    Stimulus,
    Study,
)
from kgx.study.questionnaire import DESIGNS, Design, check_blind, questionnaire, texts_in, wording_for
from kgx.text.phrasebook import Part
from kgx.workspace import Workspace

_HISTORY_SHOWN = 12


def create(
    workspace: Workspace,
    explainers: Sequence[str],
    participants: int | None = None,
    *,
    recommender: str = DEFAULT_RECOMMENDER,
    design: Design = "within",
    k: int = 5,
    n_personas: int | None = None,
    random_personas: bool = False,
    likes: str | Path | None = None,
    skip_unknown: bool = False,
    lowest_rating: float | None = None,
    encoding: str = "utf-8",
    wording: Mapping[str, Any] | None = None,
    pictures: bool = True,
    picture_address: str = "",
    most_participants: int = MAX_PARTICIPANTS,
) -> Study:
    """A study for a number of `participants` who take on personas, or for the people in a file of `likes`.

    `encoding` is that file's, and `lowest_rating` the lowest of its ratings that is a like. Personas are users
    whom the explainers tell different things, unless they are `random_personas`. `wording` holds changes to
    the default questionnaire. The workspace's seed settles every draw.
    """
    explainers = list(dict.fromkeys(explainers))
    _check_plan(explainers, design, picture_address, pictures)
    workspace.components.pairs([recommender], explainers)
    if workspace.pipeline.reranking.weight:
        raise KgxError("A study compares explainers on the same lists, so it can't have a rerank.weight.")
    words = workspace.pipeline.wording.kind(workspace.dataset)
    asked = questionnaire(design, wording, words.noun, words.plural)
    own_words = {*texts_in(wording_for(design, wording)), picture_address} - {*texts_in(wording_for(design))}
    methods = [recommender, *explainers]
    check_blind([*map(workspace.components.title, methods), *methods], own_words)
    drawing, dealing = np.random.default_rng(workspace.spec.seed).spawn(2)

    # Those who share a persona get it under every choice of sides, or with every explainer.
    block = 1 if likes else 2 if design == "within" else len(explainers)
    people: list[tuple[str, str, list[str] | None]]
    if likes:
        reading = workspace.changed({"data.encoding": encoding}).components.settings_of("data")
        histories, notes, left_out = read_likes(
            Path(likes), workspace.dataset.items, reading, skip_unknown, lowest_rating
        )
        if n_personas or participants not in (None, len(histories)):
            raise KgxError(
                f"{Path(likes).name} has the likes of {len(histories):,} participants. "
                "With such a file, leave out the numbers of participants and personas."
            )
        _checked_count(len(histories), design, explainers, most_participants)
        named = sorted(zip(codes_for_names(list(histories), left_out), histories, strict=True))
        handed_out, people = [code for code, _ in named], [(name, "", histories[name]) for _, name in named]
    else:
        participants = _checked_count(participants, design, explainers, most_participants)
        wanted = min(n_personas or participants, -(-participants // block))
        drawn = _personas(workspace, recommender, explainers, k, wanted, drawing, random_personas)
        handed_out, people = codes_in_order(participants), [(*one, None) for one in drawn]
        notes = []
        if len(people) < wanted:
            few = f"Only {len(people):,} users can be personas, so they repeat."
            notes.append(few if len(people) > 1 else "Only one user can be a persona, so it repeats.")

    profiles: list[Profile] = []
    for source, stratum, history in people:
        progress.report("Explaining the participants' lists", len(profiles) / len(people))
        user = source if history is None else None
        lists = {e: workspace.explain(recommender, e, user=user, history=history, k=k)[0] for e in explainers}
        profiles.append(_profile(source, stratum, lists, pictures, asked.words.unexplained))

    deal = (assignment.within if design == "within" else assignment.between)(explainers, dealing)
    study = Study(
        id="s",
        design=design,
        explainers=tuple(Method(name=name, title=workspace.components.title(name)) for name in explainers),
        recommender=Method(name=recommender, title=workspace.components.title(recommender)),
        dataset=workspace.dataset.name,
        made_with={
            "kgx": version.VERSION,
            "seed": str(workspace.spec.seed),
            "data": workspace.dataset.fingerprint,
            **workspace.components.shareable_settings(),
        },
        notes=tuple(notes),
        picture_address=picture_address.rstrip("/"),
        questionnaire=asked,
        profiles=tuple(profiles),
        participants=tuple(
            Participant(code=code, profile=at // block % len(profiles), pages=next(deal))
            for at, code in enumerate(handed_out)
        ),
    )
    seen = fingerprint(
        asked.model_dump_json(), study.picture_address, [form.digest() for form in forms(study)]
    )
    return study.model_copy(update={"id": f"s{seen[:10]}"})


def _check_plan(explainers: Sequence[str], design: str, picture_address: str, pictures: bool) -> None:
    if design not in DESIGNS:
        raise KgxError(f"A study's design is within or between, not {design!r}.")
    if not 2 <= len(explainers) <= MAX_EXPLAINERS:
        raise KgxError(
            f"A study compares 2 to {MAX_EXPLAINERS} different explainers, such as explod and pem."
        )
    if picture_address and not re.fullmatch(r"https?://[\w.~:/%@+-]{1,500}", picture_address):
        raise KgxError(
            f"{picture_address!r} is not the address of a folder, like https://example.org/pictures."
        )
    if picture_address and not pictures:
        raise KgxError("A study without pictures needs no address for them.")


def _checked_count(participants: int | None, design: Design, explainers: Sequence[str], most: int) -> int:
    if participants is None:
        raise KgxError("Give the number of participants, or a file of their likes.")
    fewest = 1 if design == "within" else len(explainers)
    if not fewest <= participants <= most:
        raise KgxError(f"This study can have {fewest} to {most:,} participants, not {participants:,}.")
    return participants


def _personas(
    workspace: Workspace,
    recommender: str,
    explainers: Sequence[str],
    k: int,
    count: int,
    random: np.random.Generator,
    at_random: bool,
) -> list[tuple[str, str]]:
    train, users = workspace.dataset.train, workspace.pipeline.listed_users(recommender)
    # Someone who has had every item gets an empty list.
    users = users[train.user_counts[users] < np.count_nonzero(train.item_counts)]
    for name in explainers:
        users = np.intersect1d(users, workspace.explainer(name, recommender).users())
    if not len(users) or count < 1:
        raise KgxError("There are no personas: no user has a list that all these explainers cover.")
    ids = workspace.dataset.users.ids
    drawn = assignment.draw_personas(train, users, count + assignment.SPARE_PERSONAS, random)
    places = {user: place for place, (user, _) in enumerate(drawn)}

    def wasted(user: int) -> int:
        progress.report("Choosing personas", places[user] / len(drawn))
        return _wasted([workspace.explain(recommender, name, user=ids[user], k=k)[0] for name in explainers])

    chosen = drawn[:count] if at_random else assignment.most_telling(drawn, count, wasted)
    return [(ids[user], stratum) for user, stratum in chosen]


def _wasted(lists: Sequence[ExplainedList]) -> int:
    """How many pairs of sentences compare nothing: they are identical, or one has no explanation."""
    told = [
        [
            sentence * bool(one.paths)
            for sentence, one in zip(found.sentences(), found.explanations, strict=True)
        ]
        for found in lists
    ]
    return sum(a == b or not (a and b) for pair in combinations(told, 2) for a, b in zip(*pair, strict=True))


def _profile(
    source: str, stratum: str, lists: Mapping[str, ExplainedList], pictures: bool, unexplained: str
) -> Profile:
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
    return Profile(
        source=source,
        stratum=stratum,
        history=tuple(
            sorted((items.labels[item] for item in shown), key=lambda text: (text.casefold(), text))
        ),
        history_size=len(history),
        items=tuple(Item(id=items.ids[one.item], label=items.labels[one.item]) for one in first.explanations),
        stimuli={name: _stimulus(one, diagrams.get(name), unexplained) for name, one in lists.items()},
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
