import numpy as np
import pytest

import kgx
from tests.folders import random_tables, write_folder


def save_vectors(path, tables, width=6, seed=0, **changes):
    """Random vectors for every id in the graph, as a user would bring them. Returns them by kind and id."""
    rng, arrays, vectors = np.random.default_rng(seed), {}, {}
    for kind, column in (("item", 0), ("relation", 1), ("attribute", 2)):
        ids = sorted({row[column] for row in tables["kg"]})
        values = rng.normal(size=(len(ids), width)).astype(np.float32)
        arrays |= {f"{kind}s": np.array(ids), f"{kind}_vectors": values}
        vectors[kind] = dict(zip(ids, values.astype(float), strict=True))
    np.savez(path, **{name: value for name, value in (arrays | changes).items() if value is not None})
    return vectors


@pytest.fixture
def small(tmp_path):
    """A workspace on about 80 triples."""
    return kgx.open(write_folder(tmp_path / "small", **random_tables(0)))
