"""Participants' codes. Where people are named P3 or 17 already, a code must not pass for another's name."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count

from kgx.study.model import Study

# A longer number is an id from elsewhere, such as a student's, which no code resembles or should reveal.
_NUMBERED = re.compile(r"[^\d@]*0*([0-9]{1,4})(?:\.0)?\W*")


def _number(name: str) -> int | None:
    return int(found[1]) if (found := _NUMBERED.fullmatch(name)) else None


def in_order(participants: int) -> list[str]:
    """P001, P002 and so on."""
    return _codes(range(1, participants + 1))


def for_names(names: Sequence[str], left_out: Sequence[str]) -> list[str]:
    """A code for each name: the name's own number if it has one to itself, else one that nobody's has."""
    uses = Counter(number for number in map(_number, [*names, *left_out]) if number is not None)
    free = count(max(uses, default=0) + 1)
    numbers = map(_number, names)
    return _codes([number if number is not None and uses[number] == 1 else next(free) for number in numbers])


def _codes(numbers: Sequence[int]) -> list[str]:
    digits = max(3, len(str(max(numbers))))
    return [f"P{number:0{digits}}" for number in numbers]


def can_be_mistaken(study: Study) -> bool:
    """Whether someone's name has another number than their code. Their files are then not named by code."""
    return not study.has_personas and any(
        _number(study.profiles[one.profile].source) not in (None, int(one.code[1:]))
        for one in study.participants
    )
