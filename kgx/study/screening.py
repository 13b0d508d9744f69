"""Whose answers count. Every response that does not is listed with its reason."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from kgx.study.answers import Response
from kgx.study.model import Study


class Exclusion(NamedTuple):
    participant: str
    reason: str
    source: str


def screen(study: Study, responses: Sequence[Response]) -> tuple[dict[str, Response], list[Exclusion]]:
    """The response that counts for each participant, by code, and the others.

    Only a participant's first complete response can count. A refusal withdraws all that came before it.
    """
    codes = {participant.code for participant in study.participants}
    checks = {prompt.name: prompt.expected for page in study.prompts() for prompt in page if prompt.expected}
    by_code: dict[str, list[Response]] = defaultdict(list)
    kept, excluded = {}, []
    for response in responses:
        if response.study not in ("", study.id):
            excluded.append(Exclusion(response.code, "another study", response.source))
        elif response.is_trial:
            excluded.append(Exclusion(response.code, "preview, test or spam", response.source))
        elif response.code not in codes:
            excluded.append(
                Exclusion(response.code, "unknown code" if response.code else "no code", response.source)
            )
        else:
            by_code[response.code].append(response)

    for code, own in sorted(by_code.items()):
        if all(response.time for response in own):
            own.sort(key=lambda response: response.time or datetime.min)
        refused = max((at for at, response in enumerate(own) if response.consent is False), default=-1)
        has_answered = False
        for at, response in enumerate(own):
            if at <= refused:
                reason = "consent withdrawn" if response.consent else "no consent"
            elif not response.finished:
                reason = "unfinished"
            elif not response.consent:
                reason = "no consent"
            elif not response.points.keys() - checks.keys():
                reason = "no answers"
            elif has_answered:
                reason = "repeat"
            else:
                has_answered = True
                if all(response.points.get(name) == point for name, point in checks.items()):
                    kept[code] = response
                    continue
                reason = "failed an attention check"
            excluded.append(Exclusion(code, reason, response.source))
    return kept, sorted(excluded, key=lambda exclusion: exclusion.participant)
