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
from kgx.io.folders import known_datasets, locate
from kgx.settings import as_text
from kgx.storage.fingerprint import fingerprint
from kgx.study import assignment
from kgx.study.blinding import check_blind
from kgx.study.forms import codes_for_names, codes_in_order, forms
from kgx.study.likes import read_likes
from kgx.study.model import (
    MAX_EXPLAINERS,
    MAX_LIKES,
    MAX_PARTICIPANTS,
    Method,
    Participant,
    Picking,
    Profile,
    Study,
)
from kgx.study.questionnaire import (
    CONTROL,
    DESIGNS,
    Design,
    questionnaire,
    texts_in,
    wording_for,
)
from kgx.study.stimuli import explained_profile
from kgx.workspace import Workspace

_EXAMPLES = 6  # one from each stratum of users


def create(
    workspace: Workspace,
    explainers: Sequence[str],
    participants: int | None = None,
    *,
    recommender: str | None = None,
    design: Design = "within",
    k: int = 5,
    n_personas: int | None = None,
    random_personas: bool = False,
    likes: str | Path | None = None,
    pick: int | None = None,
    skip_unknown: bool = False,
    lowest_rating: float | None = None,
    encoding: str = "utf-8",
    wording: Mapping[str, Any] | None = None,
    rate_items: bool = False,
    pictures: bool = True,
    picture_address: str = "",
    most_participants: int = MAX_PARTICIPANTS,
) -> Study:
    """A study for a number of `participants` who take on personas, or for the people in a file of `likes`.

    `encoding` is that file's, and `lowest_rating` the lowest of its ratings that is a like. Personas are users
    whom the explainers tell different things, unless they are `random_personas`. With `pick`, the study can only
    be served live, where participants pick at least so many likes. The explainer `none` shows no explanation.
    `wording` holds changes to the default questionnaire. The workspace's seed settles every draw.
    The other arguments are the options of `kgx study create` with the same names.
    """
    explainers = list(dict.fromkeys(explainers))
    _check_plan(explainers, design, picture_address, pictures)
    recommender = recommender or workspace.default_recommender()
    if workspace.pipeline.reranking.weight:
        raise KgxError("A study compares explainers on the same lists, so it can't have a rerank.weight.")
    has_control, explaining = CONTROL in explainers, [name for name in explainers if name != CONTROL]
    workspace.components.pairs([recommender], explaining)
    words = workspace.pipeline.wording.kind(workspace.dataset)
    asked = questionnaire(design, wording, words.noun, words.plural, has_control, rate_items)
    own_words = {*texts_in(wording_for(design, wording, has_control)), picture_address}
    own_words -= {*texts_in(wording_for(design, None, has_control))}
    methods = [recommender, *explaining]
    check_blind([*map(workspace.components.title, methods), *methods], own_words)
    drawing, dealing = np.random.default_rng(workspace.spec.seed).spawn(2)

    # Those who share a persona get it under every choice of sides, or with every explainer.
    block = 1 if likes else 2 if design == "within" else len(explainers)
    people: list[tuple[str, str, list[str] | None]]
    picking, notes = None, list[str]()
    if pick is not None:
        if likes or n_personas or random_personas or picture_address:
            raise KgxError(
                "People who pick their likes need no personas, file of likes or address of pictures."
            )
        picking = _picking(workspace, recommender, explaining, pick, k, pictures, asked.words.unexplained)
        handed_out = codes_in_order(_checked_count(participants, design, explainers, most_participants))
        people = [("an example", "", one) for one in _example_likes(workspace, pick, drawing)]
    elif likes:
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
        drawn = _personas(workspace, recommender, explaining, k, wanted, drawing, random_personas)
        handed_out, people = codes_in_order(participants), [(*one, None) for one in drawn]
        if len(people) < wanted:
            few = f"Only {len(people):,} users can be personas, so they repeat."
            notes.append(few if len(people) > 1 else "Only one user can be a persona, so it repeats.")

    profiles: list[Profile] = []
    for source, stratum, history in people:
        progress.report("Explaining the participants' lists", len(profiles) / len(people))
        how = recommender, explainers, k, pictures, asked.words.unexplained
        profiles.append(explained_profile(workspace, source, stratum, history, *how))

    deal = (assignment.within if design == "within" else assignment.between)(explainers, dealing)
    study = Study(
        id="s",
        design=design,
        explainers=tuple(
            Method(name=name, title="No explanation" if name == CONTROL else workspace.components.title(name))
            for name in explainers
        ),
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
        picking=picking,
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


def _picking(
    workspace: Workspace,
    recommender: str,
    explainers: Sequence[str],
    fewest: int,
    k: int,
    pictures: bool,
    unexplained: str,
) -> Picking:
    components, spec = workspace.components, workspace.spec
    components.check_serves(recommender)
    if file := next((name for name in explainers if components.explainer(name).is_file), None):
        raise KgxError(f"{file} is a file, so it can't explain the list of someone who picks their likes.")
    most = min(MAX_LIKES, int(np.count_nonzero(workspace.dataset.train.item_counts)) - 1)
    if not 1 <= fewest <= most:
        raise KgxError(f"Participants can be asked for 1 to {most} likes, not {fewest}.")
    # The study may be served from another folder, so every path is whole.
    return Picking(
        fewest=fewest,
        k=k,
        pictures=pictures,
        unexplained=unexplained,
        dataset=spec.dataset if spec.dataset in known_datasets() else str(locate(spec.dataset)),
        seed=spec.seed,
        variants=spec.variants,
        settings={
            key: str(Path(value).expanduser().absolute())
            if value and components.names_a_file(key)
            else as_text(value)
            for key, value in spec.settings.items()
        },
    )


def _example_likes(workspace: Workspace, count: int, random: np.random.Generator) -> list[list[str]]:
    """The latest items of a few users, to show the researcher what participants will get."""
    data = workspace.dataset
    drawn = assignment.draw_personas(data.train, data.active_users, _EXAMPLES, random)
    return [
        [data.items.ids[item] for item in data.train.history(user).items[:count][::-1]] for user, _ in drawn
    ]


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
    if len(told) == 1:  # it is compared with no explanation at all
        return told[0].count("")
    return sum(a == b or not (a and b) for pair in combinations(told, 2) for a, b in zip(*pair, strict=True))
