"""What only the researcher sees: who was shown which explainer, and which stimuli can't tell them apart."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import pandas as pd

from kgx.io.tables.writing import csv_bytes
from kgx.study.forms import codes_can_be_mistaken, forms
from kgx.study.model import Profile, Study, text_of
from kgx.study.questionnaire import CONTROL

STUDY_FILE = "study.json"


def identical(profile: Profile, explainers: Sequence[str]) -> list[bool]:
    """For each item, whether these explainers give it the very same sentence."""
    sentences = zip(*(profile.stimuli[name].sentences for name in explainers), strict=True)
    return [len(explainers) > 1 and len(set(map(text_of, item))) == 1 for item in sentences]


def key_table(study: Study) -> pd.DataFrame:
    """A row for each participant and page."""
    rows = []
    files = {one.code: one.name for one in forms(study)} if codes_can_be_mistaken(study) else {}
    for participant in study.participants:
        profile = study.profiles[participant.profile]
        who = {"persona": profile.source, "stratum": profile.stratum}
        for page, names in enumerate(participant.pages, 1):
            shown = {"page": page, **dict(zip("AB" if len(names) > 1 else ["explainer"], names, strict=True))}
            if study.picking:  # their lists are not known yet
                rows.append({"place": participant.code, **shown})
                continue
            explained = zip(*(profile.stimuli[name].explained for name in names), strict=True)
            rows.append(
                {
                    "participant": participant.code,
                    **(who if study.has_personas else {"name": profile.source}),
                    **({"file": files[participant.code]} if files else {}),
                    **shown,
                    **({"identical": sum(identical(profile, names))} if len(names) > 1 else {}),
                    "unexplained": sum(not all(item) for item in explained),
                }
            )
    return study.titled(pd.DataFrame(rows))


def flag_table(study: Study) -> pd.DataFrame:
    """A row for each item of a profile that two explainers word alike, or that one leaves unexplained
    or unverified.
    """
    viewers: list[list[str]] = [[] for _ in study.profiles]
    for participant in study.participants:
        viewers[participant.profile].append(participant.code)
    rows = [
        (
            profile.source if study.picking else " ".join(seen_by),
            rank + 1,
            profile.items[rank].label,
            flag,
            ", ".join(map(study.titles.__getitem__, names)),
        )
        for profile, seen_by in zip(study.profiles, viewers, strict=True)
        for rank, flag, names in sorted(_flags(profile))
    ]
    return pd.DataFrame(rows, columns=["participants", "rank", "item", "flag", "explainers"])


def _flags(profile: Profile) -> Iterator[tuple[int, str, tuple[str, ...]]]:
    for pair in combinations(profile.stimuli, 2):
        yield from ((rank, "identical", pair) for rank, same in enumerate(identical(profile, pair)) if same)
    for name, stimulus in profile.stimuli.items():
        yield from ((rank, "unexplained", (name,)) for rank, ok in enumerate(stimulus.explained) if not ok)
        yield from ((rank, "unverified", (name,)) for rank, odd in enumerate(stimulus.unverified) if odd)


def warnings(study: Study) -> list[str]:
    """What to know before running it."""
    pairs = [identical(profile, pair) for profile in study.profiles for pair in study.pairs]
    stimuli = [one for profile in study.profiles for name, one in profile.stimuli.items() if name != CONTROL]
    explained = [ok for one in stimuli for ok in one.explained]
    found = []
    if codes_can_be_mistaken(study):
        found.append("People's own names look like codes, so their files are named as key.csv says.")
    if same := sum(map(sum, pairs)):
        found.append(f"{same:,} of {sum(map(len, pairs)):,} pairs of sentences are identical.")
    if wholly := sum(map(all, pairs)):
        found.append(
            f"{wholly:,} of {len(pairs):,} pairs of lists are wholly so, and can show no difference."
        )
    if missing := explained.count(False):
        found.append(f"{missing:,} of {len(explained):,} sentences only say that the item is unexplained.")
    if odd := sum(sum(one.unverified) for one in stimuli):
        found.append(
            f"{odd:,} of {len(explained):,} sentences are unverified: they rest on links that the data lacks."
        )
    return [*study.notes, *(f"With example likes, {one}" if study.picking else one for one in found)]


def files(study: Study) -> Iterator[tuple[str, bytes]]:
    yield STUDY_FILE, study.to_bytes()
    yield "key.csv", csv_bytes(key_table(study))
    yield "flags.csv", csv_bytes(flag_table(study))
