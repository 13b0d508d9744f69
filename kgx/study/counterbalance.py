"""Who sees what, where and when. The first n participants are balanced for every n, as far as n allows."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

Pages = tuple[tuple[str, ...], ...]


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
