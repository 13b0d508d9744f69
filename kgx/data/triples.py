"""Making each fact appear once."""

import numpy as np

from kgx.arrays import Ints

# Two relations are inverses when more than this share of the smaller one's triples is mirrored in the other.
_MIRRORED = 0.5


def distinct_rows(*columns: Ints) -> Ints:
    """The distinct rows of these columns, sorted. Sorting one key per row is many times faster than rows."""
    sizes = tuple(int(column.max(initial=0)) + 1 for column in columns)
    keys = np.sort(np.ravel_multi_index(columns, sizes))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.stack(np.unravel_index(keys, sizes), axis=1).astype(np.int32)


def without_inverses(triples: Ints, relations: list[str], item_entities: Ints) -> tuple[Ints, list[str]]:
    """Fold `actor.film` into `film.actor`, keeping the one that starts at items, and renumber the relations.

    A triple that its own relation mirrors, as with `spouse`, is kept once too.
    """
    heads, kinds, tails = triples.T
    n_relations = len(relations)
    first, second = _mirrors(heads, tails)
    if not len(first):
        return triples, relations
    sizes = np.bincount(kinds, minlength=n_relations)
    from_items = np.bincount(kinds, np.isin(heads, item_entities), n_relations) / sizes
    pairs, counts = np.unique(kinds[first].astype(np.int64) * n_relations + kinds[second], return_counts=True)
    target = np.arange(n_relations)
    paired: set[int] = set()
    for at in np.argsort(-counts, kind="stable"):
        pair = divmod(int(pairs[at]), n_relations)
        if counts[at] > _MIRRORED * sizes[list(pair)].min() and paired.isdisjoint(pair):
            kept, folded = sorted(pair, key=lambda r: (-from_items[r], -sizes[r], r))
            target[folded] = kept
            paired.update(pair)
    turned = target[kinds] != kinds
    wanted = np.ones(len(triples), bool)
    wanted[first[(kinds[first] == kinds[second]) & (heads[first] > tails[first])]] = False
    remaining, renumbered = np.unique(target, return_inverse=True)
    columns = (np.where(turned, tails, heads), renumbered[kinds], np.where(turned, heads, tails))
    return distinct_rows(*(column[wanted] for column in columns)), [relations[r] for r in remaining]


def _mirrors(heads: Ints, tails: Ints) -> tuple[Ints, Ints]:
    """Every two triples that join the same two entities in opposite directions."""
    size = int(max(heads.max(initial=0), tails.max(initial=0))) + 1
    forward, backward = heads.astype(np.int64) * size + tails, tails.astype(np.int64) * size + heads
    by_forward, by_backward = np.argsort(forward), np.argsort(backward)
    forward, backward = forward[by_forward], backward[by_backward]
    low, high = forward.searchsorted(backward, "left"), forward.searchsorted(backward, "right")
    counts = np.where(heads[by_backward] == tails[by_backward], 0, high - low)
    places = np.arange(counts.sum()) + np.repeat(low - (np.cumsum(counts) - counts), counts)
    return np.repeat(by_backward, counts), by_forward[places]
