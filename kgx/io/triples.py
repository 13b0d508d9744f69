"""Removing triples that repeat, or that state a fact again through the inverse relation."""

import re

import numpy as np

from kgx.core.arrays import Ints, spread

_MOSTLY = 0.5  # the share of a relation's triples that its inverse must mirror


def distinct_rows(*columns: Ints) -> Ints:
    """The distinct rows of these columns, sorted. Sorting one key per row is many times faster than rows."""
    sizes = tuple(int(column.max(initial=0)) + 1 for column in columns)
    keys = np.sort(np.ravel_multi_index(columns, sizes))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.stack(np.unravel_index(keys, sizes), axis=1).astype(np.int32)


def without_inverses(
    triples: Ints, relations: list[str], item_entities: Ints
) -> tuple[Ints, list[str], dict[str, str]]:
    """Keep one direction of each fact that is stored both ways, and renumber the relations that remain.

    Returns the triples, those relations, and for each relation that mirrored another, that other.

    Of `film.actor` and `actor.film`, the one that starts at items stays. A director who once acted in
    their own film makes no such pair: most of one relation must be mirrored in the other.
    """
    heads, kinds, tails = triples.T
    first, second = _mirrors(heads, tails)
    if not len(first):
        return triples, relations, {}
    sizes = np.bincount(kinds, minlength=len(relations))
    from_items = (np.bincount(kinds, np.isin(heads, item_entities), len(relations)) / sizes).round(1)
    pairs, counts = np.unique(
        kinds[first].astype(np.int64) * len(relations) + kinds[second], return_counts=True
    )
    partner, renamed = np.full(len(relations), -1), np.arange(len(relations))
    paired: set[int] = set()
    for at in np.argsort(-counts, kind="stable").tolist():
        kept, other = sorted(
            divmod(int(pairs[at]), len(relations)), key=lambda r: (-from_items[r], sizes[r], r)
        )
        mirrored = counts[at] > _MOSTLY * sizes[[kept, other]]
        alike = _words(relations[kept]) == _words(relations[other])
        if kept != other and paired.isdisjoint((kept, other)) and (mirrored.any() or alike):
            paired.update((kept, other))
            partner[other] = kept
            # "related to" may mirror every "directed by", and still its other triples name no director.
            renamed[other] = kept if mirrored.all() or alike else other
    # Of a triple that its own relation mirrors, as with `spouse`, one direction stays.
    symmetric = (kinds[first] == kinds[second]) & (heads[first] > tails[first]) & (partner[kinds[first]] < 0)
    wanted = np.ones(len(triples), bool)
    wanted[first[symmetric | (partner[kinds[first]] == kinds[second])]] = False
    heads, kinds, tails = triples[wanted].T
    turned = renamed[kinds] != kinds
    remaining, kinds = np.unique(renamed[kinds], return_inverse=True)
    facts = distinct_rows(np.where(turned, tails, heads), kinds, np.where(turned, heads, tails))
    inverses = {relations[other]: relations[partner[other]] for other in np.flatnonzero(partner >= 0)}
    return facts, [relations[index] for index in remaining], inverses


def _words(relation: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", relation.lower())) - {"inv", "inverse", "rev", "reverse", "reversed"}


def _mirrors(heads: Ints, tails: Ints) -> tuple[Ints, Ints]:
    """Every two triples that join the same two entities in opposite directions."""
    size = int(max(heads.max(initial=0), tails.max(initial=0))) + 1
    forward, backward = heads.astype(np.int64) * size + tails, tails.astype(np.int64) * size + heads
    by_forward, by_backward = np.argsort(forward), np.argsort(backward)
    forward, backward = forward[by_forward], backward[by_backward]
    low, high = forward.searchsorted(backward, "left"), forward.searchsorted(backward, "right")
    counts = np.where(heads[by_backward] == tails[by_backward], 0, high - low)
    owners, places = spread(low, counts)
    return by_backward[owners], by_forward[places]
