"""Personas: users of the dataset, drawn evenly from its light and heavy, niche and mainstream users."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import zip_longest

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.interactions import Interactions

_SIZES = ("short history", "medium history", "long history")
_TASTES = ("niche", "mainstream")
SPARE = 90  # further users to choose among, 15 in each stratum


def draw(train: Interactions, users: Ints, count: int, random: np.random.Generator) -> list[tuple[int, str]]:
    """Up to `count` of these users with their strata, which take turns.

    The strata are thirds by the history's length, each halved by the mean popularity of its items.
    """
    popularity = train.matrix @ train.item_counts.astype(float) / np.maximum(train.user_counts, 1)
    shuffled = random.permutation(users)  # so that ties fall by chance
    thirds = np.array_split(shuffled[np.argsort(train.user_counts[shuffled], kind="stable")], len(_SIZES))
    halves = [np.array_split(third[np.argsort(popularity[third], kind="stable")], 2) for third in thirds]
    strata = []
    for turn in range(len(_SIZES) * len(_TASTES)):  # length and taste both change at every turn
        size, taste = turn % len(_SIZES), turn % len(_TASTES)
        drawn = random.permutation(halves[size][taste])[:count].tolist()
        strata.append([(user, f"{_SIZES[size]}, {_TASTES[taste]}") for user in drawn])
    return [persona for turn in zip_longest(*strata) for persona in turn if persona][:count]


def most_telling(
    drawn: list[tuple[int, str]], count: int, wasted: Callable[[int], int]
) -> list[tuple[int, str]]:
    """`count` of these personas, in the strata of the first `count`: those with the fewest `wasted` items."""
    strata = [stratum for _, stratum in drawn[:count]]
    lacking, scored = Counter(strata), defaultdict[str, list[tuple[int, int]]](list)
    for user, stratum in drawn:
        if lacking[stratum]:  # none can beat those who waste nothing
            scored[stratum].append((score := wasted(user), user))
            lacking[stratum] -= score == 0
    best = {stratum: iter(sorted(found, key=lambda one: one[0])) for stratum, found in scored.items()}
    return [(next(best[stratum])[1], stratum) for stratum in strata]
