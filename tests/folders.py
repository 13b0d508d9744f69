"""Small dataset folders for tests."""

import csv
import random

HEADERS = {
    "train": ("user", "item", "timestamp"),
    "test": ("user", "item", "timestamp"),
    "kg": ("item", "relation", "attribute"),
    "hierarchy": ("attribute", "broader"),
    "items": ("item", "label"),
}


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_folder(folder, **tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        write_csv(folder / f"{name}.csv", HEADERS[name][: len(rows[0])], rows)
    return folder


def random_tables(seed):
    """Has parallel edges, a commonplace attribute, cycles, items without facts, and missing or equal times."""
    rng = random.Random(seed)
    items, attributes = [str(n) for n in range(1, 31)], [f"a{n}" for n in range(rng.choice([12, 30, 45]))]
    kg = {
        (i, rng.choice("pqr"), rng.choice(attributes)) for i in items[:27] for _ in range(rng.randint(1, 4))
    }
    kg |= {(i, "q", a) for i, _, a in rng.sample(sorted(kg), 8)}
    kg |= {(i, "language", "common") for i in rng.sample(items[:27], rng.choice([3, 15]))}
    hierarchy = {(rng.choice(attributes), rng.choice([*attributes, "c1", "c2"])) for _ in range(14)}
    train, test = [], []
    for user in range(1, 13):
        held, *own = rng.sample(items, rng.randint(2, 9))
        train += [(user, item, rng.choice(["", *range(1_000_000_000, 1_000_000_900, 100)])) for item in own]
        test.append((user, held, 1_000_001_000))
    return {"train": train, "test": test, "kg": sorted(kg), "hierarchy": sorted(hierarchy)}
