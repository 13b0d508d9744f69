"""Who sees what: the personas that participants take on, and the order and sides of their explainers.

Personas are users of the dataset, drawn evenly from its light and heavy, niche and mainstream users.
The first n participants are counterbalanced for every n, as far as n allows.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, zip_longest

import numpy as np

from kgx.core.arrays import Ints
from kgx.core.interactions import Interactions

Pages = tuple[tuple[str, ...], ...]

_SIZES = ("short history", "medium history", "long history")
_TASTES = ("niche", "mainstream")
SPARE_PERSONAS = 90  # further users to choose among, 15 in each stratum


def draw_personas(
    train: Interactions, users: Ints, count: int, random: np.random.Generator
) -> list[tuple[int, str]]:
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


def williams_orders(size: int) -> list[list[int]]:
    """Orders in which each thing is in each place, and follows each other thing, equally often.

    A Latin square, and for an odd size its mirror image too, so their number is always even.
    """
    first = [(step + 1) // 2 if step % 2 else -(step // 2) % size for step in range(size)]
    square = [[(thing + shift) % size for thing in first] for shift in range(size)]
    return square + [order[::-1] for order in square] if size % 2 else square


def within(explainers: Sequence[str], random: np.random.Generator) -> Iterator[Pages]:
    """Every pair for each participant. Of each two participants, one has all the other's sides swapped."""
    # Turning every other pair puts each explainer on the left on about half of one person's pages.
    pairs = [(a, b) if (j - i) % 2 else (b, a) for (i, a), (j, b) in combinations(enumerate(explainers), 2)]
    orders = williams_orders(len(pairs))
    while True:
        coins = random.integers(2, size=len(orders) // 2)
        for repeat in (0, 1):  # each order comes once with each choice of sides
            for row, order in enumerate(orders):
                swapped = (coins[row // 2] + row + repeat) % 2
                yield tuple(pairs[pair][::-1] if swapped else pairs[pair] for pair in order)


def between(explainers: Sequence[str], random: np.random.Generator) -> Iterator[Pages]:
    """One explainer each, in shuffled blocks that hold every explainer once."""
    while True:
        for number in random.permutation(len(explainers)):
            yield ((explainers[number],),)
