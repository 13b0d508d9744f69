"""Seeded datasets of a realistic size and shape, for benchmarks.

    python -m benchmarks.synthetic amazon-book|ten-movielens|movielens-25m FOLDER

Users and items belong to tastes, and an item's attributes lean towards its taste, so that recommenders and
embeddings have something to learn. Popularity, history lengths and attribute degrees are long-tailed.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from kgx.core.arrays import Floats, Ints

N_TASTES = 40
LOYALTY = 0.7  # the share of choices made within one's taste


def _long_tail(random: np.random.Generator, size: int, spread: float) -> Floats:
    weights = random.lognormal(0, spread, size)
    return np.asarray(weights / weights.sum())


def _choose(random: np.random.Generator, tastes: Ints, weights: Floats) -> Ints:
    """One target for each chooser, by weight. Target `t` has the taste `t % N_TASTES`."""
    by_taste = np.argsort(np.arange(len(weights)) % N_TASTES, kind="stable")
    cumulative = np.cumsum(weights[by_taste])
    ends = np.cumsum(np.bincount(np.arange(len(weights)) % N_TASTES, weights, N_TASTES))
    starts = np.concatenate([[0], ends[:-1]])
    draws = random.random(len(tastes))
    loyal = random.random(len(tastes)) < LOYALTY
    points = np.where(loyal, starts[tastes] + draws * (ends - starts)[tastes], draws)
    return by_taste[np.minimum(cumulative.searchsorted(points), len(weights) - 1)]


def _pairs(random: np.random.Generator, size: int, shape: tuple[int, int], least: int, spread: float) -> Ints:
    """`size` distinct sorted rows of (chooser, target). Each chooser draws `least` times or more."""
    activity, weights = _long_tail(random, shape[0], 1.1), _long_tail(random, shape[1], spread)

    def draw(choosers: Ints) -> Ints:
        return choosers * shape[1] + _choose(random, choosers % N_TASTES, weights)

    targets = np.arange(shape[1])
    covering = _choose(random, targets % N_TASTES, activity) * shape[1] + targets
    keys = np.union1d(covering, draw(np.repeat(np.arange(shape[0]), least)))
    while len(keys) < size:
        keys = np.sort(np.concatenate([keys, draw(random.choice(shape[0], size - len(keys), p=activity))]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack(np.divmod(keys, shape[1]))


def _relations(random: np.random.Generator, n_attributes: int, n_relations: int) -> Ints:
    """The relation under which each attribute appears."""
    return random.choice(n_relations, n_attributes, p=_long_tail(random, n_relations, 1.0))


def _write_lines(path: Path, pairs: Ints) -> None:
    users, starts = np.unique(pairs[:, 0], return_index=True)
    groups = zip(users.tolist(), np.split(pairs[:, 1], starts[1:]), strict=True)
    path.write_text("".join(f"{user} {' '.join(map(str, items.tolist()))}\n" for user, items in groups))


def amazon_book(folder: Path, seed: int = 0, scale: float = 1.0) -> Path:
    """The KGAT layout: 70,679 users, 24,915 items, 847,733 interactions, 2,557,746 triples, 39 relations."""
    random = np.random.default_rng(seed)
    sizes = (70_679, 24_915, 88_572, 847_733, 2_557_746)
    n_users, n_items, n_attributes, n_interactions, n_triples = (round(size * scale) for size in sizes)
    folder.mkdir(parents=True, exist_ok=True)

    pairs = _pairs(random, n_interactions, (n_users, n_items), least=6, spread=1.2)
    in_test = (random.random(len(pairs)) < 0.22) & (np.diff(pairs[:, 0], prepend=-1) == 0)
    _write_lines(folder / "train.txt", pairs[~in_test])
    _write_lines(folder / "test.txt", pairs[in_test])

    # As in Freebase, most facts join other entities to each other, and some point at items.
    n_facts = round(n_triples * 0.3)
    facts = _pairs(random, n_facts, (n_items, n_attributes), least=4, spread=2.2)
    others = _pairs(random, n_triples - n_facts, (n_attributes, n_attributes), least=1, spread=2.2)
    edges = np.concatenate([facts + np.array([0, n_items]), others + n_items])
    relations = _relations(random, n_attributes, 39)[edges[:, 1] - n_items]
    backwards = (relations % 5 == 4)[:, None]
    heads, tails = np.where(backwards, edges[:, ::-1], edges).T
    triples = pd.DataFrame({"head": heads, "relation": relations, "tail": tails})
    triples.sample(frac=1, random_state=random).to_csv(
        folder / "kg_final.txt", sep=" ", header=False, index=False
    )

    names = [f"Book {n}" if n < n_items else f"Entity {n}" for n in range(n_items + n_attributes)]
    for file, rows in (
        ("entity_list.txt", names),
        ("relation_list.txt", [f"relation_{n}" for n in range(39)]),
    ):
        (folder / file).write_text(
            "org_id remap_id\n" + "".join(f"{name} {n}\n" for n, name in enumerate(rows))
        )
    (folder / "dataset.json").write_text('{"kind": "book", "notice": "This dataset is synthetic."}')
    return folder


def ten_movielens(folder: Path, seed: int = 0, scale: float = 1.0) -> Path:
    """Native, with timestamps: 6,100 users, 30,000 items, a million interactions, 1.7 million triples."""
    return _films(folder, (6_100, 30_000, 250_000, 1_005_000, 1_717_000), seed, scale)


def movielens_25m(folder: Path, seed: int = 0, scale: float = 1.0) -> Path:
    """Native, with timestamps: 158,000 users, 60,000 items, 25 million interactions, a million triples."""
    return _films(folder, (158_000, 60_000, 150_000, 25_000_000, 1_000_000), seed, scale)


def _films(folder: Path, sizes: tuple[int, ...], seed: int, scale: float) -> Path:
    random = np.random.default_rng(seed)
    n_users, n_items, n_attributes, n_interactions, n_triples = (round(size * scale) for size in sizes)
    folder.mkdir(parents=True, exist_ok=True)

    users, items = _pairs(random, n_interactions, (n_users, n_items), least=20, spread=1.7).T
    joined = random.integers(850_000_000, 1_500_000_000, n_users)
    times = joined[users] + random.exponential(2e7, len(users)).astype(int)
    rows = {
        "user": users,
        "item": items,
        "rating": random.integers(1, 11, len(users)) / 2,
        "timestamp": times,
    }
    csv.write_csv(pa.table(rows), folder / "interactions.csv", csv.WriteOptions(quoting_header="none"))

    heads, tails = _pairs(random, n_triples, (n_items, n_attributes), least=4, spread=2.4).T
    names = np.array([f"Attribute {n}" for n in range(n_attributes)], object)
    relations = np.array([f"relation {n}" for n in range(12)], object)[_relations(random, n_attributes, 12)]
    facts = {"item": heads, "relation": relations[tails], "attribute": names[tails]}
    pd.DataFrame(facts).to_csv(folder / "kg.csv", index=False)

    narrow = np.arange(0, n_attributes, 7)
    classes = {"attribute": names[narrow], "broader": [f"Class {n % (50 * N_TASTES)}" for n in narrow]}
    pd.DataFrame(classes).to_csv(folder / "hierarchy.csv", index=False)
    labels = {"item": range(n_items), "label": [f"Film {n}" for n in range(n_items)]}
    pd.DataFrame(labels).to_csv(folder / "items.csv", index=False)
    (folder / "dataset.json").write_text('{"kind": "film", "notice": "This dataset is synthetic."}')
    return folder


WRITERS = {"amazon-book": amazon_book, "ten-movielens": ten_movielens, "movielens-25m": movielens_25m}


@contextmanager
def large(name: str) -> Iterator[Path]:
    """One of these sets. If KGX_LARGE names a folder, the set is written there once, and kept."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("KGX_LARGE", scratch), name)
        if not (folder / "dataset.json").exists():  # which is written last
            # By another process, since a child's peak memory starts from its parent's.
            writing = [sys.executable, "-m", "benchmarks.synthetic", name, str(folder)]
            subprocess.run(writing, check=True, stdout=subprocess.DEVNULL)
        yield folder


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in WRITERS:
        sys.exit(__doc__)
    print(WRITERS[sys.argv[1]](Path(sys.argv[2])))
